"""Following the watched channels, and giving each detector the latest value once a second."""

import asyncio
import gc
import time
import uuid
from collections.abc import Awaitable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

from prometheus_client import Gauge

from sava.commands.site import Site
from sava.core.anomalies import AnomalyDetected, Detection
from sava.core.catalogue import CATALOGUE, Catalogue
from sava.core.channels import Sample, Severity
from sava.core.config import Facility
from sava.core.detection.detector import Detector
from sava.core.detection.fleet import Alert, Fleet, moved_by, watched
from sava.core.detection.learning import river_stats
from sava.core.events import Event, Origin, Record
from sava.core.facility import FACILITY
from sava.core.policy import POLICY, Rules
from sava.core.ports import Reader, Shelf
from sava.core.runs import MACHINE, RunFinished, RunInterrupted, RunStarted
from sava.core.values import Failed
from sava.services.agents.detector import agent, memory

ORIGIN = Origin("detector")
MANY = 1000
SLICE = 100  # channels between two chances for everything else on the loop
SAVE_EVERY_S = 300  # for up to 1,000 channels, and longer in proportion: each takes about 7 kB
CHANNELS = Gauge("sava_detector_channels", "Channels that the detectors watch, and that have a valid value.")
BUSY = Gauge("sava_detector_round_seconds", "How long the last round of all channels took.")


class Watch(ExitStack):
    def __init__(self, site: Site, reader: Reader, fleet: Fleet) -> None:
        super().__init__()
        self._site, self._reader, self._fleet = site, reader, fleet
        self._slices: list[list[str]] = []
        # Monitors stop when a value does, so a stuck one shows only to someone who looks by the clock.
        self._latest: dict[str, float] = {}
        self.alerts: asyncio.Queue[Alert] = asyncio.Queue()

    def _take(self, samples: list[Sample]) -> None:
        for pv, _, value, severity, _ in samples:
            if severity < Severity.INVALID:
                self._latest[pv] = float(value)
            else:
                self._latest.pop(pv, None)

    async def _choose(self, facility: Facility, catalogue: Catalogue, policy: Rules) -> None:
        pvs = await asyncio.to_thread(lambda: [pv for pv in watched(facility, catalogue) if policy.readable(pv)])
        slices = [pvs[start : start + SLICE] for start in range(0, len(pvs), SLICE)]
        if slices == self._slices:
            return
        self.close()
        self._slices, self._latest, detectors = slices, {}, self._fleet.detectors
        for pv in detectors.keys() - pvs:
            del detectors[pv]
        for part in slices:
            detectors.update({pv: Detector() for pv in part if pv not in detectors})
            self.enter_context(self._reader.monitor(part, self._take))
            await asyncio.sleep(0.002)
        if len(pvs) > MANY:
            gc.freeze()  # or each full collection would walk them all, and hold up the loop meanwhile

    async def go_round(self) -> None:
        site, fleet, chosen_by, due_s = self._site, self._fleet, None, time.monotonic()
        while True:
            described = await site.state(FACILITY), await site.state(CATALOGUE), await site.state(POLICY)
            if described != chosen_by:
                await self._choose(*(chosen_by := described))
            due_s = max(due_s + 1, time.monotonic() + 0.1)  # a late round is not made up for with the same values
            await asyncio.sleep(due_s - time.monotonic())
            now_s = time.time()
            for part in self._slices:
                fleet.observe(now_s, part, self._latest)
                await asyncio.sleep(0.001)
            for alert in fleet.conclude(now_s):
                self.alerts.put_nowait(alert)
            BUSY.set(time.time() - now_s)

    async def show_coverage(self, shelf: Shelf) -> None:
        shown, detectors = None, self._fleet.detectors
        while True:
            await asyncio.sleep(2)
            CHANNELS.set(len(self._latest))
            learned = sum(detector.ready for detector in detectors.values())
            now = memory.Coverage(watched=len(detectors), with_value=len(self._latest), learned=learned)
            if now != shown and await _tried(shelf.put(memory.COVERAGE, now.model_dump_json().encode())):
                shown = now

    async def report(self) -> None:
        while True:
            pv, fired_s, (kind, began_s, value, expected, noise, notify), corroborated, run = await self.alerts.get()
            channel = (await self._site.state(CATALOGUE)).channels.get(pv)
            described = channel if channel and channel.units else (await self._reader.describe([pv], 0.2))[0]
            event = AnomalyDetected(
                id=uuid.uuid4().hex,
                pv=pv,
                kind=kind,
                began_at=datetime.fromtimestamp(began_s, UTC),
                fired_at=datetime.fromtimestamp(fired_s, UTC),
                notify=notify,
                value=value,
                expected=expected,
                noise=noise,
                units=described.units if described else "",
                corroborated=corroborated,
                run=run,
            )
            while not await _tried(self._site.once(event, ORIGIN)):
                await asyncio.sleep(1)


async def _tried(action: Awaitable[object]) -> bool:
    """An outage of NATS must not cost what has been found or learned."""
    with suppress(Failed):
        await action
        return True
    return False


async def _keep_saving(shelf: Shelf, fleet: Fleet) -> None:
    while True:
        await asyncio.sleep(SAVE_EVERY_S * max(1, len(fleet.detectors) / MANY))
        await _tried(memory.save(shelf, fleet.detectors))


@agent.task
async def detect(site: Site) -> None:
    facility, catalogue = await site.mirror(FACILITY), await site.mirror(CATALOGUE)
    await asyncio.sleep(1)  # let the start, and whoever is waiting for it, go first
    while not facility.state[Detection].channels:
        await asyncio.sleep(1)
    shelf = await site.port(Shelf)
    await asyncio.to_thread(river_stats)
    fleet = Fleet(await memory.load(shelf))

    def follow_runs(record: Record[Event]) -> None:
        if isinstance(event := record.event, RunStarted):
            fleet.run_started(event.run, moved_by(event.touches, facility.state, catalogue.state), time.time())
        elif isinstance(event, RunFinished | RunInterrupted):
            fleet.run_ended(time.time())

    reader = await site.port(Reader)
    if running := (await site.state(MACHINE)).running:
        follow_runs(running.started)
    try:
        with site.log.listen(follow_runs), Watch(site, reader, fleet) as watch:
            async with asyncio.TaskGroup() as tasks:
                for work in (watch.go_round(), watch.report(), watch.show_coverage(shelf), _keep_saving(shelf, fleet)):
                    tasks.create_task(work)
    except asyncio.CancelledError:
        with suppress(TimeoutError):
            await asyncio.wait_for(_tried(memory.save(shelf, fleet.detectors)), 15)
        raise
