"""Performing a procedure's steps. This is the only code that sends a caput."""

import asyncio
import logging
import statistics
import time
from collections.abc import Callable, Generator, Sequence
from datetime import datetime, timedelta
from typing import Any

from sava.commands.site import Site
from sava.core.channels import Reading
from sava.core.deciders import decide_end, decide_write, follows, judge_write, own_run, require_unhalted
from sava.core.envelope import Envelope, require_unexpired
from sava.core.events import Origin
from sava.core.policy import POLICY
from sava.core.ports import AnEvent, Blobs, Reader, Signals, Writer
from sava.core.procedures import PLANS, Keep, Load, Progress, Read, Report, Step, Write, checked
from sava.core.runs import MACHINE, ReadingsUsed, Run, RunProgress, WriteFailed, WriteOutcomeUnknown
from sava.core.settings import ControlSettings
from sava.core.values import Failed, Problem, Refused, Trouble

POLL_S = 0.05
PATIENCE_S = 3
READ_AGAIN = 2
READINGS_PER_EVENT = 2000
logger = logging.getLogger(__name__)


class Performance:
    def __init__(self, site: Site, envelope: Envelope, origin: Origin, present: Sequence[Reading]) -> None:
        self._site, self._envelope, self._origin = site, envelope, origin
        self._limits = site.settings[ControlSettings]
        self._just_read = {reading.pv: reading for reading in present}  # good for the first step only
        self._readings_head = 0
        self._stamps: dict[str, datetime | None] = {}  # of the last sample, until the next write
        self._still: set[str] = set()  # channels that don't update by themselves
        self._answering: set[str] = set()

    async def perform(self) -> None:
        report, problem = Report(), None
        try:
            report = await self._steps()
        except Trouble as trouble:
            problem = trouble.problem
        try:
            await self._end(report, problem)
        except Refused as too_large:  # the run must end even if its tables and plots don't fit in the log
            blocks = (too_large.problem(self._envelope.lang),)
            await self._end(Report(blocks, achieved=report.achieved), problem)

    async def _end(self, report: Report, problem: Problem | None) -> None:
        def decide(run: Run) -> Any:
            if run.unsettled:  # the log failed between an intent and its result: leave that to recovery
                raise RuntimeError(f"write {run.unsettled.number} of run {run.id} is not settled")
            return decide_end(run, self._envelope, report, problem)

        await self._decide(decide)

    async def _steps(self) -> Report:
        steps = _guarded(self._envelope, self._site.now())
        step = next(steps)
        while not isinstance(step, Report):
            if (result := await self._take(step)) is None:
                step = next(steps)
            else:  # what follows a reading is arithmetic, which on a ring would hold up the other agents
                step = await asyncio.to_thread(steps.send, result[0])
        return step

    async def _take(self, step: Step) -> tuple[Any] | None:
        """What the step gives the procedure, if anything."""
        if isinstance(step, Write):
            await self._write(step)
            self._just_read = {}
            return None
        self._just_read = {}
        await self._pause(0)
        match step:
            case Read():
                return (await self._measure(step),)
            case Load():
                return (await (await self._site.port(Blobs)).get(step.sha256),)
            case Progress():
                progress = RunProgress(run=self._envelope.id, text=step.text, fraction=step.fraction)
                await (await self._site.port(Signals)).send("progress", progress.model_dump_json().encode())
            case Keep():
                if step.content:
                    await (await self._site.port(Blobs)).put(step.content)
                await self._site.once(step.event, self._origin)
        return None

    async def _decide(self, decider: Callable[[Run], AnEvent]) -> AnEvent:
        record = await self._site.decide(MACHINE, lambda m: decider(own_run(m, self._envelope.id)), self._origin)
        return record.event

    async def _read(self, pvs: Sequence[str]) -> list[Reading]:
        return await (await self._site.port(Reader)).read(pvs, self._limits.read_timeout_s)

    async def _write(self, write: Write) -> None:
        site, envelope = self._site, self._envelope
        writer, policy = await site.port(Writer), await site.mirror(POLICY)
        self._stamps = {}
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
        if isinstance(result, WriteFailed | WriteOutcomeUnknown):
            raise Failed(**result.problem.model_dump())

    async def _measure(self, read: Read) -> list[Reading]:
        (await self._site.state(POLICY)).require_readable(*read.pvs)
        samples = []
        for number in range(read.samples):
            wait_s = read.period_s if number else read.settle_s
            samples.append(await self._fresh(read.pvs, wait_s, read.period_s))
            for first in range(0, len(read.pvs), READINGS_PER_EVENT):
                used = ReadingsUsed(run=self._envelope.id, readings=samples[-1][first : first + READINGS_PER_EVENT])
                self._readings_head = (await self._site.log.append(used, self._origin, after=self._readings_head)).seq
        return [_mean(series) for series in zip(*samples, strict=True)]

    async def _fresh(self, pvs: Sequence[str], wait_s: float, period_s: float) -> list[Reading]:
        """Wait, and then on until each IOC has stamped a new value: a slow one must not pass off an old one."""
        began_s = time.monotonic()
        if period_s and wait_s and not self._stamps.keys() >= set(pvs):
            self._stamps = {reading.pv: reading.at for reading in await self._read(pvs)}
        await self._pause(wait_s - (time.monotonic() - began_s))
        readings = {reading.pv: reading for reading in await self._read(pvs)}
        for _ in range(READ_AGAIN):  # one slow answer must not end a long run
            if lapsed := [pv for pv in pvs if readings[pv].flaw == "no_answer" and pv in self._answering]:
                await self._pause(0)
                readings |= {reading.pv: reading for reading in await self._read(lapsed)}
        self._still -= {pv for pv in pvs if self._stamps.get(pv) not in (None, readings[pv].at)}

        def old() -> list[str]:
            answered = (reading for reading in readings.values() if reading.at and reading.pv not in self._still)
            return [reading.pv for reading in answered if reading.at == self._stamps.get(reading.pv)]

        patience_s = time.monotonic() + max(PATIENCE_S, 2 * period_s)
        while period_s and wait_s and (waiting := old()):
            if time.monotonic() > patience_s:
                self._still.update(waiting)
                break
            await self._pause(POLL_S / 2)
            readings |= {reading.pv: reading for reading in await self._read(waiting)}
        self._stamps = {pv: reading.at for pv, reading in readings.items()}
        self._answering = self._answering - readings.keys() | {r.pv for r in readings.values() if r.flaw != "no_answer"}
        return [readings[pv] for pv in pvs]

    async def _pause(self, seconds: float) -> None:
        """A long wait must not delay Stop."""
        until_s = time.monotonic() + seconds
        while True:
            require_unhalted(own_run(await self._site.state(MACHINE), self._envelope.id))
            require_unexpired(self._envelope, self._site.now())
            if (left_s := until_s - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(left_s, POLL_S))


def _guarded(envelope: Envelope, now: datetime) -> Generator[Step | Report, Any, None]:
    """The procedure's steps and then its report. Whatever is wrong with its code comes out as `Failed`."""
    try:
        plan = PLANS[envelope.procedure].model_validate(envelope.plan)
        if now + timedelta(seconds=plan.duration_s) >= envelope.expires_at:
            raise Failed(
                "no_time",
                en="The proposal would expire before the run could end, so nothing was written. Ask again.",
                ru="Предложение истекло бы до конца запуска, поэтому ничего не записано. Повторите запрос.",
            )
        steps, result = plan.steps(envelope), None
        while True:
            try:
                step = steps.send(result)
            except StopIteration as end:
                report = end.value
                break
            result = yield checked(step, Step)
        yield checked(report, Report)
    except Trouble:
        raise
    except Exception as error:
        logger.exception("the procedure of run %s failed", envelope.id)
        cause = f"{type(error).__name__}: {error}"[:300]
        raise Failed(
            "procedure_failed",
            en=f"The procedure broke off ({cause}). Nothing was undone.",
            ru=f"Процедура оборвалась ({cause}). Ничего не отменено.",
        ) from error


def _mean(series: Sequence[Reading]) -> Reading:
    numbers = [reading.number for reading in series if reading.number is not None]
    if len(numbers) < len(series) or len(series) == 1:
        return next((reading for reading in series if not reading.valid), series[-1])
    return series[-1].model_copy(update={"value": statistics.fmean(numbers)})
