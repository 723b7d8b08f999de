"""Publishing each entry to Olog once, and telling its author while that is not confirmed."""

import asyncio
import time
from contextlib import suppress

from sqlalchemy import Connection, select

from sava.commands.doctor import check
from sava.commands.site import Site
from sava.core.events import SYSTEM, Event, Record
from sava.core.facility import FACILITY, About
from sava.core.notes import NoteRecorded
from sava.core.notices import NoticeIssued
from sava.core.olog import Olog, OlogConnected, OlogFailed, OlogPublished, OlogSending, OlogSettings, Post
from sava.core.ports import Blobs
from sava.core.reply import MARKS, File, plain, say
from sava.core.runs import RunEnded
from sava.core.shifts import ShiftAccepted
from sava.core.values import LANGS, Failed, Refused, Text, digest
from sava.core.words.sentence import language_of
from sava.projections import logbook, olog
from sava.projections.entry_words import tell_entry, tell_olog
from sava.projections.logbook import Entry, entries
from sava.projections.views import Views
from sava.services.agents.secretary import agent

LONGEST_TITLE = 100


@agent.prepares
async def connect(site: Site) -> None:
    if site.settings[OlogSettings].url:
        await site.once(OlogConnected(), SYSTEM)


@agent.task
async def mirror(site: Site) -> None:
    settings, written = site.settings[OlogSettings], asyncio.Event()
    if not settings.url:
        await asyncio.Future()

    def hear(record: Record[Event]) -> None:
        if isinstance(record.event, NoteRecorded | RunEnded | ShiftAccepted):
            written.set()

    publisher = Publisher(site, (await site.once(OlogConnected(), SYSTEM)).seq)
    with site.log.listen(hear):
        while True:
            written.clear()
            await publisher.publish_due()
            with suppress(TimeoutError):
                await asyncio.wait_for(written.wait(), settings.retry_s)


class Publisher:
    def __init__(self, site: Site, since_seq: int) -> None:
        self._site, self._since_seq, self._settings = site, since_seq, site.settings[OlogSettings]
        self._began = time.monotonic()
        self._tried: dict[int, float] = {}

    async def publish_due(self) -> None:
        """Every new entry gets its own try. Retries stop for now as soon as Olog itself fails."""
        failed, new = await (await self._site.port(Views)).query(self._waiting)
        # A post that timed out, or was sent just before a restart, may still be on its way into Olog.
        settled = time.monotonic() - self._settings.retry_s
        for number in (number for number in failed if self._tried.get(number, self._began) <= settled):
            if not await self._publish(number):
                break
        for number in new:
            await self._publish(number)

    def _waiting(self, connection: Connection) -> tuple[list[int], list[int]]:
        c = entries.c
        new = select(c.number).where(c.number > olog.last_tried(connection), c.seq > self._since_seq)
        return olog.unconfirmed(connection), list(connection.scalars(new.order_by(c.number)))

    async def _publish(self, number: int) -> bool:
        """False if Olog can take nothing now."""
        site, sending = self._site, OlogSending(entry=number)
        entry, post = await self._post(number)
        earlier = await site.log.last(sending.subject)
        last = earlier or await site.log.append(sending, SYSTEM)
        if isinstance(last.event, OlogPublished):
            return True
        try:
            id = await (await site.port(Olog)).publish(post, perhaps_there=bool(earlier))
        except (Refused, Failed) as trouble:
            self._tried[number] = time.monotonic()
            if not isinstance(last.event, OlogFailed) or last.event.problem.code != trouble.problem.code:
                await self._tell(entry, last.seq, olog.Mirrored(state="failed", id=None, problem=trouble.problem))
                await site.log.append(OlogFailed(entry=number, problem=trouble.problem), SYSTEM, after=last.seq)
            return isinstance(trouble, Refused)
        self._tried.pop(number, None)
        await site.log.append(OlogPublished(entry=number, olog_id=id), SYSTEM, after=last.seq)
        if isinstance(last.event, OlogFailed):
            await self._tell(entry, 0, olog.Mirrored(state="published", id=id, problem=None))
        return True

    async def _post(self, number: int) -> tuple[Entry, Post]:
        site, views = self._site, await self._site.port(Views)
        entry = await views.query(lambda connection: logbook.numbered(connection, number))
        parent = entry.reply_to or entry.corrects or 0
        answered = (await views.query(lambda connection: olog.states(connection, [parent]))).get(parent)
        lang, about = language_of(entry.text, "en"), (await site.state(FACILITY))[About]
        blocks = tell_entry(entry.model_copy(update={"olog": None}), about, lang)
        # Olog makes SAVA's account the owner, so the author is named in the title and the text.
        mark = f"{MARKS['twin'](lang)} " if site.machine == "twin" else ""
        title = f"{mark}{entry.operator}: {' '.join(entry.text.split())}"
        blobs = await site.port(Blobs)
        return entry, Post(
            marker="sava" + digest(str(number), entry.at.isoformat())[:20],
            title=title if len(title) <= LONGEST_TITLE else f"{title[: LONGEST_TITLE - 1]}…",
            text="\n\n".join(plain([block]) for block in blocks if not isinstance(block, File)),
            files=[(file, content) for file in entry.files if (content := await blobs.get(file.sha256))],
            reply_to=answered.id if answered else None,
        )

    async def _tell(self, entry: Entry, after: int, state: olog.Mirrored) -> None:
        lead, thread = Text(en=f"Entry #{entry.number}.", ru=f"Запись #{entry.number}."), f"olog-{entry.number}"
        replies = {
            lang: say(f"{lead(lang)} {tell_olog(state, lang)}", lang=lang, machine=self._site.machine) for lang in LANGS
        }
        notice = NoticeIssued(id=f"{thread}-{after}", to=(entry.operator,), replies=replies, thread=thread)
        await self._site.once(notice, SYSTEM)


@check("olog")
async def check_olog(site: Site) -> str | None:
    settings = site.settings[OlogSettings]
    if not settings.url:
        return None
    if settings.logbook not in (known := await (await site.port(Olog)).logbooks()):
        en = f"It has no logbook {settings.logbook}, only: {', '.join(known)}."
        raise Failed("olog_logbook", en=en, ru=f"В Olog нет журнала {settings.logbook}.")
    if failed := await (await site.port(Views)).query(lambda connection: olog.unconfirmed(connection, failed=True)):
        en = f"Entries not confirmed as published: {len(failed)}. `sava log {failed[0]}` says why."
        raise Failed("olog_behind", en=en, ru=f"Не подтверждена публикация записей: {len(failed)}.")
    return f"It has the logbook {settings.logbook}, and no entry has failed."
