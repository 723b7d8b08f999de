"""Show or replace the facility's description: its time zone, lines and subsystems."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, read_utf8, tell


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("show", help="print it as TOML")
    actions.add_parser("load", help="replace it with a TOML file").add_argument("file", type=Path)


def run(args: Namespace) -> None:
    client = Client()
    if args.action == "load":
        client.call("PUT", "/api/facility", {"toml": read_utf8(args.file)})
    shown = client.call("GET", "/api/facility")
    replaced = (
        "The description is replaced." if shown["toml"].strip() else "The file is empty, and now so is the description."
    )
    tell(args, shown, replaced if args.action == "load" else shown["toml"])
