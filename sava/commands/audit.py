"""Verifying, exporting and retelling the log. None of it touches the machine or appends anything."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime

from sava.commands.site import Site
from sava.core.events import BrokenLog, Origin, Stored, decode
from sava.core.health import LossAccepted
from sava.core.seals import Audit, LogSealed, Manifest, Notary, Verdict
from sava.core.story import Step, step_of
from sava.core.values import Lang, Refused

MOST_STEPS = 50_000


async def span_of(site: Site, start: datetime, end: datetime) -> tuple[int, int]:
    """The sequences `after` and `until` of the events stored in a range of time."""
    if end < start:
        raise Refused("bad_range", en="The range ends before it starts.", ru="Конец интервала раньше начала.")
    last = await site.log.catch_up()
    return await site.log.last_before(start, last), await site.log.last_before(end, last)


async def verify(site: Site) -> Verdict:
    notary = await site.port(Notary)
    latest, end = notary.latest(), await site.log.catch_up()
    audit = Audit(notary.public_key, 1, end)
    async for batch in site.log.read(0, end):
        await asyncio.to_thread(audit.feed, batch)
    return audit.verdict(latest=latest)


def _line(stored: Stored) -> bytes:
    event = {"seq": stored.seq, "subject": stored.subject, "body": stored.body.decode(errors="replace")}
    return json.dumps(event, ensure_ascii=False).encode() + b"\n"


async def export(site: Site, manifest: Manifest) -> AsyncIterator[bytes]:
    """The manifest, its events exactly as stored, and the later seals that cover them."""
    yield manifest.model_dump_json().encode() + b"\n"
    async for batch in site.log.read(manifest.first - 1, manifest.last):
        yield b"".join(map(_line, batch))
    async for batch in site.log.read(manifest.last, await site.log.catch_up(), [LogSealed.aggregate]):
        for stored in batch:
            yield _line(stored)
            if json.loads(stored.body)["data"]["last"] >= manifest.last:
                return


async def retell(site: Site, after: int, until: int, lang: Lang, correlation: str | None = None) -> list[Step]:
    steps: list[Step] = []
    wanted = f'"correlation":{json.dumps(correlation)}'.encode() if correlation else b""
    async for batch in site.log.read(after, until):
        for stored in batch:
            try:
                if wanted in stored.body and (step := step_of(decode(stored), lang)):
                    steps.append(step)
            except BrokenLog as broken:
                raise Refused("broken_log", en=f"Can't replay: {broken}.", ru=f"Не воспроизвести: {broken}.") from None
        if len(steps) > MOST_STEPS:
            raise Refused(
                "too_long",
                en=f"That is more than {MOST_STEPS} steps: choose a shorter range.",
                ru=f"Больше {MOST_STEPS} шагов: выберите интервал короче.",
            )
    return steps


async def accept_loss(site: Site, seqs: list[int], origin: Origin) -> None:
    """Only for what is really damaged: this must be no way to hide an event from the views."""
    end = await site.log.catch_up()
    for seq in seqs:
        with suppress(BrokenLog):
            if not 0 < seq <= end or ((found := await site.log.next(">", seq - 1)) and found.seq == seq):
                raise Refused("not_damaged", en=f"Event {seq} is not damaged.", ru=f"Событие {seq} не повреждено.")
    last = await site.log.last(LossAccepted.aggregate)
    before = last.event.seqs if last and isinstance(last.event, LossAccepted) else ()
    await site.log.append(LossAccepted(seqs=(*before, *seqs)), origin, after=last.seq if last else 0)
