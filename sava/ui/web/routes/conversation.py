"""Asking, and answering proposals."""

from litestar import get, post
from pydantic import Field

from sava.commands.consent import load_proposal
from sava.commands.sealed import unsealed
from sava.core.people import Role
from sava.core.reply import Proposal, Reply
from sava.core.values import Value
from sava.ui.gateway import Ask, Key
from sava.ui.web.access import Caller, gateway_of, site_of


class Confirmation(Value):
    digest: str | None = Field(
        default=None, max_length=64, description="Of the text that was shown; it must be the proposal's."
    )
    key: Key | None = Field(default=None, description="A repeat with the same key returns the first result.")


@post("/api/ask", role=Role.KNOWLEDGE, status_code=200)
async def ask(request: Caller, data: Ask) -> Reply:
    """One turn of the conversation, or one call of a tool."""
    return await unsealed(site_of(request), await gateway_of(request).ask(request.user, data))


@get("/api/proposals/{id:str}", role=Role.OBSERVER)
async def proposal(request: Caller, id: str) -> Proposal:
    """A proposal, with the text to confirm."""
    return (await load_proposal(site_of(request), id)).event.envelope.proposal


@post("/api/proposals/{id:str}/confirm", role=Role.OPERATOR, status_code=200)
async def confirm(request: Caller, id: str, data: Confirmation) -> Reply:
    """Confirm, and wait for the run. The reply's `data.outcome` says how it ended."""
    return await gateway_of(request).confirm(request.user, id, seen=data.digest, key=data.key)


@post("/api/proposals/{id:str}/reject", role=Role.OPERATOR, status_code=200)
async def reject(request: Caller, id: str) -> Reply:
    """Reject a proposal, so that nobody can confirm it."""
    return await gateway_of(request).reject(request.user, id)


routes = [ask, proposal, confirm, reject]
