"""An installation's own NATS server."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from nats.aio.client import Client

from sava.infra import nats_server
from sava.infra.home import Home, write_private
from sava.infra.nats_stream import connected
from sava.infra.processes import Child, free_port


def start_nats(home: Home, port: int) -> Child:
    server, configuration = nats_server.find_server(), home.folder("secrets") / "nats.conf"
    passwords = home.secret("nats-admin"), home.secret("nats-service")
    write_private(configuration, nats_server.configuration(home.folder("data") / "nats", port, *passwords))
    return Child("nats", [server, "-c", configuration, "--addr", "127.0.0.1"], home.folder("logs"))


@asynccontextmanager
async def own_server(home: Home) -> AsyncIterator[Client]:
    """Use the running server, or run one for as long as it takes."""
    with home.lock() as free:
        if not free:
            async with as_admin(home, home.load(home.installation)["ports"]["nats"]) as admin:
                yield admin
            return
        async with start_nats(home, port := free_port()).kept_alive() as server:
            await server.listening(port)
            async with as_admin(home, port) as admin:
                yield admin


def as_admin(home: Home, port: int) -> AbstractAsyncContextManager[Client]:
    """Only launching, backing up and restoring use these credentials; no service has them."""
    return connected(f"nats://127.0.0.1:{port}", "admin", home.secret("nats-admin"))
