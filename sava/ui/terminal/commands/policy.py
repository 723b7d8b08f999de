"""Show or change which channels may be read and written."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, read_file, tell

OPTIONS = ("min", "max", "max_step", "readback", "tolerance", "settle_s", "second_consent", "command")


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("show", help="print the policy as TOML")
    actions.add_parser("load", help="replace the policy with a TOML file").add_argument("file", type=Path)
    actions.add_parser("deny", help="make channels unwritable").add_argument("glob", metavar="GLOB")
    allow = actions.add_parser("allow", help="make channels writable")
    allow.add_argument("glob", metavar="GLOB")
    allow.add_argument("--min", type=float, help="numbers need both limits")
    allow.add_argument("--max", type=float)
    allow.add_argument("--max-step", type=float, help="the most that one write may change")
    allow.add_argument("--readback", help="a channel that must follow; * stands for what * matched")
    allow.add_argument("--tolerance", type=float, help="how far the readback may be from the value")
    allow.add_argument("--settle", dest="settle_s", type=float, metavar="SECONDS", help="how long it may take")
    allow.add_argument("--second-consent", action="store_true", help="two operators must confirm")
    allow.add_argument("--command", action="store_true", help="the channel resets itself")


def run(args: Namespace) -> None:
    client = Client()
    if args.action == "load":
        # Undecodable bytes still go to SAVA, which blocks writing as for any policy that it can't read.
        client.call("PUT", "/api/policy", {"toml": read_file(args.file, most_mb=1).decode(errors="replace")})
    elif args.action in ("allow", "deny"):
        rule = {name: value for name in OPTIONS if (value := getattr(args, name, None)) is not None}
        client.call("POST", "/api/policy/rules", {"channels": args.glob, "writable": args.action == "allow", **rule})
    shown = client.call("GET", "/api/policy")
    blocked = f"# Writing is blocked: {shown['broken']}\n" if shown["broken"] else ""
    tell(args, shown, blocked + shown["toml"] if args.action in (None, "show") else "The policy is changed.")
