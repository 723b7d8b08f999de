"""A task as one person may see it."""

from datetime import date, datetime
from typing import Literal

from sava.core.tasks.contract import Contract, GroupStatus, Understanding
from sava.core.tasks.events import Ending, NotAsked
from sava.core.tasks.groups import Teams
from sava.core.tasks.state import Assignment, Stage, Task
from sava.core.values import Text, Value

NOT_ASKED: dict[NotAsked, Text] = {
    "loop": Text(en="{} was not asked again: that would be a loop.", ru="{}: повторно не спрошена, вышел бы круг."),
    "depth": Text(en="{} was not asked: the task's depth ends here.", ru="{}: не спрошена, исчерпана глубина задачи."),
}


class Part(Value):
    group: str
    title: Text
    stage: Stage
    late: bool = False
    missing: bool = False
    retries: int = 0
    version: int = 0  # of the latest draft
    mine: bool = False  # the person may revise and approve it now
    notes: tuple[Text, ...] = ()
    # The asker, administrators and the group's members see the rest; a draft, only its members.
    understanding: Understanding | None = None
    report: GroupStatus | None = None
    approved_by: str = ""
    contradictions: tuple[Text, ...] = ()


class Cost(Value):
    model_calls: int
    tokens: int
    exhausted: bool
    messages: int
    retries: int


class TaskView(Value):
    number: int
    asker: str
    opened_at: datetime
    contract: Contract
    state: Literal["open"] | Ending
    answered: int
    parts: tuple[Part, ...]
    cost: Cost
    wording: str = ""  # by the model


def outline(task: Task, teams: Teams, member_of: list[str]) -> TaskView:
    """All that needs no key."""
    parts = task.parts.values()
    return TaskView(
        number=task.number,
        asker=task.asker,
        opened_at=task.opened.at,
        contract=task.contract,
        state=task.closed.event.why if task.closed else "open",
        answered=len(task.answered()),
        parts=tuple(_part(task, part, teams, part.group in member_of) for part in parts),
        cost=Cost(
            model_calls=task.model_calls,
            tokens=task.tokens,
            exhausted=task.exhausted,
            messages=sum(len(part.mail) for part in parts),
            retries=sum(part.retries for part in parts),
        ),
    )


def _part(task: Task, part: Assignment, teams: Teams, member: bool) -> Part:
    stage, notes = part.stage, []
    if part.through:
        by = teams.title(part.through[-1])
        notes.append(Text(en=f"Asked for {by.en}.", ru=f"По просьбе группы «{by.ru}»."))
    for one in part.consults:
        if one.not_asked:
            words, title = NOT_ASKED[one.not_asked], teams.title(one.group)
            notes.append(Text(en=words.en.format(title.en), ru=words.ru.format(f"Группа «{title.ru}»")))
    if stage != "answered" and part.mail and (problem := part.mail[-1].problem):
        notes.append(Text(en=f"A message was rejected. {problem.en}", ru=f"Сообщение отклонено. {problem.ru}"))
    in_time = task.closed is None or part.group in task.closed.event.answered
    return Part(
        group=part.group,
        title=teams.title(part.group),
        stage=stage,
        late=stage == "answered" and not in_time,
        missing=stage != "answered" and not in_time and not task.cancelled,
        retries=part.retries,
        version=part.version,
        mine=member and stage == "drafted" and not task.cancelled,
        notes=tuple(notes),
    )


def contradictions(report: GroupStatus, incidents: tuple[int, ...], today: date) -> tuple[Text, ...]:
    if report.status != "on_track":
        return ()
    facts = [(f"incident {number} is open", f"открыт инцидент {number}") for number in incidents]
    facts += [(s.says.en, s.says.ru) for s in report.sources if s.alarming and s.id.startswith("channel:")][:3]
    if report.blockers:
        facts.append(("it names blockers", "названы препятствия"))
    if report.ready_by and report.ready_by < today:
        facts.append((f"its date, {report.ready_by}, has passed", f"дата {report.ready_by} уже прошла"))
    return tuple(Text(en=f"“on track”, but {en}", ru=f"«по плану», но {ru}") for en, ru in facts)
