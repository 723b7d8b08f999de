"""Calling the Bot API within its rate limits, and through its outages."""

import asyncio
import logging
import time
from collections import defaultdict
from typing import Any, TypeVar

from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.exceptions import (
    AiogramError,
    TelegramBadRequest,
    TelegramEntityTooLarge,
    TelegramForbiddenError,
    TelegramMigrateToChat,
    TelegramRetryAfter,
)
from aiogram.methods import GetFile, GetUpdates, SendChatAction, TelegramMethod
from aiogram.types import Update
from aiohttp import ClientError
from pydantic import ValidationError

from sava.core.telegram import TelegramSettings
from sava.core.values import Failed, Refused, first_cause

Result = TypeVar("Result")
LARGEST_DOWNLOAD_BYTES = 20 * 2**20
PATIENCE_S, POLL_S = 600, 25
logger = logging.getLogger(__name__)


class Declined(Exception):
    """Telegram will not do it, however often it is asked."""


class Away(Exception):
    """Telegram did not answer, or not to this token."""


class GetRawUpdates(GetUpdates):
    """aiogram fails a whole batch for one update that it can't read, and Telegram sends that batch for a day."""

    __returning__ = list[dict[str, Any]]


class Pace:
    """A short burst, and then one message in each period."""

    def __init__(self, period_s: float, burst: int) -> None:
        self._period_s, self._burst_s, self._free_at_s = period_s, period_s * (burst - 1), 0.0

    def wait_s(self) -> float:
        """Take the next turn."""
        now_s = time.monotonic()
        turn_s = max(self._free_at_s, now_s)
        self._free_at_s = turn_s + self._period_s
        return max(0, turn_s - self._burst_s - now_s)


class Line:
    def __init__(self, settings: TelegramSettings) -> None:
        self._token = settings.token.get_secret_value()
        self.bot = Bot(self._token, AiohttpSession(api=TelegramAPIServer.from_base(settings.api), timeout=45))
        # Below Telegram's limits, which leaves room for what is urgent.
        self._overall = Pace(1 / 20, 5)
        self._private: dict[int, Pace] = defaultdict(lambda: Pace(1, 4))
        self._groups: dict[int, Pace] = defaultdict(lambda: Pace(4, 4))
        self._offset: int | None = None

    async def updates(self) -> list[Update]:
        """Wait for the next ones. Asking again tells Telegram that these were taken."""
        # An edited message is not a new request.
        ask = GetRawUpdates(offset=self._offset, timeout=POLL_S, allowed_updates=["message", "callback_query"])
        batch: list[Any] = await self.call(ask, patient=False)
        # Not kept through a silence: after a week of it, ids start again at random.
        self._offset = batch[-1]["update_id"] + 1 if batch else None
        updates = []
        for raw in batch:
            try:
                updates.append(Update.model_validate(raw, context={"bot": self.bot}))
            except ValidationError as error:
                logger.warning("A Telegram update could not be read, and is left out: %s", first_cause(error))
        return updates

    async def call(self, method: TelegramMethod[Result], *, urgent: bool = False, patient: bool = True) -> Result:
        """What is urgent does not wait its turn. Raises `Declined`, or `Away` when patience runs out."""
        if (chat := getattr(method, "chat_id", None)) and not isinstance(method, SendChatAction):
            for pace in ((self._groups if chat < 0 else self._private)[chat], self._overall):
                if (wait_s := pace.wait_s()) and not urgent:
                    await asyncio.sleep(wait_s)
        waited_s = 0.0
        while True:
            try:
                return await self.bot(method)
            except TelegramRetryAfter as limit:
                await asyncio.sleep(limit.retry_after)
            except (TelegramBadRequest, TelegramForbiddenError, TelegramEntityTooLarge, TelegramMigrateToChat) as no:
                raise Declined(no.message) from None
            except AiogramError as error:
                if not patient or waited_s > PATIENCE_S:
                    raise Away(self._cause(error)) from None
                waited_s += await pause(waited_s)

    async def edit(self, method: TelegramMethod[Any], **options: bool) -> bool:
        """Whether the message now reads so. It may have been deleted."""
        try:
            await self.call(method, **options)
        except Declined as declined:
            return "not modified" in str(declined)
        return True

    async def download(self, file_id: str, size_bytes: int | None) -> bytes:
        if (size_bytes or 0) > LARGEST_DOWNLOAD_BYTES:
            raise Refused(
                "too_large",
                en="Telegram gives bots files of up to 20 MB, and this one is larger.",
                ru="Telegram отдаёт ботам файлы до 20 МБ, а этот больше.",
            )
        try:
            found = await self.call(GetFile(file_id=file_id), patient=False)
            content = await self.bot.download_file(found.file_path or "", timeout=120)
        except (Declined, Away, ClientError, TimeoutError) as error:
            logger.warning("Telegram gave no file: %s", self._cause(error))
            raise Failed(
                "no_file",
                en="Telegram did not hand over the file. Please send it again.",
                ru="Telegram не отдал файл. Отправьте его ещё раз.",
            ) from None
        return content.read() if content else b""

    def _cause(self, error: Exception) -> str:
        """Addresses in errors hold the token."""
        return str(error).replace(self._token.partition(":")[2], "…").partition("\n")[0][:300]


async def pause(waited_s: float) -> float:
    """Wait before the next try: longer as an outage lasts, but never so long that an alarm is much delayed."""
    await asyncio.sleep(pause_s := min(5, 0.25 + waited_s / 2))
    return pause_s
