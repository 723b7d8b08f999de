"""Showing a run's progress while a request waits for it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sava.ui.terminal.client import Client, Stop, harmless


@contextmanager
def showing_progress(client: Client) -> Iterator[None]:
    done = threading.Event()

    def follow() -> None:
        shown = None
        with suppress(Stop):
            while not done.wait(0.25):
                status = client.call("GET", "/api/status")
                practice = status["practice"]
                progress = (practice["board"] or {}).get("progress") if practice else status["progress"]
                if progress and progress != shown:
                    shown = progress
                    print(f"{progress['fraction']:4.0%} {harmless(progress['text'][status['lang']])}", file=sys.stderr)

    threading.Thread(target=follow, daemon=True).start()
    try:
        yield
    finally:
        done.set()
