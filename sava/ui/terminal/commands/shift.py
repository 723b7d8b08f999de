"""Show the handover summary."""

from argparse import Namespace

from sava.ui.terminal.client import Client, tell


def run(args: Namespace) -> None:
    reply = Client().tool("ShiftSummary")
    tell(args, reply["data"], reply["text"])
