"""Stopping a run, and reviewing an interrupted one."""

from pydantic import Field

from sava.commands.calls import Call
from sava.core.deciders import decide_review, decide_stop
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.runs import MACHINE
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.controller import agent
from sava.services.agents.controller.arguments import Label


class StopRun(Args):
    """End the run in progress before its next write."""


RUN = Phrases(
    "it|that|this|everything|run|running|current|orbit|correction|correcting|scan|scanning|ramp|procedure|measurement",
    "writing|what you're doing|emergency|wait|no|stop|abort",
    "это|запуск|текущий|орбиты|коррекцию|корректировать|скан|сканирование|процедуру|измерение|запись|выполнение|работу",
    "экстренно|аварийный|подожди|нет|стоп|стой",
)


@agent.hears(
    "stop|abort|halt|interrupt|cancel the run|cancel the scan|kill the run|kill the scan",
    "стоп|стой|остановись|останови|остановить|остановите|прекрати|прекратить|прерви|прервать|хватит|отбой|тормози",
    whole=True,
)
def hear_stop(sentence: Sentence) -> StopRun:
    sentence.take_all(RUN)
    return StopRun()


@agent.tool(Role.OPERATOR)
async def stop_run(args: StopRun, call: Call) -> Reply:
    run = (await call.site.decide(MACHINE, decide_stop, call.origin)).event.run
    return say(call.t(f"Run {run} stops before its next write.", f"Запуск {run} остановится до следующей записи."))


class ReviewRun(Args):
    """Close an interrupted run after checking the machine, so that other runs may start."""

    run: Label | None = None
    note: str = Field(default="", max_length=2000)


@agent.hears("i have reviewed the run|run reviewed|запуск разобран", whole=True)
def hear_review(sentence: Sentence) -> ReviewRun:
    return ReviewRun()


@agent.tool(Role.OPERATOR, for_model=False)
async def review_run(args: ReviewRun, call: Call) -> Reply:
    reviewed = await call.site.decide(MACHINE, lambda machine: decide_review(machine, args.run, args.note), call.origin)
    return say(call.t(f"Run {reviewed.event.run} is closed.", f"Запуск {reviewed.event.run} закрыт."))
