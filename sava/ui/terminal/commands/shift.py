"""Show the handover summary, or accept the shift."""

from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--back", metavar="N", type=int, help="0 is this shift, 1 the one before")
    action.add_argument("--accept", action="store_true", help="record that you take the shift over")


def run(args: Namespace) -> None:
    reply = Client().tool("AcceptShift") if args.accept else Client().tool("ShiftSummary", back=args.back)
    tell(args, reply["data"], reply["text"])
