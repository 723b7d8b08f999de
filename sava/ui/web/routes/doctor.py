"""Checking the services that SAVA depends on."""

from litestar import get

from sava.commands.doctor import Finding, examine
from sava.core.people import Role
from sava.ui.web.access import Caller, gateway_of


@get("/api/doctor", role=Role.ADMIN)
async def doctor(request: Caller) -> list[Finding]:
    """Try each configured service, and say what to fix."""
    return await examine(gateway_of(request).site)


routes = [doctor]
