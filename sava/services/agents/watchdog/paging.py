"""Keeping one message about each incident up to date, and a second one with its explanation."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from sava.commands.history import history
from sava.commands.recorded import start_recording
from sava.commands.site import Site
from sava.core.bulletins import Bulletin
from sava.core.events import Event, Record
from sava.core.facility import FACILITY, About
from sava.core.incidents import INCIDENTS, Incident, IncidentEvent, IncidentExplained, IncidentGrew, Sign
from sava.core.notices import NoticeIssued
from sava.core.people import PEOPLE, Role
from sava.core.policy import POLICY
from sava.core.reply import Plot, Reply
from sava.core.trends import thinned, time_plots
from sava.core.values import LANGS, Failed, Lang, Text
from sava.services.agents.watchdog import ORIGIN

UPDATE_S = 3  # Telegram allows about one message a second in a chat
DRAW_AFTER_S, REDRAW_S, DRAW_WITHIN_S = 1, 20, 8
logger = logging.getLogger(__name__)


async def plots(site: Site, incident: Incident, signs: list[Sign], points: int) -> list[Plot]:
    """The signs' channels, from a while before the incident."""
    began, end = incident.first.began_at, min(site.now(), (incident.closed_at or site.now()) + timedelta(minutes=1))
    start = began - max(timedelta(minutes=2), (end - began) / 2)
    policy, zone = await site.state(POLICY), str((await site.state(FACILITY))[About].timezone)
    signs = list({sign.pv: sign for sign in signs if policy.readable(sign.pv)}.values())
    async with asyncio.timeout(DRAW_WITHIN_S):
        traces = await history(site, [s.pv for s in signs], start, end, (end - start).total_seconds() / 5000)
    series = [
        thinned(trace, sign.pv, start.timestamp(), end.timestamp(), points).model_copy(update={"units": sign.units})
        for sign, trace in zip(signs, traces, strict=True)
    ]
    return time_plots("", series, zone)


def titled(drawn: list[Plot], incident: Incident, lang: Lang) -> list[Plot]:
    number = incident.number
    title = Text(en=f"Incident {number}: before and during it", ru=f"Инцидент {number}: до и во время него")
    return [plot.model_copy(update={"title": title(lang)}) for plot in drawn]


def _last_news(incident: Incident) -> Record[Any]:
    def is_news(event: Event) -> bool:
        quiet = isinstance(event, IncidentGrew) and not any(sign.notify for sign in event.signs)
        return not (quiet or isinstance(event, IncidentExplained))

    news: Record[Any] = next(record for record in reversed(incident.records) if is_news(record.event))
    return news


@dataclass
class _Thread:
    seq: int = 0  # of the last news that its message has
    loud: tuple[int, int] = (0, 0)  # the incident's rings, and how many people had been told
    posted_s: float = 0
    explained: str = ""
    plots: list[Plot] = field(default_factory=list)
    drawn_s: float = 0
    redrawn: bool = False


class Pager:
    """A notice is named after the event that it reports, so a restart or a second replica repeats none."""

    def __init__(self, site: Site, tasks: asyncio.TaskGroup) -> None:
        self._site, self._tasks = site, tasks
        self._threads: dict[int, _Thread] = {}
        self._waiting: set[int] = set()
        self._wake = asyncio.Event()

    def _stir(self, number: int) -> None:
        self._waiting.add(number)
        self._wake.set()

    def _hear(self, record: Record[Event]) -> None:
        if isinstance(record.event, IncidentEvent):
            self._stir(record.event.number)

    async def keep_telling(self) -> None:
        board = await self._site.state(INCIDENTS)
        self._waiting = {*board.open, *board.closed}
        with self._site.log.listen(self._hear):
            while True:
                self._wake.clear()
                for number in sorted(self._waiting, reverse=True):
                    self._waiting.discard(number)
                    try:
                        if (incident := board.get(number)) and not await self._tell(incident):
                            self._waiting.add(number)
                    except Failed:  # the log is away
                        self._waiting.add(number)
                    except Exception:  # one message that can't be made must not silence the others
                        logger.exception("no message could be made of incident %d", number)
                self._threads = {number: thread for number, thread in self._threads.items() if board.get(number)}
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), 0.25 if self._waiting else None)

    async def _tell(self, incident: Incident) -> bool:
        """False if it has to wait. Only an update that makes no sound does."""
        about, thread = (await self._site.state(FACILITY))[About], self._threads.setdefault(incident.number, _Thread())
        news, loud, name = _last_news(incident), (incident.rings, len(incident.told)), f"incident-{incident.number}"
        if news.seq != thread.seq or thread.redrawn:
            answered = news.seq != thread.seq and news.actor != ORIGIN.actor
            if loud == thread.loud and not answered and time.monotonic() - thread.posted_s < UPDATE_S:
                return False
            id = f"{name}-{news.seq}" + (f"-{os.urandom(4).hex()}" if news.seq == thread.seq else "")
            replies = {lang: Bulletin(incident, about, lang).message() for lang in LANGS}
            for lang, told in replies.items():
                replies[lang] = told.model_copy(
                    update={"blocks": (*told.blocks, *titled(thread.plots, incident, lang))}
                )
            thread.redrawn, fresh = False, news.seq != thread.seq
            new = await self._issue(incident, news, id, name, replies, incident.rings, incident.state == "open")
            thread.seq, thread.loud, thread.posted_s = news.seq, loud, time.monotonic()
            if new and fresh and (not thread.drawn_s or thread.posted_s - thread.drawn_s > REDRAW_S):
                thread.drawn_s = thread.posted_s
                self._tasks.create_task(self._draw(incident, thread, Bulletin(incident, about, "en").leading[:3]))
        found = [record for record in incident.records if isinstance(record.event, IncidentExplained)]
        if found and thread.explained != (id := f"{name}-{found[-1].seq}-cause-{len(incident.told)}"):
            replies = {lang: reply for lang in LANGS if (reply := Bulletin(incident, about, lang).explanation())}
            await self._issue(
                incident, found[-1], id, f"{name}-cause", replies, sum(r.event.news for r in found), False
            )
            thread.explained = id
        return True

    async def _issue(
        self,
        incident: Incident,
        cause: Record[Event],
        id: str,
        thread: str,
        replies: dict[Lang, Reply],
        rings: int,
        urgent: bool,
    ) -> bool:
        """Whether it had not been issued before."""
        people = await self._site.state(PEOPLE)
        to = tuple(name for name in incident.told if people.get(name, Role.KNOWLEDGE).includes(Role.OBSERVER))
        replies = {k: r.model_copy(update={"lang": k, "machine": self._site.machine}) for k, r in replies.items()}
        notice = NoticeIssued(id=id, to=to, replies=replies, thread=thread, urgent=urgent, rings=rings)
        return (await self._site.once(notice, cause.sequel(ORIGIN.actor))).event is notice

    async def _draw(self, incident: Incident, thread: _Thread, signs: list[Sign]) -> None:
        await asyncio.sleep(DRAW_AFTER_S)
        try:
            if not (drawn := await plots(self._site, incident, signs, 200)):  # nothing has recorded them so far
                await start_recording(self._site, [sign.pv for sign in signs])
                await asyncio.sleep(REDRAW_S)
                drawn = await plots(self._site, incident, signs, 200)
            if drawn:
                thread.plots, thread.redrawn = drawn[:1], True
                self._stir(incident.number)
        except Exception as error:  # the fact has gone out, and nothing about its plot may stop the watch
            logger.warning("incident %d has no plot: %r", incident.number, error)
