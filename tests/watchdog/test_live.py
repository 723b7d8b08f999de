"""Alarms from an EPICS base IOC to people's Telegram, across restarts and outages."""

import time

import pytest

from tests.support.installation import Installation, eventually
from tests.support.ioc import Ioc
from tests.support.people import signed_in
from tests.support.telegram import BotApi, buttons

RECORD = """record(ai, "{}") {{ field(VAL, "{}") field(PINI, "YES") field(EGU, "A")
  field(HIGH, "5") field(HSV, "MINOR") field(HIHI, "10") field(HHSV, "MAJOR") }}\n"""
FLOOD = [f"FLOOD:{n}" for n in range(300)]
DATABASE = (
    "".join(RECORD.format(pv, 0) for pv in ("RF:A", "RF:B", "RF:SLOW", "VAC:A", "OWN:A", "TREE:A", "TREE:ON"))
    + "".join(f'record(calc, "{pv}") {{ field(INPA, "OWN:A CP") field(CALC, "A=-1") }}\n' for pv in FLOOD)
    + 'record(stringin, "TREE:TEXT") { field(VAL, "fine") field(PINI, "YES") }\n'
)
FACILITY = f"""
[subsystems.channels]
rf = ["RF:*"]
vacuum = ["VAC:*"]
[[watchdog.watches]]
channels = ["RF:A", "RF:B", "VAC:A", "FAR:A"]
severity = true
disconnection = true
guidance = "Call <b>the expert</b>"
[[watchdog.watches]]
channels = ["RF:SLOW"]
above = 1
delay_s = 8
[[watchdog.watches]]
channels = {FLOOD}
above = 0.5
[oncall]
escalate_after_s = 3600
rota = [{{ who = ["anna"] }}, {{ who = ["boris"], level = 2 }}]
"""
TREE = """<config name="site"><component name="Hall"><guidance><title>Who</title><details>Ring 42</details></guidance>
<pv name="TREE:A"><description>Magnet is hot</description><filter>TREE:ON == 1</filter></pv>
<pv name="TREE:TEXT"/><pv name="TREE:NOWHERE"><latching>false</latching></pv></component></config>"""


def far_ioc(ioc, value):
    ioc._files[0].write_text(RECORD.format("FAR:A", value))
    return ioc.start()


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    folder = tmp_path_factory.mktemp("room")
    near, far = Ioc(folder, DATABASE), Ioc(folder, RECORD.format("FAR:A", 0))
    with near.running(), far.running(), BotApi().running() as telegram:
        sava = Installation(folder / "home", "--epics", f"{near.address},{far.address}", settings=telegram.settings)
        with sava.running():
            sava.ioc, sava.far, sava.telegram, sava.folder = near, far, telegram, folder
            sava.anna, sava.boris = telegram.person(sava, "anna"), telegram.person(sava, "boris")
            sava.vera = telegram.person(sava, "vera", "observer", "ru")
            describe(sava, FACILITY)
            eventually(lambda: watching(sava))
            yield sava


def describe(sava, toml):
    sava.http.put("/api/facility", json={"toml": toml}).raise_for_status()


def watching(sava):
    return "sava_watchdog_channels 305.0" in sava.http.get("/metrics").text


def incidents(sava):
    return sava.tool("Incidents")["data"]["incidents"]


def incident_of(sava, pv, **facts):
    def fits(one):
        return one["first"]["pv"] == pv and facts.items() <= one.items()

    return eventually(lambda: next(filter(fits, incidents(sava)), None), 60)


def texts(account, number):
    """What the chat shows of an incident's own message."""
    return [m["text"] for m in account.inbox if f"Incident {number} (" in m.get("text", "")]


def notices(sava, number):
    return [event for event in sava.events("NoticeIssued") if event["data"]["thread"] == f"incident-{number}"]


@pytest.fixture(autouse=True)
def calm_afterwards(room):
    yield
    for pv in ("RF:A", "RF:B", "RF:SLOW", "VAC:A", "OWN:A", "TREE:A"):
        room.ioc.shell(f"dbpf {pv} 0")
    eventually(lambda: not any(one["active"] for one in incidents(room)), 60)
    for one in incidents(room):
        room.tool("CloseIncident", number=one["number"])
    for person in (room.anna, room.boris, room.vera):
        person.scrolls_on()


def test_the_fact_reaches_who_is_on_call_then_its_plot_and_the_answer_outlasts_a_restart(room):
    room.vera.asks("подпиши меня на ВЧ")
    room.ioc.shell("dbpf RF:A 12")
    message = room.anna.sees("RF:A: 12 A (MAJOR)")
    number = incident_of(room, "RF:A")["number"]
    assert "Call <b>the expert</b>" in message["text"] and "[REAL MACHINE]" in message["text"]
    assert room.anna.sees(kind="photo")["message_id"] > message["message_id"]
    room.vera.presses(room.vera.sees("не квитирован"), "Квитировать")
    room.vera.sees("operator")
    room.anna.presses(message, "Acknowledge")
    eventually(lambda: "acknowledged by anna" in message["text"] and len(buttons(message)) == 1)
    assert not room.boris.inbox

    before, shown = len(notices(room, number)), len(texts(room.anna, number))
    room.kill("sava")
    room.down()
    room.up()
    eventually(lambda: watching(room))
    time.sleep(4)
    assert incident_of(room, "RF:A")["state"] == "acknowledged"
    assert (len(notices(room, number)), len(texts(room.anna, number))) == (before, shown)
    assert "still in alarm" in room.run("incidents", number, "--close", status=1).stderr
    room.vera.asks("отпиши меня от всего")


def test_a_flood_is_one_message_that_is_updated_even_through_an_outage(room):
    room.telegram.away = True
    try:
        room.ioc.shell("dbpf OWN:A -1")
        (one,) = eventually(lambda: [one for one in incidents(room) if one["channels"] == len(FLOOD)])
    finally:
        room.telegram.away = False
    message = room.anna.sees("More channels: 294")
    room.ioc.shell("dbpf OWN:A 0")
    eventually(lambda: "passed, not acknowledged" in message["text"])
    assert [m for m in room.anna.inbox if f"Incident {one['number']} (" in m.get("text", "")] == [message]
    assert len(incidents(room)) == 1 and len(notices(room, one["number"])) < 10


def test_silence_is_escalated_level_by_level_until_someone_answers(room):
    describe(room, FACILITY.replace("3600", "2"))
    room.ioc.shell("dbpf RF:B 6")
    room.boris.sees("RF:B")
    eventually(lambda: len(incident_of(room, "RF:B")["told"]) == 3)
    assert incident_of(room, "RF:B")["told"][:2] == ["anna", "boris"]
    room.boris.says("ack")
    assert incident_of(room, "RF:B", acknowledged_by="boris")["state"] == "acknowledged"
    describe(room, FACILITY)


def test_an_alarm_shelved_during_its_delay_is_silent_and_told_once_when_it_comes_off_the_shelf(room):
    room.ioc.shell("dbpf RF:SLOW 2")
    assert room.ask("shelve RF:SLOW for an hour")["text"].count("Shelved until") == 1
    time.sleep(9.5)
    assert not incidents(room) and "RF:SLOW" in room.run("incidents").stdout
    room.ask("unshelve RF:SLOW")
    room.anna.sees("RF:SLOW: 2 A (above 1 A for 8 s)")
    assert len(texts(room.anna, incident_of(room, "RF:SLOW", seen=1)["number"])) == 1


def test_acknowledging_a_disconnection_does_not_answer_the_alarm_that_follows_and_a_watch_still_fires(room):
    room.boris.sees("Watch 1", after=room.boris.says("tell me if FAR:A goes above 11000 mA"))
    room.far.kill()
    lost = room.anna.sees("FAR:A: no connection")
    old = dict(lost)
    far_ioc(room.far, 12)
    room.anna.sees("12 A (MAJOR)")
    room.boris.sees("12 A (above 11 A)")
    room.anna.presses(old, "Acknowledge")
    incident_of(room, "FAR:A", acknowledged_by="anna")
    assert incident_of(room, "FAR:A", severity="MAJOR")["state"] == "open"
    room.boris.asks("stop watching FAR:A")
    room.far.shell("dbpf FAR:A 0")


def test_an_own_watch_tells_its_owner_alone_each_time_and_closes_by_itself(room):
    vera = signed_in(room, "vera")
    added = vera.post("/api/ask", json={"text": "сообщи, если OWN:A превысит 2 А"}).json()
    for value in (3, 4):
        room.ioc.shell(f"dbpf OWN:A {value}")
        room.vera.sees(f"OWN:A: {value} A")
        room.ioc.shell("dbpf OWN:A 0")
        eventually(lambda: not incidents(room))
    assert not any("OWN:A" in message.get("text", "") for message in room.anna.inbox)
    number = added["data"]["number"]
    room.anna.sees("admin", after=room.anna.says(f"remove watch {number}"))
    assert vera.post("/api/ask", json={"text": "убери наблюдение"}).json()["data"]["removed"] == [number]
    assert room.ask("tell me if NO:SUCH goes above 1")["problem"]["code"] == "no_channel"
    assert room.ask("tell me if OWN:A goes above 1 mm")["problem"]["code"] == "no_limit"


def test_an_imported_tree_brings_its_guidance_and_filter_and_finds_a_missing_channel(room):
    (path := room.folder / "tree.xml").write_text(TREE)
    assert room.json("alarms", "import", path)["channels"] == 3
    room.ioc.shell("dbpf TREE:A 12")
    assert "TREE:TEXT" not in room.anna.sees("TREE:NOWHERE: no connection")["text"]
    assert [one["channels"] for one in incidents(room)] == [1]
    room.ioc.shell("dbpf TREE:ON 1")
    assert "Who: Ring 42" in room.anna.sees("TREE:A: Magnet is hot: 12 A (MAJOR)")["text"]
    room.run("alarms", "remove", "site")


def test_the_terminal_answers_an_incident_and_the_past_survives_a_rebuild(room):
    room.ioc.shell("dbpf VAC:A 7")
    number = incident_of(room, "VAC:A")["number"]
    agent = signed_in(room, "anna", "agent")
    assert "acknowledged by" not in agent.post("/api/ask", json={"text": f"acknowledge incident {number}"}).text
    room.run("incidents", "--ack")
    room.run("incidents", number, "--note", "pump restarted")
    room.ioc.shell("dbpf VAC:A 0")
    incident_of(room, "VAC:A", active=0)
    room.run("incidents", number, "--close", "a loose cable")
    room.run("rebuild")
    assert room.json("incidents", "--days", 1)[0]["state"] == "closed"
    story = " | ".join(step["text"] for step in room.json("incidents", number)["timeline"])
    places = [story.index(words) for words in ("7 A (MINOR)", "Acknowledged", "pump restarted", "Back to", "cable")]
    assert places == sorted(places)
    beat = next(line for line in room.http.get("/metrics").text.split("\n") if line.startswith("sava_watchdog_heart"))
    assert time.time() - float(beat.split()[1]) < 60
