"""What can be asked of a room: the trainee's turns and consents, and what the trainer needs to know."""

import asyncio
import base64
import logging
import re
import time
from contextlib import suppress
from typing import Any

from sava.commands.sealed import unsealed
from sava.core.catalogue import CATALOGUE
from sava.core.debrief import Evidence, Note
from sava.core.events import Event, Record
from sava.core.facility import FACILITY
from sava.core.notes import NoteRecorded
from sava.core.notices import NoticeIssued
from sava.core.people import Identity, RequestRefused
from sava.core.ports import Blobs, Reader
from sava.core.reply import Focus, Reply
from sava.core.runs import MACHINE, EnvelopeVoided, RunEnded, RunStarted, WriteApplied
from sava.core.turns import RequestReceived, ToolRefused
from sava.core.values import Problem, Refused, Text, Trouble, Unclear
from sava.core.words import finder
from sava.core.words.sentence import Sentence, World
from sava.digital_twin.backstage import Backstage, TwinError
from sava.ui.gateway import Ask, Gateway
from sava.ui.glance import Glance

LARGEST_FILE_BYTES = 5 * 2**20
BROKE = Problem(code="internal", en="That failed inside the practice.", ru="Внутренняя ошибка тренировки.")
logger = logging.getLogger(__name__)


class Desk:
    def __init__(self, gateway: Gateway, trainee: str) -> None:
        self._gateway, self._site, self._glance = gateway, gateway.site, Glance(gateway)
        self._who, self._twin = Identity(name=trainee, via="web"), Backstage(self._site.home / "data")
        self._events: list[Event] = []
        self._notices: list[NoticeIssued] = []
        self._mistake, self._used_s = "", time.monotonic()
        self._site.listeners.enter_context(self._site.log.listen(self._hear))

    def _hear(self, record: Record[Event]) -> None:
        if isinstance(record.event, NoticeIssued):
            self._notices.append(record.event)
        elif record.actor == self._who.name:
            self._events.append(record.event)

    async def upset(self, faults: list[dict[str, Any]]) -> None:
        try:
            for fault in faults:
                await asyncio.to_thread(self._twin.inject, **fault)
        except TwinError as error:
            self._mistake = str(error)

    async def answer(self, verb: str, args: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"result": await getattr(self, f"on_{verb}")(**args)}
        except Trouble as trouble:
            return {"problem": trouble.problem}
        except Exception:
            logger.exception("%s failed", verb)
            return {"problem": BROKE}
        finally:
            if verb not in ("news", "glance"):
                self._used_s = time.monotonic()

    async def on_ready(self, pvs: list[str]) -> str:
        """What is wrong with the scenario, if anything."""
        known = (await self._site.state(CATALOGUE)).channels
        return self._mistake or next((f"the twin has no channel {pv}" for pv in pvs if pv not in known), "")

    async def on_ask(self, ask: dict[str, Any]) -> Reply:
        # Nobody else has this room's keys.
        return await unsealed(self._site, await self._gateway.ask(self._who, Ask.model_validate(ask)))

    async def on_confirm(self, proposal: str, seen: str | None = None) -> Reply:
        return await self._gateway.confirm(self._who, proposal, seen=seen)

    async def on_reject(self, proposal: str) -> Reply:
        return await self._gateway.reject(self._who, proposal)

    async def on_file(self, sha256: str) -> str:
        content = await (await self._site.port(Blobs)).get(sha256) or b""
        if len(content) > LARGEST_FILE_BYTES:
            large = Text(en="A practice gives files of up to 5 MB.", ru="Тренировка отдаёт файлы не больше 5 МБ.")
            raise Refused("too_large", **large.model_dump())
        return base64.b64encode(content).decode()

    async def on_glance(self) -> dict[str, Any]:
        return {"board": await self._glance.board(), "orbit": self._glance.orbit()}

    async def on_news(self) -> dict[str, Any]:
        notices, self._notices = self._notices, []
        for number, notice in enumerate(notices):
            replies = {lang: await unsealed(self._site, reply) for lang, reply in notice.replies.items()}
            notices[number] = notice.model_copy(update={"replies": replies})
        busy = (await self._site.state(MACHINE)).running
        return {"idle_s": 0 if busy else time.monotonic() - self._used_s, "notices": notices}

    async def on_touch(self) -> None:
        """The trainee is there, though they asked the trainer and not the twin."""

    async def on_evidence(self, pvs: list[str]) -> Evidence:
        truth = await asyncio.to_thread(self._twin.truth)  # first, since it brings the slow channels up to date
        await self._site.log.catch_up()
        events, readings = self._events, await (await self._site.port(Reader)).read(pvs, 10) if pvs else []
        applied = [event.reply.data for event in events if isinstance(event, RunEnded) and event.outcome == "applied"]
        world = World(await self._site.state(CATALOGUE), await self._site.state(FACILITY), Focus(), self._site.now())
        return Evidence(
            truth=truth,
            readings={reading.pv: reading for reading in readings},
            written=tuple(event.pv for event in events if isinstance(event, WriteApplied)),
            notes=tuple(_note(event.text, world) for event in events if isinstance(event, NoteRecorded)),
            results={key: value for data in applied for key, value in data.items()},
            requests=sum(isinstance(event, RequestReceived) for event in events),
            runs=sum(isinstance(event, RunStarted) for event in events),
            refusals=sum(isinstance(event, ToolRefused | RequestRefused | EnvelopeVoided) for event in events),
        )


def _note(text: str, world: World) -> Note:
    """Devices are named outright, as PK5, or else in words, as "the fifth pickup"."""
    channels = world.catalogue.channels
    devices = {channel.device for channel in channels.values()} & set(re.findall(r"[A-Z]+\d+", text.upper()))
    with suppress(Unclear):
        named = () if devices else finder.channels(Sentence.of(text[:500], "en", world))
        devices |= {channels[pv].device for pv in named if pv in channels}
    return Note(text=text, devices=tuple(sorted(devices)))
