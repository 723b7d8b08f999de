"""Subscribing to the recorded channels, and storing their samples."""

import asyncio
import math
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, suppress

from sava.commands.recorded import ASKED, recorded
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Sample, Severity
from sava.core.events import Event, Record
from sava.core.facility import FACILITY
from sava.core.history import FLUSH, SILENT_S, RecorderSettings, Recording
from sava.core.policy import POLICY
from sava.core.ports import Reader, Signals
from sava.core.watches import AlarmTreeImported
from sava.services.agents.historian import agent

FLUSH_S = 2
LATE_S = 5
CHANGES: tuple[type[Event], ...] = (*CATALOGUE.kinds, *FACILITY.kinds, *POLICY.kinds, AlarmTreeImported)


class Intake:
    """Collects samples on a time axis that can be trusted."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._samples: list[Sample] = []
        self._last: dict[str, Sample] = {}
        self._clock = clock
        self._since_s = self._awake_s = clock()

    def take(self, samples: list[Sample]) -> None:
        now_s = self._now_s()
        for sample in samples:
            # A first update bears the time of the last change, and an IOC's clock can be anywhere.
            at_s = sample.time_s if now_s - LATE_S < sample.time_s < now_s else now_s
            at_s = max(at_s, last.time_s if (last := self._last.get(sample.pv)) else self._since_s)
            self._last[sample.pv] = last = sample if at_s == sample.time_s else sample._replace(time_s=at_s)
            self._samples.append(last)

    def drain(self) -> tuple[list[Sample], float]:
        """What has come, and the time up to which that is everything."""
        now_s = self._now_s()
        samples, self._samples = self._samples, []
        return samples, now_s

    def _now_s(self) -> float:
        now_s = self._clock()
        if now_s - self._awake_s > SILENT_S:  # the computer slept, and nobody knows what the channels did meanwhile
            for pv, last in self._last.items():
                self._last[pv] = last._replace(time_s=max(now_s, last.time_s))
                self._samples += [_away(pv, max(self._awake_s, last.time_s)), self._last[pv]]
        self._awake_s = now_s
        return now_s


def _away(pv: str, at_s: float) -> Sample:
    return Sample(pv, at_s, math.nan, Severity.INVALID, connected=False)


class Subscriptions(ExitStack):
    def __init__(self, reader: Reader, intake: Intake) -> None:
        super().__init__()
        self._reader, self._intake = reader, intake
        self._open: dict[str, ExitStack] = {}
        self.callback(self.change_to, ())

    def change_to(self, pvs: Collection[str]) -> None:
        for pv in self._open.keys() - pvs:
            self._open.pop(pv).close()
            self._intake.take([_away(pv, time.time())])
        for pv in pvs:
            if pv not in self._open:
                self._open[pv] = ExitStack()
                self._open[pv].enter_context(self._reader.monitor([pv], self._intake.take))


@agent.chore
async def record(site: Site) -> None:
    if not site.settings[RecorderSettings].enabled:
        return
    store, signals, reader = await site.port(Recording), await site.port(Signals), await site.port(Reader)
    wake, changed, loop = asyncio.Event(), asyncio.Event(), asyncio.get_running_loop()

    def choose_again(_: object = None) -> None:
        changed.set()
        wake.set()

    def notice(record: Record[Event]) -> None:
        if isinstance(record.event, CHANGES):
            choose_again()

    async with AsyncExitStack() as stack:
        # One thread keeps the store's calls in order, the last ones after a cancellation included.
        thread = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(thread.submit, store.release)
        while not await loop.run_in_executor(thread, store.claim):  # a replica stands by
            await asyncio.sleep(FLUSH_S)
        intake = Intake()
        stack.callback(lambda: thread.submit(store.append, *intake.drain()))
        subscriptions = stack.enter_context(Subscriptions(reader, intake))
        stack.enter_context(site.log.listen(notice))
        await stack.enter_async_context(signals.receive(ASKED, choose_again))
        await stack.enter_async_context(signals.receive(FLUSH, lambda _: wake.set()))
        choose_again()
        while True:
            wake.clear()
            if changed.is_set():
                changed.clear()
                subscriptions.change_to(await recorded(site))
            await loop.run_in_executor(thread, store.append, *intake.drain())
            with suppress(TimeoutError):
                await asyncio.wait_for(wake.wait(), FLUSH_S)
