"""Who is calling, and whether their role allows the route."""

import hmac
from typing import Any

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.datastructures import State
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler

from sava.commands.signin import recognise
from sava.commands.site import Site
from sava.core.people import PEOPLE, Identity, Role
from sava.core.signin import Pass, SignInSettings
from sava.core.values import digest
from sava.ui.gateway import Gateway
from sava.ui.web.limits import Allowance

Caller = Request[Identity, Pass | None, State]  # `auth` is None for the folder's owner
Connection = ASGIConnection[Any, Any, Any, Any]
DAY_S = 24 * 3600


class Door:
    def __init__(self, site: Site, owner: Identity, owner_token: str) -> None:
        self.owner, self._owner_token = owner, owner_token.encode()
        # Browsers share cookies between ports, and two installations may run on one computer.
        self.cookie = f"sava_{digest('cookie', owner_token)[:8]}"
        per_s = site.settings[SignInSettings].requests_per_s
        self.requests = Allowance(per_s, max(20 * per_s, 1), "requests")
        self.guesses = Allowance(1 / 10, 10, "wrong codes")
        self.uploads = Allowance(2**30 / DAY_S, 2**30, "uploads")

    async def identify(self, connection: Connection) -> tuple[Identity, Pass | None]:
        secret = connection.headers.get("authorization", "").removeprefix("Bearer ")
        if hmac.compare_digest(secret.encode(), self._owner_token):
            return self.owner, None
        if not secret and (secret := connection.cookies.get(self.cookie, "")):
            require_own_page(connection)
        if held := await recognise(site_of(connection), secret):
            return held.identity, held
        raise NotAuthorizedException("Not signed in: the session or token is missing, expired or revoked.")


def gateway_of(connection: Connection) -> Gateway:
    gateway: Gateway = connection.app.state.gateway
    return gateway


def site_of(connection: Connection) -> Site:
    return gateway_of(connection).site


def door_of(connection: Connection) -> Door:
    door: Door = connection.app.state.door
    return door


async def role_of(request: Caller) -> Role:
    return (await site_of(request).state(PEOPLE)).get(request.user.name, Role.KNOWLEDGE)


def require_own_page(connection: Connection) -> None:
    """Another site can make a browser send our cookie, but not a header of its own choosing: we allow no CORS."""
    if connection.scope.get("method") not in ("GET", "HEAD") and "x-sava" not in connection.headers:
        raise PermissionDeniedException("A request that relies on a cookie needs the header X-Sava.")


async def guard(connection: Connection, handler: BaseRouteHandler) -> None:
    """Every route declares `role=`; None opens it to all. A route that forgets fails for everyone."""
    scope = connection.scope
    role: Role | None = None if scope["path"].split("/")[1] == "schema" else handler.opt["role"]
    if role is None:
        return
    door = door_of(connection)
    scope["user"], scope["auth"] = who, held = await door.identify(connection)
    if held is None:  # the owner is always an administrator, and could overload the computer anyway
        return
    door.requests.spend(f"{who.via} {who.name}")  # a runaway script must not keep its person from pressing Stop
    async with gateway_of(connection).acting(who, role, scope["path"]):
        pass
