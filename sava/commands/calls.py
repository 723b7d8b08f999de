"""Calling a tool through the log, and what the tool knows of its call."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from sava.commands.site import Site
from sava.core.events import Origin, Record
from sava.core.ports import Conflict
from sava.core.reply import Reply, ToolCall, say
from sava.core.turns import CallEvent, ToolCalled, ToolFailed, ToolRefused, ToolSucceeded
from sava.core.values import Lang, Problem

GRACE_S = 5


@dataclass(frozen=True)
class Call:
    site: Site
    record: Record[ToolCalled]

    @property
    def id(self) -> str:
        """The same on every delivery: name what the tool appends after it, and a retry repeats nothing."""
        return self.record.event.id

    @property
    def actor(self) -> str:
        return self.record.actor

    @property
    def lang(self) -> Lang:
        return self.record.event.lang

    @property
    def origin(self) -> Origin:
        return self.record.sequel()

    def t(self, en: str, ru: str) -> str:
        return ru if self.lang == "ru" else en


async def dispatch(site: Site, call: ToolCall, origin: Origin, *, id: str, **facts: object) -> Reply:
    """Call a tool as `origin.actor` and wait for it. `facts` are the other fields of `ToolCalled`.

    The same `id` again returns the first result. Arguments and the role are checked where the call is received.
    """
    tool = site.registry.tool(call.tool)
    called = ToolCalled.model_validate({"agent": tool.agent, "id": id, "call": call} | facts)
    with site.expect(lambda e: isinstance(e, CallEvent) and e.id == id and not isinstance(e, ToolCalled)) as result:
        record = await site.once(called, origin)
        last = record if record.event is called else await site.log.last(called.subject)
        if last and isinstance(last.event, ToolCalled):
            try:
                async with asyncio.timeout(tool.deadline_s + GRACE_S):
                    last = await result
            except TimeoutError:
                silent = Problem(
                    code="deadline",
                    en=f"The {tool.agent} service did not answer in time.",
                    ru=f"Служба {tool.agent} не ответила вовремя.",
                )
                failure = ToolFailed(agent=tool.agent, id=id, tool=tool.name, problem=silent)
                with suppress(Conflict):
                    await site.log.append(failure, record.sequel(), after=record.seq)
                last = await site.log.last(called.subject)
    outcome, calls = last and last.event, (record.event.call,)
    if isinstance(outcome, ToolSucceeded):
        return outcome.reply.model_copy(update={"calls": calls})
    assert isinstance(outcome, ToolRefused | ToolFailed)
    return say(outcome.problem(called.lang), problem=outcome.problem, calls=calls)
