"""An EPICS base IOC on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from sava.infra.processes import die_with_parent, free_port
from tests.support.installation import LOOPBACK, eventually

BOOT = """
import ctypes, sys
from epicscorelibs import ioc
if sys.argv[2]:
    ioc.dbCore.asSetFilename(sys.argv[2].encode())
ioc.start_ioc(sys.argv[1])
for line in sys.stdin:
    ioc.ioc(line.strip())
    ctypes.CDLL(None).fflush(None)
    print("done", flush=True)
"""


class Ioc:
    def __init__(self, folder: Path, database: str | bytes, access_security=""):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.errors = folder / f"{self.port}.log"  # what it printed there, over all its lives
        self._files = folder / f"{self.port}.db", folder / f"{self.port}.acf" if access_security else ""
        self._files[0].write_bytes(database if isinstance(database, bytes) else database.encode())
        if access_security:
            self._files[1].write_text(access_security)

    def start(self):
        with self.errors.open("a") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-c", BOOT, *self._files],
                env=os.environ | LOOPBACK | {"EPICS_CA_SERVER_PORT": str(self.port)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                errors="replace",
                preexec_fn=die_with_parent,
            )
        self.shell("")
        eventually(self._listening)
        return self

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def shell(self, command):
        """Run a command in the IOC's own shell, as a panel or an engineer would, and return what it printed."""
        print(command, file=self.process.stdin, flush=True)
        return "".join(iter(lambda: self.process.stdout.readline() or "done\n", "done\n"))

    def number(self, pv):
        return float(self.shell(f"dbgf {pv}").rpartition("DBF_")[2].split()[1])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    @contextmanager
    def running(self):
        try:
            yield self.start()
        finally:
            if self.process.returncode is None:
                self.kill()
