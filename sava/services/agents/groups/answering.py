"""A group's side of a task: check the order, say what was understood, draft, and send what a member approved."""

import asyncio

from pydantic import ValidationError

from sava.commands.mail import Exchange, fetch, read_mail, require_sources
from sava.commands.sealed import keys_of
from sava.commands.site import Site
from sava.core.facility import FACILITY
from sava.core.people import PEOPLE
from sava.core.tasks.contract import Answer, Claims, Contract, Order, require_authority
from sava.core.tasks.groups import LEAD, Teams
from sava.core.tasks.keys import forged
from sava.core.tasks.state import Assignment, Mail, Task
from sava.core.values import Refused
from sava.services.agents.groups import agent
from sava.services.agents.groups.drafting import draft, understand
from sava.services.pursuit import pursue

AT_ONCE = 8


@agent.chore
async def answer_tasks(site: Site) -> None:
    # A backlog of drafting must not hold up an approved answer.
    drafting, sending = asyncio.Semaphore(AT_ONCE), asyncio.Semaphore(AT_ONCE)

    async def serve(task: Task, part: Assignment) -> None:
        while (mail := _due(task, part)) and await _is_ours(site, part.group):
            async with sending if mail.kind == "approval" else drafting:
                if mail is _due(task, part):
                    await _respond(Exchange(site, task, part, f"group {part.group}"), mail)

    async def advance(task: Task) -> None:
        busy = [serve(task, part) for part in task.parts.values() if _due(task, part)]
        for outcome in await asyncio.gather(*busy, return_exceptions=True):  # one's trouble stops no other
            if isinstance(outcome, BaseException):
                raise outcome

    await pursue(site, advance)


async def _is_ours(site: Site, group: str) -> bool:
    keyring, directory = await keys_of(site)
    return (key := directory.current(group)) is not None and keyring.holds(key)


def _due(task: Task, part: Assignment) -> Mail | None:
    """A message to respond to, or the order to draft for."""
    if task.cancelled or part.stage == "refused":
        return None
    if unread := part.unread("approval", "order"):
        return None if unread.kind == "order" and part.worn_out("understanding") else unread
    if (understood := part.accepted("understanding")) and not part.objected and not part.standing("draft"):
        return next((order for order in part.standing("order") if order.seq == understood.answers), None)
    return None


async def _respond(exchange: Exchange, mail: Mail) -> None:
    site, part = exchange.site, exchange.part
    fresh = mail is part.unread("approval", "order")
    try:
        if mail.kind == "approval":
            await exchange.send("answer", await _approved(exchange, mail), mail.seq)
            return
        contract, claims = await _authorised(exchange, mail)  # again before the work, as the token is short-lived
        group = (await site.state(FACILITY))[Teams].require(part.group)
        if fresh:
            await exchange.send("understanding", await understand(site, group, contract, claims.scopes), mail.seq)
        else:
            await exchange.send("draft", await draft(site, group, contract, claims.scopes))
    except Refused as refusal:
        await exchange.reject(mail, refusal)


async def _authorised(exchange: Exchange, mail: Mail) -> tuple[Contract, Claims]:
    site, task, group = exchange.site, exchange.task, exchange.part.group
    order = await read_mail(site, task, group, mail, Order)
    keyring, directory = await keys_of(site)
    issuer = directory.signer((await fetch(site, task, group, mail)).box.signer, LEAD)
    try:
        claims = Claims.model_validate(keyring.read_token(order.token, issuer))
    except ValidationError:
        raise forged() from None
    require_authority(claims, order.contract, task.id, task.asker, group, await site.state(PEOPLE), site.now())
    return order.contract, claims


async def _approved(exchange: Exchange, mail: Mail) -> Answer:
    site, task, part = exchange.site, exchange.task, exchange.part
    answer = await read_mail(site, task, part.group, mail, Answer)
    if part.standing("answer"):
        raise Refused("answered", en="The group has already answered.", ru="Группа уже ответила.")
    (await site.state(FACILITY))[Teams].require_member(part.group, answer.by, await site.state(PEOPLE))
    await require_sources(site, answer.report)
    return answer
