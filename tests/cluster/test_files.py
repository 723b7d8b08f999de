"""What `sava cluster generate` writes, checked by the programs that read it."""

import json
import logging
import shutil
import subprocess
import sys

import pytest
import yaml

from sava.core.config import Settings
from sava.infra.home import Home
from sava.infra.nats_server import find_server
from sava.services.runner import CORRELATION
from sava.wiring.logs import JsonLines, hide_secrets_of
from tests.support.installation import Installation

DATABASE = '[database]\nurl = "postgresql://sava@127.0.0.1/sava"\n'
NODES = '[cluster]\nnats = ["127.0.0.1:4222", "127.0.0.2:4222", "localhost:4223"]\n'
HOSTS = 'hosts = ["127.0.0.1", "127.0.0.2"]\n'
WITH_ANOTHER_AGENT = (sys.executable, "-m", "tests.trust.flaky")


def accepts(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    home = tmp_path_factory.mktemp("files") / "САВА at 100% $HOME"
    sava = Installation(home, settings=DATABASE + NODES + HOSTS + "replicas = {router = 3}", command=WITH_ANOTHER_AGENT)
    sava.run("cluster", "generate", "--epics", "127.0.0.1:5999")
    return home / "cluster"


def test_nats_accepts_each_nodes_configuration(files):
    assert [accepts(find_server(), "-t", "-c", files / f"nats-{n}.conf").count("is valid") for n in "123"] == [1] * 3


def test_a_new_agent_gets_rights_units_targets_and_rules(files):
    users = {
        u["user"]: u["permissions"] for u in json.loads((files / "nats-1.conf").read_text())["authorization"]["users"]
    }
    assert {"sava.log.consent.*", "sava.log.machine"} <= set(users["flaky"]["publish"]["deny"])
    assert [path.parent.name for path in sorted(files.glob("systemd/*/sava-flaky-*"))] == ["127.0.0.1", "127.0.0.2"]
    assert len(list(files.glob("systemd/*/sava-router-*"))) == 3
    assert "flaky-2" in (files / "prometheus/targets.yml").read_text()
    assert "Brittle" in (files / "prometheus/alerts.yml").read_text()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_units(files):
    assert "sava" not in accepts("systemd-analyze", "verify", *files.glob("systemd/127.0.0.1/*"))


def test_keys_are_private_and_stay_out_of_the_other_files(files):
    assert {path.stat().st_mode & 0o777 for path in (files.parent / "secrets/cluster").iterdir()} == {0o600}
    assert not any("PRIVATE" in path.read_text() for path in files.rglob("*") if path.is_file())


QUIET = {
    "sava_watchdog_heartbeat_seconds": "0+60x20",
    'up{job="sava", service="router", instance="router-1"}': "1x20",
    'sava_leading{work="sealer", instance="sealer-1"}': "1x20",
    'sava_leading{work="sealer", instance="sealer-2"}': "0x20",
    "sava_log_copies": "3x20",
    "sava_projection_lag_events": "0 500 0x18",
}


@pytest.mark.parametrize(
    ("series", "values", "alerts"),
    [
        ("sava_log_copies", "3x20", []),
        ("sava_watchdog_heartbeat_seconds", "0+60x10 600x10", ["WatchdogSilent"]),
        ("sava_watchdog_heartbeat_seconds", "0+60x10 stale", ["WatchdogSilent"]),
        ('up{job="sava", service="router", instance="router-2"}', "0x20", ["ReplicaDown"]),
        ('up{job="sava", service="router", instance="router-1"}', "0x20", ["ReplicaDown", "ServiceDown"]),
        ('sava_leading{work="sealer", instance="sealer-1"}', "0x20", ["NobodyLeads"]),
        ("sava_log_copies", "2x20", ["LogDegraded"]),
        ("sava_log_copies", "0x20", ["LogUnreachable"]),
        ('sava_writes_total{outcome="unknown"}', "0x18 1x2", ["WriteOutcomeUnknown"]),
        ('sava_writes_total{outcome="failed"}', "0+1x20", ["WritesFailing"]),
        ('sava_refusals_total{code="role"}', "0+20x20", ["ManyRefusals"]),
        ("sava_projection_lag_events", "0+10x20", ["ViewsBehind"]),
        ('sava_dead_letters_total{agent="router"}', "0x10 1x10", ["DeadLetters"]),
        ("sava_model_failures_total", "0+1x20", ["ModelFailing"]),
    ],
)
def test_each_trouble_raises_its_alert_and_no_other(files, tmp_path, series, values, alerts):
    firing = [{"labels": f'{{alertname="Sava{name}"}}', "value": 1} for name in alerts]
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": one} for name, one in (QUIET | {series: values}).items()],
        "promql_expr_test": [
            {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "20m", "exp_samples": firing}
        ],
    }
    shutil.copy(files / "prometheus/alerts.yml", tmp_path)
    (tmp_path / "case.yml").write_text(yaml.safe_dump({"rule_files": ["alerts.yml"], "tests": [case]}))
    accepts("promtool", "test", "rules", "case.yml", cwd=tmp_path)


def test_promtool_accepts_the_configuration(files):
    assert "FAILED" not in accepts("promtool", "check", "config", files / "prometheus/prometheus.yml")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (DATABASE, "Name three NATS nodes"),
        (NODES, "set [database] url"),
        (DATABASE + '[cluster]\nnats = ["127.0.0.1:4222"]', "three different addresses"),
        (DATABASE + NODES + "replicas = {ruoter = 2}", "names ruoter"),
        (DATABASE + NODES + HOSTS, "give --epics"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, settings, cause):
    assert cause in Installation(tmp_path, settings=settings).run("cluster", "generate", status=1).stderr
    assert not (tmp_path / "cluster").exists() and not (tmp_path / "installation.json").exists()


def test_a_log_line_has_the_correlation_id_and_no_secret(tmp_path):
    home, secrets = Home(tmp_path), ["pg pass/word", "sk-model-key", "BotSecretPart", "someones-session", "in-a-url"]
    secrets.append(home.secret("token"))
    toml = '[database]\nurl = "postgresql://a:pg%20pass%2Fword@db/x"\n[model]\napi_key = "sk-model-key"\n'
    hide_secrets_of(home, Settings(toml + '[telegram]\ntoken = "12:BotSecretPart"'))
    said = f"pg pass/word sk-model-key /bot12%3ABotSecretPart Bearer someones-session http://a:in-a-url@b {secrets[-1]}"
    before = CORRELATION.set("turn-7")
    record = logging.LogRecord("lib", logging.ERROR, "", 0, "Сбой\n%s", (said,), (OSError, OSError(said), None))
    line = JsonLines("router").format(record)
    CORRELATION.reset(before)
    assert "\n" not in line and not [secret for secret in secrets if secret in line]
    assert json.loads(line).items() >= {"correlation": "turn-7", "service": "router", "level": "error"}.items()
    assert json.loads(line)["exception"].count("[hidden]") == 6
