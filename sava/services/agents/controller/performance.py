"""Performing a procedure's steps. This is the only code that sends a caput."""

import asyncio
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

from prometheus_client import Counter

from sava.commands.site import Site
from sava.core.channels import Reading
from sava.core.deciders import decide_end, decide_write, follows, judge_write, own_run, require_unhalted
from sava.core.envelope import Envelope
from sava.core.events import Origin
from sava.core.policy import POLICY
from sava.core.ports import AnEvent, Reader, Signals, Writer
from sava.core.procedures import PLANS, Keep, Progress, Read, Report, Write
from sava.core.runs import MACHINE, ReadingsUsed, Run, RunProgress, WriteFailed, WriteOutcomeUnknown
from sava.core.settings import ControlSettings
from sava.core.values import Failed, Problem, Trouble

WRITES = Counter("sava_writes", "Caputs, by the event that settled them.", ["outcome"])
POLL_S = 0.05


class Performance:
    def __init__(self, site: Site, envelope: Envelope, origin: Origin, present: Sequence[Reading]) -> None:
        self._site, self._envelope, self._origin = site, envelope, origin
        self._limits = site.settings[ControlSettings]
        self._just_read = {reading.pv: reading for reading in present}  # good for the first step only
        self._readings_head = 0

    async def perform(self) -> None:
        report, problem = Report(), None
        try:
            report = await self._steps()
        except Trouble as trouble:
            problem = trouble.problem
        await self._end(report, problem)

    async def _end(self, report: Report, problem: Problem | None) -> None:
        def decide(run: Run) -> Any:
            if run.unsettled:  # the log failed between an intent and its result: leave that to recovery
                raise RuntimeError(f"write {run.unsettled.number} of run {run.id} is not settled")
            return decide_end(run, self._envelope, report, problem)

        await self._decide(decide)

    async def _steps(self) -> Report:
        steps = PLANS[self._envelope.procedure].model_validate(self._envelope.plan).steps(self._envelope)
        result: Any = None
        while True:
            try:
                step = steps.send(result)
            except StopIteration as end:
                report: Report = end.value
                return report
            result = None
            match step:
                case Write():
                    await self._write(step)
                case Read():
                    result = await self._measure(step)
                case Progress():
                    progress = RunProgress(run=self._envelope.id, text=step.text, fraction=step.fraction)
                    await (await self._site.port(Signals)).send("progress", progress.model_dump_json().encode())
                case Keep():
                    await self._site.once(step.event, self._origin)
            self._just_read = {}

    async def _decide(self, decider: Callable[[Run], AnEvent]) -> AnEvent:
        record = await self._site.decide(MACHINE, lambda m: decider(own_run(m, self._envelope.id)), self._origin)
        return record.event

    async def _read(self, pvs: Sequence[str]) -> list[Reading]:
        return await (await self._site.port(Reader)).read(pvs, self._limits.read_timeout_s)

    async def _write(self, write: Write) -> None:
        site, envelope = self._site, self._envelope
        writer, policy = await site.port(Writer), await site.mirror(POLICY)
        old = self._just_read.get(write.pv) or (await self._read([write.pv]))[0]
        intent = await self._decide(lambda run: decide_write(run, envelope, policy.state, write, old, site.now()))
        # Nothing may come between the acknowledged intent and its one caput, and nothing may repeat it.
        status = await writer.put(intent.pv, intent.value, self._limits.put_timeout_s)
        bound = envelope.bound_of[intent.pv]
        pvs = [intent.pv, *filter(None, [bound.rule.readback_of(intent.pv)])]
        settled_by_s = time.monotonic() + (bound.rule.settle_s if status == "completed" else 0)
        seen = await self._read(pvs)
        while time.monotonic() < settled_by_s and not follows(bound, intent.value, seen[-1]):
            await asyncio.sleep(POLL_S)
            seen = await self._read(pvs)
        result = await self._decide(lambda _: judge_write(intent, bound, status, seen))
        WRITES.labels(type(result).__name__).inc()
        if isinstance(result, WriteFailed | WriteOutcomeUnknown):
            raise Failed(**result.problem.model_dump())

    async def _measure(self, read: Read) -> list[Reading]:
        (await self._site.state(POLICY)).require_readable(*read.pvs)
        samples = []
        for number in range(read.samples):
            await self._pause(read.period_s if number else read.settle_s)
            samples.append(await self._read(read.pvs))
        readings = [_mean(series) for series in zip(*samples, strict=True)]
        used = ReadingsUsed(run=self._envelope.id, readings=tuple(readings))
        self._readings_head = (await self._site.log.append(used, self._origin, after=self._readings_head)).seq
        return readings

    async def _pause(self, seconds: float) -> None:
        """A long wait must not delay Stop."""
        until_s = time.monotonic() + seconds
        while True:
            require_unhalted(own_run(await self._site.state(MACHINE), self._envelope.id))
            if (left_s := until_s - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(left_s, POLL_S))


def _mean(series: Sequence[Reading]) -> Reading:
    numbers = [reading.number for reading in series if reading.number is not None]
    if len(numbers) < len(series) or len(series) == 1:
        return next((reading for reading in series if not reading.valid), series[-1])
    return series[-1].model_copy(update={"value": statistics.fmean(numbers)})
