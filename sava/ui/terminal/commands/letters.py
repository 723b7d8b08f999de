"""List the events that a handler gave up on, or retry one."""

from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--retry", type=int, metavar="N")


def run(args: Namespace) -> None:
    client = Client()
    if args.retry is not None:
        client.call("POST", f"/api/letters/{args.retry}/retry")
    letters = client.call("GET", "/api/letters")
    line = "{number}  {at:.19}Z  {agent} gave up on {handling} (event {letter}) after {attempts} tries: {error}"
    tell(args, letters, "\n".join(map(line.format_map, letters)) or "No dead letters.")
