"""Writing a cluster's files, giving it its streams, and asking how it is."""

import asyncio
import shutil
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any, TypeVar

import httpx
from nats.aio.client import Client
from prometheus_client.parser import text_string_to_metric_families

from sava.core.cluster import ClusterSettings, Replica
from sava.core.config import Settings
from sava.core.rights import GATEWAY
from sava.core.settings import DatabaseSettings
from sava.core.values import Failed
from sava.infra.home import Home
from sava.infra.nats_cluster import Cluster
from sava.infra.nats_log import copies_of
from sava.infra.nats_rights import ADMIN
from sava.infra.nats_snapshots import restore_stream, save_stream, stream_names
from sava.infra.nats_stream import STREAM, create_stream, unreachable
from sava.infra.processes import free_port
from sava.ui.terminal.client import Stop
from sava.wiring.assembly import discover, load_settings
from sava.wiring.cluster import prometheus, systemd
from sava.wiring.local_nats import own_server

T = TypeVar("T")
PATIENCE_S = 90


def _settings(home: Home) -> Settings:
    settings = load_settings(home)
    if not settings[ClusterSettings].nats:
        raise Stop(f'Name three NATS nodes in {home.settings} first: [cluster] nats = ["HOST:4222", ...].')
    if not settings[DatabaseSettings].url:
        raise Stop(f"A cluster keeps its views in PostgreSQL: set [database] url in {home.settings}.")
    if home.holder():
        raise Stop("SAVA is running here as one process: run `sava down` first.")
    return settings


async def generate(home: Home, epics: list[str] | None) -> list[Replica]:
    registry, settings = discover(), _settings(home)[ClusterSettings]
    cluster, replicas, services = Cluster(home, settings), settings.plan(registry.agents), [GATEWAY, *registry.agents]
    _bind(home, epics, hosts={replica.host for replica in replicas})
    for shared in ("token", "seal"):  # every host must get the same
        home.secret(shared)
    home.folder("secrets/keys")  # a unit can hide only what exists
    files = {cluster.file_of(node): cluster.configuration(node, services) for node in cluster.nodes}
    files |= {cluster.files / "prometheus" / path: text for path, text in prometheus.files(registry, replicas)}
    files |= {cluster.files / "systemd" / path: text for path, text in systemd.units(home, cluster, replicas)}
    shutil.rmtree(cluster.files / "systemd", ignore_errors=True)  # a service may be gone
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    cluster.issue_keys(services)
    return replicas


def _bind(home: Home, epics: list[str] | None, hosts: set[str]) -> None:
    before = home.load(home.installation)
    machine = before.get("machine", "real" if epics else "twin")
    if machine == "twin" and epics:
        raise Stop(f"{home.path} is bound to the twin; set SAVA_HOME to another folder for a real machine.")
    if machine == "twin" and len(hosts) > 1:
        raise Stop("The twin listens on loopback, so its cluster has one host; for a real machine give --epics.")
    ports = before.get("ports") or {name: free_port() for name in ("nats", "twin", "web")}
    addresses = epics or before.get("epics") or [f"127.0.0.1:{ports['twin']}"]
    home.save(home.installation, {"seed": 1} | before | {"machine": machine, "epics": addresses, "ports": ports})


async def initialise(home: Home) -> int:
    """Create the streams, or move in those of the home's own server. Returns how many events the cluster has."""
    discover()
    cluster, own = Cluster(home, _settings(home)[ClusterSettings]), home.path / "data/nats"
    async with cluster.connected(ADMIN) as admin:
        present = await _patiently(admin, lambda: stream_names(admin))
        if own.exists() and STREAM in present:
            raise Stop(f"The cluster already has a log, and so has {own}: move away the one that you don't want.")
        if own.exists():
            await _move(home, admin, present, len(cluster.nodes))
            own.rename(own.with_name("nats-moved"))  # it must never be taken for the present log again
        elif STREAM not in present:
            await _patiently(admin, lambda: create_stream(admin, len(cluster.nodes)))
        return await _patiently(admin, lambda: _events_if_copied(admin, len(cluster.nodes)))


async def _patiently(admin: Client, attempt: Callable[[], Awaitable[T]]) -> T:
    """New nodes take seconds to find each other, to choose leaders and to copy a stream."""
    deadline_s = time.monotonic() + PATIENCE_S
    while True:
        try:
            with unreachable(admin):
                return await attempt()
        except Failed as failure:
            if time.monotonic() > deadline_s:
                advice = "Check that all three run and reach each other, then run this again."
                raise Stop(f"The NATS nodes are not ready ({failure.__cause__}). {advice}") from None
        await asyncio.sleep(0.5)


async def _move(home: Home, admin: Client, present: list[str], copies: int) -> None:
    async with own_server(home) as own:
        for name in reversed(await stream_names(own)):  # the log last: with it the move is whole
            if name in present:  # left by a move that broke off
                await admin.jetstream().delete_stream(name)
            with TemporaryFile(dir=home.folder("data")) as file:
                described = await save_stream(own, name, file)
                file.seek(0)
                await restore_stream(admin, described, file, copies)


async def _events_if_copied(admin: Client, copies: int) -> int:
    streams = {info.config.name: info for info in await admin.jetstream().streams_info()}
    if STREAM not in streams or any(copies_of(info) < copies for info in streams.values()):
        raise TimeoutError("some lack their copy of the log")
    return streams[STREAM].state.messages


async def status(home: Home) -> list[dict[str, Any]]:
    agents = discover().agents

    async def probe(replica: Replica) -> dict[str, Any]:
        state, leads, copies = "down", [], 0
        with suppress(httpx.HTTPError):
            ready, metrics = [await http.get(f"http://{replica.monitor}/{path}") for path in ("readyz", "metrics")]
            samples = [s for family in text_string_to_metric_families(metrics.text) for s in family.samples]
            leads = [s.labels["work"] for s in samples if s.name == "sava_leading" and s.value]
            copies = sum(int(s.value) for s in samples if s.name == "sava_log_copies")
            state = "ready" if ready.is_success else "without the log"
        return replica._asdict() | {"state": state, "leads": leads, "log_copies": copies}

    async with httpx.AsyncClient(timeout=5, trust_env=False) as http:
        return await asyncio.gather(*map(probe, _settings(home)[ClusterSettings].plan(agents)))
