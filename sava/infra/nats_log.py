"""The event log on a JetStream stream."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import api
from prometheus_client import Gauge

from sava.core.events import BrokenLog, Event, Origin, Record, Stored, encode
from sava.core.ports import AnEvent, Conflict, Delivery
from sava.core.rights import genuine
from sava.core.values import Failed
from sava.infra.metrics import count
from sava.infra.nats_consumers import Consumer
from sava.infra.nats_reading import describe, get_stored, read_stream
from sava.infra.nats_stream import LIVE, PREFIX, TIMEOUT_S, unreachable

LOST_RACE = (10071, 10164)
COPIES = Gauge("sava_log_copies", "NATS nodes that hold the log and are in touch; 0 while it is not answering.")
logger = logging.getLogger(__name__)


def copies_of(info: api.StreamInfo) -> int:
    if info.cluster and not info.cluster.leader:
        return 0
    return 1 + sum(bool(peer.current) for peer in (info.cluster and info.cluster.replicas) or ())


class NatsLog:
    """Listeners are fed by the stream's republished copies, and any gap in those is read from the stream itself."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._listeners: dict[object, Callable[[Record[Event]], None]] = {}
        self._behind = asyncio.Event()
        self.position = 0

    @classmethod
    @asynccontextmanager
    async def following(cls, client: Client) -> AsyncIterator["NatsLog"]:
        log = cls(client)
        log.position = await log._end()
        await client.subscribe(f"{LIVE}>", cb=log._on_copy)
        keeping_up = asyncio.create_task(log._keep_up())
        try:
            yield log
        finally:
            keeping_up.cancel()

    async def append(self, event: AnEvent, origin: Origin, *, after: int = 0) -> Record[AnEvent]:
        # No message id and no second try: an append that timed out is reported, never repeated.
        id, at = os.urandom(12).hex(), datetime.now(UTC)
        headers = {api.Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(after)}
        with unreachable(self._client):
            reply = await self._client.request(
                PREFIX + event.subject, encode(event, origin, id, at), TIMEOUT_S, headers=headers
            )
        ack = json.loads(reply.data)
        if error := ack.get("error"):
            if error.get("err_code") in LOST_RACE:
                raise Conflict(event.subject)
            cause = error.get("description")
            raise Failed("log_refused", en=f"The log can't store more: {cause}.", ru=f"Журнал не пишется: {cause}.")
        record = Record(ack["seq"], id, at, origin.actor, origin.correlation or id, origin.causation, event)
        count(event)
        logger.info("recorded %s", record.type, extra={"seq": record.seq, "correlation": record.correlation})
        if record.seq == self.position + 1:
            self._pass_on(record)
        return record

    async def last(self, subject: str) -> Record[Event] | None:
        stored = await get_stored(self._client, subject, None)
        return genuine(stored) if stored else None

    async def next(self, subject: str, after: int = 0) -> Record[Event] | None:
        stored = await get_stored(self._client, subject, after)
        return genuine(stored) if stored else None

    def read(self, after: int, until: int, subjects: Sequence[str] = ()) -> AsyncIterator[list[Stored]]:
        return read_stream(self._client, after, until, subjects)

    async def last_before(self, moment: datetime, until: int) -> int:
        low, high = 0, until
        while low < high:
            middle = (low + high + 1) // 2
            record = await self.next(">", middle - 1)
            low, high = (middle, high) if record and record.at < moment else (low, middle - 1)
        return low

    @contextmanager
    def listen(self, listener: Callable[[Record[Event]], None]) -> Iterator[None]:
        self._listeners[key := object()] = listener
        try:
            yield
        finally:
            del self._listeners[key]

    async def reach(self, seq: int) -> None:
        if self.position < seq:
            await asyncio.sleep(0)  # its copy has usually arrived already, and waits its turn
        if self.position < seq:
            await self._fill(seq)

    async def catch_up(self) -> int:
        end = await self._end()
        await self.reach(end)
        return end

    def consume(
        self, name: str, subjects: Sequence[str], take: Callable[[Delivery], None]
    ) -> AbstractAsyncContextManager[None]:
        return Consumer(self._client, name, subjects, take).running(self.position)

    async def _end(self) -> int:
        try:
            info = await describe(self._client)
        except Failed:
            COPIES.set(0)
            raise
        COPIES.set(copies_of(info))
        return info.state.last_seq

    async def _on_copy(self, message: Msg) -> None:
        seq = int((message.headers or {})["Nats-Sequence"])
        if seq == self.position + 1:
            self._decode_and_pass_on(Stored(seq, message.subject.removeprefix(LIVE), message.data))
        elif seq > self.position:
            self._behind.set()

    async def _keep_up(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._behind.wait(), 1)
            self._behind.clear()
            with suppress(Failed):
                await self.catch_up()

    async def _fill(self, until: int) -> None:
        async for batch in self.read(self.position, until):
            for stored in batch:
                if stored.seq > self.position:
                    self._decode_and_pass_on(stored)
        self.position = max(self.position, until)

    def _decode_and_pass_on(self, stored: Stored) -> None:
        try:
            self._pass_on(genuine(stored))
        except BrokenLog:  # the projector stops at it and raises the alarm
            logger.exception("skipped an event")
            self.position = stored.seq

    def _pass_on(self, record: Record[Event]) -> None:
        self.position = record.seq
        for listener in list(self._listeners.values()):
            try:
                listener(record)
            except Exception:
                logger.exception("a listener failed at event %d", record.seq)
