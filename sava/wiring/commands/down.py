"""Stop SAVA and everything that it started."""

import time
from argparse import Namespace
from contextlib import suppress

import psutil

from sava.infra.home import Home
from sava.ui.terminal.client import Stop, home_path, tell


def run(args: Namespace) -> None:
    home = Home(home_path())
    pid = home.holder()
    if not pid and home.in_cluster:
        raise Stop("This is a cluster: stop it with `systemctl stop sava.target` on each host.")
    with suppress(psutil.NoSuchProcess):
        if pid:
            main = psutil.Process(pid)
            family = [main, *main.children(recursive=True)]
            main.terminate()
            # Nobody may be left to collect a detached process, and a zombie holds nothing.
            for _ in range(1500):
                if not (family := [process for process in family if _alive(process)]):
                    break
                time.sleep(0.02)
            for process in family:
                process.kill()
    tell(args, {"stopped": bool(pid)}, "SAVA has stopped." if pid else "SAVA was not running.")


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
