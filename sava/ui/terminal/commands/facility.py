"""Show or replace the facility's description: its time zone, lines and subsystems."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, Stop, read_utf8, tell


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("show", help="print it as TOML")
    actions.add_parser("load", help="replace it with a TOML file").add_argument("file", type=Path)


def run(args: Namespace) -> None:
    client = Client()
    if args.action == "load":
        if not (toml := read_utf8(args.file)).strip():
            raise Stop(f"{args.file} is empty, and would erase the description.")
        client.call("PUT", "/api/facility", {"toml": toml})
    shown = client.call("GET", "/api/facility")
    tell(args, shown, "The description is replaced." if args.action == "load" else shown["toml"])
