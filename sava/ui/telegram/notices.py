"""Delivering notices to linked people. One stays unsettled in the log until each of them has it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any
from weakref import WeakValueDictionary

from sava.commands.claims import keep_claims
from sava.core.events import BrokenLog, Record, decode
from sava.core.facility import FACILITY, About
from sava.core.notices import NoticeIssued
from sava.core.ports import Delivery, Shelf
from sava.core.reply import Reply
from sava.core.telegram import TELEGRAM
from sava.core.values import Text, Value, digest
from sava.ui.telegram.drawing import attachments, blocks_of
from sava.ui.telegram.line import Away, Declined, pause
from sava.ui.telegram.screen import Chat, Screen
from sava.ui.telegram.visit import Languages

LATE, TOO_LATE = timedelta(minutes=1), timedelta(days=1)
DELAYED = Text(en="Delayed: this was issued at {}.", ru="С опозданием: сообщение от {}.")
logger = logging.getLogger(__name__)


class Posted(Value):
    """What a chat shows of a notice, or of its thread."""

    seq: int = 0
    urgent: bool = False
    rings: int = 0
    content: str = ""  # an attachment's digest
    messages: tuple[int, ...] = ()


class Notices:
    def __init__(
        self, screen: Screen, languages: Languages, spawn: Callable[[Coroutine[Any, Any, None]], object]
    ) -> None:
        self._site, self._screen, self._languages, self._spawn = screen.site, screen, languages, spawn
        self._working: dict[int, Delivery] = {}
        self._locks: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()
        self._newest: dict[str, int] = {}  # of the notices that are on their way, by thread and person

    def take(self, delivery: Delivery) -> None:
        if delivery.stored.seq not in self._working:
            self._working[delivery.stored.seq] = delivery
            self._spawn(self._deliver(delivery))

    async def keep_claims(self) -> None:
        await keep_claims(self._working)

    async def _deliver(self, delivery: Delivery) -> None:
        try:
            record: Record[Any] = decode(delivery.stored)
            if isinstance(record.event, NoticeIssued) and record.event.replies:
                await self._site.log.reach(record.seq)
                async with asyncio.TaskGroup() as everyone:
                    for name in dict.fromkeys(record.event.to):
                        everyone.create_task(self._reach(record, name))
            await delivery.done()
        except BrokenLog:  # the projector stops at it and raises the alarm
            await delivery.done()
        except Exception:
            logger.exception("notice %d was not delivered, and will be tried again", delivery.stored.seq)
            await delivery.retry(min(300, 2 ** min(delivery.attempt, 9)))
        finally:
            del self._working[delivery.stored.seq]

    def _lock(self, *key: object) -> asyncio.Lock:
        return self._locks.setdefault(key, asyncio.Lock())

    async def _reach(self, record: Record[NoticeIssued], name: str) -> None:
        notice = record.event
        place = digest(name, "thread" if notice.thread else "notice", notice.thread or notice.id)
        self._newest[place] = max(record.seq, self._newest.get(place, 0))
        try:
            # Lanes keep the order, while neither ordinary news nor any plot holds up an urgent text.
            async with self._lock(name, notice.urgent), self._lock(place, "text"):
                await self._persist(record, name, place, self._write)
            if any(attachments(blocks_of(reply)) for reply in notice.replies.values()):
                async with self._lock(name, "attachments"):
                    await self._persist(record, name, place, self._attach)
        except Declined as declined:
            logger.warning("%s got no notice in Telegram (have they pressed Start?): %s", name, declined)
        finally:
            if self._newest.get(place) == record.seq:
                del self._newest[place]

    async def _persist(
        self,
        record: Record[NoticeIssued],
        name: str,
        place: str,
        step: Callable[[Record[NoticeIssued], Chat, Reply, str], Coroutine[Any, Any, None]],
    ) -> None:
        """Try through an outage, for as long as the person is linked and the notice is the last of its thread."""
        replies, waited_s = record.event.replies, 0.0
        while self._newest.get(place, 0) <= record.seq:
            account = (await self._site.state(TELEGRAM)).accounts.get(name)
            if account is None or self._site.now() - record.at > TOO_LATE:
                return
            reply = replies.get(lang := await self._languages.of(name, account))
            lang, reply = (lang, reply) if reply else next(iter(replies.items()))
            marked = reply.model_copy(update={"lang": lang, "machine": reply.machine or self._site.machine})
            try:
                await step(record, Chat(account), marked, f"{self._screen.line.bot.id}.{account}.{place[:32]}")
                return
            except Away:
                waited_s += await pause(waited_s)

    async def _write(self, record: Record[NoticeIssued], chat: Chat, reply: Reply, key: str) -> None:
        first = self._working[record.seq].is_new and not record.event.thread  # so there is nothing to look up
        before, urgent = Posted() if first else await self._posted(f"text.{key}"), record.event.urgent
        if before.seq >= record.seq:
            return
        if self._site.now() - record.at > LATE:
            issued = (await self._site.state(FACILITY))[About].clock(record.at)
            reply = reply.model_copy(update={"blocks": (*reply.blocks, DELAYED(reply.lang).format(issued))})
        # An edit makes no sound, so a thread that turns urgent moves to a new message.
        rings = (urgent and not before.urgent) or record.event.rings > before.rings
        ids = await self._screen.write(chat, reply, over=() if rings else before.messages, urgent=urgent, patient=False)
        posted = Posted(seq=record.seq, urgent=urgent, rings=record.event.rings, messages=tuple(ids))
        await self._keep(f"text.{key}", posted)
        for replaced in before.messages if rings else ():
            self._spawn(self._screen.erase(chat, replaced))

    async def _attach(self, record: Record[NoticeIssued], chat: Chat, reply: Reply, key: str) -> None:
        if (await self._posted(f"text.{key}")).seq != record.seq:
            return
        for number, block in enumerate(attachments(blocks_of(reply))):
            before = await self._posted(slot := f"attachment.{key}.{number}")
            content = digest(block.model_dump_json())
            if before.seq < record.seq and before.content != content:
                id = await self._screen.attach(
                    chat, block, reply.lang, next(iter(before.messages), None), patient=False
                )
                await self._keep(slot, Posted(seq=record.seq, content=content, messages=(id,)))

    async def _posted(self, key: str) -> Posted:
        kept = await (await self._site.port(Shelf)).get(f"telegram.{key}")
        return Posted.model_validate_json(kept.value) if kept else Posted()

    async def _keep(self, key: str, posted: Posted) -> None:
        await (await self._site.port(Shelf)).put(f"telegram.{key}", posted.model_dump_json().encode())
