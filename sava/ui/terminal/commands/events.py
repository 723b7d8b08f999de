"""Print the event log."""

import json
import shutil
import sys
from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, harmless


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--after", type=int, metavar="SEQ", help="only later events")


def run(args: Namespace) -> None:
    lines = Client().open("GET", "/api/events", after=args.after)
    if args.json:
        return shutil.copyfileobj(lines, sys.stdout.buffer)
    for event in map(json.loads, lines):
        facts = json.dumps(event["data"], ensure_ascii=False)[:120]
        print(harmless(f"{event['seq']:>6} {event['at'][:19]}Z {event['type']:<20} {event['actor']:<10} {facts}"))
    return None
