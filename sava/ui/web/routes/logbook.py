"""The logbook, and the views as a whole."""

from typing import Annotated

from litestar import get, post
from litestar.params import Parameter
from sqlalchemy import Connection

from sava.commands.audit import accept_loss
from sava.core.events import BrokenLog, Origin
from sava.core.facility import FACILITY, About
from sava.core.people import Role
from sava.core.reply import plain
from sava.core.values import Failed, Value
from sava.projections import logbook
from sava.projections.entry_words import tell_entries
from sava.projections.logbook import Entry, entries
from sava.projections.search import expand
from sava.projections.views import Views
from sava.ui.web.access import Caller, gateway_of, site_of

Number = Annotated[int | None, Parameter(ge=1, le=2**62)]


class Entries(Value):
    entries: list[Entry]
    text: str


@get("/api/logbook", role=Role.OBSERVER)
async def read_logbook(
    request: Caller,
    number: Number = None,
    before: Number = None,
    run: str | None = None,
    limit: Annotated[int, Parameter(ge=1, le=10_000)] = 1000,
) -> Entries:
    """The latest entries, those before a number, a run's entry, or one entry expanded."""
    site, c = site_of(request), entries.c
    about, lang = (await site.state(FACILITY))[About], (await gateway_of(request).talk(request.user)).lang

    def look(connection: Connection) -> Entries:
        if number:
            entry = logbook.numbered(connection, number)
            return Entries(entries=[entry], text=plain(expand(connection, entry, about, lang)))
        conditions = [c.run == run] if run else [c.number < before] if before else []
        found = logbook.find(connection, *conditions, limit=limit)
        return Entries(entries=found, text=plain([tell_entries(found, about, lang)]))

    return await (await site.port(Views)).query(look)


@post("/api/rebuild", role=Role.ADMIN, status_code=200)
async def rebuild(request: Caller, without: list[int] | None = None) -> dict[str, int]:
    """Rebuild every view from the log, going on `without` the damaged events named."""
    site = site_of(request)
    if without:
        await accept_loss(site, without, Origin(request.user.name))
    try:
        return {"events": await (await site.port(Views)).rebuild()}
    except BrokenLog as broken:
        en, ru = f"The old views are kept: {broken}.", f"Прежние представления сохранены: {broken}."
        raise Failed("broken_log", en=en, ru=ru) from None


routes = [read_logbook, rebuild]
