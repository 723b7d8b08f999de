"""Following the live stream, across reconnections."""

import http.client
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sava.ui.terminal.client import Client, Stop

SILENCE_S = 10  # the stream beats every 2 s


def frames() -> Iterator[dict[str, Any] | None]:
    """Every frame, with none missed or repeated; None each second while SAVA is away."""
    after = None
    while True:
        # A new client each time, since a restarted installation may have another port.
        with suppress(Stop, OSError, ValueError, http.client.HTTPException):
            client = Client()
            client.silence_s = SILENCE_S
            with client.open("GET", "/api/live", after=after, for_s=3600) as stream:
                for frame in (json.loads(line[6:]) for line in stream if line.startswith(b"data: ")):
                    after = frame["seq"]
                    yield frame
        yield None
        time.sleep(1)
