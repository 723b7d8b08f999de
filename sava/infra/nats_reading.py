"""Reading the stream: one event, or many."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, suppress

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext, api
from nats.js.errors import NotFoundError

from sava.core.events import Stored
from sava.infra.nats_stream import PREFIX, STREAM, TIMEOUT_S, asking, is_cluster, unreachable

BATCH, SHORT = 2000, 30
FULL, NO_READER = "409", "503"  # statuses that end a batch; the others mean that nothing is left


async def get_stored(client: Client, subject: str, after: int | None) -> Stored | None:
    """From the stream's leader: the subject's first event after `after`, or with None its last."""
    seq = None if after is None else after + 1

    async def get(js: JetStreamContext) -> Stored | None:
        with suppress(NotFoundError):
            found = await js.get_msg(STREAM, seq, PREFIX + subject, next=seq is not None)
            return Stored(found.seq or 0, (found.subject or "").removeprefix(PREFIX), found.data or b"")
        return None

    return await asking(client, get)


async def describe(client: Client) -> api.StreamInfo:
    info = await asking(client, lambda js: js.stream_info(STREAM))
    with unreachable(client):
        if is_cluster(client) and not (info.cluster and info.cluster.leader):  # any node answers then, however stale
            raise TimeoutError
    return info


async def _is_all(client: Client, last: int, until: int, subjects: Sequence[str]) -> bool:
    """In a cluster any node may serve a read, and one that lags says "nothing left" too early. The leader knows."""
    if not is_cluster(client):
        return True
    if (await describe(client)).state.last_seq < until:
        return False
    following = await asyncio.gather(*(get_stored(client, subject, last) for subject in subjects or [">"]))
    return not any(stored and stored.seq <= until for stored in following)


async def read_stream(client: Client, after: int, until: int, subjects: Sequence[str]) -> AsyncIterator[list[Stored]]:
    """Batches of the events with `after < seq <= until`."""
    # Reading in bulk needs a consumer, on which a cluster must first agree; a few events come quicker one by one.
    if is_cluster(client) and until - after <= SHORT and len(subjects) <= 1:
        (subject,), few = subjects or [">"], list[Stored]()
        while after < until and (stored := await get_stored(client, subject, after)):
            after, few = stored.seq, [*few, stored] if stored.seq <= until else few
        if few:
            yield few
        if after < until and await _is_all(client, after, until, subjects):
            return
    if after < until:
        async with aclosing(_pull(client, after, until, subjects)) as batches:
            async for batch in batches:
                yield batch


async def _pull(client: Client, after: int, until: int, subjects: Sequence[str]) -> AsyncGenerator[list[Stored], None]:
    """Raw pull requests with a callback, which are three times as fast as `fetch`."""
    inbox = client.new_inbox()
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
    name = (await asking(client, lambda js: js.add_consumer(STREAM, config))).name
    with unreachable(client):
        subscription = await client.subscribe(inbox, cb=on_message)

    async def ask() -> None:
        request = json.dumps({"batch": BATCH, "no_wait": True, "max_bytes": 2**24}).encode()
        await client.publish(f"$JS.API.CONSUMER.MSG.NEXT.{STREAM}.{name}", request, reply=inbox)

    async def next_batch() -> tuple[list[Stored], str]:
        """A filtered read of a large stream can be slow, so only silence is a failure."""
        while True:
            before = len(batch)
            with suppress(TimeoutError):
                async with asyncio.timeout(3 * TIMEOUT_S):
                    return await batches.get()
            if len(batch) == before and batches.empty():
                raise TimeoutError

    try:
        more, last, idle_s = True, after, 0.0
        with unreachable(client):
            await ask()
        while more:
            with unreachable(client):
                received, status = await next_batch()
                if idle_s > TIMEOUT_S:
                    raise TimeoutError
                last = max(last, received[-1].seq) if received else last
                cut_short = status == NO_READER or (status == FULL and bool(received))
                if more := last < until and (cut_short or not await _is_all(client, last, until, subjects)):
                    await asyncio.sleep(idle_s := 0 if received else 2 * idle_s + 0.005)
                    await ask()
            if wanted := [stored for stored in received if after < stored.seq <= until]:
                yield wanted
    finally:
        with suppress(nats.errors.Error):
            await subscription.unsubscribe()
            await client.publish(f"$JS.API.CONSUMER.DELETE.{STREAM}.{name}", reply=inbox)
