"""A person's messages since a sequence: from memory while they are recent, so that no database is needed."""

from collections import deque
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from sava.commands.site import Site
from sava.core.events import Fold, Record
from sava.core.messages import SPOKEN, Message, message_of
from sava.projections import conversations
from sava.projections.views import Views

EVENTS_AT_START = 200
KEPT = 500
BATCH = 200


@dataclass
class _Recent:
    complete_after: int | None = None
    told: deque[tuple[set[str], Message]] = field(default_factory=deque)
    asides: list[str] = field(default_factory=list)


def _evolve(recent: _Recent, record: Record[Any]) -> _Recent:
    if recent.complete_after is None:
        recent.complete_after = record.seq - 1
    if told := message_of(record, recent.asides):
        recent.told.append(told)
        if len(recent.told) > KEPT:
            recent.complete_after = recent.told.popleft()[1].seq
    return recent


_RECENT: Fold[_Recent] = Fold(SPOKEN, _Recent, _evolve, recent=EVENTS_AT_START)


async def since(site: Site, name: str, after: int) -> tuple[list[Message], int]:
    """The next messages, and the sequence to go on from."""
    recent = await site.state(_RECENT)
    position = site.log.position
    complete_after = position - EVENTS_AT_START if recent.complete_after is None else recent.complete_after
    if after >= complete_after:
        news = takewhile(lambda told: told[1].seq > after, reversed(recent.told))
        return [message for to, message in news if name in to][::-1], max(after, position)
    found = await (await site.port(Views)).query(lambda db: conversations.after(db, name, after, BATCH))
    last = found[-1].seq if found else after
    return found, last if len(found) == BATCH else max(last, position)
