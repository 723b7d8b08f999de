"""Close an interrupted run."""

from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="RUN")
    parser.add_argument("--note", help="what you found")


def run(args: Namespace) -> None:
    reply = Client().tool("ReviewRun", run=args.id, note=args.note)
    tell(args, reply, reply["text"])
