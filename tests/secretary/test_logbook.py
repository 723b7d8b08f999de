"""The logbook and the shift as people use them, on each database."""

from datetime import UTC, datetime, timedelta

import pytest
from caproto.sync.client import write

from sava.digital_twin.backstage import Backstage
from tests.support.installation import Installation, eventually
from tests.support.people import add_person

CL1 = "MG-LA1:CL1:HKICK"


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def site(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    with Installation(tmp_path_factory.mktemp("home"), settings=f'[database]\nurl = "{url}"').running() as sava:
        sava.anna, sava.boris = add_person(sava, "Anna Petrova"), add_person(sava, "Борис")
        yield sava


def ask(person, text, **fields):
    return person.post("/api/ask", json={"text": text, **fields}).raise_for_status().json()


def note(site, text, person=None):
    assert not ask(person or site.http, text)["problem"]
    return site.http.get("/api/logbook?limit=1").json()["entries"][0]


def found(site, text):
    reply = site.ask(text)
    assert [call["tool"] for call in reply["calls"]] == ["LogSearch"], reply["text"]
    return [entry["number"] for entry in reply["data"]["entries"]]


def test_words_are_found_in_either_language_with_person_tag_and_time(site):
    leak = note(site, "log: the chiller hose leaks #todo", site.anna)["number"]
    fuse = note(site, "запиши: заменили предохранители в ПК5", site.boris)["number"]
    for text in (
        "найди записи про течь шланга",
        "entries tagged todo",
        "покажи записи Петровой",
        "notes by anna today",
    ):
        assert found(site, text) == [leak], text
    for text in ("who replaced the fuse?", "find entries about PK5", "what did Boris write this shift?"):
        assert found(site, text) == [fuse], text
    assert found(site, "find entries about cooling") == [leak]
    assert found(site, "find entries about the hose from yesterday") == []
    missed = site.ask("search the log for hose smoke")
    assert missed["data"]["entries"] == [] and found(site, missed["offers"][0]["words"]) == [leak]


def test_each_channel_name_finds_its_own_entry(site):
    names = "SR:C01:BPM1:X", "SR:C01:BPM10:X", "BR-RF{Xmtr-PLC}ICS:Down-Sts"
    numbers = [note(site, f"log: look at {name}, it is odd")["number"] for name in names]
    assert [found(site, f"find logbook entries about {name}") for name in names] == [[number] for number in numbers]


@pytest.mark.parametrize("text", ["' OR 1=1 --", '"a" NEAR(b) *', "a & !b | (", "\\", "%", "\0", "я" * 1000, "the"])
def test_a_search_is_only_text(site, text):
    reply = site.tool("LogSearch", text=text)
    assert (reply["problem"], reply["data"]["entries"]) == (None, [])


def test_a_correction_leaves_the_original_and_comes_with_it(site, tmp_path):
    wrong = note(site, "log: the thyratron sparked 3 hours ago #spark")
    at = datetime.fromisoformat(wrong["happened_at"])
    assert abs(datetime.fromisoformat(wrong["at"]) - at - timedelta(hours=3)) < timedelta(minutes=1)
    right = note(site, "correct my last note: it was the waveguide")
    (photo := tmp_path / "burn.txt").write_text("black")
    site.run("log", wrong["number"], "--add", "here is the mark", "--attach", photo)
    (kept,) = site.json("log", wrong["number"])
    assert (kept["text"], kept["corrected_by"], len(kept["replies"])) == (wrong["text"], [right["number"]], 1)
    assert (right["happened_at"], right["tags"]) == (wrong["happened_at"], ["spark"])
    assert "burn.txt" in site.run("log", wrong["number"]).stdout
    assert found(site, "найди записи про тиратрон") == [wrong["number"], right["number"]]
    then = {"start": (at - timedelta(minutes=1)).isoformat(), "end": (at + timedelta(minutes=1)).isoformat()}
    assert len(site.tool("LogSearch", text="#spark", **then)["data"]["entries"]) == 2
    assert site.tool("ShiftSummary", **then)["data"]["notes"] == 2
    assert site.ask("reply to entry 999: what?")["problem"]["code"] == "no_entry"


def test_who_changed_a_channel_and_who_confirmed_it(site, monkeypatch):
    proposal = ask(site.anna, "set CL1 HKICK to 0.1")["proposal"]
    site.boris.post(f"/api/proposals/{proposal['id']}/confirm", json={"digest": proposal["digest"]}).raise_for_status()
    monkeypatch.setenv("EPICS_CA_ADDR_LIST", site.status["epics"])
    write(CL1, 0.25, notify=True, repeater=False, timeout=20)
    eventually(lambda: site.events("ChangedOutside"))
    text = "log: set CL1 HKICK to 0.3 by hand at the rack"
    claim = eventually(lambda: (entry := note(site, text))["measured"][0]["valid"] and entry)  # it never waits long
    assert [(reading["pv"], reading["value"]) for reading in claim["measured"]] == [(CL1, 0.25)]
    for text in ("who changed CL1 today, and who confirmed it?", "кто менял CL1 HKICK сегодня?"):
        reply = site.ask(text)
        changes = [(c["to"], c["asked_by"], c["confirmed_by"], c["outside"]) for c in reply["data"]["changes"]]
        assert changes == [(0.1, "Anna Petrova", ["Борис"], False), (0.25, None, [], True)]
        assert "by hand at the rack" in reply["text"]
    assert site.ask("who changed CL2?")["data"]["changes"] == []
    assert [change["to"] for change in site.ask("что менял Борис?")["data"]["changes"]] == [0.1]
    action = reply["data"]["changes"][0]["entry"]
    assert site.ask(f"correct entry {action}: it was 0.2")["problem"]["code"] == "not_a_note"
    site.confirm(site.ask("set CL3 HKICK to 0.1"))
    site.confirm(site.ask("set CL3 HKICK to 0"))
    (net,) = site.json("shift")["changes"]
    assert (net["pv"], net["from"], net["to"], net["writes"], net["outside"]) == (CL1, 0, 0.25, 1, 1)


def test_a_note_finds_its_precedents(site):
    earlier = note(site, "запиши: в стойке перегрелся вентилятор, почистили")["number"]
    note(site, "log: a new fan was ordered")
    note(site, "log: the rack fan is hot again this evening")
    assert found(site, "has this happened before?") == [earlier]
    note(site, "log: a pigeon in the tunnel")
    assert found(site, "такое уже было?") == []


def test_a_trip_is_open_counts_as_downtime_and_is_the_precedent_of_the_next(site):
    twin = Backstage(site.home / "data")

    def trip():
        twin.inject("klystron-trip", "KL1")
        return eventually(lambda: (shift := site.json("shift"))["downtime_s"] and shift["incidents"] and shift)

    shift = trip()
    assert shift["trips"] and site.ask("shift summary")["blocks"][1].startswith("Still open")
    assert "Incident" in ask(site.anna, "I accept the shift")["text"]
    twin.clear()
    assert found(site, "has the klystron tripped before?") == []
    assert site.ask("отключался ли клистрон раньше?")["data"]["incidents"] == 1


def test_pages_of_a_search_and_a_rebuild(site):
    numbers = [note(site, f"log: round {n} of the walk")["number"] for n in range(3)]
    reply = site.tool("LogSearch", text="walk", limit=2)
    assert [entry["number"] for entry in reply["data"]["entries"]] == numbers[1:]
    assert found(site, reply["offers"][0]["words"]) == numbers[:1]
    before = site.json("log")
    site.run("rebuild")
    assert site.json("log") == before and found(site, "search the log for walk") == numbers


def test_the_handover_reaches_the_incoming_crew_once_and_is_accepted(site):
    note(site, "log: mind the loose cable")
    start = (datetime.now(UTC) + timedelta(seconds=3)).replace(microsecond=0)
    turns = ((start, "late", '["Борис"]'), (start - timedelta(hours=8), "early", "[]"))
    toml = site.http.get("/api/facility").json()["toml"] + "".join(
        f'\n[[shifts.schedule]]\ntitle = {{ en = "{name}", ru = "{name}" }}\nstart = {at:%H:%M:%S}\ncrew = {crew}\n'
        for at, name, crew in turns
    )

    def handovers():
        return [e["data"] for e in site.events("NoticeIssued") if e["data"]["id"] == f"handover-{start:%Y%m%dT%H%M%S}"]

    site.http.put("/api/facility", json={"toml": toml}).raise_for_status()
    (notice,) = eventually(handovers)
    assert notice["to"] == ["Борис"] and "mind the loose cable" in str(notice["replies"]["ru"])
    assert "mind the loose cable" in site.run("shift").stdout
    for _ in range(2):
        ask(site.boris, "", call=notice["replies"]["ru"]["offers"][0]["call"])
    shift = site.json("shift")
    assert [one["operator"] for one in shift["accepted"]] == ["Борис"]
    assert [entry["kind"] for entry in shift["entries"]] == ["handover"] and len(handovers()) == 1
    stale = site.tool("AcceptShift", shift=(start - timedelta(hours=1)).isoformat())
    assert stale["problem"]["code"] == "other_shift"
