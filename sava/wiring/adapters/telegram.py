"""The Telegram bot, if there is a token for one."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import partial
from typing import Any

from sava.commands.doctor import check
from sava.commands.lease import in_one_replica
from sava.commands.site import Site
from sava.core.notices import NoticeIssued
from sava.core.telegram import CONSUMER, TelegramSettings
from sava.core.values import Failed
from sava.ui.gateway import Gateway
from sava.wiring.assembly import interface

logger = logging.getLogger(__name__)


@interface
async def _bot(gateway: Gateway) -> AsyncIterator[None]:
    if not gateway.site.settings[TelegramSettings].token:
        yield
        return
    # From here on the log keeps notices for the bot, though it takes seconds to load.
    async with gateway.site.log.consume(CONSUMER, [NoticeIssued.subjects()], lambda _: None):
        running = asyncio.create_task(_keep_running(gateway))
    try:
        yield
    finally:
        running.cancel()
        await asyncio.wait([running])


def _load() -> Callable[[Gateway], Coroutine[Any, Any, None]]:
    # A full collection of aiogram's half a million objects would hold up every thread.
    gc.disable()
    try:
        from sava.ui.telegram.bot import TelegramBot
        from sava.ui.telegram.warming import warm_client, warm_plots

        warm_client()
        warm_plots()
        gc.freeze()
    finally:
        gc.enable()
    return lambda gateway: TelegramBot(gateway).run()


async def _keep_running(gateway: Gateway) -> None:
    await asyncio.sleep(0.2)  # the web server starts first
    while True:
        try:
            bot = partial(await asyncio.to_thread(_load), gateway)
            await in_one_replica(gateway.site, CONSUMER, bot)  # Telegram serves one poller at a time
        except Exception:
            logger.exception("the Telegram bot failed, and will start again")
            await asyncio.sleep(5)


@check("telegram")
async def _check(site: Site) -> str | None:
    import httpx

    settings = site.settings[TelegramSettings]
    if not settings.token:
        return None
    base = f"{settings.api.rstrip('/')}/bot{settings.token.get_secret_value()}"
    try:
        async with httpx.AsyncClient(base_url=base, timeout=10, trust_env=False) as client:
            me, hook = [(await client.post(method)).json() for method in ("getMe", "getWebhookInfo")]
    except (httpx.HTTPError, ValueError) as error:
        fault = f"{settings.api} gives no answer ({type(error).__name__}): check the network, and [telegram] api."
    else:
        if not me.get("ok"):
            fault = "Telegram does not know the token: copy it from @BotFather into [telegram] token."
        elif hook.get("result", {}).get("url"):
            fault = "A webhook takes this bot's messages: delete it, or give SAVA a bot of its own."
        else:
            return f"The bot is @{me['result']['username']}."
    raise Failed("telegram", en=fault, ru=fault)
