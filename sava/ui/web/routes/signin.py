"""Codes, sessions and tokens."""

from datetime import timedelta
from typing import Literal

from litestar import Response, delete, get, post
from litestar.exceptions import NotAuthorizedException
from pydantic import Field

from sava.commands import signin
from sava.core.events import Origin
from sava.core.people import Name, Role
from sava.core.signin import Pass, SignInSettings
from sava.core.values import Refused, Value
from sava.ui.web.access import Caller, door_of, gateway_of, require_own_page, role_of, site_of


class ForWhom(Value):
    name: Name | None = Field(default=None, description="By default, the caller. Anyone else takes an administrator.")


class Code(Value):
    name: str
    code: str
    link: str
    minutes: float


class SignIn(Value):
    code: str = Field(max_length=100)
    via: Literal["web", "terminal"] = Field(default="web", description="The web gets a cookie, a terminal a token.")


class NewToken(ForWhom):
    label: str = Field(default="", max_length=80, description="What it is for.")
    agent: bool = Field(default=False, description="For an outside agent, which can propose and never confirm.")
    days: float | None = Field(default=None, ge=1e-6, le=3660, description="By default, it lasts until revoked.")


class Issued(Pass):
    token: str | None = Field(description="Shown only this once.")


async def _vouch(request: Caller, name: str | None) -> tuple[str, bool]:
    """Whom the caller may let in, and whether that counts as a personal sign-in."""
    who = request.user
    async with gateway_of(request).acting(who, Role.KNOWLEDGE if name in (None, who.name) else Role.ADMIN, "sign-in"):
        if who.via in ("script", "agent"):  # or revoking a token would not end what it can do
            raise Refused(
                "role", en="A token can't issue codes or tokens.", ru="Токен не может выдавать коды и токены."
            )
    return name or who.name, who.personal or name is not None


@post("/api/codes", role=Role.KNOWLEDGE, status_code=200)
async def new_code(request: Caller, data: ForWhom) -> Code:
    """A one-time code, for the web or `sava login`."""
    site, (name, personal) = site_of(request), await _vouch(request, data.name)
    settings = site.settings[SignInSettings]
    code = await signin.issue_code(site, name, by=request.user.name, personal=personal)
    # In the fragment, which browsers send to no server and put in no Referer.
    link = f"{(settings.url or str(request.base_url)).rstrip('/')}/#code={code}"
    return Code(name=name, code=code, link=link, minutes=settings.code_minutes)


@post("/api/sign-in", role=None, status_code=200)
async def sign_in(request: Caller, data: SignIn) -> Response[Issued]:
    """Exchange a one-time code for a session."""
    site, door, address = site_of(request), door_of(request), request.client.host if request.client else ""
    if data.via == "web":
        require_own_page(request)
    door.guesses.spend(address)  # beforehand, so that guesses made at once all count
    if not (session := await signin.redeem_code(site, data.code, data.via)):
        raise NotAuthorizedException("The code is wrong, used or expired.")
    door.guesses.spend(address, -1)
    (secret, held), settings = session, site.settings[SignInSettings]
    response = Response(Issued(**dict(held), token=None if data.via == "web" else secret))
    if data.via == "web":
        lasts_s, secure = int(settings.session_hours * 3600) + 1, request.headers.get("origin", "").startswith("https:")
        response.set_cookie(door.cookie, secret, max_age=lasts_s, httponly=True, samesite="strict", secure=secure)
    return response


@post("/api/sign-out", role=Role.KNOWLEDGE, status_code=200)
async def sign_out(request: Caller) -> Response[None]:
    """Revoke the session or token that this request came with."""
    if request.auth:
        await signin.revoke(site_of(request), request.auth.id, Origin(request.user.name))
    response = Response(None)
    response.delete_cookie(door_of(request).cookie)
    return response


@post("/api/tokens", role=Role.KNOWLEDGE, status_code=200)
async def new_token(request: Caller, data: NewToken) -> Issued:
    """A token for a script or an outside agent, with its person's role."""
    site, (name, personal) = site_of(request), await _vouch(request, data.name)
    lasts = timedelta(days=data.days) if data.days else None
    given = await signin.grant(site, name, lasts, by=request.user.name, personal=personal)
    secret, held = await signin.issue_pass(site, given, "token", "agent" if data.agent else "script", data.label)
    return Issued(**dict(held), token=secret)


async def _only_of(request: Caller) -> str | None:
    return None if await role_of(request) == Role.ADMIN and request.user.via != "agent" else request.user.name


@get("/api/tokens", role=Role.KNOWLEDGE)
async def list_tokens(request: Caller) -> list[Pass]:
    """The caller's tokens and sessions; for an administrator, everyone's."""
    only_of = await _only_of(request)
    return [held for held in await signin.passes(site_of(request)) if only_of in (None, held.name)]


@delete("/api/tokens/{id:str}", role=Role.KNOWLEDGE)
async def revoke_token(request: Caller, id: str) -> None:
    """Revoke a token or a session: one's own, or for an administrator, anyone's."""
    await signin.revoke(site_of(request), id, Origin(request.user.name), only_of=await _only_of(request))


routes = [new_code, sign_in, sign_out, new_token, list_tokens, revoke_token]
