"""Putting alarms and anomalies into incidents, and finding them again. Only the distant past needs a database."""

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
