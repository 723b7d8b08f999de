"""Seals the log after each run, and each minute in which anything happened."""

import asyncio
from contextlib import suppress
from typing import Any

from pydantic import AwareDatetime

from sava.commands.audit import span_of
from sava.commands.calls import Call
from sava.commands.site import Site
from sava.core.events import SYSTEM, Record
from sava.core.people import Role
from sava.core.ports import Conflict
from sava.core.registry import Args
from sava.core.reply import Reply
from sava.core.runs import RunEnded
from sava.core.seals import MOST_PER_SEAL, LogSealed, Manifest, Notary, event_hash, next_seal
from sava.core.values import Failed
from sava.services.agent import Agent

agent = Agent("sealer")
EVERY_S = 60
AFTER_RUN_S = 0.2  # lets the run's reply go out first, and a burst of runs share a seal


@agent.task
async def keep_sealing(site: Site) -> None:
    try:
        while True:
            with site.expect(lambda event: isinstance(event, RunEnded)) as ended:
                await seal(site)
                await asyncio.wait([ended], timeout=EVERY_S)
            await asyncio.sleep(AFTER_RUN_S)
    finally:  # a log at rest has no unsealed tail to edit
        with suppress(Failed, TimeoutError):
            await asyncio.wait_for(seal(site), 3)


async def seal(site: Site) -> None:
    notary, end = await site.port(Notary), await site.log.catch_up()
    while True:
        record = await site.log.last(LogSealed.aggregate)
        before = record.event if record and isinstance(record.event, LogSealed) else None
        if record:
            await _remember_up_to(site, notary, record)
        done = before.last if before else 0
        if done >= end or (record and done + 1 == record.seq == end):  # nothing new but the last seal itself
            return
        last = min(end, done + MOST_PER_SEAL)
        hashes = {stored.seq: event_hash(stored) async for batch in site.log.read(done, last) for stored in batch}
        with suppress(Conflict):
            await site.log.append(next_seal(before, hashes, last, notary), SYSTEM, after=record.seq if record else 0)


async def _remember_up_to(site: Site, notary: Notary, last: Record[Any]) -> None:
    """The notary takes seals only in their order, and a replica on another host may have made some."""
    latest = notary.latest()
    seq = latest[0] if latest else last.seq - 1
    while seq < last.seq and (record := await site.log.next(LogSealed.aggregate, seq)):
        if isinstance(record.event, LogSealed):
            await asyncio.to_thread(notary.remember, record.seq, record.event)
        if (latest := notary.latest()) is None or latest[0] != (seq := record.seq):
            return


class PrepareExport(Args):
    """Seal the log, and sign which events lie in a range of time."""

    start: AwareDatetime
    end: AwareDatetime


@agent.tool(Role.OBSERVER, for_model=False, deadline_s=120)
async def prepare_export(args: PrepareExport, call: Call) -> Reply:
    after, last = await span_of(call.site, args.start, args.end)
    await seal(call.site)
    manifest = Manifest(start=args.start, end=args.end, first=after + 1, last=last)
    signature = (await call.site.port(Notary)).sign(manifest.statement)
    return Reply(data=manifest.model_dump(mode="json") | {"signature": signature})
