"""A whole installation on one computer: NATS and the twin as children, and every service as a task."""

import asyncio
import gc
import logging
import os
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

from sava.core.cluster import ClusterSettings
from sava.core.people import Identity
from sava.core.settings import WebSettings
from sava.core.values import Failed
from sava.infra.home import Home
from sava.infra.nats_stream import create_stream
from sava.infra.processes import Child, free_port
from sava.services.agent import AGENTS
from sava.services.runner import Runner
from sava.ui.gateway import Gateway
from sava.ui.terminal.client import Stop, owner_name
from sava.ui.web.app import create_app
from sava.ui.web.server import serving
from sava.wiring.assembly import INTERFACES, discover, load_settings, open_site
from sava.wiring.first_start import furnish
from sava.wiring.local_nats import as_admin, start_nats
from sava.wiring.local_twin import twin_command
from sava.wiring.process import serve


def run_installation(home: Home, seed: int | None, epics: list[str] | None, ready: Callable[[], None]) -> None:
    async def patiently() -> None:
        """A busy disk can hold up one synced append for longer than we wait, and that should not cost the start."""
        for _ in range(2):
            try:
                return await _run(home, seed, epics, ready)
            except Failed as failure:
                if failure.problem.code != "log_unreachable":
                    raise
                logging.warning("starting again: %s", failure, exc_info=True)
        return await _run(home, seed, epics, ready)

    serve(patiently(), home.folder("logs") / "sava.log")


async def _run(home: Home, seed: int | None, epics: list[str] | None, ready: Callable[[], None]) -> None:
    registry = discover()
    settings = load_settings(home)
    if settings[ClusterSettings].nats:
        raise Stop(f"{home.settings} describes a cluster, which systemd starts: see `sava cluster --help`.")
    before = home.load(home.installation)
    last_ports = before.get("ports", {})
    with _listen(settings[WebSettings], last_ports.get("web", 0)) as listener:
        ports = {name: free_port(last_ports.get(name, 0)) for name in ("nats", "twin")}
        installation: dict[str, Any] = {
            "machine": "real" if epics else "twin",
            "seed": before.get("seed", 1) if seed is None else seed,
            "epics": epics or [f"127.0.0.1:{ports['twin']}"],
            "ports": ports | {"web": listener.getsockname()[1]},
        }
        home.save(home.installation, installation)
        children: list[Child] = []

        def announce() -> None:
            host = settings[WebSettings].host.replace("0.0.0.0", "127.0.0.1")
            pids = {"sava": os.getpid()} | {child.name: child.process.pid for child in children}
            web = f"http://{host}:{installation['ports']['web']}"
            home.save(home.running, {"web": web, "epics": ",".join(installation["epics"]), "pids": pids})

        async with AsyncExitStack() as stack:
            stack.callback(home.running.unlink, missing_ok=True)
            children.append(await stack.enter_async_context(start_nats(home, ports["nats"]).kept_alive(announce)))
            if not epics:
                twin = Child("twin", twin_command(home, installation), home.folder("logs"))
                children.append(await stack.enter_async_context(twin.kept_alive(announce)))
            await children[0].listening(ports["nats"])
            async with as_admin(home, ports["nats"]) as admin:
                await create_stream(admin)
            site = await stack.enter_async_context(open_site(home, registry, settings, alone=True))
            owner = Identity(name=owner_name(), via="terminal", personal=False)
            await furnish(site, owner.name)
            gateway = await stack.enter_async_context(Gateway(site).running())
            app = create_app(gateway, owner, home.secret("token"))
            for child in children[1:]:
                await child.listening(ports[child.name])
            for agent in AGENTS.values():
                await stack.enter_async_context(Runner(agent, site).running())
            for start in INTERFACES:
                await stack.enter_async_context(start(gateway))
            await stack.enter_async_context(serving(app, listener))
            gc.freeze()  # what start-up made stays, so collections need not walk it during a reply
            announce()
            await asyncio.to_thread(ready)
            await asyncio.Event().wait()


def _listen(web: WebSettings, last_port: int) -> socket.socket:
    try:
        return socket.create_server((web.host, web.port or free_port(last_port)))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise Stop(f"Can't listen on {web.host}:{web.port} ({cause}); change [web] in settings.toml.") from None
