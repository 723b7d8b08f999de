"""Where every task stands, and what is due. Code counts; nothing here needs a key."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from sava.core.events import Fold, Record
from sava.core.tasks import events
from sava.core.tasks.contract import Contract, Scope
from sava.core.tasks.events import Consulted, Ending, Kind, NotAsked, TaskClosed, TaskOpened, TaskReported
from sava.core.values import Problem, Refused

MOST_TRIES, MOST_TRIES_IN_SILENCE = 5, 3
Stage = Literal["asked", "understood", "drafted", "approved", "answered", "objected", "refused"]


@dataclass(slots=True)
class Mail:
    """A message without its box, which stays in the log."""

    seq: int
    after: int
    at: datetime
    kind: Kind
    answers: int
    accepted: bool = False
    problem: Problem | None = None


@dataclass
class Assignment:
    """One group's part in a task."""

    group: str
    scope: tuple[Scope, ...]
    through: tuple[str, ...] = ()  # the groups that passed the task on to it
    mail: list[Mail] = field(default_factory=list)
    objected: bool = False
    consults: tuple[Consulted, ...] = ()

    def sent(self, *kinds: Kind) -> list[Mail]:
        """Forgeries are left out, so they use up nobody's tries."""
        return [m for m in self.mail if m.kind in kinds and not (m.problem and m.problem.code == "forged")]

    def standing(self, *kinds: Kind) -> list[Mail]:
        return [mail for mail in self.sent(*kinds) if not mail.problem]

    def accepted(self, *kinds: Kind) -> Mail | None:
        return next((mail for mail in reversed(self.standing(*kinds)) if mail.accepted), None)

    def unread(self, *kinds: Kind) -> Mail | None:
        """The first that has neither a verdict nor a response."""
        responded = {mail.answers for mail in self.mail if not mail.problem}
        return next((mail for mail in self.standing(*kinds) if not mail.accepted and mail.seq not in responded), None)

    @property
    def draft(self) -> Mail | None:
        return self.accepted("draft", "revision")

    @property
    def version(self) -> int:
        return sum(mail.accepted for mail in self.sent("draft", "revision"))

    @property
    def retries(self) -> int:
        return max(0, len(self.sent("order")) - 1)

    def worn_out(self, kind: Kind) -> bool:
        """So many were rejected that sending another is pointless."""
        return len(self.sent(kind)) - len(self.standing(kind)) >= MOST_TRIES

    @property
    def stage(self) -> Stage:
        if self.accepted("answer"):
            return "answered"
        if self.objected:
            return "objected"
        needed: tuple[Kind, ...] = ("order", "understanding", "draft", "answer")
        if any(self.worn_out(kind) and not self.standing(kind) for kind in needed):
            return "refused"
        if self.draft:
            return "approved" if self.standing("approval") else "drafted"
        return "understood" if self.accepted("understanding") else "asked"

    def order_due(self, opened_at: datetime, token_life: timedelta) -> datetime | None:
        """An order goes again when it was rejected, and when its token ran out with no draft made."""
        if self.stage not in ("asked", "understood") or self.standing("draft"):
            return None
        if not (orders := self.standing("order")):
            return opened_at
        return orders[-1].at + token_life if len(self.sent("order")) < MOST_TRIES_IN_SILENCE else None


@dataclass
class Task:
    number: int
    opened: Record[TaskOpened]
    parts: dict[str, Assignment]
    heads: dict[str, int] = field(default_factory=dict)  # the last sequence of each group's mail
    closed: Record[TaskClosed] | None = None
    reported: Record[TaskReported] | None = None
    model_calls: int = 0
    tokens: int = 0
    considered: int = 0  # the last report that the budget was asked to word
    exhausted: bool = False
    worded: events.SummaryWorded | None = None

    @property
    def id(self) -> str:
        return self.opened.event.task

    @property
    def asker(self) -> str:
        return self.opened.actor

    @property
    def contract(self) -> Contract:
        return self.opened.event.contract

    @property
    def cancelled(self) -> bool:
        return self.closed is not None and self.closed.event.why == "cancelled"

    def answered(self, by: datetime | None = None) -> tuple[str, ...]:
        answers = {group: part.accepted("answer") for group, part in self.parts.items()}
        return tuple(group for group, mail in answers.items() if mail and (by is None or mail.at <= by))

    def ending(self, now: datetime) -> Ending | None:
        contract = self.contract
        in_time = set(self.answered(contract.deadline))
        if all(group in in_time or part.stage in ("objected", "refused") for group, part in self.parts.items()):
            return "complete"
        if contract.quorum and len(in_time & set(contract.groups)) >= contract.quorum:
            return "quorum"
        return "deadline" if now >= contract.deadline else None

    def close(self, why: Ending) -> TaskClosed:
        if self.closed:
            raise Refused("closed", en=f"Task {self.number} has ended.", ru=f"Задача {self.number} уже завершена.")
        return TaskClosed(task=self.id, why=why, answered=self.answered(self.contract.deadline))

    @property
    def report_due(self) -> bool:
        told = self.reported.event.answered if self.reported else None
        return self.closed is not None and not self.cancelled and told != self.answered()

    def consulting(self, part: Assignment, others: tuple[str, ...]) -> tuple[Consulted, ...]:
        chain = (*part.through, part.group)

        def not_asked(other: str) -> NotAsked | None:
            too_deep = other not in self.parts and len(chain) >= self.contract.depth
            return "loop" if other in chain else "depth" if too_deep else None

        return tuple(Consulted(group=other, not_asked=not_asked(other)) for other in others)

    def apply(self, record: Record[Any]) -> None:
        match event := record.event:
            case TaskClosed():
                self.closed = self.closed or record
            case TaskReported():
                self.reported, self.worded = record, None
            case events.BudgetCharged():
                self.model_calls, self.tokens = self.model_calls + 1, self.tokens + event.tokens
                self.considered = event.report
            case events.BudgetExhausted():
                self.considered, self.exhausted = event.report, True
            case events.SummaryWorded():
                self.tokens -= event.refund
                self.worded = event if self.reported and self.reported.seq == event.report else None
            case events.MailEvent():
                if part := self.parts.get(event.group):
                    self._post(part, record)
                self.heads[event.group] = record.seq

    def _post(self, part: Assignment, record: Record[Any]) -> None:
        event = record.event
        if isinstance(event, events.MessageSent):
            part.mail.append(Mail(record.seq, self.heads.get(part.group, 0), record.at, event.kind, event.answers))
        elif mail := next((mail for mail in part.mail if mail.seq == event.message), None):
            if isinstance(event, events.MessageRejected):
                mail.problem = event.problem
                return
            mail.accepted = True
            if mail.kind == "understanding":
                part.objected, part.consults = not event.agreed, event.consults
            for other in (one.group for one in event.consults if not one.not_asked):
                self.parts.setdefault(other, Assignment(other, event.scope, (*part.through, part.group)))


@dataclass
class Tasks:
    by_id: dict[str, Task] = field(default_factory=dict)
    all: list[Task] = field(default_factory=list)

    def numbered(self, number: int) -> Task:
        if not 0 < number <= len(self.all):
            raise Refused("no_task", en=f"There is no task {number}.", ru=f"Задачи {number} нет.")
        return self.all[number - 1]


def _evolve(tasks: Tasks, record: Record[Any]) -> Tasks:
    event = record.event
    if task := tasks.by_id.get(event.task):
        task.apply(record)
    elif isinstance(event, TaskOpened):
        parts = {group: Assignment(group, event.contract.scope) for group in event.contract.groups}
        tasks.by_id[event.task] = task = Task(len(tasks.all) + 1, record, parts)
        tasks.all.append(task)
    return tasks


TASKS: Fold[Tasks] = Fold((events.TaskEvent, events.MailEvent), Tasks, _evolve)
