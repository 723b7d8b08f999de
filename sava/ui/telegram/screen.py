"""Putting replies into chats: text, buttons, plots and files."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from aiogram import methods
from aiogram.types import (
    BufferedInputFile,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    InputMediaPhoto,
    LinkPreviewOptions,
    MessageEntity,
    ReplyParameters,
)

from sava.commands.sealed import unsealed
from sava.commands.site import Site
from sava.core.ports import Blobs, Shelf
from sava.core.reply import File, Plot, Reply, plain, say
from sava.core.telegram import TELEGRAM
from sava.core.values import Lang, Text, digest
from sava.ui.gateway import Ask
from sava.ui.plots import picture
from sava.ui.telegram.drawing import Piece, attachments, blocks_of, cut, pieces
from sava.ui.telegram.line import Declined, Line

MOST_PIECES, MOST_OFFERS, REMEMBERED = 6, 30, 200
VOICE_TYPES = ("audio/ogg", "audio/mpeg", "audio/mp4")
CONFIRM, REJECT = Text(en="✅ Confirm", ru="✅ Подтвердить"), Text(en="❌ Reject", ru="❌ Отклонить")
THE_REST = Text(en="… All of it is in the file.", ru="… Целиком в файле.")
NOT_SENT = Text(en="Telegram did not take {}; it is on the web page.", ru="Telegram не принял {}; откройте в браузере.")
logger = logging.getLogger(__name__)


class Chat(NamedTuple):
    id: int
    topic: int | None = None
    quoting: int | None = None  # in a group, the message that is being answered


class Shown(NamedTuple):
    """A proposal in a chat."""

    proposal: str
    chat: int
    message: int
    at: datetime


def keyboard(*rows: Sequence[tuple[str, str]]) -> InlineKeyboardMarkup:
    """From each button's words and data."""
    buttons = [[InlineKeyboardButton(text=words, callback_data=data) for words, data in row] for row in rows]
    return InlineKeyboardMarkup(inline_keyboard=buttons)


class Screen:
    def __init__(self, site: Site, line: Line) -> None:
        self.site, self.line = site, line
        self.proposals: list[Shown] = []  # the latest, oldest first
        self._fresh: dict[str, Ask] = {}  # offers that are not on the shelf yet
        self._writing: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def tell(self, chat: Chat, words: str) -> int:
        return await self.show(chat, say(words))

    async def show(self, chat: Chat, reply: Reply, *, over: Sequence[int] = (), offers: Sequence[Ask] = ()) -> int:
        """Send a whole reply, unmixed with others, in place of the messages `over`. Returns its last text's id."""
        async with self._writing[chat.id]:
            # A proposal's buttons come after everything that belongs to it.
            early = attachments(reply.proposal.blocks) if reply.proposal else []
            for block in early:
                await self.attach(chat, block, reply.lang)
            written = await self.write(chat, reply, over=over, offers=offers)
            for block in attachments(reply.blocks):
                await self.attach(chat, block, reply.lang)
        return written[-1]

    async def write(
        self, chat: Chat, reply: Reply, *, over: Sequence[int] = (), offers: Sequence[Ask] = (), **options: bool
    ) -> list[int]:
        """Send the text and its buttons, and return the messages' ids."""
        reply = await unsealed(self.site, reply)
        asks = [*offers, *(Ask(text=o.words, call=o.call, lang=reply.lang) for o in reply.offers[:MOST_OFFERS])]
        offered = {digest(ask.model_dump_json())[:32]: ask for ask in asks}
        self._fresh |= offered
        texts, buttons = pieces(blocks := blocks_of(reply)), await self._buttons(reply, offered)
        if abridged := len(texts) > MOST_PIECES and not reply.proposal:
            texts = [texts[0], Piece(THE_REST(reply.lang))]
        ids: list[int] = []
        for n, piece in enumerate(texts):
            under = buttons if piece is texts[-1] else None
            ids.append(await self.put(chat, piece, under, over[n] if n < len(over) else None, **options))
        if reply.proposal:
            shown = Shown(reply.proposal.id, chat.id, ids[-1], self.site.now())
            self.proposals = [*self.proposals[-REMEMBERED:], shown]
        await self._keep(offered)  # after the text, which must not wait for the disk
        for surplus in over[len(texts) :]:
            await self.erase(chat, surplus)
        if abridged:
            whole = BufferedInputFile(plain(blocks).encode(), "reply.txt")
            await self.line.call(methods.SendDocument(**_place(chat), document=whole), **options)
        return ids

    async def put(
        self, chat: Chat, piece: Piece, buttons: InlineKeyboardMarkup | None, over: int | None, **options: bool
    ) -> int:
        """Edit the message `over` if it is still there, and otherwise send a new one."""
        content: dict[str, Any] = {
            "text": piece.text,
            "entities": [MessageEntity(type="pre", offset=offset, length=length) for offset, length in piece.tables],
            "reply_markup": buttons,
            # A preview would have Telegram fetch addresses that came from documents or the logbook.
            "link_preview_options": LinkPreviewOptions(is_disabled=True),
        }
        if over:
            edit = methods.EditMessageText(chat_id=chat.id, message_id=over, **content)
            if await self.line.edit(edit, **options):
                return over
        return (await self.line.call(methods.SendMessage(**_place(chat), **content), **options)).message_id

    async def erase(self, chat: Chat, message: int) -> None:
        with suppress(Declined):
            await self.line.call(methods.DeleteMessage(chat_id=chat.id, message_id=message))

    async def attach(self, chat: Chat, block: Plot | File, lang: Lang, over: int | None = None, **options: bool) -> int:
        if isinstance(block, Plot):
            name, kind, content = "plot.png", "image/png", await picture(block)
        else:
            content = await (await self.site.port(Blobs)).get(block.sha256) or b""
            name = "".join(filter(str.isprintable, block.name))  # it goes into a header
            kind = block.media_type.partition(";")[0]
        file, place = BufferedInputFile(content, name), _place(chat)
        # Telegram takes as a document what it declines as a photo, such as a long strip.
        ways: list[Any] = [methods.SendDocument(**place, document=file)]
        if kind in VOICE_TYPES:
            ways.insert(0, methods.SendVoice(**place, voice=file))
        elif kind in ("image/png", "image/jpeg"):
            caption = cut(block.title if isinstance(block, Plot) else "", 1024)
            media = InputMediaPhoto(media=file, caption=caption)
            edit = methods.EditMessageMedia(chat_id=chat.id, message_id=over, media=media)
            if over and await self.line.edit(edit, **options):
                return over
            ways.insert(0, methods.SendPhoto(**place, photo=file, caption=caption))
        for way in ways:
            try:
                return int((await self.line.call(way, **options)).message_id)
            except Declined as declined:
                logger.warning("Telegram declined an attachment: %s", declined)
        return await self.put(chat, Piece(NOT_SENT(lang).format(name[:200])), None, None, **options)

    async def withdraw(self, proposal: str) -> None:
        """Take away the buttons of a proposal that has been answered, wherever that was."""
        for shown in [shown for shown in self.proposals if shown.proposal == proposal]:
            await self.line.edit(methods.EditMessageReplyMarkup(chat_id=shown.chat, message_id=shown.message))

    async def _buttons(self, reply: Reply, offered: dict[str, Ask]) -> InlineKeyboardMarkup | None:
        rows, lang = [], reply.lang
        if proposal := reply.proposal:
            confirm = CONFIRM(lang), f"confirm:{proposal.id}"
            allowed = (await self.site.state(TELEGRAM)).confirms_on(reply.machine or self.site.machine)
            rows.append([*[confirm] * allowed, (REJECT(lang), f"reject:{proposal.id}")])
        rows += [[(cut(ask.text, 100).strip() or "…", f"offer:{id}")] for id, ask in offered.items()]
        return keyboard(*rows) if rows else None

    async def _keep(self, offered: dict[str, Ask]) -> None:
        """A button holds only 64 bytes, so what it asks is kept on the shelf, where it outlasts a restart."""
        shelf = await self.site.port(Shelf)
        for id, ask in offered.items():
            await shelf.put(f"telegram.offer.{id}", ask.model_dump_json(exclude_defaults=True).encode())
            self._fresh.pop(id, None)

    async def offered(self, id: str) -> Ask | None:
        if fresh := self._fresh.get(id):
            return fresh
        kept = await (await self.site.port(Shelf)).get(f"telegram.offer.{id}")
        return Ask.model_validate_json(kept.value) if kept else None


def _place(chat: Chat) -> dict[str, Any]:
    quote = ReplyParameters(message_id=chat.quoting, allow_sending_without_reply=True) if chat.quoting else None
    return {"chat_id": chat.id, "message_thread_id": chat.topic, "reply_parameters": quote}
