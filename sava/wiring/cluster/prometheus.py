"""Prometheus's targets and alert rules for a cluster."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from sava.core.cluster import Replica
from sava.core.registry import Registry

SCRAPE = "5s"
SILENT_S = 20
SERVICE = "{{ $labels.service }}"
HEARTBEAT = "sava_watchdog_heartbeat_seconds"


def _alert(name: str, severity: str, expression: str, lasting: str, summary: str) -> dict[str, Any]:
    more = {"labels": {"severity": severity}, "annotations": {"summary": summary}}
    return {"alert": f"Sava{name}", "expr": expression, "for": lasting, **more}


RULES = (
    _alert(
        "WatchdogSilent",
        "critical",
        f"time() - max({HEARTBEAT}) > {SILENT_S} or absent({HEARTBEAT})",
        "10s",
        "The watchdog is silent, so nobody is told of alarms.",
    ),
    _alert("ServiceDown", "critical", 'max by (service) (up{job="sava"}) == 0', "30s", f"No {SERVICE} is running."),
    _alert("ReplicaDown", "warning", 'up{job="sava"} == 0', "2m", "{{ $labels.instance }} is not running."),
    _alert(
        "NobodyLeads", "critical", "max by (work) (sava_leading) == 0", "1m", "No replica leads {{ $labels.work }}."
    ),
    _alert("LogUnreachable", "critical", "max(sava_log_copies) == 0", "30s", "NATS is away, and SAVA does nothing."),
    _alert("LogDegraded", "warning", "0 < max(sava_log_copies) < 3", "1m", "A NATS node is down or behind."),
    _alert(
        "WriteOutcomeUnknown",
        "critical",
        'sum(increase(sava_writes_total{outcome="unknown"}[10m])) > 0',
        "0s",
        "Nobody knows whether a write reached the machine: see `sava shift`.",
    ),
    _alert(
        "WritesFailing",
        "warning",
        'sum(increase(sava_writes_total{outcome="failed"}[10m])) > 2',
        "0s",
        "IOCs are not taking confirmed writes: see `sava shift`.",
    ),
    _alert(
        "ManyRefusals",
        "warning",
        "sum by (code) (increase(sava_refusals_total[10m])) > 100",
        "0s",
        "Many requests are refused as {{ $labels.code }}.",
    ),
    _alert(
        "ViewsBehind",
        "warning",
        "max(min_over_time(sava_projection_lag_events[1m])) > 20",
        "1m",
        "The logbook and other views are behind: check PostgreSQL, then `sava status`.",
    ),
    _alert(
        "DeadLetters",
        "warning",
        "sum by (agent) (increase(sava_dead_letters_total[30m])) > 0",
        "0s",
        "The {{ $labels.agent }} gave up on an event: see `sava letters`.",
    ),
    _alert(
        "ModelFailing",
        "warning",
        "sum(increase(sava_model_failures_total[10m])) > 3",
        "0s",
        "The language model is not answering; the rules still work. See `sava doctor`.",
    ),
)


def _slow_tools(registry: Registry) -> Iterator[dict[str, Any]]:
    by_deadline = defaultdict(list)
    for tool in registry.tools.values():
        by_deadline[tool.deadline_s].append(tool.name)
    for deadline_s, names in sorted(by_deadline.items()):
        rates = f'sum by (tool, le) (rate(sava_tool_seconds_bucket{{tool=~"{"|".join(sorted(names))}"}}[10m]))'
        summary = f"{{{{ $labels.tool }}}} often takes over half of its {deadline_s:g} s."
        rule = _alert("ToolSlow", "warning", f"histogram_quantile(0.95, {rates}) > {deadline_s / 2:g}", "10m", summary)
        yield rule | {"labels": rule["labels"] | {"deadline": f"{deadline_s:g}s"}}


def files(registry: Registry, replicas: Sequence[Replica]) -> Iterator[tuple[Path, str]]:
    documents = {
        "targets.yml": [
            {"targets": [r.monitor], "labels": {"service": r.service, "instance": r.name}} for r in replicas
        ],
        "alerts.yml": {"groups": [{"name": "sava", "interval": SCRAPE, "rules": [*RULES, *_slow_tools(registry)]}]},
        "prometheus.yml": {
            "rule_files": ["alerts.yml"],
            "scrape_configs": [
                {"job_name": "sava", "scrape_interval": SCRAPE, "file_sd_configs": [{"files": ["targets.yml"]}]}
            ],
        },
    }
    for name, document in documents.items():
        yield Path(name), yaml.safe_dump(document, sort_keys=False, width=120)
