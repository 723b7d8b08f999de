"""Child processes that come back when they die, and never outlive their parent."""

import asyncio
import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sava.core.values import Failed

PR_SET_PDEATHSIG = 1
logger = logging.getLogger(__name__)
_libc = ctypes.CDLL(None)


def free_port(preferred: int = 0) -> int:
    """A loopback port that is free for both TCP and UDP."""
    while True:
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp, suppress(OSError):
            tcp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            wanted, preferred = preferred, 0
            tcp.bind(("127.0.0.1", wanted))
            udp.bind(tcp.getsockname())
            return int(tcp.getsockname()[1])


def die_with_parent() -> None:
    if sys.platform == "linux":
        _libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Child:
    def __init__(self, name: str, command: Sequence[object], logs: Path, env: Mapping[str, str] | None = None) -> None:
        self.name, self._command, self._env = name, list(map(str, command)), {**os.environ, **(env or {})}
        self._output = logs / f"{name}.log"
        self._start()

    def _start(self) -> None:
        with self._output.open("ab") as output:
            # Its own session keeps Ctrl-C from it, so that things stop in order.
            self.process = subprocess.Popen(
                self._command,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=die_with_parent,
            )

    async def listening(self, port: int) -> None:
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            await asyncio.sleep(0.01)
        cause = self._output.read_text(errors="replace").strip().rpartition("\n")[2]
        raise Failed("no_start", en=f"{self.name} did not start: {cause}", ru=f"{self.name} не запустился: {cause}")

    @asynccontextmanager
    async def kept_alive(self, restarted: Callable[[], None] = lambda: None) -> AsyncIterator["Child"]:
        async def watch() -> None:
            while True:
                await asyncio.sleep(0.5)
                if self.process.poll() is not None:
                    logger.warning("%s ended with status %s; starting it again", self.name, self.process.returncode)
                    with suppress(OSError):
                        self._start()
                        restarted()

        watching = asyncio.create_task(watch())
        try:
            yield self
        finally:
            watching.cancel()
            self.process.terminate()
            try:
                self.process.wait(10)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
