"""A task's record. What the parties say is sealed; who spoke, when, and whether it counted is not."""

from typing import Literal

from sava.core.events import Event
from sava.core.tasks.contract import Contract, Scope
from sava.core.tasks.groups import LEAD
from sava.core.tasks.keys import Box
from sava.core.values import Lang, Problem, Value

Kind = Literal["order", "understanding", "draft", "revision", "approval", "answer"]
Ending = Literal["complete", "quorum", "deadline", "cancelled"]
NotAsked = Literal["loop", "depth"]


class TaskEvent(Event):
    aggregate = "task.{task}"
    task: str


class TaskOpened(TaskEvent):
    contract: Contract
    lang: Lang


class TaskClosed(TaskEvent):
    why: Ending
    answered: tuple[str, ...]  # any other answer is late


class TaskReported(TaskEvent):
    """The person has been sent the summary of these answers."""

    answered: tuple[str, ...]
    incidents: dict[str, tuple[int, ...]]  # each group's open ones at the time


class BudgetCharged(TaskEvent):
    """Before a model call, the most that it can cost; so a crash can't overspend."""

    report: int  # the sequence of the `TaskReported` to be worded
    tokens: int


class BudgetExhausted(TaskEvent):
    report: int


class SummaryWorded(TaskEvent):
    report: int
    refund: int
    box: Box | None  # None if the model gave nothing usable


class MailEvent(Event):
    aggregate = "mail.{task}.{group}"
    task: str
    group: str


class MessageSent(MailEvent):
    kind: Kind
    answers: int = 0  # the sequence of the message that it responds to
    box: Box


class Consulted(Value):
    group: str
    not_asked: NotAsked | None = None


class MessageAccepted(MailEvent):
    """By the lead. A group accepts a message by responding to it."""

    message: int
    agreed: bool = True  # false for an understanding with a mismatch or a question
    consults: tuple[Consulted, ...] = ()
    scope: tuple[Scope, ...] = ()  # of those consulted


class MessageRejected(MailEvent):
    message: int
    problem: Problem


def sender(kind: Kind, group: str) -> str:
    return LEAD if kind in ("order", "revision", "approval") else group


def context(task: str, group: str, kind: Kind, answers: int, after: int) -> str:
    """Signed with each message. `after` is the event before it on its subject, so a copy fits nowhere else."""
    return f"{task} {group} {kind} {answers} {after}"
