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

from sava.core.events import Stored
from sava.core.values import Failed, Refused

STREAM = "SAVA"
PREFIX = "sava.log."
LIVE = "sava.live."
TIMEOUT_S = 5
BATCH = 2000
RECONNECT: dict[str, Any] = {"max_reconnect_attempts": -1, "reconnect_time_wait": 0.1}
logger = logging.getLogger(__name__)


@asynccontextmanager
async def connected(url: str, user: str, password: str) -> AsyncIterator[Client]:
    async def on_error(error: Exception) -> None:
        logger.log(logging.DEBUG if isinstance(error, OSError) else logging.WARNING, "NATS: %s", error)

    client = Client()
    async with asyncio.timeout(60):
        await client.connect(url, user=user, password=password, error_cb=on_error, **RECONNECT)
    try:
        yield client
    finally:
        with suppress(nats.errors.Error, OSError):
            await client.close()


async def create_stream(admin: Client) -> None:
    copies = api.RePublish(src=f"{PREFIX}>", dest=f"{LIVE}>")
    await admin.jetstream().add_stream(
        name=STREAM, subjects=[f"{PREFIX}>"], deny_delete=True, deny_purge=True, republish=copies
    )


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


async def read_stream(client: Client, after: int, until: int, subjects: Sequence[str]) -> AsyncIterator[list[Stored]]:
    """Raw pull requests with a callback, which are three times as fast as `fetch`."""
    if after >= until:
        return
    js, inbox = client.jetstream(timeout=TIMEOUT_S), client.new_inbox()
    batches: asyncio.Queue[tuple[list[Stored], bool]] = asyncio.Queue()
    batch: list[Stored] = []

    async def on_message(message: Msg) -> None:
        nonlocal batch
        if message.reply:
            batch.append(Stored(int(message.reply.split(".")[5]), message.subject[len(PREFIX) :], message.data))
            if len(batch) < BATCH:
                return
        elif (message.headers or {}).get("Description") == "Batch Completed":  # follows a full batch
            return
        # Status 409 means that the batch is full in bytes; the others, that nothing is left.
        batches.put_nowait((batch, bool(message.reply) or (message.headers or {}).get("Status") == "409"))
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
        more = True
        with unreachable(client):
            await ask()
        while more:
            with unreachable(client):
                received, more = await asyncio.wait_for(batches.get(), 3 * TIMEOUT_S)
                if more := more and bool(received) and received[-1].seq < until:
                    await ask()
            if wanted := [stored for stored in received if after < stored.seq <= until]:
                yield wanted
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()
            await client.publish(f"$JS.API.CONSUMER.DELETE.{STREAM}.{name}", reply=inbox)
