"""Answering a practice's proposals. Anyone may, since these routes can't reach the machine."""

from litestar import post

from sava.core.people import Role
from sava.core.reply import Reply
from sava.ui.web.access import Caller, gateway_of
from sava.ui.web.routes.conversation import Confirmation


@post("/api/practice/proposals/{id:str}/confirm", role=Role.KNOWLEDGE, status_code=200)
async def confirm_in_practice(request: Caller, id: str, data: Confirmation) -> Reply:
    """Confirm a proposal of the caller's own practice, and wait for its run."""
    return await gateway_of(request).in_practice(request.user, "confirm", id, seen=data.digest)


@post("/api/practice/proposals/{id:str}/reject", role=Role.KNOWLEDGE, status_code=200)
async def reject_in_practice(request: Caller, id: str) -> Reply:
    """Reject a proposal of the caller's own practice."""
    return await gateway_of(request).in_practice(request.user, "reject", id)


routes = [confirm_in_practice, reject_in_practice]
