"""Putting alarms and anomalies into incidents, and finding them again. Only the distant past needs a database."""

import asyncio
from collections.abc import Callable, Sequence

from sava.commands.site import Site
from sava.core.events import Origin
from sava.core.facility import FACILITY
from sava.core.grouping import decide_report
from sava.core.incidents import INCIDENTS, Board, IncidentEvent, Sign
from sava.core.people import PEOPLE
from sava.core.rota import SUBSCRIPTIONS, Staff


async def staff(site: Site) -> Staff:
    return Staff(await site.state(FACILITY), await site.state(PEOPLE), await site.state(SUBSCRIPTIONS), site.now())


async def settle(site: Site, decider: Callable[[Board], IncidentEvent | None], origin: Origin) -> None:
    """Append what `decider` makes of the incidents, until it has nothing more to say."""
    mirror = await site.mirror(INCIDENTS)
    while event := decider(mirror.state):
        await site.append_at(mirror, event, origin, mirror.heads.get(event.subject, 0))


async def report(site: Site, signs: Sequence[Sign], origin: Origin) -> None:
    """Open or grow incidents."""
    people = await staff(site)
    await settle(site, lambda board: decide_report(board, signs, people), origin)


class Reporter:
    """Reports together the signs that came while it was busy. One by one, a flood would hold up alarms for a minute."""

    def __init__(self) -> None:
        self._waiting: dict[str, Sign] = {}
        self._busy = asyncio.Lock()

    async def report(self, site: Site, sign: Sign, origin: Origin) -> None:
        self._waiting[sign.key] = sign
        async with self._busy:
            if sign.key in self._waiting:
                await report(site, signs := list(self._waiting.values()), origin)
                for reported in signs:
                    if self._waiting[reported.key] is reported:  # or a newer one has come meanwhile
                        del self._waiting[reported.key]
