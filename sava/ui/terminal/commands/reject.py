"""Reject a proposal."""

from argparse import ArgumentParser, Namespace
from urllib.parse import quote

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")


def run(args: Namespace) -> int:
    reply = Client().call("POST", f"/api/proposals/{quote(args.id, safe='')}/reject")
    tell(args, reply | {"outcome": "refused", "entry": None}, reply["text"])
    return int(bool(reply["problem"]))
