"""The log itself."""

from collections.abc import AsyncIterator
from typing import Annotated

from litestar import get
from litestar.params import Parameter
from litestar.response import Stream

from sava.core.people import Role
from sava.ui.web.access import Caller, site_of


@get("/api/events", role=Role.OBSERVER, media_type="application/x-ndjson")
async def events(request: Caller, after: Annotated[int, Parameter(ge=0, le=2**62)] = 0) -> Stream:
    """Every event after a sequence, one JSON object per line."""
    log = site_of(request).log
    end = await log.catch_up()

    async def lines() -> AsyncIterator[bytes]:
        async for batch in log.read(after, end):
            yield b"".join(b'{"seq":%d,%s\n' % (stored.seq, stored.body[1:]) for stored in batch)

    return Stream(lines(), media_type="application/x-ndjson")


routes = [events]
