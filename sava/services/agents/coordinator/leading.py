"""Taking each task from its orders to its summary. Every effect has a fixed id, and comes before its record."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta

from sava.commands.mail import Exchange, read_mail, require_sources
from sava.commands.sealed import key_of, keys_of, renew_keys, sealed
from sava.commands.site import Site
from sava.commands.tasks import open_incidents, see_task
from sava.core.facility import FACILITY, About
from sava.core.notices import NoticeIssued
from sava.core.people import PEOPLE
from sava.core.reply import Reply
from sava.core.tasks.contract import Answer, Claims, GroupStatus, Order, Understanding, acting
from sava.core.tasks.events import MessageAccepted, TaskEvent, TaskReported
from sava.core.tasks.groups import LEAD, TaskSettings, Teams
from sava.core.tasks.state import TASKS, Assignment, Mail, Task
from sava.core.tasks.telling import Teller
from sava.core.tasks.view import Part, TaskView, outline
from sava.core.values import LANGS, Refused
from sava.services.agents.coordinator import ACTOR, agent
from sava.services.pursuit import pursue

AT_ONCE = 8
# What comes this soon is in the reply to the asker, who then needs no notice of it.
IN_THE_REPLY = timedelta(seconds=3)


@agent.chore
async def lead_tasks(site: Site) -> None:
    token_life = timedelta(seconds=site.settings[TaskSettings].token_s)
    routine, urgent = asyncio.Semaphore(AT_ONCE), asyncio.Semaphore(AT_ONCE)

    def order_due(task: Task, part: Assignment) -> datetime | None:
        # A group that ran out of token after the end may still come late; one that is silent is left alone.
        due = None if task.cancelled else part.order_due(task.opened.at, token_life)
        return None if task.closed and part.standing("order") else due

    async def take_in(task: Task, part: Assignment) -> None:
        while mail := part.unread("answer"):
            await _receive(Exchange(site, task, part, ACTOR), mail)

    async def attend(task: Task, part: Assignment) -> None:
        if mail := part.unread("understanding", "draft", "revision"):
            await _receive(Exchange(site, task, part, ACTOR), mail)
        elif (due := order_due(task, part)) and due <= site.now():
            await _order(Exchange(site, task, part, ACTOR), token_life)

    async def conclude(task: Task) -> datetime | None:
        waiting = [part for part in task.parts.values() if part.unread("answer")]
        if waiting or task.report_due or (not task.closed and task.ending(site.now())):
            async with urgent:
                try:
                    for part in waiting:
                        await take_in(task, part)
                finally:  # an answer that can't be checked now must not hold up the deadline
                    await _conclude(site, task)
        return None if task.closed else task.contract.deadline

    async def correspond(task: Task) -> datetime | None:
        for part in list(task.parts.values()):
            if part.unread("understanding", "draft", "revision") or order_due(task, part):
                async with routine:
                    await attend(task, part)
        return min(filter(None, (order_due(task, part) for part in task.parts.values())), default=None)

    async with asyncio.TaskGroup() as both:  # apart, so that no backlog of orders delays a summary
        both.create_task(pursue(site, conclude))
        both.create_task(pursue(site, correspond))


async def _order(exchange: Exchange, token_life: timedelta) -> None:
    site, task, part = exchange.site, exchange.task, exchange.part
    claims = Claims(
        sub=task.asker,
        aud=part.group,
        act=acting(part.through),
        scope=" ".join(part.scope),
        task=task.id,
        exp=int((site.now() + token_life).timestamp()),
    )
    if not (await keys_of(site))[1].current(part.group):
        await renew_keys(site, task.opened.sequel(ACTOR))
    keyring, directory = await keys_of(site)
    token = keyring.sign_token(claims.model_dump(exclude_none=True), key_of(directory, LEAD))
    await exchange.send("order", Order(contract=task.contract, token=token))


async def _receive(exchange: Exchange, mail: Mail) -> None:
    try:
        await exchange.record(await CHECKS[mail.kind](exchange, mail))
    except Refused as refusal:
        await exchange.reject(mail, refusal)


def _out_of_turn() -> Refused:
    return Refused("out_of_turn", en="It comes out of turn, or twice.", ru="Пришло не вовремя или повторно.")


async def _understood(exchange: Exchange, mail: Mail) -> MessageAccepted:
    site, task, part = exchange.site, exchange.task, exchange.part
    said = await read_mail(site, task, part.group, mail, Understanding)
    if objection := said.objection(task.contract):
        if site.now() - task.opened.at > IN_THE_REPLY:
            view, own = await _outlined(exchange, stage="objected", notes=(objection,))
            await _notify(site, task, str(mail.seq), [task.asker], lambda teller: teller.news(view, own))
        return MessageAccepted(**exchange.ids, message=mail.seq, agreed=False)
    if not set(said.scope) <= set(part.scope):
        raise Refused("scope", en="It passes on more than it was given.", ru="Передано больше прав, чем получено.")
    known = (await site.state(FACILITY))[Teams].groups
    consults = task.consulting(part, tuple(other for other in said.consults if other in known and not task.closed))
    return MessageAccepted(**exchange.ids, message=mail.seq, consults=consults, scope=said.scope)


async def _drafted(exchange: Exchange, mail: Mail) -> MessageAccepted:
    site, task, part = exchange.site, exchange.task, exchange.part
    report = await read_mail(site, task, part.group, mail, GroupStatus)
    if part.stage != ("understood" if mail.kind == "draft" else "drafted"):
        raise _out_of_turn()
    teams = (await site.state(FACILITY))[Teams]
    members = teams.require(part.group).approvers(await site.state(PEOPLE))
    told = [name for name in members if name != task.asker or site.now() - task.opened.at > IN_THE_REPLY]
    if told and mail.kind == "draft" and not task.cancelled:
        view, own = await _outlined(exchange, report=report, version=part.version + 1)
        await _notify(site, task, str(mail.seq), told, lambda teller: teller.news(view, own))
    return MessageAccepted(**exchange.ids, message=mail.seq)


async def _outlined(exchange: Exchange, **news: object) -> tuple[TaskView, Part]:
    view = outline(exchange.task, (await exchange.site.state(FACILITY))[Teams], [])
    return view, next(part for part in view.parts if part.group == exchange.part.group).model_copy(update=news)


async def _answered(exchange: Exchange, mail: Mail) -> MessageAccepted:
    site, task, part = exchange.site, exchange.task, exchange.part
    answer = await read_mail(site, task, part.group, mail, Answer)
    approval = next((sent for sent in part.standing("approval") if sent.seq == mail.answers), None)
    if approval is None or part.accepted("answer"):
        raise _out_of_turn()
    if answer != await read_mail(site, task, part.group, approval, Answer):
        raise Refused("not_approved", en="It is not the approved version.", ru="Это не утверждённая версия.")
    await require_sources(site, answer.report)
    return MessageAccepted(**exchange.ids, message=mail.seq)


CHECKS: dict[str, Callable[[Exchange, Mail], Awaitable[MessageAccepted]]] = {
    "understanding": _understood,
    "draft": _drafted,
    "revision": _drafted,
    "answer": _answered,
}


async def _conclude(site: Site, task: Task) -> None:
    origin, mirror = task.opened.sequel(ACTOR), await site.mirror(TASKS)
    if not task.closed and (why := task.ending(site.now())):
        with suppress(Refused):  # a person or a replica closed it first
            await site.decide(TASKS, lambda _: task.close(why), origin)
    while task.report_due:
        head, answered = mirror.heads[TaskEvent(task=task.id).subject], task.answered()
        reported = TaskReported(task=task.id, answered=answered, incidents=await open_incidents(site, task))
        await send_summary(site, task, "summary")
        await site.append_at(mirror, reported, origin, head)


async def send_summary(site: Site, task: Task, what: str) -> None:
    """A late answer makes a new message; the model's wording replaces the one that it words."""
    view = await see_task(site, task, task.asker, drafts=False)
    thread = f"{task.id}-{view.answered}"
    await _notify(site, task, f"{what}-{view.answered}", [task.asker], lambda teller: teller.task(view), thread)


async def _notify(
    site: Site, task: Task, what: str, to: list[str], tell: Callable[[Teller], Reply], thread: str = ""
) -> None:
    about = (await site.state(FACILITY))[About]
    replies = {lang: await sealed(site, tell(Teller(about, lang))) for lang in LANGS}
    notice = NoticeIssued(id=f"{task.id}-{what}", to=tuple(to), replies=replies, thread=thread)
    await site.once(notice, task.opened.sequel(ACTOR))
