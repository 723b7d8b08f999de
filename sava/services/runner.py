"""What every agent gets: its consumer loop, deadlines, retries, dead letters and metrics."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from prometheus_client import Counter, Histogram

from sava.commands.calls import Call
from sava.commands.claims import keep_claims
from sava.commands.lease import in_one_replica
from sava.commands.site import Site
from sava.core.events import BrokenLog, Event, Record
from sava.core.letters import HandlerGaveUp, LetterRetried, retry_delay_s
from sava.core.people import PEOPLE, require_role
from sava.core.ports import Conflict, Delivery
from sava.core.reply import say
from sava.core.rights import genuine
from sava.core.turns import ToolCalled, ToolFailed, ToolRefused, ToolSucceeded
from sava.core.values import Failed, Problem, Refused, Unclear
from sava.services.agent import Agent, Task

REACTION_DEADLINE_S = 300
OUTAGE_TRIES = 60
BUCKETS_S = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)
CORRELATION = ContextVar("correlation", default="")  # of the event being handled, for log lines
TOOL_SECONDS = Histogram("sava_tool_seconds", "How long tools take.", ["tool", "outcome"], buckets=BUCKETS_S)
RETRIES = Counter("sava_retries", "Handlers that failed and will be tried again.", ["agent"])
DEAD_LETTERS = Counter("sava_dead_letters", "Events that a handler gave up on.", ["agent"])
logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, agent: Agent, site: Site) -> None:
        self._agent, self._name = agent, agent.spec.name
        self._site = replace(site, service=self._name)
        self._kinds: tuple[type[Event], ...] = sum((r.kinds for r in agent.reactions), (ToolCalled, LetterRetried))
        self._working: dict[int, Delivery] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        DEAD_LETTERS.labels(self._name)  # from 0, so that the first one shows as an increase

    @asynccontextmanager
    async def running(self, *, may_lead: bool = True) -> AsyncIterator[None]:
        for prepare in self._agent.preparations:
            await prepare(self._site)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._cancel_all)
            if subjects := self._agent.spec.subjects:
                consumer = self._site.log.consume(self._name, [*subjects, f"letter.{self._name}.*"], self._take)
                await stack.enter_async_context(consumer)
                self._spawn(keep_claims(self._working))
            for chore in self._agent.chores:
                self._spawn(self._keep_running(chore))
            if self._agent.tasks and may_lead:
                self._spawn(self._keep_running(self._lead))
            yield

    async def _lead(self, site: Site) -> None:
        async def all_tasks() -> None:
            async with asyncio.TaskGroup() as group:
                for task in self._agent.tasks:
                    group.create_task(self._keep_running(task))

        await in_one_replica(site, self._name, all_tasks)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _cancel_all(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _keep_running(self, task: Task) -> None:
        while True:
            try:
                return await task(self._site)
            except Exception as error:
                expected = isinstance(error, Failed)
                logger.error("%s: %s will start again: %s", self._name, task.__name__, error, exc_info=not expected)
                await asyncio.sleep(2)

    def _take(self, delivery: Delivery) -> None:
        seq = delivery.stored.seq
        if seq not in self._working:  # a restarted server delivers again what we are still working on
            self._working[seq] = delivery
            self._spawn(self._deliver(delivery))

    async def _deliver(self, delivery: Delivery) -> None:
        try:
            record = genuine(delivery.stored)
            CORRELATION.set(record.correlation)
            if isinstance(record.event, self._kinds):
                await self._attempt(record, delivery)
            else:
                await delivery.done()
        except BrokenLog as broken:
            logger.error("%s skipped an event: %s", self._name, broken)
            await delivery.done()
        except Failed:  # the log is away; unsettled, the event comes again
            logger.warning("%s could not settle event %d", self._name, delivery.stored.seq)
        finally:
            del self._working[delivery.stored.seq]

    async def _attempt(self, record: Record[Event], delivery: Delivery) -> None:
        try:
            await self._site.log.reach(record.seq)
            await self._handle(record, is_new=delivery.is_new)
        except Exception as error:
            # An outage is not the handler's fault, and work must resume as soon as it is over.
            if (
                isinstance(error, Failed)
                and error.problem.code == "log_unreachable"
                and delivery.attempt < OUTAGE_TRIES
            ):
                logger.warning("%s will try event %d again: %s", self._name, record.seq, error)
                return await delivery.retry(1)
            logger.exception("%s failed at event %d", self._name, record.seq)
            left_s = self._deadline_s(record.event) - (self._site.now() - record.at).total_seconds()
            # However late, there is one more try: it is what closes a long run that broke off.
            if (delay_s := retry_delay_s(delivery.attempt, max(left_s, 1), random.random())) is not None:
                RETRIES.labels(self._name).inc()
                return await delivery.retry(delay_s)
            await self._give_up(record, delivery.attempt, error)
        return await delivery.done()

    async def _handle(self, record: Record[Any], *, is_new: bool) -> None:
        event = record.event
        if isinstance(event, LetterRetried) and event.agent == self._name:
            async for (stored,) in self._site.log.read(event.letter - 1, event.letter):
                await self._handle(genuine(stored), is_new=True)
        elif isinstance(event, ToolCalled) and event.agent == self._name:
            last = record if is_new else await self._site.log.last(event.subject)
            if last and last.seq == record.seq:
                await self._settle(record, await self._run_tool(record))
        else:
            for kinds, handler in self._agent.reactions:
                if isinstance(event, kinds):
                    await handler(self._site, record)

    async def _run_tool(self, record: Record[ToolCalled]) -> Event:
        called, began_s, outcome = record.event, time.perf_counter(), "crashed"
        name, ids = called.call.tool, {"agent": called.agent, "id": called.id}
        try:
            spec = self._site.registry.tool(name)
            require_role(await self._site.state(PEOPLE), record.actor, spec.role)
            async with asyncio.timeout(spec.deadline_s):
                reply = await self._agent.tools[name](spec.parse(called.call.args), Call(self._site, record))
            outcome = "succeeded"
            return ToolSucceeded(**ids, reply=reply)
        except Unclear as unclear:
            outcome, question = "asked", unclear.problem(called.lang)
            return ToolSucceeded(**ids, reply=say(question, question=question))
        except (Refused, Failed) as trouble:
            outcome, kind = ("refused", ToolRefused) if isinstance(trouble, Refused) else ("failed", ToolFailed)
            return kind(**ids, tool=name, problem=trouble.problem)
        finally:
            TOOL_SECONDS.labels(name, outcome).observe(time.perf_counter() - began_s)

    async def _settle(self, called: Record[ToolCalled], outcome: Event) -> None:
        try:
            await self._site.log.append(outcome, called.sequel(), after=called.seq)
        except Conflict:
            pass  # the caller's deadline passed, or a replica answered first
        except Refused as too_large:
            await self._settle(called, _failure(called.event, too_large.problem))

    def _deadline_s(self, event: Event) -> float:
        tool = self._site.registry.tools.get(event.call.tool) if isinstance(event, ToolCalled) else None
        return tool.deadline_s if tool else REACTION_DEADLINE_S

    async def _give_up(self, record: Record[Any], attempts: int, error: Exception) -> None:
        DEAD_LETTERS.labels(self._name).inc()
        seq = record.event.letter if isinstance(record.event, LetterRetried) else record.seq
        cause = f"{type(error).__name__}: {error}"[:500]
        letter = HandlerGaveUp(agent=self._name, letter=seq, handling=record.type, attempts=attempts, error=cause)
        with suppress(Conflict):
            await self._site.log.append(letter, record.sequel(self._name), after=0 if seq == record.seq else record.seq)
        if isinstance(record.event, ToolCalled):
            broke = Problem(
                code="internal",
                en=f"{record.event.call.tool} failed inside SAVA; `sava letters` has the cause.",
                ru=f"{record.event.call.tool}: внутренняя ошибка SAVA; причину покажет `sava letters`.",
            )
            await self._settle(record, _failure(record.event, broke))


def _failure(called: ToolCalled, problem: Problem) -> ToolFailed:
    return ToolFailed(agent=called.agent, id=called.id, tool=called.call.tool, problem=problem)
