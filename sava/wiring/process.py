"""What every long-lived process of SAVA does: log to a file, run a loop, and stop in order on a signal."""

import asyncio
import gc
import itertools
import logging
import signal
import sys
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any, TypeVar

import uvloop

from sava.core.values import Trouble
from sava.ui.terminal.client import Stop
from sava.wiring.logs import JsonLines

T = TypeVar("T")
MOST_YOUNG, COLLECT_EVERY_S, FULL_EVERY = 100_000, 15, 40


async def _wait_for(work: Awaitable[T], timeout: float | None) -> T:
    async with asyncio.timeout(timeout):
        return await work


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    # Python 3.11's swallows a cancellation that comes with the result. nats-py waits with it, so a busy task
    # could outlive the order to stop.
    if sys.version_info < (3, 12):
        asyncio.wait_for = _wait_for  # type: ignore[assignment]
    try:
        return uvloop.run(work)
    except Trouble as trouble:
        if trouble.__cause__ and logging.root.handlers:
            logging.error("stopped: %s", trouble, exc_info=True)
        raise Stop(trouble.problem.en) from None


def log_to(file: Path | None, service: str = "sava") -> None:
    """A file gets only trouble. With none, the journal also gets a line for each recorded event."""
    handler = RotatingFileHandler(file, maxBytes=10 * 2**20, backupCount=3) if file else logging.StreamHandler()
    handler.setFormatter(JsonLines(service))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("sava").setLevel(logging.WARNING if file else logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk is reported by the work that it stops


async def _collect_garbage() -> None:
    """By the clock. By count, each burst of samples is taken for long-lived, and sets off a walk over everything."""
    for number in itertools.count(1):
        await asyncio.sleep(COLLECT_EVERY_S)
        gc.collect(1 if number % FULL_EVERY else 2)


def serve(work: Coroutine[Any, Any, None], log_file: Path | None = None) -> None:
    log_to(log_file)
    sys.setswitchinterval(0.001)  # a thread that is writing views must not hold up a reply for 5 ms
    gc.set_threshold(MOST_YOUNG)

    async def until_signalled() -> None:
        task, collecting = asyncio.create_task(work), asyncio.create_task(_collect_garbage())
        task.add_done_callback(lambda _: collecting.cancel())
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    run_to_end(until_signalled())
