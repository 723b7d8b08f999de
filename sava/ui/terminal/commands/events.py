"""Print the event log."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from sava.ui.terminal.client import Client, harmless, pieces


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--after", type=int, metavar="SEQ", help="only later events")


def _lines(received: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in received:
        *whole, rest = (rest + piece).split(b"\n")
        yield from whole


def run(args: Namespace) -> None:
    received = pieces(Client().open("GET", "/api/events", after=args.after))
    if args.json:
        sys.stdout.buffer.writelines(received)
        return
    for event in map(json.loads, _lines(received)):
        facts = json.dumps(event["data"], ensure_ascii=False)[:120]
        print(harmless(f"{event['seq']:>6} {event['at'][:19]}Z {event['type']:<20} {event['actor']:<10} {facts}"))
