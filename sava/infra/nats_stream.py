"""The stream's shape, and connecting to it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

import nats.errors
from nats.aio.client import Client
from nats.aio.transport import TcpTransport
from nats.js import JetStreamContext, api

from sava.core.values import Failed, Refused

T = TypeVar("T")
STREAM = "SAVA"
PREFIX = "sava.log."
LIVE = "sava.live."
DELIVER = "sava.deliver."
SIGNAL = "sava.signal."
SHELF, BLOBS = "shelf", "blobs"
SETTLED = "settled"  # on the shelf, each consumer's place
TIMEOUT_S = 5
CONNECT_S = 30
QUICK_TRIES_S = (0.5, 0.5, 1, 1, 1, 1, 1, 1, 1, 1)
RECONNECT: dict[str, Any] = {"max_reconnect_attempts": -1, "reconnect_time_wait": 0.1}
logger = logging.getLogger(__name__)


class _Client(Client):
    async def _attempt_reconnect(self) -> None:
        # nats-py first closes TLS politely, which takes 30 s when the server's host has lost power.
        if isinstance(self._transport, TcpTransport) and self._transport._io_writer:
            self._transport._io_writer.transport.abort()
        await super()._attempt_reconnect()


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

    client = _Client()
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


async def asking(client: Client, question: Callable[[JetStreamContext], Awaitable[T]]) -> T:
    """For requests that are safe to repeat.

    A cluster drops what it is asked during an election, and for minutes keeps giving new readers to a dead node.
    """
    for timeout_s in QUICK_TRIES_S if is_cluster(client) else ():
        with unreachable(client), suppress(TimeoutError):
            return await question(client.jetstream(timeout=timeout_s))
    with unreachable(client):
        return await question(client.jetstream(timeout=TIMEOUT_S))


def is_cluster(client: Client) -> bool:
    return len(client.servers) > 1
