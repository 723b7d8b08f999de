"""Make an installation from a backup, in an empty SAVA_HOME."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.infra.home import Home
from sava.ui.terminal.client import home_path, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")


def run(args: Namespace) -> None:
    from sava.wiring.backup import restore
    from sava.wiring.process import run_to_end

    events = run_to_end(restore(home := Home(home_path()), args.file))
    tell(args, {"home": str(home.path), "events": events}, f"Restored {events} events to {home.path}: run `sava up`.")
