"""Reads and writes against EPICS base, which clamps, coerces and refuses in silence."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.installation import eventually
from tests.trust import counted, outcome, puts, real_machine, set_to

RECORDS = {
    "W:PLAIN": ("ao", {"EGU": "A"}),
    "W:OTHER": ("ao", {}),
    "W:DISABLED": ("ao", {"DISP": 1}),
    "W:LIMITED": ("ao", {"DRVL": -3, "DRVH": 3}),
    "W:TIGHTENED": ("ao", {"DRVL": -9, "DRVH": 9}),
    "W:DEADBAND": ("ao", {"VAL": 10, "MDEL": 1}),
    "W:LOCKED": ("ao", {"ASG": "READONLY"}),
    "W:LONG": ("longout", {}),
    "W:TEXT": ("stringout", {"VAL": "old"}),
    "W:MODE": ("mbbo", {"ZRST": "Off", "ONST": "Standby", "TWST": "On", "VAL": 0}),
    "W:RESET": ("bo", {"ZNAM": "Idle", "ONAM": "Reset", "HIGH": 0.001, "VAL": 0}),
    "W:STEPPED": ("ao", {"VAL": 0}),
    "W:FOLLOWED": ("ao", {"VAL": 0}),
    "W:IGNORED": ("ao", {"VAL": 0}),
    "W:FREQUENCY": ("ao", {"VAL": 499654000, "EGU": "Hz"}),
    "W:BEAM": ("bo", {"ZNAM": "Off", "ONAM": "On", "VAL": 1}),
    "W:VALVE": ("bo", {"ZNAM": "Closed", "ONAM": "Open", "VAL": 1}),
}
DATABASE = (
    "".join(counted(kind, name, **({"VAL": 0} | fields)) for name, (kind, fields) in RECORDS.items())
    + """
record(ao, "W:UNSET") {}
record(waveform, "W:ARRAY") { field(FTVL, DOUBLE) field(NELM, 4) field(INP, [1, 2, 3]) field(PINI, YES) }
record(calcout, "R:DELAY") { field(INPA, "W:FOLLOWED CP") field(CALC, A) field(ODLY, 0.3) field(OUT, "R:FOLLOWED PP") }
record(ao, "R:FOLLOWED") {}
record(ai, "R:IGNORED") { field(VAL, 0) field(PINI, YES) }
record(ai, "R:UTF8") { field(EGU, "µA") field(VAL, 2) field(PINI, YES) }
"""
).encode() + b'record(ai, "R:LATIN") { field(EGU, "\xb5A") field(VAL, 1) field(PINI, YES) }'
ACCESS = "ASG(DEFAULT) { RULE(1, WRITE) }\nASG(READONLY) { RULE(1, READ) }\n"
POLICY = """
hide = ["R:DELAY"]
write = [
  { channels = "W:*", min = -1e15, max = 1e15 },
  { channels = "W:PLAIN", min = 0, max = 10 },
  { channels = "W:RESET", command = true },
  { channels = "W:STEPPED", min = 0, max = 10, max_step = 1 },
  { channels = "W:FOLLOWED", min = 0, max = 10, readback = "R:FOLLOWED", tolerance = 0.01, settle_s = 20 },
  { channels = "W:IGNORED", min = 0, max = 10, readback = "R:IGNORED", tolerance = 0.01, settle_s = 0.2 },
]
"""


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with real_machine(tmp_path_factory.mktemp("real"), DATABASE, ACCESS) as (sava, ioc):
        assert set_to(sava, W_PLAIN=1)["problem"]["code"] == "not_writable"
        sava.http.put("/api/policy", json={"toml": POLICY}).raise_for_status()
        yield sava, ioc


@pytest.mark.parametrize(
    ("write", "code"),
    [
        ({"pv": "W:LIMITED", "to": 5}, "drive_limits"),
        ({"pv": "W:PLAIN", "to": 11}, "policy_limits"),
        ({"pv": "W:PLAIN", "to": 1, "units": "mm"}, "wrong_units"),
        ({"pv": "W:PLAIN", "to": "nan"}, "wrong_type"),
        ({"pv": "W:PLAIN", "to": True}, "bad_arguments"),
        ({"pv": "W:PLAIN.DRVH", "to": 1}, "not_writable"),
        ({"pv": "W:LONG", "to": 9999999999999}, "type_limits"),
        ({"pv": "W:LONG", "to": 2.7}, "not_whole"),
        ({"pv": "W:TEXT", "to": "ж" * 30}, "too_long"),
        ({"pv": "W:MODE", "to": 7}, "no_such_state"),
        ({"pv": "W:MODE", "to": "Warp"}, "no_such_state"),
        ({"pv": "W:ARRAY", "to": 1}, "array"),
        ({"pv": "W:LOCKED", "to": 1}, "no_access"),
        ({"pv": "W:STEPPED", "to": 5}, "step"),
        ({"pv": "W:UNSET", "by": 1}, "invalid_start"),
        ({"pv": "W:ABSENT", "to": 1}, "not_connected"),
        ({"pv": "R:UTF8", "to": 1}, "not_writable"),
    ],
)
def test_one_bad_value_refuses_the_whole_request(machine, write, code):
    sava, ioc = machine
    reply = sava.tool("SetPV", writes=[{"pv": "W:OTHER", "to": 1}, write])
    assert (reply["proposal"], reply["problem"]["code"]) == (None, code)
    assert sava.events("ToolRefused")[-1]["data"]["problem"]["code"] == code
    assert puts(ioc, "W:OTHER") == 0


@pytest.mark.parametrize("number", ["NaN", "Infinity", "1e999"])
def test_a_number_that_is_not_finite_is_refused(machine, number):
    body = f'{{"call": {{"tool": "SetPV", "args": {{"writes": [{{"pv": "W:OTHER", "to": {number}}}]}}}}}}'
    response = machine[0].http.post("/api/ask", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 400 or response.json()["problem"]


@pytest.mark.parametrize(
    ("pv", "to", "units", "reads"),
    [
        ("W:PLAIN", 5000, "mA", 5),
        ("W:DEADBAND", 10.2, "", 10.2),
        ("W:LONG", 7, "", 7),
        ("W:TEXT", "привет", "", "привет"),
        ("W:MODE", "standby", "", "Standby"),
        ("W:MODE", 2, "", "On"),
        ("W:FOLLOWED", 3, "", 3),
    ],
)
def test_each_type_is_written_once_and_read_back(machine, pv, to, units, reads):
    sava, ioc = machine
    before, proposed = puts(ioc, pv), sava.tool("SetPV", writes=[{"pv": pv, "to": to, "units": units}])
    assert "REAL MACHINE" in proposed["text"] and outcome(sava, proposed) == "applied"
    assert (sava.value(pv), puts(ioc, pv)) == (reads, before + 1)


def test_a_large_setpoint_is_scanned_in_fine_steps_and_shown_in_full(machine):
    sava, ioc = machine
    scan = {"start": -2, "stop": 2, "relative": True, "points": 5, "settle_s": 0, "readings": ["W:FREQUENCY"]}
    proposed = sava.tool("Scan", pv="W:FREQUENCY", **scan)
    assert "499653998 … 499654002 Hz" in proposed["text"]
    done = sava.confirm(proposed)
    assert done["data"]["scan"]["mean"]["W:FREQUENCY"] == list(range(499653998, 499654003))
    assert "499654001 Hz" in done["text"] and puts(ioc, "W:FREQUENCY") == 6


def test_writes_made_in_an_order_are_put_back_from_the_last(machine):
    sava, _ = machine
    done = sava.confirm(set_to(sava, W_BEAM="Off", W_VALVE="Closed"))
    assert outcome(sava, sava.tool("Restore", run=done["data"]["run"])) == "applied"
    written = [(event["data"]["pv"], event["data"]["value"]) for event in sava.events("WriteIntended")]
    assert written[-2:] == [("W:VALVE", "Open"), ("W:BEAM", "On")]


def test_a_self_resetting_command_is_sent_once(machine):
    sava, _ = machine
    done = sava.confirm(set_to(sava, W_RESET=1))
    assert done["data"]["outcome"] == "applied" and "command was sent" in done["text"]
    assert [event["data"]["pv"] for event in sava.events("WriteIntended")].count("W:RESET") == 1


def test_a_put_that_the_ioc_refuses_is_not_applied_and_ends_the_run(machine):
    sava, ioc = machine
    done = sava.confirm(set_to(sava, W_DISABLED=5, W_OTHER=1))
    assert done["data"]["outcome"] == "failed" and "not applied" in done["text"] and puts(ioc, "W:OTHER") == 0


def test_a_put_that_the_ioc_clamps_is_not_applied(machine):
    sava, ioc = machine
    proposed = set_to(sava, W_TIGHTENED=5)
    ioc.shell("dbpf W:TIGHTENED.DRVH 3")
    done = sava.confirm(proposed)
    assert done["data"]["outcome"] == "failed" and "now 3, not 5" in done["text"]
    assert sava.json("log")[-1]["channels"][0]["to"] == 3


def test_a_readback_that_does_not_follow_is_a_failure(machine):
    done = machine[0].confirm(set_to(machine[0], W_IGNORED=5))
    assert done["data"]["outcome"] == "failed" and "R:IGNORED" in done["text"]


def test_a_setpoint_moved_since_the_proposal_voids_it_and_offers_a_fresh_one(machine):
    sava, ioc = machine
    proposed = set_to(sava, W_STEPPED=0.5)
    ioc.shell("dbpf W:STEPPED 0.25")
    void = sava.confirm(proposed)
    assert (void["data"]["outcome"], void["problem"]["code"], ioc.number("W:STEPPED")) == ("refused", "moved", 0.25)
    assert sava.ask(void["offers"][0]["words"])["proposal"]["channels"][0]["from"] == 0.25


def test_denied_writes_leave_nothing_behind(machine):
    sava, _ = machine
    assert all("access rights" in set_to(sava, W_LOCKED=1)["text"] for _ in range(500))
    assert outcome(sava, set_to(sava, W_LIMITED=1)) == "applied"


def test_readings_carry_units_in_either_encoding_severity_and_arrays(machine):
    reply = machine[0].tool("GetPV", pvs=["R:LATIN", "R:UTF8", "W:UNSET", "W:ARRAY"])
    seen = [(reading["value"], reading["units"], reading["valid"]) for reading in reply["readings"]]
    assert seen == [(1, "µA", True), (2, "µA", True), (0, "", False), ([1, 2, 3], "", True)]
    assert "invalid" in reply["text"]


def test_a_hidden_channel_and_its_fields_cannot_be_read(machine):
    assert {machine[0].tool("GetPV", pvs=[pv])["problem"]["code"] for pv in ("R:DELAY", "R:DELAY.A")} == {
        "not_readable"
    }


def test_dead_channels_share_one_timeout_and_hold_nobody_up(machine):
    sava, began = machine[0], time.monotonic()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(sava.tool, "GetPV", pvs=[*(f"DEAD:{n}" for n in range(20)), "R:UTF8"])
        assert sava.value("R:LATIN") == 1 and not slow.done()
        assert [reading["valid"] for reading in slow.result()["readings"]] == [False] * 20 + [True]
    assert time.monotonic() - began < 20  # one after another, they would take 40 s


def test_a_frozen_ioc_gives_no_cached_value(machine):
    sava, ioc = machine
    assert sava.value("R:UTF8") == 2
    os.kill(ioc.process.pid, signal.SIGSTOP)
    try:
        assert sava.value("R:UTF8") is None
    finally:
        os.kill(ioc.process.pid, signal.SIGCONT)


def test_a_policy_with_a_mistake_blocks_writing_until_a_sound_one_is_loaded(machine, tmp_path):
    sava, file = machine[0], tmp_path / "policy.toml"
    proposed = set_to(sava, W_OTHER=1)
    for text, cause in ((POLICY.replace("max_step", "maxstep"), "maxstep"), ("write = [", "Invalid value")):
        file.write_text(text)
        assert cause in sava.run("policy", "load", file, status=1).stderr
        assert cause in set_to(sava, W_OTHER=1)["text"] and cause in sava.run("status").stdout
    assert sava.confirm(proposed)["problem"]["code"] == "policy_broken"
    file.write_text(sava.json("policy", "show")["toml"])
    sava.run("policy", "load", file)
    assert set_to(sava, W_OTHER=1)["proposal"]


def test_a_policy_change_after_the_proposal_voids_it(machine):
    sava, _ = machine
    proposed = set_to(sava, W_OTHER=2)
    sava.run("policy", "allow", "W:OTHER", "--min", "-1e-3", "--max", "1")
    assert sava.confirm(proposed)["problem"]["code"] == "policy_changed"
    sava.run("policy", "deny", "W:OTHER")
    assert set_to(sava, W_OTHER=0)["problem"]["code"] == "not_writable"


def test_outside_changes_are_recorded_as_such_across_an_ioc_restart(tmp_path):
    def changes():
        return [(c["from"], c["to"]) for e in sava.events("ChangedOutside") for c in e["data"]["changes"]]

    with real_machine(tmp_path, counted("ao", "W:A", VAL=0)) as (sava, ioc):
        sava.run("policy", "allow", "W:A", "--min", 0, "--max", 1000)
        eventually(lambda: sava.events("SetpointsSeen"))
        assert outcome(sava, set_to(sava, W_A=1)) == "applied"
        ioc.shell("dbpf W:A 2")
        assert eventually(changes) == [(1, 2)]
        proposed = set_to(sava, W_A=3)
        ioc.kill()
        assert "not connected" in sava.confirm(proposed)["text"] and sava.events("EnvelopeVoided")
        ioc.start()
        eventually(lambda: changes() == [(1, 2), (2, 0)])
        for value in range(1, 100):  # a feedback loop
            ioc.shell(f"dbpf W:A {value}")
            time.sleep(0.05)
        assert len(changes()) <= 10
        assert "Changed outside SAVA: W:A 1 → 2" in sava.run("replay").stdout
