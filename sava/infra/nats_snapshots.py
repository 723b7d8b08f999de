"""Copying a stream, with its consumers, out of a server and into one."""

import asyncio
import json
from typing import IO, Any

from nats.aio.client import Client

from sava.core.values import Failed
from sava.infra.nats_stream import STREAM

CHUNK_BYTES = 2**19
PATIENCE_S = 600


async def _ask(admin: Client, subject: str, body: bytes) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads((await admin.request(subject, body, PATIENCE_S)).data or "{}")
    if error := answer.get("error"):
        raise Failed("snapshot", en=f"NATS refused: {error['description']}.", ru=f"Отказ NATS: {error['description']}.")
    return answer


async def stream_names(admin: Client) -> list[str]:
    """The log comes first: it refers to what the others hold, so it is saved before them."""
    names = [info.config.name or "" for info in await admin.jetstream().streams_info()]
    return sorted(names, key=lambda name: name != STREAM)


async def save_stream(admin: Client, name: str, file: IO[bytes]) -> dict[str, Any]:
    """Returns the stream's configuration and state, which restoring needs."""
    chunks = await admin.subscribe(inbox := admin.new_inbox())
    request = {"deliver_subject": inbox, "chunk_size": CHUNK_BYTES}
    answer = await _ask(admin, f"$JS.API.STREAM.SNAPSHOT.{name}", json.dumps(request).encode())
    while (chunk := await chunks.next_msg(PATIENCE_S)).data:
        file.write(chunk.data)
        if chunk.reply:  # flow control
            await chunk.respond(b"")
    await chunks.unsubscribe()
    if (status := (chunk.headers or {}).get("Status", "204")) != "204":
        raise Failed("snapshot", en=f"NATS broke off the copy ({status}).", ru=f"NATS прервал копирование ({status}).")
    return {"config": answer["config"], "state": answer["state"]}


async def restore_stream(admin: Client, described: dict[str, Any], file: IO[bytes], copies: int = 1) -> None:
    described = described | {"config": described["config"] | {"num_replicas": copies}}
    subject = f"$JS.API.STREAM.RESTORE.{described['config']['name']}"
    target = (await _ask(admin, subject, json.dumps(described).encode()))["deliver_subject"]
    while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
        await admin.request(target, chunk, PATIENCE_S)
    await _ask(admin, target, b"")
