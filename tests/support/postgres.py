"""A private PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from sava.infra.processes import free_port


class Postgres:
    def __init__(self):
        self.port, self._folder = free_port(), Path(tempfile.mkdtemp(prefix="sava-postgres-"))
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        self._bin = Path(found[-1]).parent
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=sava", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")

    def _run(self, program, *options, check=True):
        command = [self._bin / program, "-D", self._folder, *options]
        subprocess.run(command, user=self._user, cwd=self._folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", self._folder / "server.log")

    def stop(self):
        self._run("pg_ctl", "stop", "-s", "-m", "immediate", check=False)

    def new_database(self):
        name, server = f"d{uuid.uuid4().hex}", f"postgresql://sava@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    @contextmanager
    def running(self):
        try:
            self.start()
            yield self
        finally:
            self.stop()
            shutil.rmtree(self._folder)
