import pytest

from tests.support.installation import Installation, eventually
from tests.support.olog import LARGEST_BYTES, Olog


@pytest.fixture(scope="module")
def olog():
    with Olog().running() as server:
        yield server


@pytest.fixture(scope="module")
def site(olog, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("home"), settings=olog.settings).running() as installation:
        yield installation


def last(site):
    return site.http.get("/api/logbook?limit=1").json()["entries"][0]


def until(site, state):
    return eventually(lambda: (entry := last(site))["olog"] and entry["olog"]["state"] == state and entry)


def told(site, number):
    notices = (event["data"] for event in site.events("NoticeIssued"))
    return [notice["replies"]["en"]["blocks"][0] for notice in notices if notice["thread"] == f"olog-{number}"]


def attach(site, text, content):
    file = site.http.post("/api/files?name=след 1.bin", content=content).json()
    site.ask(f"log: {text}", files=[file])


def test_notes_replies_and_actions_arrive_once_with_their_author(site, olog):
    attach(site, "see ![this](x) <b>PS_1</b>", b"trace")
    first = until(site, "published")
    site.ask(f"reply to entry {first['number']}: seen it")
    site.confirm(site.ask("set CL1 HKICK to 0.1"))
    until(site, "published")
    site.run("rebuild")
    note, reply, action = olog.logs
    assert note["title"].startswith(f"[twin] {first['operator']}:") and first["olog"]["id"] == note["id"]
    assert r"\!\[this\](x) \<b\>PS\_1" in note["source"] and note["attachments"][0]["content"] == b"trace".hex()
    assert reply["parent"] == note["id"] and "MG-LA1:CL1:HKICK" in action["description"]


def test_a_refused_account_is_shown_and_the_entry_follows_later(site, olog):
    olog.password = "changed"
    site.ask("log: while locked out")
    number = until(site, "failed")["number"]
    assert "Not confirmed as published" in told(site, number)[0] and "401" in site.run("log", number).stdout
    assert site.json("shift")["unpublished"] == [number] and "olog" in site.run("doctor", status=1).stdout
    olog.password = "secret"
    until(site, "published")
    assert len(olog.holding("while locked out")) == 1
    assert "Published" in eventually(lambda: told(site, number)[1:])[0]


def test_saved_and_then_silent_leaves_one_whole_entry(site, olog):
    olog.hangs = 1
    attach(site, "saved in silence", b"photo")
    number = until(site, "published")["number"]
    assert "did not answer in time" in told(site, number)[0]
    (log,) = olog.holding("saved in silence")
    assert [attachment["content"] for attachment in log["attachments"]] == [b"photo".hex()]


def test_too_large_an_attachment_does_not_lose_the_text(site, olog):
    attach(site, "a long film", bytes(LARGEST_BYTES + 1))
    until(site, "published")
    assert "too large" in olog.holding("a long film")[0]["description"]


def test_a_crash_while_sending_leaves_one_entry(site, olog):
    olog.hangs = 1
    site.ask("log: just before the crash")
    eventually(lambda: olog.holding("just before the crash"))
    site.kill("sava")
    site.down()
    site.up()
    until(site, "published")
    assert len(olog.holding("just before the crash")) == 1
