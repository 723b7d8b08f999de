"""Putting alarms and anomalies into incidents, and taking them out. None of it needs a database."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal

from sava.commands.site import Site
from sava.core.events import Origin
from sava.core.facility import FACILITY
from sava.core.grouping import Grouping, group
from sava.core.incidents import INCIDENTS, Board, IncidentEvent, IncidentGrew, IncidentOpened, Sign, SignsCleared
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
    """Open or grow incidents. A sign that one already has changes nothing."""
    people = await staff(site)

    def decide(board: Board) -> IncidentEvent | None:
        incidents = (*board.open.values(), *board.closed.values())
        known = {(s.key, s.severity, s.began_at) for incident in incidents for s in incident.signs}
        active = {(key, s.severity) for incident in board.open.values() for key, s in incident.active.items()}
        fresh = [s for s in signs if (s.key, s.severity, s.began_at) not in known and (s.key, s.severity) not in active]
        number, taken = group(board, fresh, site.now(), people.facility[Grouping].together_s) if fresh else (0, [])
        if not taken:
            return None
        incident = board.open.get(number)
        to = people.to_tell(taken, incident.told if incident else ())
        return (IncidentGrew if incident else IncidentOpened)(number=number, signs=tuple(taken), to=to)

    await settle(site, decide, origin)


async def clear(site: Site, keys: Collection[str], why: Literal["normal", "unwatched"], origin: Origin) -> None:
    def decide(board: Board) -> SignsCleared | None:
        for number, incident in board.open.items():
            if held := tuple(key for key in keys if key in incident.active):
                return SignsCleared(number=number, keys=held, why=why)
        return None

    await settle(site, decide, origin)
