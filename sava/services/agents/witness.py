"""Watches the writable channels, and records the changes that SAVA did not make."""

import asyncio
import itertools
import os
from contextlib import ExitStack

from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE, Catalogue
from sava.core.envelope import EnvelopeProposed
from sava.core.events import Event, Origin, Record
from sava.core.globs import is_pattern
from sava.core.outside import ChangedOutside, SetpointsSeen, Witness
from sava.core.policy import POLICY, Rules
from sava.core.ports import Reader
from sava.core.runs import WriteIntended, WriteSettled
from sava.projections.setpoints import setpoints_at
from sava.projections.views import Views
from sava.services.agent import Agent

agent = Agent("witness")
OUTSIDE = Origin("outside")
TICK_S = 0.25
SWEEP_TICKS = 40  # monitors miss texts, and changes within a record's deadband, so every channel is also reread
MOST_PER_TICK = 500


def _writable(rules: Rules, catalogue: Catalogue, met: set[str]) -> list[str]:
    """A pattern says nothing of what exists, so the names come from the catalogue, the policy and past proposals."""
    if not rules.policy.write:
        return []
    named = {rule.channels for rule in rules.policy.write if not is_pattern(rule.channels)}
    return sorted(pv for pv in {*catalogue.channels, *named, *met} if (r := rules.rule_for(pv)) and not r.command)


@agent.task
async def watch(site: Site) -> None:
    views, reader = await site.port(Views), await site.port(Reader)
    met, stirred, heard = set[str](), set[str](), list[tuple[int, WriteIntended | WriteSettled]]()

    def take(record: Record[Event]) -> None:
        if isinstance(record.event, WriteIntended | WriteSettled):
            heard.append((record.seq, record.event))
        elif isinstance(record.event, EnvelopeProposed):
            met.update(record.event.envelope.bound_of)

    with site.log.listen(take), ExitStack() as monitoring:
        recorded = await views.query(lambda connection: setpoints_at(connection, site.now()))
        witness = Witness({pv: value for pv, value in recorded.items() if value is not None})
        met.update(recorded)
        basis, pvs = None, list[str]()
        for tick in itertools.count():
            rules, catalogue = await site.state(POLICY), await site.state(CATALOGUE)
            if basis != (latest := (rules, catalogue, len(met))):
                basis, wanted = latest, await asyncio.to_thread(_writable, rules, catalogue, set(met))
                if wanted != pvs:
                    stirred.update(set(wanted) - set(pvs))
                    with monitoring.pop_all():  # the old monitors go last, so that no channel reconnects
                        pvs = wanted
                        monitoring.enter_context(reader.monitor(pvs, lambda got: stirred.update(s.pv for s in got)))
            stirred.update(pvs[tick % SWEEP_TICKS :: SWEEP_TICKS])
            if batch := [stirred.pop() for _ in range(min(len(stirred), MOST_PER_TICK))]:
                began = site.log.position
                readings = await reader.read(batch, TICK_S)
                await site.log.catch_up()  # an intent is in the log before its put reaches the IOC
                while heard:
                    witness.hear(*heard.pop(0))
                if new := witness.see(readings, began, site.now()):
                    await site.log.append(SetpointsSeen(id=os.urandom(12).hex(), values=new), OUTSIDE)
            if changes := witness.due(site.now()):
                await site.log.append(ChangedOutside(id=os.urandom(12).hex(), changes=tuple(changes)), OUTSIDE)
            await asyncio.sleep(TICK_S)
