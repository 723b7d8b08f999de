"""Real processes are killed, and puts are counted at the IOC."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx
import psutil
import pytest

from tests.support.installation import Installation, eventually
from tests.trust import counted, outcome, puts, real_machine, set_to
from tests.trust.soak import soak

# A put to W:SLOW completes only after two seconds.
DATABASE = (
    counted("ao", "W:A", VAL=0)
    + counted("ao", "W:B", VAL=0)
    + counted("ao", "W:SLOW", VAL=0, OUT="DELAY.A PP")
    + 'record(ao, "GATE") { field(VAL, 0) field(PINI, YES) }\n'
    + 'record(calcout, "DELAY") { field(CALC, A) field(OOPT, "When Non-zero") field(ODLY, 2) }'
)
CRASHING = (sys.executable, "-m", "tests.trust.crashing")


@pytest.fixture
def machine(tmp_path):
    with real_machine(tmp_path, DATABASE) as (sava, ioc):
        sava.run("policy", "allow", "W:*", "--min", 0, "--max", 100)
        yield sava, ioc


@contextmanager
def process(sava, *args, crash="never"):
    doomed = Installation(sava.home, env={"CRASH": crash}, command=CRASHING).start(*args, stderr=subprocess.DEVNULL)
    try:
        assert "running" in doomed.stdout.readline()
        yield doomed
    finally:
        doomed.kill()
        doomed.communicate()


@contextmanager
def in_mid_run(sava, ioc):
    """Yields the confirming command while its first put is at the IOC."""
    confirming = sava.start("confirm", set_to(sava, W_SLOW=1, W_B=1)["proposal"]["id"], "--json")
    eventually(lambda: puts(ioc, "W:SLOW"))
    yield confirming
    confirming.kill()
    confirming.communicate()


def types(sava):
    return [event["type"] for event in sava.events() if event["type"].startswith(("Run", "Write"))]


@pytest.mark.parametrize(
    ("point", "sent", "recorded"),
    [
        ("RunStarted", 0, []),
        ("before_put", 0, ["WriteIntended", "WriteOutcomeUnknown"]),
        ("after_put", 1, ["WriteIntended", "WriteOutcomeUnknown"]),
        ("WriteApplied", 1, ["WriteIntended", "WriteApplied"]),
    ],
)
def test_a_killed_run_is_interrupted_and_never_resumed(machine, point, sent, recorded):
    sava, ioc = machine
    run = set_to(sava, W_A=1, W_B=1)["proposal"]["id"]
    sava.down()
    with process(sava, "up", *sava.up_options, crash=point):
        assert sava.json("confirm", run, status=1)["outcome"] == "unknown"
    sava.up()
    assert types(sava) == ["RunStarted", *recorded, "RunInterrupted"]
    assert [(r["id"], r["state"]) for r in sava.json("shift")["open_runs"]] == [(run, "interrupted")]
    assert sava.value("W:A") == sent
    assert set_to(sava, W_B=2)["problem"]["code"] == "unreviewed"
    assert sava.json("confirm", run, status=1)["outcome"] == "refused"
    time.sleep(4)  # until the consent has been delivered again
    assert (puts(ioc, "W:A"), puts(ioc, "W:B")) == (sent, 0)
    if sent:
        assert outcome(sava, sava.ask("put it back")) == "applied" and sava.value("W:A") == 0
    else:
        sava.run("review", run)
    assert sava.json("shift")["open_runs"] == [] and outcome(sava, set_to(sava, W_B=2)) == "applied"
    sava.run("audit", "verify")


@pytest.mark.parametrize("point", ["RequestReceived", "ToolCalled", "NoteRecorded"])
def test_an_unfinished_turn_is_picked_up_once(tmp_path, point):
    sava = Installation(tmp_path)
    with process(sava, "up", crash=point):
        sava.run("ask", "log: the pump hums", "--key", "k", status=1)
    with sava.running():
        assert "Logged" in sava.ask("log: the pump hums", key="k")["text"]
        assert len(sava.json("log")) == len(sava.events("RequestReceived")) == 1


def test_nats_killed_in_mid_run(machine):
    sava, ioc = machine
    with in_mid_run(sava, ioc) as confirming:
        sava.kill("nats")
        confirming.wait(60)
    ended = eventually(lambda: sava.events("RunFinished", "RunInterrupted"))[0]["data"]
    # It goes on only if the server is back before the next append.
    assert (puts(ioc, "W:SLOW"), puts(ioc, "W:B")) == (1, int(ended["outcome"] == "applied"))


def test_a_long_outage_of_nats_refuses_work_and_then_passes(machine):
    sava, _ = machine
    configuration = sava.home / "secrets/nats.conf"
    sound = configuration.read_text()
    configuration.write_text("no_such_option: 1")
    sava.kill("nats")
    time.sleep(8)  # longer than the client's default number of tries would last
    assert "NATS" in sava.run("ask", "read W:A", status=1).stderr
    configuration.write_text(sound)
    eventually(lambda: sava.run("ask", "read W:A", status=None).returncode == 0)
    assert outcome(sava, set_to(sava, W_A=1)) == "applied"


def test_the_ioc_killed_in_mid_put_is_an_unknown_outcome(machine):
    sava, ioc = machine
    with in_mid_run(sava, ioc) as confirming:
        ioc.kill()
        assert '"outcome": "unknown"' in confirming.stdout.read() and confirming.wait() == 1
    ioc.start()
    eventually(lambda: sava.value("W:A") == 0)
    assert types(sava) == ["RunStarted", "WriteIntended", "WriteOutcomeUnknown", "RunInterrupted"]
    assert (puts(ioc, "W:SLOW"), puts(ioc, "W:B")) == (0, 0)


def test_during_a_run_its_channels_are_busy_and_stop_ends_it(machine):
    sava, ioc = machine
    # The first write lasts until its readback follows, which the test decides.
    held = "--readback", "GATE", "--tolerance", 0.1, "--settle", 200
    sava.run("policy", "allow", "W:SLOW", "--min", 0, "--max", 100, *held)
    waiting = set_to(sava, W_A=1)
    with in_mid_run(sava, ioc) as confirming:
        sava.ask("stop")
        reply = sava.tool("GetPV", pvs=["W:B", "W:A"])
        assert [r["valid"] for r in reply["readings"]] == [False, True] and "Equipment busy" in reply["text"]
        assert sava.confirm(waiting)["problem"]["code"] == "busy"
        ioc.shell("dbpf GATE 1")
        assert '"outcome": "stopped"' in confirming.stdout.read()
    assert [puts(ioc, pv) for pv in ("W:SLOW", "W:B", "W:A")] == [1, 0, 0]


def test_two_controllers_and_double_confirmations_put_once(machine):
    sava, ioc = machine
    with process(sava, "run", "controller"), ThreadPoolExecutor() as pool:
        for value in range(1, 21):
            proposed = set_to(sava, W_A=value)
            assert sorted(pool.map(outcome, [sava] * 3, [proposed] * 3)) == ["applied", "refused", "refused"]
    assert puts(ioc, "W:A") == 20


def test_a_frozen_controller_is_fenced_off_and_sends_only_its_one_recorded_write(machine):
    sava, ioc = machine
    with process(sava, "run", "controller", crash="before_put:SIGSTOP") as frozen:
        # The two share the work, so it takes a few runs until one falls to it.
        value = next(n for n in range(1, 50) if outcome(sava, set_to(sava, W_A=n, W_B=n)) == "unknown")
        os.kill(frozen.pid, signal.SIGCONT)
        eventually(lambda: puts(ioc, "W:A") == value)
        late = eventually(lambda: sava.events("ChangedOutside"))[0]["data"]["changes"][0]
    assert late["after_unknown_write"] and puts(ioc, "W:B") == value - 1
    assert types(sava)[-2:] == ["WriteOutcomeUnknown", "RunInterrupted"]


def test_a_key_returns_the_first_result_even_after_a_restart(machine):
    sava, ioc = machine
    proposed = sava.ask("set W:A to 1", key="one")
    done = sava.ask("yes", key="two")
    sava.down()
    sava.up()
    assert sava.ask("set W:A to 1", key="one") == proposed
    assert sava.ask("yes", key="two") == sava.confirm(proposed, key="two") == done
    with pytest.raises(httpx.HTTPStatusError, match="409"):
        sava.ask("set W:A to 2", key="one")
    assert sava.confirm(set_to(sava, W_B=1), key="two")["problem"]["code"] == "key_reused"
    assert (puts(ioc, "W:A"), puts(ioc, "W:B")) == (1, 0)


def test_reads_and_writes_go_on_while_postgres_is_down(tmp_path, postgres):
    with Installation(tmp_path, settings=f'[database]\nurl = "{postgres.new_database()}"').running() as sava:
        sava.json("log")
        postgres.stop()
        try:
            assert sava.json("confirm", sava.ask("set CL1 HKICK to 0.1")["proposal"]["id"])["outcome"] == "applied"
            assert "database is not answering" in sava.run("log", status=1).stderr
        finally:
            postgres.start()
        assert len(sava.json("log")) == 1


def test_a_short_soak(tmp_path):
    counts, faults = soak(tmp_path, kills=6, seed=1)
    assert counts["puts"] >= 21 and not any(faults.values()), (counts, faults)


def test_a_start_outlasts_a_server_that_stalls(tmp_path):
    sava = Installation(tmp_path)
    starting = sava.start("up", "--detach")
    try:
        eventually(lambda: list(tmp_path.glob("data/nats/jetstream/*/streams/SAVA/obs/*/meta.sum")), 120)
        (server,) = (p for p in psutil.Process(starting.pid).children(recursive=True) if "nats" in p.name())
        server.suspend()
        eventually(
            lambda: starting.poll() is not None or "starting again" in (tmp_path / "logs/sava.log").read_text(), 90
        )
        with suppress(psutil.NoSuchProcess):
            server.resume()
        assert starting.wait(120) == 0
        assert sava.json("ask", "read PK3 x")["readings"]
    finally:
        sava.down()


@pytest.mark.parametrize("reads", [0, 300])  # passing over a few events, and jumping over many
@pytest.mark.parametrize("victim", ["nats", "sava"])
def test_when_nats_loses_its_consumers_places_the_past_is_not_done_again(tmp_path, victim, reads):
    def done():
        return [event["seq"] for event in sava.events("WriteIntended", "AlarmsShelved", "ToolCalled", "ToolSucceeded")]

    with real_machine(tmp_path, counted("ao", "A", VAL=0)) as (sava, ioc):
        sava.run("policy", "allow", "A", "--min", 0, "--max", 9)
        assert outcome(sava, set_to(sava, A=1)) == "applied"
        sava.tool("ShelveAlarms", pvs=["A"], until=(datetime.now(UTC) + timedelta(hours=1)).isoformat())
        for _ in range(reads):
            sava.value("A")
        sava.down()  # a start saves the places at once
        sava.up()
        sava.tool("ShelveAlarms", pvs=["A"], until=None)
        before = done()

        (nats := psutil.Process(sava.status["pids"]["nats"])).suspend()
        states = list(sava.home.glob("data/nats/**/SAVA/obs/*/o.dat"))
        for state in states:  # as a kill in the middle of rewriting them leaves them
            state.write_bytes(b"")
        sava.kill(victim)
        eventually(lambda: not nats.is_running() or nats.status() == "zombie")
        if victim == "sava":
            sava.up()
        eventually(lambda: sava.http.post("/api/ask", json={"text": "help", "key": "after"}).is_success)
        assert outcome(sava, set_to(sava, A=2)) == "applied" and sava.tool("Incidents")["data"]["shelved"] == []
        assert len(states) > 5 and puts(ioc, "A") == 2 and len(sava.events("AlarmsShelved")) == 2
        assert [seq for seq in done() if seq <= before[-1]] == before and not sava.json("letters")
        assert ("lost the router's place" in (sava.home / "logs/sava.log").read_text()) == bool(reads)
