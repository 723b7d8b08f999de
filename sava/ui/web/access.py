"""Who is calling, and whether their role allows the route."""

import hmac

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.datastructures import State
from litestar.exceptions import NotAuthorizedException
from litestar.handlers import BaseRouteHandler

from sava.commands.site import Site
from sava.core.people import Identity, Role
from sava.ui.gateway import Gateway

Caller = Request[Identity, None, State]


def gateway_of(connection: ASGIConnection) -> Gateway:  # type: ignore[type-arg]
    gateway: Gateway = connection.app.state.gateway
    return gateway


def site_of(connection: ASGIConnection) -> Site:  # type: ignore[type-arg]
    return gateway_of(connection).site


async def guard(connection: ASGIConnection, handler: BaseRouteHandler) -> None:  # type: ignore[type-arg]
    """Every route declares `role=`; None opens it to all. A route that forgets fails for everyone."""
    role: Role | None = None if connection.scope["path"].split("/")[1] == "schema" else handler.opt["role"]
    if role is None:
        return
    state, token = connection.app.state, connection.headers.get("authorization", "").removeprefix("Bearer ")
    if not hmac.compare_digest(token.encode(), state.owner_token.encode()):
        raise NotAuthorizedException("A valid token is needed.")
    connection.scope["user"] = who = state.owner
    async with gateway_of(connection).acting(who, role, connection.scope["path"]):
        pass
