"""Turning a tool's draft into a proposal. This is all that a writing tool can do."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta

from sava.commands.calls import Call
from sava.commands.site import Site
from sava.core.confirmation import confirmation_text
from sava.core.deciders import require_free
from sava.core.drafts import Draft, Want, decide_bound
from sava.core.envelope import Bound, Envelope, EnvelopeProposed
from sava.core.facility import FACILITY, About
from sava.core.policy import POLICY
from sava.core.ports import Reader
from sava.core.procedures import ramp_writes
from sava.core.reply import Reply
from sava.core.runs import MACHINE
from sava.core.settings import ControlSettings
from sava.core.subsystems import Subsystems
from sava.core.values import Refused, digest

MOST_CHANNELS, MOST_RAMP_WRITES = 2000, 100_000


async def check(site: Site, wants: Sequence[Want]) -> tuple[Bound, ...]:
    """One bad value refuses them all."""
    pvs = [want.pv for want in wants]
    if not 0 < len(set(pvs)) == len(pvs) <= MOST_CHANNELS:
        raise Refused(
            "bad_channels",
            en=f"A proposal takes 1 to {MOST_CHANNELS} channels, each named once.",
            ru=f"В предложении может быть от 1 до {MOST_CHANNELS} каналов, каждый один раз.",
        )
    policy = await site.state(POLICY)
    rules = [policy.require_writable(pv) for pv in pvs]
    reader, timeout_s = await site.port(Reader), site.settings[ControlSettings].read_timeout_s
    channels, present = await asyncio.gather(reader.describe(pvs, timeout_s), reader.read(pvs, timeout_s))
    return tuple(map(decide_bound, wants, rules, channels, present))


def _writes_to_reach(bounds: Sequence[Bound]) -> int:
    writes = sum(ramp_writes((bound.high or 0) - (bound.low or 0), bound) for bound in bounds)
    if writes > MOST_RAMP_WRITES:
        raise Refused(
            "too_many",
            en=f"In the steps that the policy allows, that takes {writes} writes; the most is {MOST_RAMP_WRITES}.",
            ru=f"Разрешёнными шагами на это нужно записей: {writes}; можно не более {MOST_RAMP_WRITES}.",
        )
    return writes


async def propose(call: Call, draft: Draft) -> Reply:
    site = call.site
    require_free(await site.state(MACHINE), draft.restores)
    (await site.state(POLICY)).require_readable(*draft.disturbs)
    bounds, facility = await check(site, draft.wants), await site.state(FACILITY)
    envelope = Envelope(
        id=digest(call.id)[:12],
        machine=site.machine,
        purpose=draft.purpose,
        subsystem=draft.subsystem or facility[Subsystems].of_channels(bound.pv for bound in bounds),
        bounds=bounds,
        max_writes=draft.max_writes or _writes_to_reach(bounds),
        expires_at=site.now() + timedelta(minutes=site.settings[ControlSettings].proposal_minutes),
        procedure=type(draft.plan).__name__,
        plan=draft.plan.model_dump(mode="json"),
        disturbs=draft.disturbs,
        restores=draft.restores,
        call=call.record.event.call,
        lang=call.lang,
    )
    envelope = envelope.model_copy(update={"blocks": confirmation_text(envelope, draft, facility[About])})
    stored = await site.once(EnvelopeProposed(id=envelope.id, envelope=envelope), call.origin)
    return Reply(proposal=stored.event.envelope.proposal, pvs=tuple(bound.pv for bound in bounds))
