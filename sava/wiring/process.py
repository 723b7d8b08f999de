"""What every long-lived process of SAVA does: log to a file, run a loop, and stop in order on a signal."""

import asyncio
import logging
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any, TypeVar

import uvloop

from sava.core.values import Trouble
from sava.ui.terminal.client import Stop

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    try:
        return uvloop.run(work)
    except Trouble as trouble:
        raise Stop(trouble.problem.en) from None


def serve(work: Coroutine[Any, Any, None], log_file: Path) -> None:
    handler = RotatingFileHandler(log_file, maxBytes=10 * 2**20, backupCount=3)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(name)s %(message)s")
    logging.raiseExceptions = False  # a full disk is reported by the work that it stops
    sys.setswitchinterval(0.001)  # a thread that is writing views must not hold up a reply for 5 ms

    async def until_signalled() -> None:
        task = asyncio.create_task(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    run_to_end(until_signalled())
