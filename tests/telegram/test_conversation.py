"""The real aiogram client against a stand-in for the Bot API."""

import io
import re
import time

from PIL import Image

from tests.support.installation import Installation, eventually
from tests.support.model import ScriptedModel
from tests.support.people import stranger
from tests.support.telegram import TOKEN, BotApi, buttons

READ = "read BI-LA1:PK3-fastAvX:Mea"


def jpeg(colour):
    Image.new("RGB", (100, 100), colour).save(content := io.BytesIO(), "JPEG")
    return content.getvalue()


def requests_of(site, name):
    return [event for event in site.events("RequestReceived") if event["actor"] == name]


def test_a_read_is_answered_and_recorded_under_the_persons_name(site, telegram, person):
    anna = person()
    assert re.match(r"\[twin\].*PK3.* mm", anna.asks(READ)["text"], re.S)
    assert "[двойник]" in anna.asks("покажи орбиту")["text"]
    assert [event["data"]["via"] for event in requests_of(site, anna.name)] == ["telegram"] * 2
    assert not telegram.rejections


def test_a_stranger_learns_only_their_number_until_linked_and_a_removal_cuts_the_link(site, telegram, person):
    other, olga = person(), telegram.stranger()
    olga.says(READ), olga.says("/login")
    assert str(olga.id) in olga.asks("/start")["text"]
    assert len(olga.inbox) == 1
    assert "not registered" in site.run("telegram", "link", "olga", olga.id, status=1).stderr
    site.run("people", "add", "olga")
    assert other.name in site.run("telegram", "link", "olga", other.id, status=1).stderr
    assert site.json("telegram", "link", "olga", olga.id)["accounts"]["olga"] == olga.id
    assert "PK3" in olga.asks(READ)["text"]
    site.run("people", "remove", "olga")
    site.run("people", "add", "olga")  # a namesake inherits nothing
    olga.says(READ)
    assert "private" in olga.asks("/start")["text"]
    assert len(olga.inbox) == 3


def test_a_login_code_signs_its_person_in_and_stays_out_of_the_log(site, person):
    anna = person()
    code = re.search(r"\w{5}-\w{5}", anna.asks("/login")["text"])[0]
    assert stranger(site).post("/api/sign-in", json={"code": code, "via": "web"}).json()["name"] == anna.name
    assert code not in site.http.get("/api/events").text


def test_in_a_group_the_bot_speaks_only_if_allowed_addressed_and_by_a_linked_person(site, telegram, person):
    anna = person()
    here, group = anna.within(-1001234567890), -1001234567890
    assert f"group {group} on" in here.asks(f"/ask {READ}")["text"]
    site.run("telegram", "group", group, "on")
    here.says(READ), here.says(f"/ask@other_bot {READ}"), telegram.stranger().within(group).says(f"/ask {READ}")
    here.says(f"/ask {READ}", sender_chat={"id": group, "type": "supergroup"})
    answer = here.asks(f"@sava_bot {READ}")
    assert "PK3" in answer["text"]
    assert "only in a private chat" in here.asks("/login@sava_bot")["text"]
    assert "PK4" in here.asks("read BI-LA2:PK4-fastAvX:Mea", quoting=answer)["text"]
    assert len(here.inbox) == 4
    here.says(migrate_to_chat_id=group - 1)
    eventually(lambda: group - 1 in site.http.get("/api/telegram").json()["groups"])


def test_an_old_message_is_not_acted_on_and_a_repeated_update_acts_once(site, telegram, person):
    anna = person()
    assert "nothing was done" in anna.asks("log: too old", date=int(time.time()) - 3600)["text"]
    note = anna.says("log: said once")
    first = anna.sees("said once")
    telegram.update(message=note)
    anna.sees("said once", after=first)
    assert [entry["text"] for entry in site.json("log") if entry["operator"] == anna.name] == ["said once"]


def test_an_update_that_aiogram_cannot_read_holds_up_no_other(telegram, person):
    anna = person()
    anna.says("Forwarded long ago", forward_origin={"type": "hidden_user", "date": 1})  # with no sender's name
    assert "PK3" in anna.asks(READ)["text"]


def test_photos_land_in_the_logbook_by_caption_by_button_and_by_reply(site, telegram, person):
    anna, red, green, blue = person(), jpeg("red"), jpeg("green"), jpeg("blue")
    telegram.away = True  # so that the album comes in one batch, however slow the polling
    anna.says(**anna.photo(red), caption="Log: a leak under the pump", media_group_id="1")
    anna.says(**anna.photo(green), media_group_id="1")
    telegram.away = False
    anna.sees("Logged")
    bare = anna.says(**anna.photo(blue))
    anna.presses(question := anna.sees("What shall I do"), "Into the logbook")
    anna.sees("Logged", after=question)
    anna.asks("log: the same, closer", quoting=bare)
    entries = [entry for entry in site.json("log") if entry["operator"] == anna.name]
    kept = [[site.http.get(f"/api/files/{file['sha256']}").content for file in entry["files"]] for entry in entries]
    assert kept == [[red, green], [blue], [blue]]
    assert "photo-" in site.run("log", entries[0]["number"]).stdout


def test_what_cannot_be_fetched_is_explained_without_leaking_the_token(site, telegram, person):
    anna = person()
    huge = {"file_id": "x", "file_unique_id": "x", "file_size": 21 * 2**20}
    assert "20 MB" in anna.asks(document=huge)["text"]
    assert "I take text" in anna.asks(location={"latitude": 1, "longitude": 2})["text"]
    lost = anna.photo(b"gone")
    telegram.lost.add(lost["photo"][0]["file_id"])
    assert "send it again" in anna.asks(**lost)["text"]
    assert TOKEN.partition(":")[2] not in (site.home / "logs/sava.log").read_text()


def test_an_offer_is_a_button_and_a_rate_limit_only_delays(telegram, person):
    anna = person()
    telegram.retry_after[anna.id] = 1
    examples = anna.asks("/help")
    example = next(button["text"] for button in buttons(examples) if "klystron" in button["text"])
    anna.presses(examples, example)
    assert "klystron" in anna.sees("Logged", after=examples)["text"]
    assert [method for method, _ in telegram.rejections] == ["sendMessage"]


def test_a_notes_files_are_in_the_view_of_either_database(on_each_database):
    sava = on_each_database
    file = sava.http.post("/api/files?name=leak.jpg", content=jpeg("red")).json()
    sava.ask("log: a leak", files=[file])
    assert sava.json("log")[0]["files"] == [file]


def test_a_photo_goes_to_a_model_with_vision(tmp_path):
    with ScriptedModel().running() as model, BotApi().running() as telegram:
        settings = telegram.settings + model.settings(vision=True)
        with Installation(tmp_path, settings=settings).running() as sava:
            anna = telegram.person(sava, "anna")
            model.script("A red screen.")
            anna.presses(anna.asks(**anna.photo(jpeg("red"))), "What is in the photo?")
            anna.sees("A red screen.")
            assert "data:image/jpeg" in str(model.requests[-1])
            assert "@sava_bot" in sava.run("doctor", status=None).stdout
