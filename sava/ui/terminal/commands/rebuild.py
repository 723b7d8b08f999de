"""Rebuild every view from the log."""

from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--without", type=int, nargs="+", metavar="SEQ", help="accept the loss of damaged events")


def run(args: Namespace) -> None:
    result = Client().call("POST", "/api/rebuild", without=args.without)
    tell(args, result, f"The views are rebuilt from {result['events']} events.")
