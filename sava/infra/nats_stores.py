"""What NATS holds beside the log: blobs, a shelf of changeable state, and passing signals."""

import hashlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.errors import KeyNotFoundError, KeyWrongLastSequenceError, NotFoundError
from nats.js.kv import KeyValue
from nats.js.object_store import ObjectStore

from sava.core.ports import Conflict, Item
from sava.infra.nats_stream import BLOBS, SHELF, SIGNAL, asking, unreachable


class NatsBlobs:
    def __init__(self, client: Client, store: ObjectStore) -> None:
        self._client, self._store = client, store

    async def put(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        with unreachable(self._client):
            try:
                await self._store.get_info(sha256)
            except NotFoundError:
                await self._store.put(sha256, content)
        return sha256

    async def get(self, sha256: str) -> bytes | None:
        async def download(js: JetStreamContext) -> bytes | None:
            with suppress(NotFoundError):
                return (await (await js.object_store(BLOBS)).get(sha256)).data or b""
            return None

        return await asking(self._client, download)


class NatsShelf:
    def __init__(self, client: Client, bucket: KeyValue) -> None:
        self._client, self._bucket = client, bucket

    async def get(self, key: str) -> Item | None:
        with unreachable(self._client), suppress(KeyNotFoundError):
            entry = await self._bucket.get(key)
            return Item(entry.value or b"", entry.revision or 0)
        return None

    async def put(self, key: str, value: bytes, *, after: int | None = None) -> int:
        with unreachable(self._client):
            try:
                if after is None:
                    return await self._bucket.put(key, value)
                return await (self._bucket.update(key, value, after) if after else self._bucket.create(key, value))
            except KeyWrongLastSequenceError:
                raise Conflict(key) from None

    async def delete(self, key: str) -> None:
        with unreachable(self._client):
            await self._bucket.delete(key)

    async def keys(self, prefix: str) -> list[str]:
        async def listing(js: JetStreamContext) -> list[str]:
            bucket, keys = await js.key_value(SHELF), []
            watcher = await bucket.watch(f"{prefix}.>", ignore_deletes=True, meta_only=True)
            while entry := await watcher.updates():
                keys.append(entry.key)
            await watcher.stop()
            return keys

        return await asking(self._client, listing)


class NatsSignals:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def send(self, topic: str, body: bytes) -> None:
        if self._client.is_connected:
            await self._client.publish(SIGNAL + topic, body)

    @asynccontextmanager
    async def receive(self, topic: str, take: Callable[[bytes], None]) -> AsyncIterator[None]:
        async def on_message(message: Msg) -> None:
            take(message.data)

        subscription = await self._client.subscribe(SIGNAL + topic, cb=on_message)
        try:
            yield
        finally:
            with suppress(nats.errors.Error):
                await subscription.unsubscribe()
