"""Starting a confirmed envelope at most once, and closing a run whose controller died."""

from contextlib import suppress

from sava.commands.consent import load_proposal, run_events
from sava.commands.site import Site
from sava.core.deciders import CRASHED, Fenced, decide_end, decide_start, judge_write, own_run
from sava.core.envelope import EnvelopeConfirmed
from sava.core.events import Record
from sava.core.people import PEOPLE
from sava.core.policy import POLICY
from sava.core.ports import Reader
from sava.core.procedures import Report
from sava.core.runs import MACHINE, Machine, MachineEvent, RunEnded, RunStarted, WriteSettled
from sava.core.settings import ControlSettings
from sava.services.agents.controller import agent
from sava.services.agents.controller.performance import Performance


@agent.on(EnvelopeConfirmed)
async def run_envelope(site: Site, consent: Record[EnvelopeConfirmed]) -> None:
    """The consent stays unacknowledged while its run lasts, so it comes again exactly when the run is orphaned."""
    if not consent.event.complete:
        return None
    proposed = await load_proposal(site, consent.event.id)
    envelope, mirror, reader = proposed.event.envelope, await site.mirror(MACHINE), await site.port(Reader)
    consents = [consent] if envelope.consents_needed == 1 else await site.history(consent.event.subject)
    while True:
        machine, head = mirror.state, mirror.heads.get(MachineEvent.aggregate, 0)
        if await run_events(site, proposed, until=head):
            return await interrupt(site, envelope.id)
        present = await reader.read(list(envelope.bound_of), site.settings[ControlSettings].read_timeout_s)
        people, rules = await site.state(PEOPLE), await site.state(POLICY)
        verdict = decide_start(
            machine, envelope, consents, kind=site.machine, people=people, rules=rules, present=present, now=site.now()
        )
        if started := await site.append_at(mirror, verdict, consent.sequel(), head):
            break
    if isinstance(verdict, RunStarted):
        with suppress(Fenced):
            await Performance(site, envelope, started.sequel(), present).perform()
    return None


@agent.prepares
async def close_orphan(site: Site) -> None:
    """With no other controller about, an open run is known to be dead without waiting for its consent."""
    if site.alone and (run := (await site.state(MACHINE)).running):
        await interrupt(site, run.id)


async def interrupt(site: Site, run_id: str) -> None:
    """Record what is known, and fence off the old controller. Nothing is resumed, retried or undone."""
    envelope = (await load_proposal(site, run_id)).event.envelope
    await site.log.catch_up()
    with suppress(Fenced):
        origin = own_run(await site.state(MACHINE), run_id).started.sequel()
        reader, pvs = await site.port(Reader), list(envelope.bound_of)
        present = dict(zip(pvs, await reader.read(pvs, site.settings[ControlSettings].read_timeout_s), strict=True))

        def decide(machine: Machine) -> WriteSettled | RunEnded:
            run = own_run(machine, run_id)
            if intent := run.unsettled:
                return judge_write(intent, envelope.bound_of[intent.pv], None, [present[intent.pv]])
            return decide_end(run, envelope, Report(), CRASHED)

        while isinstance((await site.decide(MACHINE, decide, origin)).event, WriteSettled):
            pass
