"""Stopping a run, and reviewing an interrupted one."""

from pydantic import Field

from sava.commands.calls import Call
from sava.core.deciders import decide_review, decide_stop
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.runs import MACHINE
from sava.core.words.sentence import Sentence
from sava.services.agents.controller import agent


class StopRun(Args):
    """End the run in progress before its next write."""


@agent.hears(
    "stop|stop it|abort|halt|stop the run|stop the correction|stop the scan",
    "стоп|стой|остановись|останови|прекрати|останови запуск|останови коррекцию|останови скан",
    whole=True,
)
def hear_stop(sentence: Sentence) -> StopRun:
    return StopRun()


@agent.tool(Role.OPERATOR)
async def stop_run(args: StopRun, call: Call) -> Reply:
    run = (await call.site.decide(MACHINE, decide_stop, call.origin)).event.run
    return say(call.t(f"Run {run} stops before its next write.", f"Запуск {run} остановится до следующей записи."))


class ReviewRun(Args):
    """Close an interrupted run after checking the machine, so that other runs may start."""

    run: str | None = None
    note: str = Field(default="", max_length=2000)


@agent.hears("i have reviewed the run|run reviewed|запуск разобран", whole=True)
def hear_review(sentence: Sentence) -> ReviewRun:
    return ReviewRun()


@agent.tool(Role.OPERATOR, for_model=False)
async def review_run(args: ReviewRun, call: Call) -> Reply:
    reviewed = await call.site.decide(MACHINE, lambda machine: decide_review(machine, args.run, args.note), call.origin)
    return say(call.t(f"Run {reviewed.event.run} is closed.", f"Запуск {reviewed.event.run} закрыт."))
