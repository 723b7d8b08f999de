"""Work that one replica does while the others stand by.

A replica that was frozen can go on for a moment beside its successor, so this saves duplicated work and is no lock:
whatever must happen only once still needs a compare-and-set.
"""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

from prometheus_client import Gauge

from sava.commands.site import Site
from sava.core.ports import Conflict, Shelf
from sava.core.values import Failed

BEAT_S = 1
SILENT_BEATS = 5
LEADING = Gauge("sava_leading", "Whether this replica does the work (1) or stands by (0).", ["work"])
logger = logging.getLogger(__name__)


class Lease:
    """No clocks are compared: a lease is free when it has been seen unchanged several times in a row."""

    def __init__(self, shelf: Shelf, name: str) -> None:
        self._shelf, self._key, self._holder = shelf, f"lease.{name}", os.urandom(8).hex().encode()
        self._revision = 0

    async def take(self) -> None:
        seen, silent = 0, 0
        while True:
            try:
                held = await self._shelf.get(self._key)
                revision = held.revision if held else 0
                seen, silent = revision, silent + 1 if revision == seen else 0
                if not held or held.value in (b"", self._holder) or silent >= SILENT_BEATS:
                    self._revision = await self._shelf.put(self._key, self._holder, after=revision)
                    return
            except (Conflict, Failed):  # while NATS is away, the holder can't renew either
                silent = 0
            await asyncio.sleep(BEAT_S)

    async def keep(self) -> None:
        """Returns when another replica has it."""
        while True:
            await asyncio.sleep(BEAT_S)
            with suppress(Failed):
                try:
                    self._revision = await self._shelf.put(self._key, self._holder, after=self._revision)
                except Conflict:  # perhaps with our own renewal, whose answer was lost
                    if not (held := await self._shelf.get(self._key)) or held.value != self._holder:
                        return
                    self._revision = held.revision

    async def release(self) -> None:
        with suppress(Conflict, Failed):
            await self._shelf.put(self._key, b"", after=self._revision)


async def in_one_replica(site: Site, name: str, work: Callable[[], Awaitable[None]]) -> None:
    """Do the work whenever this process holds the lease `name`. It is cancelled if the lease is lost."""
    if site.alone:
        return await work()
    lease = Lease(await site.port(Shelf), name)
    LEADING.labels(name).set(0)
    while True:
        await lease.take()
        LEADING.labels(name).set(1)
        logger.info("this replica now leads the %s", name)
        both = working, keeping = asyncio.ensure_future(work()), asyncio.ensure_future(lease.keep())
        try:
            done, _ = await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
        finally:
            working.cancel()
            await asyncio.wait([working])
            keeping.cancel()
            LEADING.labels(name).set(0)
            await lease.release()
        if working in done:
            return working.result()
        logger.warning("another replica has taken over the %s", name)
