"""Each scenario is fair, an instructor can add one, and the grade follows from what was done."""

import pytest

from sava.core.debrief import Evidence, Note, grade
from sava.core.scenarios import read_scenario
from sava.services.agents.trainer import library

NAMES = sorted(path.stem for path in library.BUILT_IN.glob("*.toml"))
OWN = """
title = { en = "Weak gun", ru = "Слабая пушка" }
words = ["gun", "пушка"]
brief = { en = "The charge is low.", ru = "Заряд мал." }
draw.volts = [80, 90]
setpoints."GN-LA1:GUN-bias:Set" = "{volts}"

[[goals]]
what = { en = "The charge is back", ru = "Заряд прежний" }
channel = "BI-LA5:FC2-charge:Mea"
min = 0.95

[reference]
writes = 1
minutes = 2
steps = [{ en = "Set GN-LA1:GUN-bias:Set to 60", ru = "Установи GN-LA1:GUN-bias:Set в 60" }]
"""


def drawn(name, seed):
    return read_scenario(name, (library.BUILT_IN / f"{name}.toml").read_text(), seed)


@pytest.mark.parametrize("name", NAMES)
def test_doing_nothing_fails_and_the_reference_solution_passes(shared, name):
    lang = ("en", "ru")[NAMES.index(name) % 2]
    done = shared.run("practice", "check", name, "--seed", 5, "--lang", lang, "--json", status=None)
    assert done.returncode == 0, shared.events("ReplyComposed")[-1]["data"]["reply"]["blocks"]
    result = shared.events("ReplyComposed")[-1]["data"]["reply"]["data"]
    assert (result["nothing"]["passed"], result["nothing"]["score"]) == (False, 0)
    assert (result["reference"]["passed"], result["reference"]["score"]) == (True, 100)


def test_a_wish_to_practise_starts_one_and_a_mere_mention_does_not(shared):
    assert shared.ask("open the training schedule")["machine"] == "twin"
    assert shared.ask("хочу потренироваться перед сменой")["data"]["scenario"] == ""
    assert shared.ask("how do I measure the emittance?")["sources"][0]["source"] == "manual/emittance.en.md"
    shared.ask("end the practice")
    assert shared.ask("read PK3 x")["machine"] == "twin"


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_alone_decides_the_drawing(name):
    assert drawn(name, 3) == drawn(name, 3)
    assert len({drawn(name, seed).model_dump_json() for seed in range(20)}) > 1


def test_an_instructor_adds_a_scenario_without_a_restart(shared):
    (folder := shared.home / "scenarios").mkdir(exist_ok=True)
    (folder / "weak-gun.toml").write_text(OWN, encoding="utf-8-sig", newline="\r\n")
    assert "The charge is low" in shared.ask("I want to practise on the gun")["text"]
    shared.confirm(shared.ask("set GN-LA1:GUN-bias:Set to 60"))
    assert shared.ask("end the practice")["data"]["debrief"]["score"] == 100
    (folder / "idle.toml").write_text(OWN.replace("0.95", "0.1"))
    assert "doing nothing passes" in shared.run("practice", "check", "idle", status=1).stdout
    (folder / "typo.toml").write_text(OWN.replace('GUN-bias:Set" =', 'GUN-bais:Set" ='))
    assert "no channel GN-LA1:GUN-bais:Set" in shared.run("practice", "check", "typo", status=1).stderr
    (folder / "fault.toml").write_text(OWN + '[[faults]]\nkind = "flood"')
    assert "no fault 'flood'" in shared.tool("Train", scenario="fault")["text"]
    shared.ask("end the practice")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (OWN.replace("min = 0.95", "mni = 0.95").encode(), "goals.0.mni: unknown key"),
        (OWN.replace("min = 0.95", "").encode(), "needs equals, min or max"),
        (OWN.replace("{volts}", "{vlots}").encode(), "{vlots} is not in [draw]"),
        (OWN.replace("[80, 90]", "80").encode(), "lists of one length"),
        (OWN.replace("minutes = 2", "minutes =").encode(), "line 15"),
        ((OWN + '[[hints]]\nen = "a"\nru = "б"\nmanual = { en = "a#b", ru = "a#b" }').encode(), "no section 'a#b'"),
        (OWN.encode("utf-16"), "UTF-8"),
        (b"#" * 70_000, "larger than 64 kB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_in_a_file_is_named_and_spoils_no_other(tmp_path, content, cause):
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios/own.toml").write_bytes(content)
    shelf = library.load(tmp_path)
    assert cause in shelf.mistakes["own"].problem.en
    assert sorted(shelf.entries) == NAMES


def evidence(*notes, **facts):
    nothing = {"truth": {}, "readings": {}, "written": (), "results": {}, "requests": 1, "runs": 0, "refusals": 0}
    return Evidence(**nothing | facts, notes=[Note(text=text, devices=devices) for text, *devices in notes])


def test_guessing_does_not_pass():
    stuck = drawn("stuck-pickup", 1)
    right, wrong = stuck.faults[0].device, "PK3" if stuck.faults[0].device != "PK3" else "PK4"
    assert grade(stuck, evidence(("", wrong), ("", right, "CL1"), ("done",)), 10, 0).passed
    assert not grade(stuck, evidence(("", right, wrong)), 10, 0).passed
    assert not grade(stuck, evidence(("", right), ("", wrong)), 10, 0).passed
    assert not grade(stuck, evidence(("", right), written=("RF-LA1:KL1-enable:Set",)), 10, 0).passed
    scan, truth = drawn("emittance", 1), {"emittance_um": {"x": 6, "y": 6}}
    measured = {"truth": truth, "results": {"emittance": {"x": {}}}}
    assert grade(scan, evidence(("QL9: 6,1 ± 0,2 мкм",), **measured), 10, 0).passed
    assert not grade(scan, evidence(("4 or 6 or 8",), **measured), 10, 0).passed
    assert not grade(scan, evidence(("6.1",), truth=truth), 10, 0).passed


def test_hints_refusals_and_slowness_cost_points_but_not_the_pass():
    stuck = drawn("stuck-pickup", 1)
    note = ("", stuck.faults[0].device)
    assert grade(stuck, evidence(note, refusals=1), 3600, 1).score == 75
    assert grade(stuck, evidence(note, refusals=30), 10, 0).score == 50
