"""A real installation in a scratch folder, driven as its users drive it."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

LOOPBACK = {
    "EPICS_CA_AUTO_ADDR_LIST": "NO",
    "EPICS_CA_ADDR_LIST": "127.0.0.1",
    "EPICS_CAS_INTF_ADDR_LIST": "127.0.0.1",
    "EPICS_CAS_AUTO_BEACON_ADDR_LIST": "NO",
    "EPICS_CAS_BEACON_ADDR_LIST": "127.0.0.1",
}


def eventually(condition, timeout_s=30.0):
    """The first true result of `condition`."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


class Installation:
    def __init__(self, home: Path, *up_options, settings="", env=None, command=(sys.executable, "-m", "sava")):
        self.home, self.up_options, self.command = home, up_options, command
        self.env = os.environ | LOOPBACK | {"SAVA_HOME": str(home), "TZ": "UTC"} | (env or {})
        if settings:
            home.mkdir(parents=True, exist_ok=True)
            (home / "settings.toml").write_text(settings)

    def start(self, *args, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*self.command, *map(str, args)], env=self.env, **pipes | options)

    def run(self, *args, status=0, stdin=""):
        """Run a command, and check its exit status unless `status` is None."""
        command = [*self.command, *map(str, args)]
        done = subprocess.run(command, env=self.env, input=stdin, capture_output=True, text=True, timeout=280)
        assert status in (None, done.returncode), f"{args} exited {done.returncode}: {done.stdout}{done.stderr}"
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args, status=0):
        return json.loads(self.run(*args, "--json", status=status).stdout)

    def up(self):
        self.status = self.json("up", "--detach", *self.up_options)
        token = (self.home / "secrets/token").read_text()
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=self.status["web"], headers=headers, timeout=120, trust_env=False)
        return self

    def down(self):
        self.run("down")

    @contextmanager
    def running(self):
        try:
            yield self.up()
        finally:
            self.down()

    def kill(self, name):
        os.kill(json.loads((self.home / "running.json").read_text())["pids"][name], signal.SIGKILL)

    def ask(self, text, **fields):
        return self.http.post("/api/ask", json={"text": text, **fields}).raise_for_status().json()

    def tool(self, tool, **args):
        return self.ask("", call={"tool": tool, "args": args})

    def confirm(self, reply, **fields):
        assert reply["proposal"], reply["text"]
        path = f"/api/proposals/{reply['proposal']['id']}/confirm"
        return self.http.post(path, json=fields).raise_for_status().json()

    def value(self, pv):
        return self.tool("GetPV", pvs=[pv])["readings"][0]["value"]

    def events(self, *types):
        events = map(json.loads, self.http.get("/api/events").raise_for_status().content.splitlines())
        return [event for event in events if not types or event["type"] in types]
