"""Confirm a proposal, and wait for its run."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext, suppress
from urllib.parse import quote

from sava.ui.terminal.client import Client, Gone, Stop, tell
from sava.ui.terminal.progress import showing_progress


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--key", help="a repeat with the same key returns the first result")


def run(args: Namespace) -> int:
    client, entry = Client(), None
    try:
        with nullcontext() if args.json else showing_progress(client):
            reply = client.call("POST", f"/api/proposals/{quote(args.id, safe='')}/confirm", {"key": args.key})
    except Gone as gone:
        reply = {"text": f"{gone} The outcome is unknown: see `sava shift`.", "data": {"outcome": "unknown"}}
    except Stop as stop:
        reply = {"text": str(stop), "data": {"outcome": "refused"}}
    outcome, text = reply["data"]["outcome"], reply["text"]
    if outcome != "refused":
        with suppress(Stop, IndexError):  # the outcome stands even while the views are away
            entry = client.call("GET", "/api/logbook", run=args.id)["entries"][0]["number"]
            text += f"\n{'Запись в журнале' if reply.get('lang') == 'ru' else 'Logbook entry'} #{entry}"
    tell(args, reply | {"outcome": outcome, "entry": entry}, text)
    return int(outcome != "applied")
