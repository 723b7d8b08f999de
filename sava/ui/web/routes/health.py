"""Checks for a supervisor or a load balancer. They tell nothing of the facility, and need no signing in."""

import asyncio

from litestar import Response, get
from litestar.datastructures import State

from sava.core.values import Failed

PATIENCE_S = 2


@get("/healthz", role=None)
async def healthz() -> dict[str, bool]:
    """The process is alive, and its event loop turns."""
    return {"alive": True}


@get("/readyz", role=None)
async def readyz(state: State) -> Response[dict[str, bool]]:
    """It has started, and is up with the log; otherwise 503. Reads and writes need no database, so this doesn't."""
    try:
        await asyncio.wait_for(state.site.log.catch_up(), PATIENCE_S)
    except (Failed, TimeoutError):
        return Response({"ready": False}, status_code=503)
    return Response({"ready": True})


routes = [healthz, readyz]
