"""A whole installation on one computer: NATS and the twin as children, and every service as a task."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from logging.handlers import RotatingFileHandler
from typing import Any

import uvloop

from sava.core.config import Settings
from sava.core.people import Identity
from sava.core.registry import Registry
from sava.core.settings import WebSettings
from sava.core.values import Trouble
from sava.infra import nats_server
from sava.infra.home import Home, write_private
from sava.infra.nats_stream import connected, create_stream
from sava.infra.processes import Child, free_port
from sava.services.agent import AGENTS
from sava.services.runner import Runner
from sava.ui.gateway import Gateway
from sava.ui.terminal.client import Stop, owner_name
from sava.ui.web.app import create_app
from sava.ui.web.server import serving
from sava.wiring.assembly import INTERFACES, discover, load_settings, open_site
from sava.wiring.first_start import furnish


def run_installation(home: Home, seed: int | None, epics: list[str] | None, ready: Callable[[], None]) -> None:
    handler = RotatingFileHandler(home.folder("logs") / "sava.log", maxBytes=10 * 2**20, backupCount=3)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s %(message)s")
    sys.setswitchinterval(0.001)  # a thread that is writing views must not hold up a reply for 5 ms
    try:
        registry = discover()
        uvloop.run(_run(home, registry, load_settings(home), seed, epics, ready))
    except Trouble as trouble:
        raise Stop(trouble.problem.en) from None


async def _run(
    home: Home,
    registry: Registry,
    settings: Settings,
    seed: int | None,
    epics: list[str] | None,
    ready: Callable[[], None],
) -> None:
    loop, main = asyncio.get_running_loop(), asyncio.current_task()

    def stop() -> None:
        if main and not main.cancelling():
            main.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, stop)
    before = home.load(home.installation)
    last_ports = before.get("ports", {})
    with suppress(asyncio.CancelledError), _listen(settings[WebSettings], last_ports.get("web", 0)) as listener:
        server = nats_server.find_server()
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
            for name, command in _servers(home, server, installation).items():
                children.append(Child(name, command, home.folder("logs")))
                await stack.enter_async_context(children[-1].kept_alive(announce))
            await children[0].listening(ports["nats"])
            async with connected(f"nats://127.0.0.1:{ports['nats']}", "admin", home.secret("nats-admin")) as admin:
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


def _servers(home: Home, nats: object, installation: dict[str, Any]) -> dict[str, list[object]]:
    ports, data, configuration = installation["ports"], home.folder("data"), home.folder("secrets") / "nats.conf"
    passwords = home.secret("nats-admin"), home.secret("nats-service")
    write_private(configuration, nats_server.configuration(data / "nats", ports["nats"], *passwords))
    servers = {"nats": [nats, "-c", configuration]}
    if installation["machine"] == "twin":
        options = "--port", ports["twin"], "--seed", installation["seed"], "--autosave", data / "twin.json"
        servers["twin"] = [sys.executable, "-P", "-m", "sava.digital_twin", *options]
    return servers


def _listen(web: WebSettings, last_port: int) -> socket.socket:
    try:
        return socket.create_server((web.host, web.port or free_port(last_port)))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise Stop(f"Can't listen on {web.host}:{web.port} ({cause}); change [web] in settings.toml.") from None
