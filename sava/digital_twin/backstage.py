"""The private way into a running twin: its faults and its true state. SAVA itself never comes this way.

The twin listens on loopback, and leaves its port and a key in a file that only its owner can read.
"""

import json
import socket
from pathlib import Path
from typing import Any

ADDRESS_FILE = "twin-backstage.json"


class TwinError(Exception):
    """The twin is not running, or refused; the text says why."""


class Backstage:
    def __init__(self, folder: Path) -> None:
        """`folder` holds the twin's autosave file: `data` in an installation's home."""
        self._address = folder / ADDRESS_FILE

    def inject(self, kind: str, device: str | None = None, **options: Any) -> dict[str, Any]:
        """`options` are those of `Simulation.inject`. Returns the fault."""
        return dict(self._call("inject", kind=kind, device=device, **options))

    def clear(self, kind: str | None = None, device: str | None = None) -> list[dict[str, Any]]:
        return list(self._call("clear", kind=kind, device=device))

    def faults(self) -> list[dict[str, Any]]:
        return list(self.truth()["faults"])

    def truth(self) -> dict[str, Any]:
        return dict(self._call("truth"))

    def _call(self, verb: str, **args: Any) -> Any:
        try:
            address = json.loads(self._address.read_bytes())
            with socket.create_connection(("127.0.0.1", address["port"]), timeout=30) as link:
                link.sendall(json.dumps({"key": address["key"], "verb": verb, "args": args}).encode() + b"\n")
                answer = json.loads(link.makefile("rb").readline())
        except (OSError, ValueError):
            raise TwinError("No twin is running here: start one with `sava up`.") from None
        if "error" in answer:
            raise TwinError(answer["error"])
        return answer["result"]
