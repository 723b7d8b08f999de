"""The stream's shape, connecting to it, and reading it in bulk."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import NotFoundError

from sava.core.events import Stored
from sava.core.values import Failed, Refused

STREAM = "SAVA"
PREFIX = "sava.log."
LIVE = "sava.live."
DELIVER = "sava.deliver."
SIGNAL = "sava.signal."
SHELF, BLOBS = "shelf", "blobs"
TIMEOUT_S = 5
CONNECT_S = 30
BATCH = 2000
FULL, NO_READER = "409", "503"  # statuses that end a batch; the others mean that nothing is left
RECONNECT: dict[str, Any] = {"max_reconnect_attempts": -1, "reconnect_time_wait": 0.1}
logger = logging.getLogger(__name__)


def inbox_of(user: str) -> str:
    return f"_INBOX.{user}"


@asynccontextmanager
async def connected(
    urls: str | list[str], user: str | None = None, password: str | None = None, **options: Any
) -> AsyncIterator[Client]:
    cause = ""

    async def on_error(error: Exception) -> None:
        nonlocal cause
        cause = str(error) or type(error).__name__
        logger.log(logging.DEBUG if isinstance(error, OSError) else logging.WARNING, "NATS: %s", cause)

    client = Client()
    try:
        async with asyncio.timeout(CONNECT_S):
            await client.connect(urls, user=user, password=password, error_cb=on_error, **RECONNECT, **options)
    except TimeoutError:
        raise Failed("log_unreachable", en=f"NATS is not answering: {cause}.", ru=f"NATS молчит: {cause}.") from None
    try:
        yield client
    finally:
        with suppress(nats.errors.Error, OSError):
            await client.close()


async def create_stream(admin: Client, replicas: int = 1) -> None:
    """The log comes last, so whoever finds it also finds the stores beside it."""
    js, copies = admin.jetstream(), api.RePublish(src=f"{PREFIX}>", dest=f"{LIVE}>")
    await js.create_key_value(bucket=SHELF, replicas=replicas)
    await js.create_object_store(BLOBS, replicas=replicas)
    guarded = api.StreamConfig(STREAM, subjects=[f"{PREFIX}>"], deny_delete=True, deny_purge=True, republish=copies)
    await js.add_stream(guarded, num_replicas=replicas)


@contextmanager
def unreachable(client: Client) -> Iterator[None]:
    """Word every way of not reaching the server as one failure."""
    try:
        # The client would queue the message and send it on reconnecting, long after we reported a failure.
        if not client.is_connected:
            raise TimeoutError
        yield
    except nats.errors.MaxPayloadError:
        raise Refused(
            "too_large", en="That is too large to record: the limit is 8 MB.", ru="Слишком много данных: предел 8 МБ."
        ) from None
    except (nats.errors.Error, TimeoutError) as error:
        raise Failed(
            "log_unreachable",
            en="The event log (NATS) is not answering, and SAVA does nothing that it can't record.",
            ru="Журнал событий (NATS) не отвечает, а без записи в него SAVA ничего не делает.",
        ) from error


async def get_stored(client: Client, subject: str, after: int | None) -> Stored | None:
    """From the stream's leader: the subject's first event after `after`, or with None its last."""
    with unreachable(client), suppress(NotFoundError):
        seq = None if after is None else after + 1
        found = await client.jetstream(timeout=TIMEOUT_S).get_msg(STREAM, seq, PREFIX + subject, next=seq is not None)
        return Stored(found.seq or 0, (found.subject or "").removeprefix(PREFIX), found.data or b"")
    return None


async def _is_all(client: Client, last: int, until: int, subjects: Sequence[str]) -> bool:
    """In a cluster any node may serve a read, and one that lags says "nothing left" too early. The leader knows."""
    if len(client.servers) == 1:
        return True
    if (await client.jetstream(timeout=TIMEOUT_S).stream_info(STREAM)).state.last_seq < until:
        return False
    following = await asyncio.gather(*(get_stored(client, subject, last) for subject in subjects or [">"]))
    return not any(stored and stored.seq <= until for stored in following)


async def read_stream(client: Client, after: int, until: int, subjects: Sequence[str]) -> AsyncIterator[list[Stored]]:
    """Raw pull requests with a callback, which are three times as fast as `fetch`."""
    if after >= until:
        return
    js, inbox = client.jetstream(timeout=TIMEOUT_S), client.new_inbox()
    batches: asyncio.Queue[tuple[list[Stored], str]] = asyncio.Queue()
    batch: list[Stored] = []

    async def on_message(message: Msg) -> None:
        nonlocal batch
        if message.reply:
            batch.append(Stored(int(message.reply.split(".")[5]), message.subject[len(PREFIX) :], message.data))
            if len(batch) < BATCH:
                return
        elif (message.headers or {}).get("Description") == "Batch Completed":  # follows a full batch
            return
        batches.put_nowait((batch, FULL if message.reply else (message.headers or {}).get("Status", "")))
        batch = []

    config = api.ConsumerConfig(
        deliver_policy=api.DeliverPolicy.BY_START_SEQUENCE,
        opt_start_seq=after + 1,
        ack_policy=api.AckPolicy.NONE,
        filter_subjects=[PREFIX + subject for subject in subjects] or None,
        mem_storage=True,
        num_replicas=1,
        inactive_threshold=300,
    )
    with unreachable(client):
        name = (await js.add_consumer(STREAM, config)).name
        subscription = await client.subscribe(inbox, cb=on_message)

    async def ask() -> None:
        request = json.dumps({"batch": BATCH, "no_wait": True, "max_bytes": 2**24}).encode()
        await client.publish(f"$JS.API.CONSUMER.MSG.NEXT.{STREAM}.{name}", request, reply=inbox)

    try:
        more, last, idle_s = True, after, 0.0
        with unreachable(client):
            await ask()
        while more:
            with unreachable(client):
                received, status = await asyncio.wait_for(batches.get(), 3 * TIMEOUT_S)
                if status == NO_READER or idle_s > TIMEOUT_S:
                    raise TimeoutError
                last = max(last, received[-1].seq) if received else last
                full = status == FULL and bool(received)
                if more := last < until and (full or not await _is_all(client, last, until, subjects)):
                    await asyncio.sleep(idle_s := 0 if received else 2 * idle_s + 0.005)
                    await ask()
            if wanted := [stored for stored in received if after < stored.seq <= until]:
                yield wanted
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()
            await client.publish(f"$JS.API.CONSUMER.DELETE.{STREAM}.{name}", reply=inbox)
