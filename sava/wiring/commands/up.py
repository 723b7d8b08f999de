"""Start SAVA: on the twin, or with --epics on a real control system."""

import re
import subprocess
import sys
import time
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from sava.infra.home import Home
from sava.ui.terminal.client import Client, Stop, home_path
from sava.ui.terminal.commands import status


def addresses(text: str) -> list[str]:
    for address in text.split(","):
        found = re.fullmatch(r"[\w.-]+(?::(\d{1,5}))?", address.strip(), re.ASCII)
        if not found or not 0 < int(found[1] or 1) < 65536:
            raise ArgumentTypeError(f"{address!r} is not HOST[:PORT]")
    return [address.strip() for address in text.split(",")]


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("a seed is a whole number from 0 up")
    return int(text)


def arguments(parser: ArgumentParser) -> None:
    manner = parser.add_mutually_exclusive_group()
    manner.add_argument("--detach", action="store_true", help="return once it is ready")
    manner.add_argument("--chat", action="store_true", help="talk with it, and stop it on leaving")
    manner.add_argument("--silent", action="store_true", help=SUPPRESS)  # keeps the sign-in link out of log files
    machine = parser.add_mutually_exclusive_group()
    machine.add_argument("--seed", type=_seed, help="the twin's errors follow from it")
    machine.add_argument("--epics", type=addresses, metavar="ADDR[,ADDR...]", help="IOCs, gateways or broadcasts")


def run(args: Namespace) -> None:
    home = Home(home_path())
    if home.in_cluster:
        raise Stop("This is a cluster, which systemd starts. To run it alone, back it up and restore it elsewhere.")
    with home.lock() as free:
        _require_same_machine(args, home, running=not free)
        if free:
            home.running.unlink(missing_ok=True)
        if free and not (args.detach or args.chat):
            from sava.wiring.local import run_installation

            return run_installation(home, args.seed, args.epics, ready=lambda: None if args.silent else _greet(args))
    started = _start_apart(args, home) if free else None
    _wait_until_ready(home, started)
    _greet(args)
    if args.chat:
        from sava.ui.terminal.commands import chat

        try:
            chat.run(args)
        finally:
            if started:
                started.terminate()
                started.wait()
    return None


def _greet(args: Namespace) -> None:
    owner = Client({})
    status.report(args, owner, sign_in=owner.call("POST", "/api/codes", {})["link"])


def _require_same_machine(args: Namespace, home: Home, *, running: bool) -> None:
    bound = home.load(home.installation)
    if bound and bound["machine"] != ("real" if args.epics else "twin"):
        was = "the twin" if args.epics else f"a real machine (--epics {','.join(bound['epics'])})"
        raise Stop(f"{home.path} is bound to {was}; set SAVA_HOME to another folder for this one.")
    if running and bound and (args.seed not in (None, bound["seed"]) or args.epics not in (None, bound["epics"])):
        raise Stop("SAVA is already running here with other options: run `sava down` first.")


def _start_apart(args: Namespace, home: Home) -> subprocess.Popen[bytes]:
    options = ["--epics", ",".join(args.epics)] if args.epics else [] if args.seed is None else [f"--seed={args.seed}"]
    with (home.folder("logs") / "console.log").open("wb") as console:
        command = [sys.executable, "-P", "-m", "sava", "up", "--silent", *options]
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=console, stderr=console, start_new_session=True
        )


def _wait_until_ready(home: Home, started: subprocess.Popen[bytes] | None) -> None:
    deadline_s = time.monotonic() + 900  # the first start may have to fetch nats-server
    while time.monotonic() < deadline_s:
        ended = started and started.poll() is not None
        with suppress(Stop):
            Client({}).call("GET", "/api/status")
            return
        if ended:
            said = (home.folder("logs") / "console.log").read_text(errors="replace").strip()
            raise Stop(said.rpartition("\n")[2].removeprefix("sava: "))
        if not started:
            with home.lock() as free:
                if free:
                    raise Stop("SAVA was stopping just now: run `sava up` again.")
        time.sleep(0.02)
    raise Stop(f"SAVA did not become ready: see {home.path / 'logs'}.")
