"""Putting what the detectors found into incidents."""

import asyncio

from sava.commands.incidents import Reporter
from sava.commands.site import Site
from sava.core.anomalies import AnomalyDetected
from sava.core.catalogue import CATALOGUE
from sava.core.events import Record
from sava.core.facility import FACILITY
from sava.core.grouping import sign_of
from sava.core.incidents import INCIDENTS
from sava.core.upkeep import BACK_S
from sava.core.watches import WATCHES
from sava.services.agents.watchdog import ORIGIN, agent
from sava.services.agents.watchdog.watching import ROUND_S

reporter = Reporter()


@agent.on(AnomalyDetected)
async def take_anomaly(site: Site, record: Record[AnomalyDetected]) -> None:
    anomaly, watches, board = record.event, await site.state(WATCHES), await site.state(INCIDENTS)
    if anomaly.run is not None or anomaly.pv in watches.shelved(site.now()):
        return
    if anomaly.kind == "outlier" and anomaly.notify and any(one.active for one in board.open.values()):
        await asyncio.sleep(BACK_S + 2 * ROUND_S)  # to see whether it was an incident's end
    owners = watches.curious(anomaly.pv, site.now())
    sign = sign_of(anomaly, await site.state(FACILITY), await site.state(CATALOGUE), owners)
    await reporter.report(site, sign, record.sequel(ORIGIN.actor))
