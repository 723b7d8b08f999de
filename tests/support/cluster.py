"""A whole cluster on loopback. A thread stands in for systemd, and runs the commands of the generated units."""

import asyncio
import json
import os
import random
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import nats.errors

from sava.core.cluster import ROUTE_PORT_ABOVE, ClusterSettings
from sava.infra import nats_cluster
from sava.infra.home import Home
from sava.infra.nats_log import copies_of
from sava.infra.nats_stream import STREAM
from sava.infra.processes import die_with_parent
from sava.wiring.assembly import discover, load_settings
from tests.support.installation import Installation, eventually
from tests.support.postgres import Postgres

# What a read, a write and an alarm pass through. Two of everything would not fit a laptop.
DOUBLED = ("gateway", "router", "controller", "watchdog", "projector")
STARTS_S = 240


def free_ports(count=100):
    """The first of a run of ports, below those that the system hands out."""
    while True:
        first = random.SystemRandom().randrange(10_000, 28_000, count)
        with suppress(OSError):
            for port in (*range(first, first + count), *range(first + ROUTE_PORT_ABOVE, first + ROUTE_PORT_ABOVE + 3)):
                socket.create_server(("127.0.0.1", port)).close()
            return first


def cluster_settings(database_url, doubled=DOUBLED):
    first, services = free_ports(), {"gateway", *discover().agents}
    return (
        f'[database]\nurl = "{database_url}"\n[web]\nport = {first + 3}\n[cluster]\nfirst_port = {first + 4}\n'
        f"nats = {json.dumps([f'127.0.0.1:{first + number}' for number in range(3)])}\n"
        f"[cluster.replicas]\n{''.join(f'{name} = 2' + chr(10) for name in doubled if name in services)}"
    )


class Cluster(Installation):
    """`only` leaves out the other services, for speed."""

    def __init__(self, home, *generate_options, only=None, **options):
        super().__init__(home, *generate_options, **options)
        self._only, self._wanted, self._closing = only, set(), False
        self.processes, self.commands, self._monitors = {}, {}, httpx.Client(trust_env=False)
        # Children die with the thread that started them, so one thread starts them all.
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)

    def start_nats(self):
        replicas = self.json("cluster", "generate", *self.up_options)["replicas"]
        self.replicas = {one["name"]: one for one in replicas if self._only is None or one["service"] in self._only}
        for unit in (self.home / "cluster/systemd").glob("*/*.service"):
            name, command = unit.stem.removeprefix("sava-"), re.search("ExecStart=(.*)", unit.read_text())[1]
            words = shlex.split(command)
            self.commands[name] = [*self.command, *words[words.index("run") :]] if "run" in words else words
        self.nodes = sorted(name for name in self.commands if name.startswith("nats-"))
        (self.home / "logs").mkdir(exist_ok=True)
        self.begin(*self.nodes)
        self._supervisor.start()

    def up(self):
        self.start_nats()
        self.run("cluster", "init")
        self.begin(*self.replicas, *self.commands.keys() & {"twin"})
        self.wait_ready(*self.replicas)
        self.status = self.json("status")
        headers = {"Authorization": f"Bearer {(self.home / 'secrets/token').read_text()}"}
        self.http = httpx.Client(base_url=self.status["web"], headers=headers, timeout=120, trust_env=False)
        return self

    def _supervise(self):
        ended_s = {}
        while not self._closing:
            for name in sorted(self._wanted):
                if name in self.processes and self.processes[name].poll() is None:
                    continue
                if name not in self.processes or time.monotonic() > ended_s.setdefault(name, time.monotonic()) + 1:
                    ended_s.pop(name, None)
                    with (self.home / f"logs/{name}.log").open("ab") as log:
                        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
                        command = self.commands[name]
                        self.processes[name] = subprocess.Popen(
                            command, env=self.env, preexec_fn=die_with_parent, **streams
                        )
            time.sleep(0.05)
        for nodes in (False, True):  # the sealer seals as it stops
            leaving = [process for name, process in self.processes.items() if (name in self.nodes) == nodes]
            for process in leaving:
                process.terminate()
            for process in leaving:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(20)
                process.kill()
                process.wait()

    def begin(self, *names):
        self._wanted = self._wanted | set(names)

    def kill(self, name, *, restart=True, how=signal.SIGKILL):
        if not restart:
            self._wanted = self._wanted - {name}
        self.processes[name].send_signal(how)
        if how == signal.SIGKILL:
            self.processes[name].wait()

    def probe(self, name, path):
        with suppress(httpx.HTTPError):
            return self._monitors.get(f"http://{self.replicas[name]['monitor']}/{path}")

    def is_ready(self, name):
        return bool((said := self.probe(name, "readyz")) and said.is_success)

    def wait_ready(self, *names):
        for name in names:
            eventually(lambda name=name: self.is_ready(name), STARTS_S)

    def connected(self, user):
        return nats_cluster.Cluster(home := Home(self.home), load_settings(home)[ClusterSettings]).connected(user)

    def _log_info(self):
        async def ask():
            async with self.connected("admin") as admin:
                return await admin.jetstream().stream_info(STREAM)

        with suppress(nats.errors.Error, TimeoutError):
            return asyncio.run(ask())

    def log_leader(self):
        return eventually(lambda: (info := self._log_info()) and info.cluster.leader, STARTS_S)

    def wait_for_copies(self, copies):
        eventually(lambda: time.sleep(1) or ((info := self._log_info()) and copies_of(info) == copies), STARTS_S)

    def leader(self, work):
        """The replica that holds the lease, if one does."""
        held = f'sava_leading{{work="{work}"}} 1'
        names = (name for name, one in self.replicas.items() if one["service"] == work)
        return next((name for name in names if (said := self.probe(name, "metrics")) and held in said.text), None)

    def down(self):
        self._closing = True
        if self._supervisor.is_alive():
            self._supervisor.join()


@contextmanager
def on_loopback(home, *generate_options, doubled=DOUBLED, settings="", **options):
    with Postgres().running() as postgres:
        settings += cluster_settings(postgres.new_database(), doubled)
        with Cluster(home, *generate_options, settings=settings, **options).running() as cluster:
            yield cluster, postgres


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    print("Starting PostgreSQL, three NATS nodes, the twin and every service…", flush=True)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as folder, on_loopback(Path(folder)) as (sava, _):
        print(sava.run("cluster", "status", status=None).stdout)
        print(f"Open {sava.http.post('/api/codes', json={}).json()['link']}")
        print(f"In another terminal: export SAVA_HOME={folder}")
        print(f"Ctrl-C stops it (process {os.getpid()}), and removes that folder.", flush=True)
        threading.Event().wait()
