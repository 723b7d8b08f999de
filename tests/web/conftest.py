import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from sava.core.events import SYSTEM
from sava.core.notices import NoticeIssued
from sava.infra.nats_log import NatsLog
from sava.infra.nats_stream import connected
from tests.support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def notify():
    """Append a notice to an installation's log, as one of its agents would."""

    async def append(sava, notice):
        port = json.loads((sava.home / "installation.json").read_text())["ports"]["nats"]
        password = (sava.home / "secrets/nats-service").read_text()
        async with connected(f"nats://127.0.0.1:{port}", "sava", password) as client:
            await NatsLog(client).append(notice, SYSTEM)

    def issue(sava, to, reply, **fields):
        notice = NoticeIssued(id=os.urandom(8).hex(), to=to, replies={"en": reply, "ru": reply}, **fields)
        with ThreadPoolExecutor(1) as apart:  # Playwright's event loop may be running in this thread
            apart.submit(asyncio.run, append(sava, notice)).result()

    return issue
