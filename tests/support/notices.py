"""Issuing notices from outside, as an agent would."""

import asyncio
import json
import os

from sava.core.events import SYSTEM
from sava.core.notices import NoticeIssued
from sava.core.reply import say
from sava.infra.nats_log import NatsLog
from sava.infra.nats_stream import connected


def notice(to, *blocks, ru=None, thread="", urgent=False, **fields):
    replies = {"en": say(*blocks, **fields), "ru": say(*([ru] if ru else blocks), lang="ru", **fields)}
    return NoticeIssued(id=os.urandom(8).hex(), to=tuple(to), replies=replies, thread=thread, urgent=urgent)


def issue(sava, *events):
    """Append to a running installation's log, and return the records."""
    port = json.loads((sava.home / "installation.json").read_text())["ports"]["nats"]

    async def append():
        async with connected(
            f"nats://127.0.0.1:{port}", "sava", (sava.home / "secrets/nats-service").read_text()
        ) as nats:
            return [await NatsLog(nats).append(event, SYSTEM) for event in events]

    return asyncio.run(append())
