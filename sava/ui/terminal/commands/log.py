"""Show the logbook, or one entry expanded."""

from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("number", metavar="N", type=int, nargs="?")


def run(args: Namespace) -> None:
    client = Client()
    pages = [client.call("GET", "/api/logbook", number=args.number)]
    while not args.number and pages[0]["entries"] and (first := pages[0]["entries"][0]["number"]) > 1:
        pages.insert(0, client.call("GET", "/api/logbook", before=first, limit=10_000))
    entries = [entry for page in pages for entry in page["entries"]]
    tell(args, entries, "\n".join(page["text"] for page in pages) or "The logbook is empty.")
