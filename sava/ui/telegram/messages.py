"""What a linked person writes, says or shows to the bot."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from aiogram.methods import SendChatAction
from aiogram.types import Message

from sava.commands.consent import load_proposal
from sava.commands.files import store
from sava.commands.signin import issue_code
from sava.core.envelope import CONSENT_FRESH
from sava.core.people import PEOPLE, Role
from sava.core.reply import File, ToolCall, say, table
from sava.core.signin import SignInSettings
from sava.core.values import Refused, Text, digest
from sava.core.words.understand import YES, is_only
from sava.ui.gateway import Ask, Gateway
from sava.ui.telegram.line import Away, Declined
from sava.ui.telegram.runs import Runs
from sava.ui.telegram.screen import Screen
from sava.ui.telegram.visit import Visit
from sava.ui.voice import ask_aloud

COMMANDS = {
    "ask": Text(en="Ask something, in a group", ru="Спросить, в группе"),
    "stop": Text(en="Stop the run", ru="Остановить запуск"),
    "new": Text(en="Start a fresh conversation", ru="Начать разговор заново"),
    "login": Text(en="Get a code for the web page or a terminal", ru="Получить код для браузера или терминала"),
    "help": Text(en="What SAVA can do", ru="Что умеет SAVA"),
}


class Messages:
    def __init__(self, gateway: Gateway, screen: Screen, runs: Runs) -> None:
        self._runs = runs
        self._gateway, self._site, self._screen = gateway, gateway.site, screen
        # For each person in each chat: how many of their messages await an answer, and the last answer's id.
        self._open: dict[tuple[int, str], int] = {}
        self._answered: dict[tuple[int, str], int] = {}

    async def take(self, visit: Visit, album: Sequence[Message], command: str, text: str) -> None:
        message, speaker = album[0], (visit.chat.id, visit.who.name)
        # The same update may come again after a restart.
        ask = Ask(
            text=text, lang=visit.lang, key=f"telegram-{self._screen.line.bot.id}-{visit.chat.id}-{message.message_id}"
        )
        if command == "login":
            return await self._login(visit)
        if is_only(YES, text) and command in ("", "ask") and (proposal := await self._meant(visit, message)):
            confirming = self._gateway.confirm(visit.who, proposal, words=text, key=ask.key)
            return await self._runs.follow(visit, proposal, confirming)
        self._open[speaker] = self._open.get(speaker, 0) + 1
        try:
            async with self._typing(visit):
                self._answered[speaker] = await self._answer(visit, album, command, ask)
        finally:
            self._open[speaker] -= 1

    async def _answer(self, visit: Visit, album: Sequence[Message], command: str, ask: Ask) -> int:
        gateway, show, message = self._gateway, self._screen.show, album[0]
        if message.voice:
            audio = await self._screen.line.download(message.voice.file_id, message.voice.file_size)
            reply = await ask_aloud(gateway, visit.who, audio, message.voice.mime_type or "audio/ogg", ask)
            return await show(visit.chat, reply)
        quoted = message.reply_to_message
        # Words in answer to a person's photo are about that photo.
        beside = [quoted] if quoted and quoted.from_user and not quoted.from_user.is_bot and len(album) == 1 else []
        files = tuple([file for one in (*album, *beside) if (file := await self._file(visit, one))])
        if not (command or ask.text or files):
            raise Refused(
                "unknown_kind",
                en="I take text, voice messages, photos and files.",
                ru="Я принимаю текст, голосовые сообщения, фото и файлы.",
            )
        if not (command or ask.text):
            lead = visit.t(
                "What shall I do with it? Press, or reply to it.", "Что с этим сделать? Нажмите или ответьте на него."
            )
            look = Ask(text=visit.t("What is in the photo?", "Что на фото?"), files=files)
            looks = [look] * any(file.media_type.startswith("image/") for file in files)
            return await show(visit.chat, say(lead), offers=[*await self._into_logbook(visit, ask, files), *looks])
        tool = "StopRun" if command == "stop" else None if ask.text and command in ("", "ask", "new") else "Help"
        facts = {"files": files, "new": command == "new", "call": ToolCall(tool=tool) if tool else None}
        reply = await gateway.ask(visit.who, ask.model_copy(update=facts))
        logged = any(call.tool == "ActionRecord" for call in reply.calls)
        return await show(visit.chat, reply, offers=[] if logged else await self._into_logbook(visit, ask, files))

    async def _meant(self, visit: Visit, yes: Message) -> str | None:
        """The proposal that a typed "yes" answers. A chat can queue, forward and quote, so it may mean another."""
        standing, speaker = (await self._gateway.talk(visit.who)).standing, (visit.chat.id, visit.who.name)
        proposal = standing.proposal if standing else None
        unseen = self._open.get(speaker) or yes.message_id < self._answered.get(speaker, 0)
        late = self._site.now() - yes.date > CONSENT_FRESH
        doubtful = bool(unseen or late or yes.forward_origin or yes.via_bot or not yes.text)
        if proposal:
            made_at = (await load_proposal(self._site, proposal.id)).at
            here = [shown for shown in self._screen.proposals if shown.chat == visit.chat.id and shown.at > made_at]
            if (quoted := yes.reply_to_message) and not quoted.forum_topic_created:
                doubtful |= (proposal.id, quoted.message_id) not in [(s.proposal, s.message) for s in here]
            else:
                doubtful |= bool(here) and (here[-1].proposal != proposal.id or here[-1].message > yes.message_id)
        if doubtful:
            raise Refused(
                "which_proposal",
                en="That came late or may answer something else, so nothing was confirmed. Use the button.",
                ru="Ответ опоздал или может относиться к другому, поэтому ничего не подтверждено. Нажмите кнопку.",
            )
        return proposal.id if proposal else None

    async def _file(self, visit: Visit, message: Message) -> File | None:
        if message.photo:
            size, name, kind = message.photo[-1], f"photo-{message.date:%Y%m%d-%H%M%S}.jpg", "image/jpeg"
            content = await self._screen.line.download(size.file_id, size.file_size)
        elif sent := message.document or message.video or message.audio:
            name, kind = sent.file_name or "file", sent.mime_type or "application/octet-stream"
            content = await self._screen.line.download(sent.file_id, sent.file_size)
        else:
            return None
        return File(name=name, media_type=kind, sha256=await store(self._site, content, visit.who.name))

    async def _into_logbook(self, visit: Visit, ask: Ask, files: tuple[File, ...]) -> list[Ask]:
        role = (await self._site.state(PEOPLE)).get(visit.who.name, Role.KNOWLEDGE)
        if not (files and role.includes(self._site.registry.tool("ActionRecord").role)):
            return []
        if await self._gateway.practice.of(visit.who):  # the button would outlast the practice
            return []
        note = ToolCall(tool="ActionRecord", args={"text": ask.text or visit.t("Attachment", "Вложение")})
        words = visit.t("Into the logbook", "Записать в журнал")
        return [Ask(text=words, call=note, files=files, key=digest(ask.key or "", "logbook"))]

    async def _login(self, visit: Visit) -> None:
        if visit.chat.id < 0:
            raise Refused(
                "private_only",
                en="I give codes only in a private chat, where nobody else can read them.",
                ru="Код выдаётся только в личном чате, где его никто не прочтёт.",
            )
        code, minutes = await issue_code(self._site, visit.who.name), self._site.settings[SignInSettings].code_minutes
        use = visit.t(
            f"Type it on the web page or after `sava login`. It is yours alone, and works once within {minutes:g} min.",
            f"Введите его в браузере или после `sava login`. Код личный, разовый, на {minutes:g} мин.",
        )
        link = [f"{url.rstrip('/')}/#code={code}"] if (url := self._site.settings[SignInSettings].url) else []
        await self._screen.show(visit.chat, say(table((), [[code]]), use, *link))

    @asynccontextmanager
    async def _typing(self, visit: Visit) -> AsyncIterator[None]:
        async def keep_typing() -> None:
            await asyncio.sleep(1.5)
            action = SendChatAction(chat_id=visit.chat.id, message_thread_id=visit.chat.topic, action="typing")
            with suppress(Away, Declined):
                while await self._screen.line.call(action, patient=False):
                    await asyncio.sleep(4.5)

        typing = asyncio.create_task(keep_typing())
        try:
            yield
        finally:
            typing.cancel()
