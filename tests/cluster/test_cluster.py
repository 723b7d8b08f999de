"""One installation moves to a cluster, is scraped by Prometheus, loses parts under load, and moves back."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import httpx
import pytest

from sava.infra.processes import die_with_parent, free_port
from sava.ui.terminal.client import owner_name
from tests.cluster.chaos import DATABASE, Chaos
from tests.support.cluster import on_loopback
from tests.support.installation import Installation, eventually
from tests.support.ioc import Ioc
from tests.support.model import ScriptedModel
from tests.support.people import signed_in
from tests.trust import outcome, set_to

pytestmark = pytest.mark.timeout(900)
SERVICES = ("gateway", "router", "controller", "secretary", "projector", "sealer", "watchdog", "flaky")
WITH_A_BRITTLE_TOOL = (sys.executable, "-m", "tests.trust.flaky")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with Ioc(folder, DATABASE).running() as ioc, ScriptedModel().running() as model:
        with Installation(folder / "alone", "--epics", ioc.address).running() as alone:
            alone.run("policy", "allow", "W:?", "--min", 0, "--max", 1e9)
            assert outcome(alone, set_to(alone, W_A=900_001)) == "applied"
            assert not alone.tool("SaveSnapshot", name="before", pvs=["W:A"])["problem"]
            script = signed_in(alone, owner_name(), "script")
            before = SimpleNamespace(events=alone.events(), log=alone.json("log"), key=alone.json("audit", "key"))
        alone.run("backup", folder / "alone.zip")
        Installation(folder / "home").run("restore", folder / "alone.zip")
        options = {"only": SERVICES, "doubled": ("controller", "watchdog"), "command": WITH_A_BRITTLE_TOOL}
        with on_loopback(folder / "home", settings=model.settings(api_key="sk-quiet"), **options) as (sava, postgres):
            yield SimpleNamespace(sava=sava, postgres=postgres, ioc=ioc, model=model, before=before, script=script)


def test_history_seals_files_and_sessions_move_with_it(site):
    sava, before = site.sava, site.before
    assert sava.events()[: len(before.events)] == before.events and sava.json("log") == before.log
    assert sava.json("audit", "verify")["ok"] and sava.json("audit", "key") == before.key
    assert outcome(sava, set_to(sava, W_A=900_002)) == "applied"
    assert sava.ask("restore snapshot before")["proposal"]["channels"][0]["to"] == 900_001
    assert sava.http.get("/api/status", headers=site.script.headers).is_success
    assert all("This is a cluster" in sava.run(command, status=1).stderr for command in ("up", "down"))
    assert sava.json("status")["machine"] == "real"


def test_one_request_can_be_followed_through_the_services_logs(site):
    sava = site.sava
    run = sava.confirm(set_to(sava, W_B=900_003))["data"]["run"]
    (correlation,) = (event["correlation"] for event in sava.events("RunFinished") if event["data"]["run"] == run)
    text = "".join(path.read_text() for path in (sava.home / "logs").glob("*.log"))
    lines = [json.loads(line) for line in text.splitlines() if correlation in line]
    told = {(line["service"], line["message"].removeprefix("recorded ")) for line in lines}
    assert told >= {("gateway", "EnvelopeConfirmed"), ("router", "ToolCalled"), ("controller", "WriteApplied")}
    assert "sk-quiet" not in text and (sava.home / "secrets/token").read_text() not in text


def test_nothing_is_lost_or_repeated_when_parts_are_killed(site):
    with Chaos(site.sava, site.postgres, site.ioc).under_load() as chaos:
        chaos.kill_node(site.sava.log_leader())
        chaos.kill_service("controller")
        chaos.kill_service("watchdog")
        chaos.kill_database()
    counts, faults = chaos.tally()
    assert counts["puts"] >= 15 and not any(faults.values()), (counts, faults)


@contextmanager
def prometheus(sava, folder):
    address = f"127.0.0.1:{free_port()}"
    options = f"--config.file={sava.home}/cluster/prometheus/prometheus.yml", f"--web.listen-address={address}"
    command = ["prometheus", *options, f"--storage.tsdb.path={folder}"]

    def holds(query):
        with suppress(httpx.HTTPError):
            return http.get("/api/v1/query", params={"query": query}).raise_for_status().json()["data"]["result"]

    with (
        httpx.Client(base_url=f"http://{address}", trust_env=False) as http,
        subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=die_with_parent) as server,
    ):
        try:
            yield holds
        finally:
            server.kill()


def test_prometheus_sees_the_work_and_a_watchdog_gone_silent(site, tmp_path):
    sava, silent = site.sava, 'ALERTS{alertname="SavaWatchdogSilent", alertstate="firing"}'
    with prometheus(sava, tmp_path) as holds:
        sava.tool("ReviewRun")
        assert outcome(sava, set_to(sava, W_C=900_004)) == "applied"
        assert sava.value("W:C") == 900_004
        refused = set_to(sava, W_C=-1)["problem"]
        site.model.script("I can't tell.")
        sava.ask("colourless green ideas sleep furiously")
        (sava.home / "broken").touch()
        assert sava.tool("Brittle")["problem"]["code"] == "internal"
        for query in (
            'histogram_quantile(0.5, sava_tool_seconds_bucket{tool="GetPV", service="controller"}) > 0',
            f'sava_refusals_total{{code="{refused["code"]}"}} > 0',
            'sum(sava_writes_total{outcome="applied"}) > 0',
            'sum(sava_model_tokens_total{kind="answer"}) == 10',
            'sava_dead_letters_total{agent="flaky"} == 1',
            "max(sava_log_copies) == 3 and max(sava_projection_lag_events) == 0",
            "time() - max(sava_watchdog_heartbeat_seconds) < 20",
        ):
            eventually(lambda query=query: holds(query), 120)
        eventually(lambda: not holds(silent))
        site.postgres.stop()
        for name in ("watchdog-1", "watchdog-2"):
            sava.kill(name, how=signal.SIGSTOP)
        try:
            sava.value("W:C")
            eventually(lambda: holds("max(sava_projection_lag_events) >= 4") and holds(silent), 120)
            assert sava.is_ready("gateway-1") and sava.http.get("/readyz").is_success
        finally:
            site.postgres.start()
            for name in ("watchdog-1", "watchdog-2"):
                sava.kill(name, how=signal.SIGCONT)
        eventually(lambda: holds("max(sava_projection_lag_events) == 0") and not holds(silent), 120)


def test_a_backup_of_the_cluster_runs_alone_again(site, tmp_path):
    events = site.sava.events()
    site.sava.run("backup", tmp_path / "cluster.zip")
    alone = Installation(tmp_path / "home", "--epics", site.ioc.address)
    alone.run("restore", tmp_path / "cluster.zip")
    (alone.home / "settings.toml").unlink()
    with alone.running():
        assert alone.events()[: len(events)] == events and alone.json("audit", "verify")["ok"]


def test_with_two_nodes_down_it_is_alive_and_not_ready(site):
    sava = site.sava
    for node in sava.nodes[:2]:
        sava.kill(node, restart=False)
    eventually(lambda: sava.http.get("/readyz").status_code == 503 and not sava.is_ready("router-1"), 120)
    assert sava.probe("router-1", "healthz").is_success
    assert sava.http.post("/api/ask", json={"text": "read W:A"}).json()["code"] == "log_unreachable"
    sava.begin(*sava.nodes)
    eventually(lambda: sava.http.post("/api/ask", json={"text": "read W:A"}).is_success, 120)
