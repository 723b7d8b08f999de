"""End the run in progress before its next write."""

from argparse import Namespace

from sava.ui.terminal.client import Client, tell


def run(args: Namespace) -> None:
    reply = Client().tool("StopRun")
    tell(args, reply, reply["text"])
