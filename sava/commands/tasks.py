"""What people do with tasks: open, look, revise a draft, approve it, and cancel."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, Literal

from pydantic import Field

from sava.commands.mail import Exchange, read_mail, require_sources
from sava.commands.sealed import renew_keys, unseal
from sava.commands.site import Site
from sava.core.events import Origin
from sava.core.facility import FACILITY, About
from sava.core.incidents import INCIDENTS
from sava.core.people import PEOPLE, Role
from sava.core.tasks.contract import (
    MOST_BLOCKERS,
    MOST_SOURCES,
    Answer,
    Contract,
    Evidence,
    GroupStatus,
    Line,
    SourceId,
    Status,
    Terms,
    Understanding,
    Words,
)
from sava.core.tasks.events import TaskOpened
from sava.core.tasks.groups import Teams
from sava.core.tasks.state import TASKS, Assignment, Task
from sava.core.tasks.view import Part, TaskView, contradictions, outline
from sava.core.values import Lang, Refused, Text, Value, digest

LONGEST_TASK, MOST_OPEN, MOST_VERSIONS = timedelta(days=90), 5000, 50
PATIENCE_S = 5


async def open_task(site: Site, terms: Terms, origin: Origin, lang: Lang, fallback_key: str) -> Task:
    tasks, teams = await site.state(TASKS), (await site.state(FACILITY))[Teams]
    filled = {"groups": tuple(dict.fromkeys(terms.groups or teams.groups)), "key": terms.key or fallback_key}
    contract = Contract.model_validate(dict(terms) | filled)
    id = digest(origin.actor, contract.key)[:24]
    if id not in tasks.by_id:
        _require_sound(contract, teams, site)
        if sum(not task.closed for task in tasks.all) >= MOST_OPEN:
            raise Refused("too_many", en=f"{MOST_OPEN} tasks are open already.", ru=f"Уже открыто {MOST_OPEN} задач.")
        await renew_keys(site, origin)
        await site.log.reach((await site.once(TaskOpened(task=id, contract=contract, lang=lang), origin)).seq)
    if (task := tasks.by_id[id]).contract != contract:
        raise Refused(
            "key_reused",
            en=f"That idempotency key belongs to task {task.number}, which has other terms.",
            ru=f"Этот ключ идемпотентности занят задачей {task.number} с другими условиями.",
        )
    return task


def _require_sound(contract: Contract, teams: Teams, site: Site) -> None:
    if not teams.groups:
        raise Refused(
            "no_group",
            en="No groups are described: add [tasks.groups.NAME] to the facility file (`sava facility`).",
            ru="Группы не описаны: добавьте [tasks.groups.ИМЯ] в описание установки (`sava facility`).",
        )
    for group in contract.groups:
        teams.require(group)
    if (contract.quorum or 0) > (asked := len(contract.groups)):
        raise Refused("quorum", en=f"The quorum can be at most {asked}.", ru=f"Кворум может быть не больше {asked}.")
    if not site.now() < contract.deadline <= site.now() + LONGEST_TASK:
        raise Refused("deadline", en="The deadline must be within the next 90 days.", ru="Срок — в ближайшие 90 дней.")


async def oversees(site: Site, task: Task, person: str) -> bool:
    return person == task.asker or (await site.state(PEOPLE)).get(person) == Role.ADMIN


async def cancel_task(site: Site, task: Task, origin: Origin) -> None:
    if not await oversees(site, task, origin.actor):
        raise Refused(
            "role",
            en=f"Only {task.asker} or an administrator can cancel task {task.number}.",
            ru=f"Отменить задачу {task.number} может только {task.asker} или администратор.",
        )
    if not task.cancelled:
        await site.decide(TASKS, lambda _: task.close("cancelled"), origin)


async def outlines(site: Site, person: str, most: int, before: int | None = None) -> list[TaskView]:
    """Newest first."""
    teams, tasks = (await site.state(FACILITY))[Teams], (await site.state(TASKS)).all[: before and before - 1]
    member_of = teams.member_of(person, await site.state(PEOPLE))
    return [outline(task, teams, member_of) for task in reversed(tasks[-most:])]


async def open_incidents(site: Site, task: Task) -> dict[str, tuple[int, ...]]:
    groups, board = (await site.state(FACILITY))[Teams].groups, await site.state(INCIDENTS)
    return {name: tuple(groups[name].incidents(board)) for name in task.parts if name in groups}


async def see_task(site: Site, task: Task, person: str, *, drafts: bool = True) -> TaskView:
    facility, overseer = await site.state(FACILITY), await oversees(site, task, person)
    member_of = facility[Teams].member_of(person, await site.state(PEOPLE))
    # A summary that was sent stays as it was, whatever has opened or closed since.
    told = None if task.report_due else task.reported
    incidents = told.event.incidents if told else await open_incidents(site, task)
    today = (told.at if told else site.now()).astimezone(facility[About].timezone).date()
    view = outline(task, facility[Teams], member_of if drafts else [])

    async def contents(shown: Part, part: Assignment) -> dict[str, Any]:
        if shown.stage == "answered" and (mail := part.accepted("answer")):
            answer = await read_mail(site, task, part.group, mail, Answer)
            clashes = contradictions(answer.report, incidents.get(part.group, ()), today)
            return {"report": answer.report, "approved_by": answer.by, "contradictions": clashes}
        found: dict[str, Any] = {}
        if shown.mine and (mail := part.draft):
            found = {"version": part.version, "report": await read_mail(site, task, part.group, mail, GroupStatus)}
        if mail := part.accepted("understanding"):
            found["understanding"] = said = await read_mail(site, task, part.group, mail, Understanding)
            found["notes"] = (*shown.notes, *filter(None, [said.objection(task.contract)]))
        return found

    async def opened(shown: Part) -> Part:
        if not overseer and shown.group not in member_of:
            return shown
        try:
            return shown.model_copy(update=await contents(shown, task.parts[shown.group]))
        except Refused as refusal:
            cause = Text(en=refusal.problem.en, ru=refusal.problem.ru)
            return shown.model_copy(update={"notes": (cause,), "missing": True, "stage": "refused"})

    parts, wording = tuple(await asyncio.gather(*map(opened, view.parts))), b""
    if overseer and told and task.worded and task.worded.box:
        with suppress(Refused):
            wording = await unseal(site, task.worded.box, f"wording {task.id} {told.seq}")
    return view.model_copy(update={"parts": parts, "wording": wording.decode()})


class Changes(Value):
    """What is left out stays as it is."""

    status: Status | None = None
    blockers: tuple[Words, ...] | None = Field(default=None, max_length=MOST_BLOCKERS, description="All of them.")
    ready_by: date | Literal[""] | None = Field(default=None, description="Empty for no date.")
    help: Words | Literal[""] | None = Field(default=None, description="Empty for none.")
    cite: tuple[SourceId, ...] = Field(default=(), max_length=10, description="More sources, such as logbook:12.")

    def to(self, report: GroupStatus) -> GroupStatus:
        known = {words: line for line in (*report.blockers, report.help) if line for words in (line.en, line.ru)}

        def line(words: str) -> Line:
            return known.get(words) or Line(en=words, ru=words)

        added = (Evidence(id=id, says=line(id)) for id in self.cite if id not in (s.id for s in report.sources))
        if len(sources := (*report.sources, *dict.fromkeys(added))) > MOST_SOURCES:
            raise Refused("too_many", en=f"At most {MOST_SOURCES} sources.", ru=f"Не больше {MOST_SOURCES} источников.")
        changed: dict[str, Any] = {"status": self.status or report.status, "sources": sources}
        changed |= {} if self.blockers is None else {"blockers": tuple(map(line, self.blockers))}
        changed |= {} if self.ready_by is None else {"ready_by": self.ready_by or None}
        changed |= {} if self.help is None else {"help": line(self.help) if self.help else None}
        return report.model_copy(update=changed)


async def require_draft(site: Site, task: Task, group: str, person: str, version: int | None = None) -> Assignment:
    teams = (await site.state(FACILITY))[Teams]
    teams.require_member(group, person, await site.state(PEOPLE))
    part, title = task.parts.get(group), teams.title(group)
    if task.cancelled:
        raise Refused("closed", en=f"Task {task.number} is cancelled.", ru=f"Задача {task.number} отменена.")
    if part is None or part.draft is None:
        raise Refused("no_draft", en=f"{title.en} has no draft in this task.", ru=f"«{title.ru}»: черновика нет.")
    if version is not None and (version != part.version or part.unread("revision")):
        raise Refused(
            "changed",
            en=f"{title.en}: {version} is not the latest version. Look at task {task.number} again.",
            ru=f"«{title.ru}»: версия {version} не последняя. Посмотрите задачу {task.number} ещё раз.",
        )
    return part


async def revise_draft(site: Site, task: Task, group: str, changes: Changes, person: str, version: int | None) -> None:
    while True:
        part = await require_draft(site, task, group, person, version)
        if part.stage != "drafted" or part.version >= MOST_VERSIONS:
            raise Refused(
                "approved",
                en=f"That draft is approved already, or has had {MOST_VERSIONS} versions.",
                ru=f"Черновик уже утверждён или сменил {MOST_VERSIONS} версий.",
            )
        exchange, latest = Exchange(site, task, part, person), part.standing("draft", "revision")[-1]
        before = await read_mail(site, task, group, latest, GroupStatus)
        await require_sources(site, after := changes.to(before))
        if after == before or await exchange.send("revision", after):
            break
    await settled(site, lambda: not part.unread("revision"))


async def approve_draft(site: Site, task: Task, group: str, version: int, person: str) -> None:
    """A repeat changes nothing."""
    while (part := await require_draft(site, task, group, person, version)).stage == "drafted" and part.draft:
        exchange = Exchange(site, task, part, person)
        report = await read_mail(site, task, group, part.draft, GroupStatus)
        if await exchange.send("approval", Answer(report=report, version=version, by=person)):
            return


async def settled(site: Site, condition: Callable[[], object], patience_s: float = PATIENCE_S) -> None:
    """Give the agents a moment, so that the reply can show what came of it."""
    with suppress(TimeoutError):
        async with asyncio.timeout(patience_s):
            while not condition():
                with site.expect(lambda event: isinstance(event, TASKS.kinds)) as news:
                    await news


async def task_meant(site: Site, number: int | None, fits: Callable[[Task], object]) -> Task:
    """That number, or else the latest that fits."""
    tasks = await site.state(TASKS)
    if task := tasks.numbered(number) if number is not None else next(filter(fits, reversed(tasks.all)), None):
        return task
    raise Refused("no_task", en="There is no such task or draft now.", ru="Такой задачи или черновика сейчас нет.")
