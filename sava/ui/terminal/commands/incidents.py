"""List the open incidents, or show, acknowledge, annotate or close one."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import UTC, datetime, timedelta

from sava.ui.terminal.client import Client, Stop, tell

MOST_DAYS = 3660


def _days(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MOST_DAYS):
        raise ArgumentTypeError(f"give a whole number from 1 to {MOST_DAYS}")
    return int(text)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("number", type=int, nargs="?", metavar="N", help="show this one, with its timeline")
    acts = parser.add_mutually_exclusive_group()
    acts.add_argument("--days", type=_days, metavar="DAYS", help="list closed ones too")
    acts.add_argument("--ack", action="store_true", help="acknowledge it")
    acts.add_argument("--note", metavar="TEXT", help="add to its timeline")
    acts.add_argument("--close", nargs="?", const="", metavar="TEXT", help="close it, saying what fixed it")


def run(args: Namespace) -> None:
    client, number = Client(), args.number
    if args.ack:
        reply = client.tool("AcknowledgeIncident", numbers=None if number is None else [number])
    elif args.note is not None:
        reply = client.tool("AnnotateIncident", number=number, text=args.note)
    elif args.close is not None:
        reply = client.tool("CloseIncident", number=number, note=args.close)
    else:
        start = args.days and (datetime.now(UTC) - timedelta(days=args.days)).isoformat()
        reply = client.tool("Incidents", number=number, start=start)
    if reply["question"]:
        raise Stop(reply["text"])
    data = reply["data"]
    if args.json or not sys.stdout.isatty():
        return tell(args, data.get("incident", data.get("incidents", data)), reply["text"])
    from sava.ui.terminal.drawing import draw

    return print(draw(reply, client.running["web"]))
