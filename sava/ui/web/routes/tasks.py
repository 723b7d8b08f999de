"""Delegated tasks. What goes through these routes is not copied into the log."""

from typing import Annotated, Any

from litestar import get, post
from litestar.params import Parameter
from pydantic import Field

from sava.commands import tasks
from sava.commands.mail import fetch
from sava.commands.room import require_room
from sava.core.facility import FACILITY, About
from sava.core.people import Role
from sava.core.reply import Reply, say
from sava.core.tasks.events import context, sender
from sava.core.tasks.groups import Teams
from sava.core.tasks.keys import DIRECTORIES
from sava.core.tasks.state import TASKS
from sava.core.tasks.telling import Teller
from sava.core.values import Lang, Refused
from sava.ui.web.access import Caller, gateway_of, site_of


class Revision(tasks.Changes):
    group: str = Field(max_length=32)
    version: int | None = Field(default=None, description="The one that was edited; it must still be the latest.")


async def _teller(request: Caller, lang: Lang | None) -> Teller:
    lang = lang or (await gateway_of(request).talk(request.user)).lang
    return Teller((await site_of(request).state(FACILITY))[About], lang)


async def _show(request: Caller, number: int, lang: Lang | None) -> Reply:
    site = site_of(request)
    view = await tasks.see_task(site, (await site.state(TASKS)).numbered(number), request.user.name)
    return (await _teller(request, lang)).task(view)


@get("/api/tasks", role=Role.OBSERVER)
async def list_tasks(
    request: Caller,
    before: Annotated[int | None, Parameter(ge=1)] = None,
    limit: Annotated[int, Parameter(ge=1, le=1000)] = 50,
) -> Reply:
    """The latest tasks, or those before a number, in `data.tasks`; and the groups."""
    site = site_of(request)
    views, groups = (
        await tasks.outlines(site, request.user.name, limit, before),
        (await site.state(FACILITY))[Teams].groups,
    )
    data = {"tasks": views, "groups": {name: group.title for name, group in groups.items()}}
    return say((await _teller(request, None)).listing(views), data=data)


@get("/api/tasks/{number:int}", role=Role.OBSERVER)
async def show_task(request: Caller, number: int, lang: Lang | None = None) -> Reply:
    """One task, as far as the caller may see it."""
    return await _show(request, number, lang)


@post("/api/tasks/{number:int}/revisions", role=Role.OPERATOR, status_code=200)
async def revise_draft(request: Caller, number: int, data: Revision) -> Reply:
    """Change a draft, as a member of its group."""
    site, who = site_of(request), request.user
    async with gateway_of(request).acting(who, Role.OPERATOR, "revise a draft"):
        if who.via == "agent":
            raise Refused("role", en="Only a person changes a draft.", ru="Черновик меняет только человек.")
        await require_room(site)
        task = (await site.state(TASKS)).numbered(number)
        await tasks.revise_draft(site, task, data.group, data, who.name, data.version)
    return await _show(request, number, None)


@get("/api/tasks/{number:int}/record", role=Role.OBSERVER)
async def sealed_record(request: Caller, number: int) -> dict[str, Any]:
    """A task's sealed messages and the signed key directories, for an auditor to open elsewhere."""
    site = site_of(request)
    task = (await site.state(TASKS)).numbered(number)
    mail = sorted(((one, group) for group, part in task.parts.items() for one in part.mail), key=lambda m: m[0].seq)
    messages = [
        {"seq": one.seq, "at": one.at, "group": group, "kind": one.kind, "sender": sender(one.kind, group)}
        | {"context": context(task.id, group, one.kind, one.answers, one.after)}
        | {"box": (await fetch(site, task, group, one)).box}
        for one, group in mail
    ]
    return {"directories": await site.state(DIRECTORIES), "messages": messages}


routes = [list_tasks, show_task, revise_draft, sealed_record]
