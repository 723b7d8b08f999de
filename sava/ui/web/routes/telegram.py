"""Linking Telegram accounts, and what is allowed there. Only an administrator decides."""

from collections.abc import Callable

from litestar import get, post
from pydantic import Field

from sava.core.people import Name, Role
from sava.core.telegram import (
    TELEGRAM,
    Telegram,
    TelegramConsentDecided,
    TelegramEvent,
    TelegramGroupDecided,
    TelegramSettings,
    decide_link,
    decide_unlink,
)
from sava.core.values import Value
from sava.ui.web.access import Caller, gateway_of, site_of


class TelegramLink(Value):
    name: Name
    account: int | None = Field(gt=0, lt=2**53, description="The number that the bot tells at /start; null unlinks.")


class TelegramPermission(Value):
    allowed: bool


class TelegramGroup(TelegramPermission):
    chat: int = Field(gt=-(2**53), lt=0)


class TelegramStanding(Value):
    configured: bool
    accounts: dict[str, int]
    groups: list[int]
    confirming: bool


async def _standing(request: Caller) -> TelegramStanding:
    site = site_of(request)
    state = await site.state(TELEGRAM)
    return TelegramStanding(
        configured=bool(site.settings[TelegramSettings].token),
        accounts=state.accounts,
        groups=sorted(state.groups),
        confirming=state.confirms_on(site.machine),
    )


async def _decide(request: Caller, decider: Callable[[Telegram], TelegramEvent]) -> TelegramStanding:
    async with gateway_of(request).acting(request.user, Role.ADMIN, "telegram") as origin:
        await site_of(request).decide(TELEGRAM, decider, origin)
    return await _standing(request)


@get("/api/telegram", role=Role.ADMIN)
async def show_telegram(request: Caller) -> TelegramStanding:
    """Linked accounts, allowed groups, and whether proposals can be confirmed from Telegram."""
    return await _standing(request)


@post("/api/telegram/links", role=Role.ADMIN, status_code=200)
async def link_account(request: Caller, data: TelegramLink) -> TelegramStanding:
    """Link a person's Telegram account, in place of any other, or unlink it."""
    name, account = data.name, data.account
    return await _decide(request, lambda now: decide_link(now, name, account) if account else decide_unlink(now, name))


@post("/api/telegram/groups", role=Role.ADMIN, status_code=200)
async def decide_group(request: Caller, data: TelegramGroup) -> TelegramStanding:
    """Let the bot answer in a group, or no longer."""
    return await _decide(request, lambda _: TelegramGroupDecided(chat=data.chat, allowed=data.allowed))


@post("/api/telegram/confirming", role=Role.ADMIN, status_code=200)
async def decide_confirming(request: Caller, data: TelegramPermission) -> TelegramStanding:
    """Allow or forbid confirming from Telegram on the real machine."""
    return await _decide(request, lambda _: TelegramConsentDecided(allowed=data.allowed))


routes = [show_telegram, link_account, decide_group, decide_confirming]
