"""Fetching updates, and deciding which of them SAVA answers."""

import asyncio
import logging
import re
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any

from aiogram import methods
from aiogram.types import BotCommand, CallbackQuery, Message

from sava.core.envelope import ConsentEvent, EnvelopeConfirmed
from sava.core.events import SYSTEM, Event, Record
from sava.core.facility import FACILITY, About
from sava.core.notices import NoticeIssued
from sava.core.people import Identity
from sava.core.runs import MACHINE, RunEnded
from sava.core.telegram import CONSUMER, TELEGRAM, TelegramGroupDecided, TelegramSettings
from sava.core.values import Refused, Text, Trouble
from sava.core.words.sentence import language_of
from sava.ui.gateway import Gateway
from sava.ui.telegram.buttons import Buttons
from sava.ui.telegram.line import Away, Declined, Line, pause
from sava.ui.telegram.messages import COMMANDS, Messages
from sava.ui.telegram.notices import Notices
from sava.ui.telegram.runs import Runs
from sava.ui.telegram.screen import Screen
from sava.ui.telegram.visit import Languages, Visit, app_language, chat_of

ALBUM_S, IN_ORDER_S, MOST_WAITING = 1, 3, 30
COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+|$)(.*)", re.S)
STRANGER = Text(
    en="This bot is private. If you work here, ask the administrator to run: sava telegram link YOUR-NAME {}",
    ru="Это закрытый бот. Если вы здесь работаете, попросите администратора выполнить: sava telegram link ВАШЕ-ИМЯ {}",
)
BROKE = Text(en="That failed inside SAVA; its log file has the cause.", ru="Внутренняя ошибка SAVA; причина в её логе.")
logger = logging.getLogger(__name__)


class TelegramBot:
    def __init__(self, gateway: Gateway) -> None:
        self._site, self._settings = gateway.site, gateway.site.settings[TelegramSettings]
        self._line = Line(self._settings)
        self._screen, self._languages = Screen(self._site, self._line), Languages(gateway)
        self._runs = Runs(gateway, self._screen)
        self._messages = Messages(gateway, self._screen, self._runs)
        self._buttons = Buttons(gateway, self._screen, self._runs)
        self._username = ""
        self._tasks: set[asyncio.Task[None]] = set()
        self._albums: dict[tuple[int, str | None], list[Message]] = {}  # by chat and media group
        self._waiting: dict[int, list[asyncio.Task[None]]] = {}  # each account's messages, in order

    async def run(self) -> None:
        notices, log = Notices(self._screen, self._languages, self._spawn), self._site.log
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._close)
            stack.enter_context(log.listen(self._on_event))
            await stack.enter_async_context(log.consume(CONSUMER, [NoticeIssued.subjects()], notices.take))
            self._spawn(notices.keep_claims())
            self._spawn(self._runs.settle())
            await self._poll()

    async def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._line.bot.session.close()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def finish(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                logger.warning("Telegram: %s", error, exc_info=None if isinstance(error, Away | Declined) else error)

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(finish)
        return task

    def _on_event(self, record: Record[Event]) -> None:
        event = record.event
        if isinstance(event, ConsentEvent) and (not isinstance(event, EnvelopeConfirmed) or event.complete):
            self._spawn(self._screen.withdraw(event.id))
        elif isinstance(event, RunEnded):
            self._spawn(self._runs.settle())

    async def _poll(self) -> None:
        away_s = 0.0
        while True:
            try:
                if not self._username:
                    self._username = (await self._line.call(methods.GetMe(), patient=False)).username or ""
                    self._spawn(self._offer_commands())
                updates, away_s = await self._line.updates(), 0
            except (Away, Declined) as error:
                if not away_s:
                    logger.warning("Telegram is away, and will be tried until it answers: %s", error)
                away_s += await pause(away_s)
                continue
            for update in updates:
                if update.callback_query:
                    self._spawn(self._on_press(update.callback_query))
                elif update.message:
                    self._queue(update.message)

    async def _offer_commands(self) -> None:
        for lang, code in (("en", None), ("ru", "ru")):
            menu = [BotCommand(command=name, description=getattr(about, lang)) for name, about in COMMANDS.items()]
            await self._line.call(methods.SetMyCommands(commands=menu, language_code=code))

    def _queue(self, message: Message) -> None:
        if (group := (message.chat.id, message.media_group_id)) in self._albums:
            self._albums[group].append(message)
            return
        album, account = [message], message.from_user.id if message.from_user else 0
        waiting = self._waiting.setdefault(account, [])
        if len(waiting) >= MOST_WAITING:
            logger.warning("Telegram account %d writes faster than it can be answered", account)
            return
        if message.media_group_id:
            self._albums[group] = album

        def leave(task: asyncio.Task[None]) -> None:
            waiting.remove(task)
            if not waiting:
                del self._waiting[account]

        waiting.append(self._spawn(self._on_message(album, waiting[-1:])))
        waiting[-1].add_done_callback(leave)

    async def _on_message(self, album: list[Message], earlier: list[asyncio.Task[None]]) -> None:
        message, site = album[0], self._site
        if message.media_group_id:  # its photos come one by one
            await asyncio.sleep(ALBUM_S)
            del self._albums[message.chat.id, message.media_group_id]
        if earlier and not (await site.state(MACHINE)).running:  # during a run, a "stop" waits for nothing
            await asyncio.wait(earlier, timeout=IN_ORDER_S)
        state, user, chat = await site.state(TELEGRAM), message.from_user, chat_of(message)
        if (moved := message.migrate_to_chat_id) and chat.id in state.groups:
            await site.decide(TELEGRAM, lambda _: TelegramGroupDecided(chat=moved, allowed=True), SYSTEM)
        # Channels and anonymous administrators write under a shared placeholder, which is nobody.
        if user is None or message.sender_chat or (said := self._addressed(album)) is None:
            return
        if (name := state.person(user.id)) is None:
            if chat.id > 0 and said[0] == "start":
                await self._screen.tell(chat, STRANGER(app_language(user)).format(user.id))
            return
        lang = language_of(said[1], await self._languages.of(name, user.id, app_language(user)))
        visit = Visit(Identity(name=name, via="telegram"), chat, lang)

        async def answer() -> None:
            await self._languages.keep(user.id, lang)
            if (site.now() - message.date).total_seconds() > self._settings.stale_s:
                sent = (await site.state(FACILITY))[About].clock(message.date)
                raise Refused(
                    "stale",
                    en=f"Your message of {sent} reached SAVA only now, so nothing was done. Send it again if need be.",
                    ru=f"Сообщение от {sent} дошло до SAVA только сейчас, ничего не сделано. Если нужно, повторите.",
                )
            await self._require_group_allowed(visit)
            await self._messages.take(visit, album, *said)

        await self._reporting(visit, answer())

    def _addressed(self, album: list[Message]) -> tuple[str, str] | None:
        """The command and the words, unless this is people in a group talking to each other."""
        text = next((words for one in album if (words := one.text or one.caption)), "").strip()
        if command := COMMAND.fullmatch(text):
            mine = (command[2] or self._username).casefold() == self._username.casefold()
            return (command[1].lower(), command[3]) if mine else None
        words, mentions = re.subn(rf"@{self._username}\b[,:]?", "", text, flags=re.I)
        quoted = album[0].reply_to_message
        answers_me = quoted and quoted.from_user and quoted.from_user.id == self._line.bot.id
        return ("", words.strip()) if album[0].chat.type == "private" or mentions or answers_me else None

    async def _on_press(self, press: CallbackQuery) -> None:
        state, user = await self._site.state(TELEGRAM), press.from_user
        name, chat = state.person(user.id), chat_of(press.message) if press.message else None
        if name is None or chat is None or (chat.id < 0 and chat.id not in state.groups):
            not_yours = Text(en="You can't use this button.", ru="Эта кнопка вам недоступна.")
            await self._buttons.acknowledge(press, not_yours(app_language(user)))
            return
        lang = await self._languages.of(name, user.id, app_language(user))
        visit = Visit(Identity(name=name, via="telegram"), chat, lang)
        await self._reporting(visit, self._buttons.press(visit, press))

    async def _require_group_allowed(self, visit: Visit) -> None:
        if (id := visit.chat.id) < 0 and id not in (await self._site.state(TELEGRAM)).groups:
            raise Refused(
                "group",
                en=f"Everyone here would read my answers. An administrator can allow that: sava telegram group {id} on",
                ru=f"Мои ответы прочтут все участники. Разрешить это может администратор: sava telegram group {id} on",
            )

    async def _reporting(self, visit: Visit, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except Trouble as trouble:
            await self._screen.tell(visit.chat, trouble.problem(visit.lang))
        except Away:
            raise
        except Exception:
            with suppress(Declined):
                await self._screen.tell(visit.chat, BROKE(visit.lang))
            raise
