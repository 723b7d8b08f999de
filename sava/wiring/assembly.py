"""Finding every part, and putting a `Site` together from the adapters."""

import asyncio
import importlib
import pkgutil
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, asynccontextmanager
from importlib.metadata import entry_points
from typing import Any, NamedTuple, TypeVar

from nats.aio.client import Client

from sava.commands.site import Site
from sava.core.cluster import ClusterSettings
from sava.core.config import Settings
from sava.core.registry import Registry
from sava.core.rights import GATEWAY
from sava.infra.home import Home
from sava.infra.nats_cluster import Cluster
from sava.infra.nats_log import NatsLog
from sava.infra.nats_stream import connected
from sava.services.agent import AGENTS
from sava.ui.gateway import Gateway
from sava.ui.terminal.client import read_utf8
from sava.wiring.logs import hide_secrets_of

Port = TypeVar("Port")
Factory = Callable[[Site], AsyncIterator[Port]]
Interface = Callable[[Gateway], AbstractAsyncContextManager[None]]


class Provider(NamedTuple):
    start: Callable[[Site], AbstractAsyncContextManager[Any]]
    only_for: str | None


PROVIDERS: dict[type[Any], Provider] = {}
INTERFACES: list[Interface] = []


def provides(port: type[Port], *, only_for: str | None = None) -> Callable[[Factory[Port]], None]:
    """Declare an async generator that starts the adapter, yields it, and stops it. Import heavy things inside it."""

    def declare(factory: Factory[Port]) -> None:
        PROVIDERS[port] = Provider(asynccontextmanager(factory), only_for)

    return declare


def interface(factory: Callable[[Gateway], AsyncIterator[None]]) -> None:
    """Declare an async generator that runs beside the web server, on the same gateway, while it is suspended."""
    INTERFACES.append(asynccontextmanager(factory))


def discover(*, plugins: bool = True) -> Registry:
    """Events, settings, views, agents and adapters declare themselves when they are imported."""
    for name in ("sava.core", "sava.projections", "sava.services.agents", "sava.wiring.adapters"):
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            importlib.import_module(module.name)
    for plugin in entry_points(group="sava.tools") if plugins else ():
        plugin.load()
    return Registry(agent.spec for agent in AGENTS.values())


def load_settings(home: Home) -> Settings:
    return Settings.checked(read_utf8(home.settings) if home.settings.exists() else "")


@asynccontextmanager
async def open_site(
    home: Home, registry: Registry, settings: Settings, *, alone: bool, service: str = GATEWAY
) -> AsyncIterator[Site]:
    installation = home.load(home.installation)
    if settings[ClusterSettings].nats and not alone:
        connection = Cluster(home, settings[ClusterSettings]).connected(service)
    else:
        connection = connected(f"nats://127.0.0.1:{installation['ports']['nats']}", "sava", home.secret("nats-service"))
    hide_secrets_of(home, settings)
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(connection)
        adapters: dict[type[Any], Any] = {Client: client, Home: home}
        starting: dict[type[Any], asyncio.Lock] = defaultdict(asyncio.Lock)

        async def provide(port: type[Any], service: str) -> Any:
            if port in PROVIDERS and PROVIDERS[port].only_for not in (None, service):
                raise PermissionError(f"only the {PROVIDERS[port].only_for} may use {port.__name__}")
            if port not in adapters:
                async with starting[port]:
                    if port not in adapters:
                        adapters[port] = await stack.enter_async_context(PROVIDERS[port].start(site))
            return adapters[port]

        log = await stack.enter_async_context(NatsLog.following(client))
        listeners = stack.enter_context(ExitStack())
        site = Site(home.path, installation["machine"], settings, registry, log, provide, listeners, alone, service)
        yield site
