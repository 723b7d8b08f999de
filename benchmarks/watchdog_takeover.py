"""Two watchdogs in a cluster: from killing the active one to the other's first round, and what it then tells."""

import re
import tempfile
import time
from pathlib import Path

from tests.support.cluster import on_loopback
from tests.support.installation import eventually


def _beat_s(sava, name):
    return float(re.search(r"^sava_watchdog_heartbeat_seconds (\S+)", sava.probe(name, "metrics").text, re.M)[1])


def main():
    only = ("gateway", "projector", "watchdog")
    with tempfile.TemporaryDirectory() as folder, on_loopback(Path(folder), only=only) as (sava, _):
        leader = eventually(lambda: sava.leader("watchdog"))
        (standby,) = {"watchdog-1", "watchdog-2"} - {leader}
        sava.run("twin", "inject", "klystron-trip", "KL2")
        eventually(lambda: sava.events("NoticeIssued"), 60)
        print(f"the standby's heartbeat: {_beat_s(sava, standby):g}")
        killed_s = time.time()
        sava.kill(leader, restart=False)
        print(f"take-over: {eventually(lambda: _beat_s(sava, standby), 60) - killed_s:.1f} s (target 15)")
        sava.run("twin", "inject", "ioc-dropout", "VA-LA3")
        eventually(lambda: any("no connection" in str(event) for event in sava.events("NoticeIssued")), 60)
        print(f"a fault before it and one after it: {len(sava.events('IncidentOpened'))} incidents")
