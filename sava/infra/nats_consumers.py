"""Durable consumers that keep their place.

NATS 2.10 rewrites a consumer's state in place, so a crash can leave it empty, and it then delivers the whole log as
if for the first time. So the place is also kept on the shelf, which is a stream and survives.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext, api
from nats.js.errors import KeyNotFoundError, NotFoundError

from sava.core.events import Stored
from sava.core.ports import Delivery
from sava.core.seals import event_hash
from sava.core.values import Failed
from sava.infra.nats_reading import get_stored
from sava.infra.nats_stream import DELIVER, PREFIX, SETTLED, SHELF, STREAM, asking, unreachable

ACK_WAIT_S, SAVE_EVERY_S = 3, 3
FAR_BACK = 1000  # events; nearer than this, it is quicker to pass over them
logger = logging.getLogger(__name__)


class NatsDelivery:
    """Whatever of its answers is lost with the connection, the server delivers the event again."""

    def __init__(self, message: Msg, seen: int) -> None:
        self._message = message
        *_, attempt, seq, _, _, _ = message.reply.split(".")[:9]
        self.stored = Stored(int(seq), message.subject.removeprefix(PREFIX), message.data)
        self.attempt = int(attempt)
        self.is_new = self.attempt == 1 and self.stored.seq > seen

    async def done(self) -> None:
        with suppress(nats.errors.Error):
            await self._message.ack()

    async def still_working(self) -> None:
        with suppress(nats.errors.Error):
            await self._message.in_progress()

    async def retry(self, delay_s: float) -> None:
        with suppress(nats.errors.Error):
            await self._message.nak(delay_s)


class Consumer:
    def __init__(self, client: Client, name: str, subjects: Sequence[str], take: Callable[[Delivery], None]) -> None:
        self._client, self._name, self._subjects, self._take = client, name, sorted(subjects), take
        self._key = f"{SETTLED}.{name}"
        self._settled = 0  # every event up to this one has been dealt with
        self._seen = 0  # and those up to this one may have been
        self._fell_back = asyncio.Event()

    @asynccontextmanager
    async def running(self, position: int) -> AsyncIterator[None]:
        self._settled, self._seen = await self._saved_place(), position
        with unreachable(self._client):
            subscription = await self._client.subscribe(DELIVER + self._name, queue=self._name, cb=self._on_message)
        declared = await asking(self._client, self._declare)
        with suppress(Failed):  # a full disk must not stop the start
            await self._save_place(declared)
        keeping = asyncio.create_task(self._keep_place())
        try:
            yield
        finally:
            keeping.cancel()
            with suppress(nats.errors.Error):
                await subscription.unsubscribe()

    async def _on_message(self, message: Msg) -> None:
        delivery = NatsDelivery(message, self._seen)
        self._seen = max(self._seen, seq := delivery.stored.seq)
        if seq > self._settled:
            return self._take(delivery)
        if seq < self._settled - FAR_BACK:
            self._fell_back.set()
        return await delivery.done()

    async def _declare(self, js: JetStreamContext) -> api.ConsumerInfo:
        # A new service has no business with what happened before it existed.
        start = self._settled + 1 if self._settled else None
        with suppress(NotFoundError):  # where it began can't be changed
            start = (await js.consumer_info(STREAM, self._name)).config.opt_start_seq
        config = api.ConsumerConfig(
            durable_name=self._name,
            deliver_subject=DELIVER + self._name,
            deliver_group=self._name,
            deliver_policy=api.DeliverPolicy.BY_START_SEQUENCE if start else api.DeliverPolicy.NEW,
            opt_start_seq=start,
            filter_subjects=[PREFIX + subject for subject in self._subjects],
            ack_wait=ACK_WAIT_S,
            max_ack_pending=200,  # a backlog must not crowd out the rest of the process
        )
        return await js.add_consumer(STREAM, config)

    async def _start_anew(self, js: JetStreamContext) -> None:
        with suppress(NotFoundError):
            await js.delete_consumer(STREAM, self._name)
        await self._declare(js)

    async def _keep_place(self) -> None:
        looked_at = 0
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._fell_back.wait(), SAVE_EVERY_S)
            try:
                if self._fell_back.is_set():
                    logger.warning("NATS lost the %s's place, which goes on after event %d", self._name, self._settled)
                    await asking(self._client, self._start_anew)
                    await asyncio.sleep(1)  # what was already on its way is no new fall
                    self._fell_back.clear()
                elif looked_at != (seen := self._seen):
                    info = await asking(self._client, lambda js: js.consumer_info(STREAM, self._name))
                    await self._save_place(info)
                    looked_at = 0 if info.num_ack_pending else seen
            except Failed:  # NATS is away
                await asyncio.sleep(0.5)

    async def _mark_of(self, seq: int) -> bytes:
        """It names the event too, since a restored log may hold another one there, which must not be passed over."""
        stored = await get_stored(self._client, ">", seq - 1)
        return b"%d %s" % (seq, event_hash(stored).hex().encode()) if stored else b""

    async def _saved_place(self) -> int:
        async def load(js: JetStreamContext) -> bytes | None:
            with suppress(KeyNotFoundError):
                return (await (await js.key_value(SHELF)).get(self._key)).value
            return None

        if not (mark := await asking(self._client, load)):
            return 0
        return seq if mark == await self._mark_of(seq := int(mark.split()[0])) else 0

    async def _save_place(self, info: api.ConsumerInfo) -> None:
        if info.ack_floor and (seq := info.ack_floor.stream_seq) > self._settled and (mark := await self._mark_of(seq)):
            await asking(self._client, lambda js: js.publish(f"$KV.{SHELF}.{self._key}", mark))
            self._settled = seq
