"""Say one thing to SAVA."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from sava.ui.terminal.client import Client, tell, texts
from sava.ui.terminal.progress import showing_progress


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="- reads one text per line")
    parser.add_argument("--new", action="store_true", help="start a fresh conversation")
    parser.add_argument("--key", help="a repeat with the same key returns the first reply")


def run(args: Namespace) -> None:
    client, new = Client(), args.new
    args.json |= args.text == ["-"]
    for text in texts(args.text):
        with nullcontext() if args.json else showing_progress(client):
            reply = client.call("POST", "/api/ask", {"text": text, "new": new, "key": args.key})
        if sys.stdout.isatty() and not args.json:
            from sava.ui.terminal.drawing import draw

            print(draw(reply, client.running["web"]))
        else:
            tell(args, reply, reply["text"])
        new = False
