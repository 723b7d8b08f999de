"""The door for outside agents."""

import asyncio
import importlib
from functools import partial

from litestar import post
from litestar.exceptions import ValidationException
from litestar.types import ASGIApp

from sava.core.people import Role
from sava.ui.web.access import Caller, gateway_of, role_of


@post("/mcp", role=Role.KNOWLEDGE, include_in_schema=False)
async def mcp(request: Caller) -> ASGIApp:
    if request.user.via != "agent":  # any other token could confirm through the API
        raise ValidationException("MCP takes an agent's token, which can't confirm: `sava token new --agent`.")
    # The SDK takes half a second and 30 MB to import, and most sites never use it.
    server = await asyncio.to_thread(importlib.import_module, "sava.ui.mcp")
    return partial(server.serve, gateway_of(request), request.user, await role_of(request))


routes = [mcp]
