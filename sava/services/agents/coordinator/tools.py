"""What people ask of tasks. Whatever a group said is sealed in the reply."""

from pydantic import Field

from sava.commands import tasks
from sava.commands.calls import Call
from sava.commands.sealed import keys_of, renew_keys, sealed
from sava.core.facility import FACILITY, About
from sava.core.people import PEOPLE, Role
from sava.core.registry import Args
from sava.core.reply import Offer, Reply, merge, say, table
from sava.core.talk import TALKS, Talk
from sava.core.tasks.contract import Terms
from sava.core.tasks.groups import AUDITOR, LEAD, MOST_GROUPS, Party, Teams
from sava.core.tasks.keys import DIRECTORIES, PublicKey
from sava.core.tasks.state import Task
from sava.core.tasks.telling import Teller
from sava.core.turns import RequestReceived
from sava.core.values import Refused, Text
from sava.services.agents.coordinator import agent
from sava.services.agents.coordinator.leading import IN_THE_REPLY


class CollectStatus(Args, Terms):
    """Ask the facility's groups for their status by a deadline, and get one summary."""

    wait: bool = Field(default=True, description="Wait a few seconds for the groups' first word.")


class ListTasks(Args):
    """List the latest delegated tasks, with their state and cost."""


class ShowTask(Args):
    """Show a delegated task: its state or summary, its cost, and the person's own groups' drafts."""

    task: int | None = Field(default=None, lt=10**9, description="Its number; by default the latest.")


class CancelTask(Args):
    """Cancel a delegated task."""

    task: int | None = Field(default=None, lt=10**9, description="Its number; by default the person's latest open one.")


class ReviseDraft(Args, tasks.Changes):
    """Change a group's draft, as its member. That makes a new version."""

    task: int | None = Field(default=None, lt=10**9, description="By default the latest with such a draft.")
    group: Party | None = Field(default=None, description="By default the person's only one.")


class ApproveDrafts(Args):
    """Let groups' drafts go out, as their member."""

    task: int | None = Field(default=None, lt=10**9, description="By default the latest with such a draft.")
    versions: dict[Party, int] = Field(default={}, max_length=MOST_GROUPS, description="The version of each group's.")
    groups: tuple[Party, ...] = Field(
        default=(), max_length=MOST_GROUPS, description="Without versions: these, or all, as the conversation showed."
    )
    just_shown: bool = Field(default=False, description="Only if the conversation's last reply showed them.")


class ListGroups(Args):
    """List the groups that tasks can be delegated to, with their members and keys."""


class RotateKey(Args):
    """Replace the key of a group, the lead or the auditor."""

    party: Party
    key: PublicKey | None = Field(default=None, description="Its own new key; by default one is made here.")


async def _teller(call: Call) -> Teller:
    return Teller((await call.site.state(FACILITY))[About], call.lang)


async def _show(call: Call, task: Task, *before: str) -> Reply:
    told = (await _teller(call)).task(await tasks.see_task(call.site, task, call.actor))
    return await sealed(call.site, merge([say(*before), told]))


async def _awaiting(call: Call, number: int | None, groups: tuple[str, ...]) -> tuple[Task, list[str]]:
    """The task meant, and the groups whose drafts in it wait for this person."""
    own = groups or (await call.site.state(FACILITY))[Teams].member_of(call.actor, await call.site.state(PEOPLE))

    def waiting(task: Task) -> list[str]:
        return [g for g in own if g in task.parts and task.parts[g].stage == "drafted" and not task.cancelled]

    task = await tasks.task_meant(call.site, number, waiting)
    return task, list(groups) or waiting(task)


@agent.tool(Role.OPERATOR, Text(en="Collect the status of all groups by 18:00", ru="Собери статус всех групп к 18:00"))
async def collect_status(args: CollectStatus, call: Call) -> Reply:
    terms = Terms.model_validate(args.model_dump(exclude={"wait"}))
    task = await tasks.open_task(call.site, terms, call.origin, call.lang, call.id)

    def all_spoke() -> bool:
        return all(part.stage not in ("asked", "understood") for part in task.parts.values())

    if args.wait:
        await tasks.settled(call.site, all_spoke, IN_THE_REPLY.total_seconds() + 1)
    return await _show(call, task)


@agent.tool(Role.OBSERVER, Text(en="Show the tasks", ru="Покажи задачи"))
async def list_tasks(args: ListTasks, call: Call) -> Reply:
    views = await tasks.outlines(call.site, call.actor, 20)
    show = call.t("Show task", "Покажи задачу")
    offers = tuple(Offer(words=f"{show} {v.number}", call=ShowTask(task=v.number).call()) for v in views[:3])
    data = {"tasks": [view.model_dump(mode="json") for view in views]}
    return say((await _teller(call)).listing(views), offers=offers, data=data)


@agent.tool(Role.OBSERVER)
async def show_task(args: ShowTask, call: Call) -> Reply:
    try:
        task, _ = await _awaiting(call, args.task, ())
    except Refused:
        task = await tasks.task_meant(call.site, args.task, lambda _: True)
    return await _show(call, task)


@agent.tool(Role.OPERATOR)
async def cancel_task(args: CancelTask, call: Call) -> Reply:
    def own(task: Task) -> bool:  # on a second delivery, still the one that the first cancelled
        return task.asker == call.actor and (not task.closed or task.closed.causation == call.record.id)

    task = await tasks.task_meant(call.site, args.task, own)
    await tasks.cancel_task(call.site, task, call.origin)
    return say(call.t(f"Task {task.number} is cancelled.", f"Задача {task.number} отменена."))


@agent.tool(Role.OPERATOR, for_model=False)
async def revise_draft(args: ReviseDraft, call: Call) -> Reply:
    task, groups = await _awaiting(call, args.task, (args.group,) if args.group else ())
    if len(groups) != 1:
        raise Refused("no_group", en="Say which group's draft to change.", ru="Укажите, чей черновик изменить.")
    await tasks.revise_draft(call.site, task, groups[0], args, call.actor, None)
    return await _show(call, task)


@agent.tool(Role.OPERATOR, for_model=False)
async def approve_drafts(args: ApproveDrafts, call: Call) -> Reply:
    site = call.site
    turn = await site.log.next(f"turn.{call.record.event.turn}")
    request = turn.event if turn else None
    if not isinstance(request, RequestReceived) or request.via == "agent":
        raise Refused("role", en="Only a person approves a draft.", ru="Черновик утверждает только человек.")
    talk = (await site.state(TALKS)).get(call.actor) or Talk()
    if args.just_shown and not _approvals(Talk(talk.exchanges[-2:])):  # a bare "approve" may be meant for a proposal
        raise Refused(
            "no_draft",
            en="Nothing was approved. For drafts, say “approve the drafts”; a proposal has its own button.",
            ru="Ничего не утверждено. Для черновиков скажите «утверди черновики»; у предложения своя кнопка.",
        )
    number = args.task if args.task is not None or args.versions else _last_shown(talk)
    task, groups = await _awaiting(call, number, tuple(args.versions) or args.groups)
    if not groups:
        raise Refused("no_draft", en="No draft waits for you there.", ru="Там нет черновиков, ждущих вас.")
    versions = args.versions or _shown(talk, task.number)
    for group in groups:  # all or none
        part = await tasks.require_draft(site, task, group, call.actor, args.versions.get(group))
        if request.voice or versions.get(group) != part.version:
            look = call.t("Nothing is approved yet. Read this, then approve:", "Пока не утверждено. Сначала прочтите:")
            return await _show(call, task, look)
    for group in groups:
        await tasks.approve_draft(site, task, group, versions[group], call.actor)

    def arrived() -> bool:
        sent = all(task.parts[group].stage != "approved" for group in groups)
        return sent and (bool(task.closed) or not task.ending(site.now()))

    await tasks.settled(site, arrived)
    teams = (await site.state(FACILITY))[Teams]
    done = call.t("Approved: ", "Утверждено: ") + ", ".join(teams.title(group)(call.lang) for group in groups) + "."
    if task.closed and call.actor == task.asker and request.via in ("web", "telegram"):
        return say(done)  # the summary is its own message
    return await _show(call, task, done)


def _approvals(talk: Talk) -> list[ApproveDrafts]:
    """What was offered to the person beside the drafts that they were shown, oldest first."""
    replies = (said.reply for said in talk.exchanges if said.reply and said.request.via != "agent")
    calls = (offer.call for reply in replies for offer in reply.offers if offer.call)
    return [ApproveDrafts.model_validate(call.args) for call in calls if call.tool == ApproveDrafts.__name__]


def _last_shown(talk: Talk) -> int | None:
    return next((offered.task for offered in reversed(_approvals(talk))), None)


def _shown(talk: Talk, number: int) -> dict[str, int]:
    return {g: version for one in _approvals(talk) if one.task == number for g, version in one.versions.items()}


@agent.tool(Role.OBSERVER)
async def list_groups(args: ListGroups, call: Call) -> Reply:
    site = call.site
    facility, people = await site.state(FACILITY), await site.state(PEOPLE)
    teams, keys = facility[Teams], (await keys_of(site))[1].keys if await site.state(DIRECTORIES) else ()
    current = {key.party: key for key in keys if key.retired is None}
    members = {name: group.approvers(people) for name, group in teams.groups.items()}

    def row(party: str) -> tuple[str, ...]:
        key = current.get(party)
        since = facility[About].clock(key.since) if key else "—"
        return party, teams.title(party)(call.lang), ", ".join(members.get(party, ())), key.id if key else "—", since

    header = call.t("Name|Title|Approvers|Key|Since", "Имя|Название|Утверждают|Ключ|С").split("|")
    data = {"members": members, "keys": [key.model_dump(mode="json") | {"id": key.id} for key in keys]}
    return say(table(header, map(row, (*teams.groups, LEAD, AUDITOR))), data=data)


@agent.tool(Role.ADMIN, for_model=False)
async def rotate_key(args: RotateKey, call: Call) -> Reply:
    if args.party not in (LEAD, AUDITOR):
        (await call.site.state(FACILITY))[Teams].require(args.party)
    if args.key and (args.party == LEAD or (args.key.party, args.key.retired) != (args.party, None)):
        raise Refused(
            "bad_key",
            en="The key must be that party's, and the lead's stays with the installation.",
            ru="Ключ должен принадлежать этой стороне, а ключ ведущего остаётся в установке.",
        )
    await renew_keys(call.site, call.origin, [args.party], args.key)
    keyring, directory = await keys_of(call.site)
    id = next(key.id for key in reversed(directory.keys) if key.party == args.party)
    return say(call.t(f"The new key is {id}.", f"Новый ключ: {id}."), data={"key": id, "facility": keyring.facility})
