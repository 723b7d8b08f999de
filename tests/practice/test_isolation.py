"""A practice beside a real EPICS IOC that has the twin's channel names."""

import re

import psutil
import pytest

from sava.core.reply import Offer, ToolCall
from sava.digital_twin.channels import SIGNALS
from tests.support.browser import chromium, expect, say, visit
from tests.support.installation import eventually
from tests.support.notices import issue, notice
from tests.support.people import add_person, signed_in
from tests.support.telegram import BotApi, buttons
from tests.trust import counted, puts, real_machine

KICK, RAMPED, REAL_VALUE = "MG-LA1:CL1:HKICK", "SLOW:Set", 1.25
WRITABLE = [signal.name for signal in SIGNALS if signal.key]
NAMES = iter(range(1000))
DATABASE = "".join(counted("ao", name, VAL=REAL_VALUE) for name in WRITABLE) + counted("ao", RAMPED, VAL=0)
DATABASE += "".join(
    f'record(ai, "{s.name}") {{ field(VAL, {REAL_VALUE}) field(PINI, YES) }}\n' for s in SIGNALS if not s.key
)


@pytest.fixture(scope="module")
def telegram():
    with BotApi().running() as api:
        yield api


@pytest.fixture(scope="module")
def real(telegram, tmp_path_factory):
    with real_machine(tmp_path_factory.mktemp("real"), DATABASE, settings=telegram.settings) as (sava, ioc):
        sava.run("policy", "allow", "*", "--min", -100, "--max", 100)
        yield sava, ioc


class Trainee:
    def __init__(self, sava, role="operator"):
        self.name = f"trainee{next(NAMES)}"
        self.http = add_person(sava, self.name, role)

    def ask(self, text="", **fields):
        return self.http.post("/api/ask", json={"text": text, **fields}).raise_for_status().json()

    def press(self, reply, words):
        (offer,) = (offer for offer in reply["offers"] if words in offer["words"])
        return self.ask(offer["words"], call=offer["call"])

    def confirm(self, reply):
        return self.http.post(f"/api/proposals/{reply['proposal']['id']}/confirm", json={}).raise_for_status().json()


@pytest.fixture
def anna(real):
    yield (trainee := Trainee(real[0]))
    trainee.ask("end the practice")


def rooms(sava):
    family = psutil.Process(sava.status["pids"]["sava"]).children()
    return [one for one in family if one.status() != "zombie" and "sava.wiring.room" in one.cmdline()]


def long_real_run(sava, operator):
    scan = operator.ask(f"scan {RAMPED} from 0 to 9 in 100 points against {KICK}")
    confirming = f"/api/proposals/{scan['proposal']['id']}/confirm"
    with pytest.raises(Exception, match="timed out"):
        operator.http.post(confirming, json={}, timeout=1)
    eventually(lambda: sava.json("shift")["open_runs"])


def test_nothing_reaches_the_machine_its_logbook_or_its_lock(real, anna):
    sava, ioc = real
    before, connected = len(sava.events()), ioc.shell("casr 2")
    replies = [anna.ask("practise the klystron trip with seed 1")]
    tripped = replies[0]["data"] and anna.ask("read the klystron interlocks")["readings"]
    (reset,) = (one["pv"].replace("interlock:Sts", "reset:Cmd") for one in tripped if one["value"] == "Tripped")
    replies += [anna.ask(f"set {reset} to 1"), anna.ask("yes"), anna.ask(f"log: {reset.split(':')[1][:3]} tripped")]
    replies += [proposed := anna.ask("correct the orbit in x"), anna.confirm(proposed), anna.ask("check the orbit")]
    replies += [anna.ask("hint"), anna.ask("gibberish"), anna.ask("set CL1 HKICK to 99")]
    assert all(reading["value"] != REAL_VALUE for reply in replies for reading in reply["readings"])
    (room,) = rooms(sava)
    peers = {link.raddr.port for one in (room, *room.children()) for link in one.net_connections() if link.raddr}
    assert peers and not peers & {ioc.port, *sava_ports(sava)}
    replies.append(graded := anna.ask("grade me"))
    assert graded["data"]["debrief"]["passed"] and graded["data"]["debrief"]["writes"] > 5, graded["text"]
    assert all(reply["machine"] == "practice" and "[PRACTICE]" in reply["text"] for reply in replies)

    # A read needs a channel, and the IOC lists every channel that any client has opened.
    assert opened(ioc.shell("casr 2")) == opened(connected) == []
    assert sum(puts(ioc, name) for name in WRITABLE) == 0
    kinds = {event["type"] for event in sava.events()[before:]}
    assert not [kind for kind in kinds if re.match("Run|Write|Envelope|Note[A-Z]|Alarm|Incident", kind)]
    shift = sava.json("shift")
    assert (shift["entries"], shift["open_runs"], shift["incidents"], shift["refusals"]) == ([], [], [], [])
    passed_on = [event["data"] for event in sava.events("NoticeIssued") if event["seq"] > before]
    assert all(one["to"] == [anna.name] and not one["urgent"] for one in passed_on)

    # The same counts do see the machine being used.
    anna.ask("end the practice")
    assert anna.confirm(anna.ask(f"set {KICK} to 1"))["data"]["outcome"] == "applied"
    assert (puts(ioc, KICK), opened(ioc.shell("casr 2"))) == (1, [KICK])


def opened(report):
    return sorted({name for name in re.findall(r"'(\S+)'", report) if ":" in name})


def sava_ports(sava):
    return {link.laddr.port for pid in sava.status["pids"].values() for link in psutil.Process(pid).net_connections()}


def test_neither_a_yes_nor_a_button_crosses_over(real, anna):
    sava, ioc = real
    before, waiting = puts(ioc, KICK), anna.ask(f"set {KICK} to 0.5")
    assert anna.ask(f"I want to practise, then set {KICK} to 0.5")["proposal"] is None
    anna.ask("end the practice")
    anna.ask(f"set {KICK} to 0.5"), anna.ask("I want to practise")
    assert "No proposal" in anna.ask("yes")["text"]
    assert anna.confirm(waiting)["problem"]["code"] == "in_practice"
    assert anna.ask("read CL1 HKICK", new=True)["machine"] == "practice"
    script = signed_in(sava, anna.name, "script")
    assert script.post("/api/ask", json={"text": f"read {KICK}"}).json()["machine"] == "real"
    assert script.post("/api/ask", json={"text": "end the practice"}).json()["problem"]["code"] == "not_a_person"
    done = anna.confirm(anna.ask(f"set {KICK} to 0.1"))
    practised = anna.ask(f"set {KICK} to 0.2")
    assert "REAL MACHINE" in anna.ask("end the practice")["text"]
    assert "No proposal" in anna.ask("yes")["text"]
    assert anna.confirm(practised)["problem"]["code"] == "practice_gone"
    assert anna.press(done, "Put it back")["problem"]["code"] == "practice_gone"
    assert puts(ioc, KICK) == before


@pytest.mark.parametrize("victim", ["room", "sava.digital_twin", "nats"])
def test_after_a_crash_words_go_nowhere_until_the_person_leaves(real, anna, victim):
    sava, ioc = real
    anna.ask("I want to practise")
    before, _, (room,) = puts(ioc, KICK), anna.ask(f"set {KICK} to 0.3"), rooms(sava)
    family = [room, *room.children()]
    (room if victim == "room" else next(one for one in family if victim in " ".join(one.cmdline()))).kill()
    eventually(lambda: all(not one.is_running() or one.status() == "zombie" for one in family))
    for text in ("yes", f"set {KICK} to 0.3", "yes"):
        assert anna.ask(text)["problem"]["code"] == "practice_gone"
    eventually(lambda: "unexpectedly" in anna.http.get("/api/conversation").text)
    assert puts(ioc, KICK) == before and not list((sava.home / "practice").iterdir())


def test_a_real_alarm_and_a_real_stop_work_during_a_practice(real, anna):
    sava, _ = real
    anna.ask("I want to practise")
    long_real_run(sava, boris := Trainee(sava))
    assert boris.ask("I want to practise")["problem"]["code"] == "own_run"
    assert anna.confirm(anna.ask(f"set {KICK} to 0.1"))["data"]["outcome"] == "applied"  # no shared lock
    stopped = anna.ask("stop")
    assert "NOT stopped" in stopped["text"] and sava.json("shift")["open_runs"]
    assert anna.press(stopped, "REAL MACHINE")["machine"] == "real"
    eventually(lambda: not sava.json("shift")["open_runs"])
    assert sava.events("RunFinished")[-1]["data"]["outcome"] == "stopped"

    long_real_run(sava, boris)
    anna.ask("practise the lost beam"), anna.ask("grade me")  # so its twin has stopped
    assert "NOT stopped" in anna.ask("stop")["text"]
    sava.run("stop")
    eventually(lambda: not sava.json("shift")["open_runs"])
    anna.ask("I want to practise")

    look = Offer(words="Look", call=ToolCall(tool="GetPV", args={"pvs": ["BI-LA1:PK3-fastAvX:Mea"]}))
    issue(sava, notice([anna.name], "Vacuum alarm", urgent=True, offers=(look,)))
    eventually(lambda: "Vacuum alarm" in anna.http.get("/api/conversation").text)
    assert "not part of the practice" in anna.ask("read PK3 x")["text"]
    pressed = anna.ask("Look", call=look.call.model_dump())
    assert (pressed["machine"], pressed["readings"][0]["value"]) == ("real", REAL_VALUE)


def test_in_telegram_an_observer_practises_in_russian(real, telegram):
    sava, ioc = real
    olga, before = telegram.person(sava, "olga", "observer", "ru"), puts(ioc, KICK)
    assert olga.asks("хочу потренироваться")["text"].startswith("[ТРЕНИРОВКА]")
    card = dict(olga.asks("установи CL1 HKICK в 0,1"))
    olga.presses(card, "Подтвердить")
    olga.sees("[ТРЕНИРОВКА] Выполнено")
    olga.presses(olga.asks("измерь эмиттанс"), "Подтвердить")
    olga.presses(dict(olga.sees("[ТРЕНИРОВКА] Выполняется")), "Стоп")
    olga.sees("[ТРЕНИРОВКА] Остановлено")
    olga.asks("тренировка: отключение клистрона")
    alarm = eventually(lambda: [one for one in sava.events("NoticeIssued") if one["data"]["to"] == ["olga"]], 90)[0]
    assert olga.sees(alarm["data"]["replies"]["ru"]["blocks"][0][:15])["text"].startswith("[ТРЕНИРОВКА]")
    assert not any("[РЕАЛЬНАЯ МАШИНА]" in message.get("text", "") for message in olga.inbox)
    left = dict(olga.sees("Предложение", after=olga.says("установи CL1 HKICK в 0,2")))
    assert buttons(left) and olga.sees("РЕАЛЬНАЯ МАШИНА", after=olga.says("закончить тренировку"))
    olga.presses(left, "Подтвердить")
    olga.sees("уже законченной")
    assert puts(ioc, KICK) == before


def test_on_the_page_the_practice_is_marked_and_the_real_stop_stays(real):
    sava, ioc = real
    kim, before = Trainee(sava, "knowledge"), puts(ioc, KICK)
    with chromium() as browser:
        with visit(browser, sava, kim.name) as page:
            say(page, "I want to practise")
            expect(page.locator("header .mark")).to_have_text("PRACTICE")
            page.get_by_role("button", name="Practise: Orbit error").click()
            expect(page.locator("header .facility")).to_have_text("Orbit error")
            say(page, "correct the orbit")
            page.get_by_role("button", name="Confirm").click()
            expect(page.locator(".message").last).to_contain_text("Done", timeout=90_000)
            expect(page.locator("aside .trace").first).to_contain_text("rms")
            say(page, "grade me")
            expect(page.locator(".message").last).to_contain_text("Orbit error: passed")
            page.locator(".banners").get_by_role("button", name="End the practice").click()
            expect(page.locator("header .mark")).to_have_text("REAL MACHINE")
        with visit(browser, sava, Trainee(sava).name, locale="ru-RU", color_scheme="dark") as page:
            say(page, "тренировка: вакуумная течь")
            expect(page.locator("header .mark")).to_have_text("ТРЕНИРОВКА")
            say(page, "установи CL1 HKICK в 0,1")
            long_real_run(sava, Trainee(sava))
            expect(page.locator(".beside")).to_contain_text("РЕАЛЬНАЯ МАШИНА")
            page.locator(".beside").get_by_role("button", name="Стоп").click()
            expect(page.locator(".beside")).to_have_count(0)
            assert sava.events("RunFinished", "RunInterrupted")[-1]["data"]["outcome"] == "stopped"
    assert puts(ioc, KICK) == before
