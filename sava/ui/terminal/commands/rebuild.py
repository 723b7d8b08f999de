"""Rebuild every view from the log."""

from argparse import Namespace

from sava.ui.terminal.client import Client, tell


def run(args: Namespace) -> None:
    result = Client().call("POST", "/api/rebuild")
    tell(args, result, f"The views are rebuilt from {result['events']} events.")
