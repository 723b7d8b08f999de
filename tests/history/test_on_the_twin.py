from datetime import UTC, datetime

import pytest

from sava.core.channels import Reading
from sava.core.checks import judge_pickups, worst_first
from sava.digital_twin.backstage import Backstage
from tests.support.installation import eventually

CL1, CL2, PK3 = "MG-LA1:CL1:HKICK", "MG-LA1:CL2:HKICK", "BI-LA1:PK3-fastAvX:Mea"


@pytest.fixture
def twin(shared):
    yield (backstage := Backstage(shared.home / "data"))
    backstage.clear()


def do(sava, words):
    assert sava.confirm(sava.ask(words))["data"]["outcome"] == "applied"


def past(sava, pv):
    return next(iter(sava.tool("GetHistory", pvs=[pv])["data"]["channels"]), {})


def test_history_needs_no_setup_and_outlives_a_restart(sava):
    eventually(lambda: past(sava, CL1).get("samples"))
    before = datetime.now(UTC).isoformat()
    do(sava, "set CL1 HKICK to 0.25")
    eventually(lambda: past(sava, CL1)["max"]["value"] == 0.25)
    sava.down()
    down = datetime.now(UTC).isoformat()
    sava.up()
    assert eventually(lambda: (summary := past(sava, CL1))["samples"] == 3 and summary)["gap_count"] == 2
    assert sava.tool("GetHistory", pvs=[CL1], at=before)["readings"][0]["value"] == 0
    assert sava.tool("GetHistory", pvs=[CL1], at=down)["readings"][0]["value"] is None


def test_a_query_sees_the_samples_of_a_moment_ago(shared):
    eventually(lambda: past(shared, PK3).get("samples"))
    for _ in range(3):
        read_at = datetime.fromisoformat(shared.ask("PK3 x")["readings"][0]["at"]).timestamp()
        assert past(shared, PK3)["last"]["time_s"] > read_at - 1


def test_a_hidden_channel_has_no_history_and_leaves_its_snapshots(sava):
    sava.ask("save a snapshot as golden")
    do(sava, "set CL1 HKICK to 0.25")
    sava.http.put("/api/policy", json={"toml": f'hide = ["{CL1}"]'}).raise_for_status()
    assert sava.tool("GetHistory", pvs=[CL1])["problem"]["code"] == "not_readable"
    assert CL1 not in str(sava.ask("what changed since golden?"))


@pytest.mark.parametrize(
    ("times", "code"),
    [
        ({"at": "2999-01-01T00:00:00"}, "future"),
        ({"start": "2020-01-02T00:00:00", "end": "2020-01-01T00:00:00"}, "bad_range"),
        ({"start": "0001-01-01T00:00:00"}, "bad_arguments"),
    ],
)
def test_an_impossible_time_is_refused(shared, times, code):
    assert shared.tool("GetHistory", pvs=[PK3], **times)["problem"]["code"] == code


def test_a_healthy_machine_passes_the_checks(shared):
    assert shared.ask("which pickups are frozen or noisy?")["data"] == {"dead": [], "frozen": [], "noisy": []}
    following = shared.ask("do the readbacks match the setpoints?")["data"]
    assert following["checked"] > 50 and following["not_following"] == following["unchecked"] == []


def test_the_worst_vacuum_is_at_the_leak(shared, twin):
    twin.inject("vacuum-leak", "VG7", over_s=0.1)
    eventually(lambda: shared.ask("Где худший вакуум?")["data"]["ranked"][0] == "VA-LA4:VG7-pressure:Mea")
    assert shared.ask("plot it")["pvs"] == ["VA-LA4:VG7-pressure:Mea"]


def test_a_drifting_supply_is_named(shared, twin):
    twin.inject("corrector-drift", "CL3", plane="x", size=0.02, over_s=0.1)
    question = "Which magnets aren't following their setpoints?"
    assert eventually(lambda: shared.ask(question)["data"]["not_following"]) == ["MG-LA1:CL3:HKICK"]


def test_a_stuck_and_a_dead_pickup_are_named(shared, twin):
    twin.inject("stuck-pickup", "PK5")
    twin.inject("ioc-dropout", "BI-LA5")
    found = shared.ask("есть зависшие пикапы по x?")["data"]
    assert found == {"dead": ["BI-LA5:PK7-fastAvX:Mea"], "frozen": ["BI-LA3:PK5-fastAvX:Mea"], "noisy": []}


def test_noise_is_told_from_a_drift_of_the_whole_orbit():
    def reading(pickup, turn):
        return Reading(pv=f"P{pickup}", value=0.003 * turn + (-1) ** turn * (0.1 if pickup == 2 else 0.002), valid=True)

    verdicts = judge_pickups([[reading(pickup, turn) for pickup in range(4)] for turn in range(16)], 5)
    assert [health.state for health in verdicts] == ["ok", "ok", "noisy", "ok"]


def test_gauges_are_ranked_across_units_and_one_that_is_off_is_not_the_best():
    gauges = {"pa": (5e-7, "Pa"), "torr": (8e-9, "Torr"), "mbar": (1e-8, "mbar"), "off": (0, "mbar")}
    readings = [Reading(pv=pv, value=value, units=units, valid=True) for pv, (value, units) in gauges.items()]
    assert [reading.pv for reading in worst_first(readings)] == ["torr", "mbar", "pa"]


def test_save_compare_and_restore_in_part_then_whole(sava):
    sava.ask("Сохрани снимок как эталон")
    for words in ("set CL1 HKICK to 0.2", "set CL2 HKICK to -0.1"):
        do(sava, words)
    sava.ask("save a snapshot as after-tuning 2")
    for words in ("что изменилось по сравнению с эталоном?", "compare эталон with after-tuning 2"):
        assert [(d["pv"], d["other"]) for d in sava.ask(words)["data"]["differences"]] == [(CL1, 0.2), (CL2, -0.1)]
    eventually(lambda: sava.ask("сравни орбиту в линаке с эталоном")["data"]["planes"][0]["rms"] > 0.1)
    assert sava.ask("vertical orbit vs эталон")["data"]["planes"][0]["rms"] < 0.02

    do(sava, "восстанови CL2 HKICK из эталона")
    whole = sava.ask("restore snapshot 1")
    assert [(c["pv"], c["from"], c["to"]) for c in whole["proposal"]["channels"]] == [(CL1, 0.2, 0)]
    sava.confirm(whole)
    assert (sava.value(CL1), sava.value(CL2)) == (0, 0) and not sava.ask("restore эталон")["proposal"]
    assert [snapshot["name"] for snapshot in sava.json("snapshots", "list")] == ["эталон", "after-tuning 2"]


def test_any_logbook_entry_is_undone_by_its_number(on_each_database):
    sava = on_each_database
    for words in ("set CL1 HKICK to 0.2", "set CL2 HKICK to -0.1", "set CL1 HKICK to 0.3"):
        do(sava, words)
    sava.ask("log: the klystron tripped")
    assert sava.ask("undo entry 4")["problem"]["code"] == "not_an_action"
    assert sava.ask("отмени запись 99")["problem"]["code"] == "no_entry"
    assert sava.ask("undo the correction")["problem"]["code"] == "no_run"
    undo = sava.ask("undo #1")
    assert f"Changed again since, which this undoes too: {CL1}" in undo["text"]
    sava.confirm(undo)
    assert (sava.value(CL1), sava.value(CL2)) == (0, -0.1)
