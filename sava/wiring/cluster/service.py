"""One service as a process of its own."""

import asyncio
import gc
import os
import socket
from contextlib import AsyncExitStack

from sava.commands.site import Site
from sava.core.cluster import ClusterSettings
from sava.core.people import Identity
from sava.core.rights import GATEWAY
from sava.core.settings import WebSettings
from sava.infra.home import Home
from sava.services.agent import AGENTS
from sava.services.runner import Runner
from sava.ui.gateway import Gateway
from sava.ui.terminal.client import Stop, owner_name
from sava.ui.web.monitor import monitor_app
from sava.ui.web.server import serving
from sava.wiring.assembly import INTERFACES, discover, load_settings, open_site
from sava.wiring.first_start import furnish
from sava.wiring.process import log_to


async def run_service(home: Home, service: str, monitor: tuple[str, int] | None) -> None:
    registry, settings = discover(), load_settings(home)
    clustered = bool(settings[ClusterSettings].nats)
    if not (clustered or home.holder()):
        raise Stop(f"SAVA is not running in {home.path}: start it with `sava up`.")
    if service not in (services := [*AGENTS, GATEWAY] if clustered else AGENTS):
        raise Stop(f"There is no service {service}; there are: {', '.join(sorted(services))}.")
    log_to(None if clustered else home.folder("logs") / "services.log", service)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_listen(*monitor)) if monitor else None
        site = await stack.enter_async_context(open_site(home, registry, settings, alone=False, service=service))
        if service == GATEWAY:
            await _open_gateway(home, site, stack)
        else:  # `sava up` runs every agent's tasks itself, and takes no lease
            await stack.enter_async_context(Runner(AGENTS[service], site).running(may_lead=clustered))
        if listener:
            await stack.enter_async_context(serving(monitor_app(site), listener))
        gc.freeze()
        print(f"The {service} is running.", flush=True)
        await asyncio.Event().wait()


async def _open_gateway(home: Home, site: Site, stack: AsyncExitStack) -> None:
    from sava.ui.web.app import create_app

    installation, web = home.load(home.installation), site.settings[WebSettings]
    owner, port = Identity(name=owner_name(), via="terminal", personal=False), web.port or installation["ports"]["web"]
    await furnish(site, owner.name)
    gateway = await stack.enter_async_context(Gateway(site).running())
    app = create_app(gateway, owner, home.secret("token"))
    for start in INTERFACES:
        await stack.enter_async_context(start(gateway))
    # The replicas on one host share the port, and the system deals out the connections.
    await stack.enter_async_context(serving(app, stack.enter_context(_listen(web.host, port, shared=True))))
    host = web.host.replace("0.0.0.0", "127.0.0.1")
    home.save(home.running, {"web": f"http://{host}:{port}", "epics": ",".join(installation["epics"]), "pids": {}})


def _listen(host: str, port: int, *, shared: bool = False) -> socket.socket:
    try:
        return socket.create_server((host, port), reuse_port=shared)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise Stop(f"Can't listen on {host}:{port} ({cause}).") from None
