"""Answering a proposal, and learning what came of it."""

import re
from collections.abc import Callable
from typing import Any

from sava.commands.room import require_room
from sava.commands.site import Site
from sava.core.envelope import ConsentEvent, Consents, EnvelopeConfirmed, EnvelopeProposed
from sava.core.events import Fold, Record, decode
from sava.core.ports import Conflict
from sava.core.runs import MachineEvent, RunEnded
from sava.core.values import Refused

Proposals = dict[str, Record[EnvelopeProposed]]


def _remember(proposals: Proposals, record: Record[EnvelopeProposed]) -> Proposals:
    proposals[record.event.id] = record
    if len(proposals) > 100:
        del proposals[next(iter(proposals))]
    return proposals


# Proposals never change, so the latest ones can be kept at hand.
_LATEST: Fold[Proposals] = Fold((EnvelopeProposed,), dict, _remember, recent=100)


async def load_proposal(site: Site, id: str) -> Record[EnvelopeProposed]:
    record: Record[Any] | None = (await site.state(_LATEST)).get(id)
    if record is None and re.fullmatch(r"\w{1,64}", id, re.ASCII):
        record = await site.log.last(f"envelope.{id}")
    if record is None:
        raise Refused("no_such_proposal", en=f"There is no proposal {id}.", ru=f"Предложения {id} нет.")
    return record


async def answer(
    site: Site,
    proposed: Record[EnvelopeProposed],
    actor: str,
    decide: Callable[[Consents], ConsentEvent],
    key: str = "",
) -> Record[ConsentEvent]:
    """The first try expects an empty subject, so of two clicks at once only one wins."""
    await require_room(site)
    subject = f"consent.{proposed.event.id}"
    consents: Consents = await site.history(subject) if key else ()
    while True:
        for consent in consents:
            if key and isinstance(consent.event, EnvelopeConfirmed) and consent.event.key == key:
                return consent
        try:
            after = consents[-1].seq if consents else 0
            return await site.log.append(decide(consents), proposed.sequel(actor), after=after)
        except Conflict:
            consents = await site.history(subject)


async def run_events(site: Site, proposed: Record[EnvelopeProposed], until: int) -> list[Record[MachineEvent]]:
    """The machine's events about one envelope, as far as its ending."""
    found: list[Record[Any]] = []
    async for batch in site.log.read(proposed.seq, until, [MachineEvent.aggregate]):
        mentions = (decode(stored) for stored in batch if proposed.event.id.encode() in stored.body)
        found += [r for r in mentions if isinstance(r.event, MachineEvent) and r.event.run == proposed.event.id]
        if any(isinstance(record.event, RunEnded) for record in found):
            break
    return found


async def ending(site: Site, proposed: Record[EnvelopeProposed]) -> RunEnded | None:
    events = (record.event for record in await run_events(site, proposed, await site.log.catch_up()))
    return next((event for event in events if isinstance(event, RunEnded)), None)
