"""Serving the application on the running loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from litestar import Litestar

from sava.ui.web.errors import breaking_off


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the process as a whole handles them


@asynccontextmanager
async def serving(app: Litestar, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        breaking_off(app),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    # Longer than clients and proxies keep an idle connection, or a request may meet it just as it closes.
    config.timeout_keep_alive = 120
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    while not (server.started or task.done()):
        await asyncio.sleep(0.005)
    try:
        yield
    finally:
        app.state.closing = server.should_exit = True  # the first ends the live streams
        await task
