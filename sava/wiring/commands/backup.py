"""Save the whole installation, running or not, to one file. The file holds its secrets."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.infra.home import Home
from sava.ui.terminal.client import home_path, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")


def run(args: Namespace) -> None:
    from sava.wiring.backup import back_up
    from sava.wiring.process import run_to_end

    events = run_to_end(back_up(Home(home_path()), args.file))
    tell(args, {"file": str(args.file), "events": events}, f"Saved {events} events, and all else, to {args.file}.")
