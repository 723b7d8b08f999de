"""A cluster under load loses each NATS node, each service and PostgreSQL in turn. It takes a few minutes."""

import signal
import tempfile
from pathlib import Path

from benchmarks import spread, timed_ms
from tests.cluster.chaos import DATABASE, Chaos
from tests.support.cluster import on_loopback
from tests.support.ioc import Ioc
from tests.trust import set_to


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        Ioc(folder := Path(scratch), DATABASE).running() as ioc,
        on_loopback(folder / "home", "--epics", ioc.address) as (sava, postgres),
    ):
        worst = {}

        def show(victim, took):
            worst[victim] = max(took.values())
            print(f"{victim:16} back after (s):", ", ".join(f"{what} {s}" for what, s in took.items()), flush=True)

        with Chaos(sava, postgres, ioc).under_load() as chaos:
            for node in sava.nodes:
                show(node, chaos.kill_node(node))
            # As when a host loses power: its connections stay open, and say nothing.
            show("frozen leader", chaos.kill_node(sava.log_leader(), signal.SIGSTOP))
            for service in dict.fromkeys(replica["service"] for replica in sava.replicas.values()):
                show(service, chaos.kill_service(service))
            show("PostgreSQL", chaos.kill_database())
        print(f"slowest return: {max(worst.values())} s, after {max(worst, key=worst.get)} (target 15)")
        print(*chaos.tally(), "(target: none of these)", sep="\n")
        print(f"a read: {spread([timed_ms(lambda: sava.ask('read W:A')) for _ in range(100)])}")
        writes = [timed_ms(lambda value=value: sava.confirm(set_to(sava, W_A=value))) for value in range(30)]
        print(f"a proposal and its run: {spread(writes)}")
