"""Inspecting and retrying dead letters."""

from litestar import get, post

from sava.core.events import Origin
from sava.core.letters import LetterRetried
from sava.core.people import Role
from sava.core.ports import Conflict
from sava.core.values import Refused
from sava.projections.letters import Letter, waiting
from sava.projections.views import Views
from sava.ui.web.access import Caller, site_of


@get("/api/letters", role=Role.OBSERVER)
async def list_letters(request: Caller) -> list[Letter]:
    """Events that a handler gave up on, with the error."""
    return await (await site_of(request).port(Views)).query(waiting)


@post("/api/letters/{number:int}/retry", role=Role.ADMIN, status_code=200)
async def retry_letter(request: Caller, number: int) -> None:
    """Hand the event to its handler again. This never repeats a caput."""
    site = site_of(request)
    gone = Refused("no_letter", en=f"No dead letter {number} is waiting.", ru=f"Нет ожидающего письма {number}.")
    letter = next((one for one in await (await site.port(Views)).query(waiting) if one.number == number), None)
    if letter is None:
        raise gone
    try:
        retried = LetterRetried(agent=letter.agent, letter=letter.letter, gave_up=letter.seq)
        await site.log.append(retried, Origin(request.user.name), after=letter.seq)
    except Conflict:
        raise gone from None


routes = [list_letters, retry_letter]
