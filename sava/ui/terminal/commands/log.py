"""Show the logbook or one entry expanded, search it, or add to it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, Stop, read_upload, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("number", metavar="N", type=int, nargs="?")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--search", metavar="WORDS", help="words, channels, people and #tags")
    action.add_argument("--add", metavar="TEXT", help="write a note; with N, a reply to that entry")
    action.add_argument("--correct", metavar="TEXT", help="write a correction of entry N")
    parser.add_argument("--attach", metavar="FILE", type=Path, action="append", default=[], help="of up to 20 MB")
    parser.add_argument("--tag", action="append", default=[], help="to give, or to search for")


def run(args: Namespace) -> None:
    client = Client()
    if args.add is not None or args.correct is not None:
        return _write(client, args)
    if args.attach:
        raise Stop("--attach goes with --add or --correct.")
    if args.search is not None or args.tag:
        reply = client.tool("LogSearch", text=args.search, tags=args.tag, limit=200)
        return tell(args, reply["data"]["entries"], reply["text"])
    if args.number is not None and args.number < 1:
        raise Stop("Entries are numbered from 1.")
    pages = [client.call("GET", "/api/logbook", number=args.number)]
    while not args.number and pages[0]["entries"] and (first := pages[0]["entries"][0]["number"]) > 1:
        pages.insert(0, client.call("GET", "/api/logbook", before=first, limit=10_000))
    entries = [entry for page in pages for entry in page["entries"]]
    return tell(args, entries, "\n".join(page["text"] for page in pages) or "The logbook is empty.")


def _write(client: Client, args: Namespace) -> None:
    if args.correct is not None and args.number is None:
        raise Stop("Say which entry to correct: sava log N --correct TEXT.")
    files = [client.call("POST", "/api/files", read_upload(path), name=path.name) for path in args.attach]
    text, link = (args.add, "reply_to") if args.correct is None else (args.correct, "corrects")
    call = {"tool": "ActionRecord", "args": {"text": text, "tags": args.tag, link: args.number}}
    reply = client.call("POST", "/api/ask", {"call": call, "files": files, "aside": True})
    if reply["problem"]:
        raise Stop(reply["text"])
    tell(args, reply["data"], reply["text"])
