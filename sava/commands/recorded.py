"""Which channels the recorder subscribes to."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice

from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.facility import FACILITY, Orbit
from sava.core.globs import is_pattern, named_by
from sava.core.history import ArchiverSettings, RecorderSettings
from sava.core.policy import POLICY
from sava.core.ports import Conflict, Shelf, Signals
from sava.core.watches import WATCHES

ASKED = "recorder.asked"  # a key on the shelf, and the signal that it has changed
MOST_ASKED = 500
SMALL_CATALOGUE = 1000


async def recorded(site: Site) -> list[str]:
    """The channels asked about, those configured and, with no archiver, the orbit, a small catalogue and alarms."""
    settings = site.settings[RecorderSettings]
    if not settings.enabled:
        return []
    rules, catalogue = await site.state(POLICY), await site.state(CATALOGUE)
    asked = await (await site.port(Shelf)).get(ASKED)
    usual: list[str] = []
    watched: Iterable[str] = ()
    if not site.settings[ArchiverSettings].url:
        standing = (await site.state(WATCHES)).standing(await site.state(FACILITY), site.now())
        watched = islice(catalogue.meant_by(pv for one in standing for pv in one.rule.channels), settings.most_channels)
        planes = [plane for line in (await site.state(FACILITY))[Orbit].lines.values() for plane in (line.x, line.y)]
        usual = [pv for plane in planes for pv in (*plane.pickups, *plane.correctors)]
        usual += catalogue.channels if site.machine != "real" or catalogue.size <= SMALL_CATALOGUE else ()

    def choose() -> list[str]:
        lately = asked.value.decode().split() if asked else ()
        names = catalogue.channels if any(map(is_pattern, settings.channels)) else ()  # a large one is slow to unpack
        wanted = dict.fromkeys(chain(lately, named_by(settings.channels, names), usual, watched))
        return list(islice(filter(rules.readable, wanted), settings.most_channels))

    return await asyncio.to_thread(choose)


async def start_recording(site: Site, pvs: Sequence[str]) -> None:
    """Record these from now on, in place of the channels that were asked about longest ago."""
    shelf = await site.port(Shelf)
    while True:
        before = await shelf.get(ASKED)
        asked = list(dict.fromkeys(chain(pvs, before.value.decode().split() if before else ())))[:MOST_ASKED]
        with suppress(Conflict):
            await shelf.put(ASKED, " ".join(asked).encode(), after=before.revision if before else 0)
            return await (await site.port(Signals)).send(ASKED, b"")
