"""Import, list, find and remove the catalogue's channels."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, Stop, harmless, tell, texts


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    add = actions.add_parser("import", help="add EPICS databases, tables, plain lists or a ChannelFinder's channels")
    add.add_argument("sources", nargs="+", metavar="FILE", help="a file, or a ChannelFinder's address")
    add.add_argument("--macros", action="append", default=[], metavar="A=1,B=2")
    add.add_argument("-I", "--include", action="append", default=[], type=Path, help="a folder with templates")
    add.add_argument("--column", action="append", default=[], help="a table's column of channel names")
    actions.add_parser("list", help="print the catalogue").add_argument("pattern", nargs="?", metavar="GLOB")
    find = actions.add_parser("find", help="print the channels that the words mean")
    find.add_argument("text", nargs="+", metavar="TEXT", help="words, or - to read one text per line")
    actions.add_parser("remove", help="take channels out of the catalogue").add_argument("pattern", metavar="GLOB")


def run(args: Namespace) -> None:
    client = Client()
    if args.action == "import":
        _import(args, client)
    elif args.action == "list":
        channels = client.call("GET", "/api/channels", pattern=args.pattern)
        shown = _columns([channel["name"] for channel in channels], {c["name"]: c["description"] for c in channels})
        tell(args, channels, shown or "No channels. Add some with `sava channels import`.")
    elif args.action == "remove":
        result = client.call("POST", "/api/channels/remove", {"pattern": args.pattern})
        tell(args, result, f"Removed: {result['removed']}.")
    else:
        args.json |= args.text == ["-"]
        for text in texts(args.text):
            found = client.call("POST", "/api/channels/find", {"text": text})
            shown = _columns(found["channels"], found.pop("descriptions")) or "No channel fits."
            tell(args, found, shown + (f"\nNot matched: {', '.join(found['ignored'])}." if found["ignored"] else ""))


def _columns(names: list[str], descriptions: dict[str, str]) -> str:
    width = max(map(len, names), default=0)
    return "\n".join(f"{name:{width}}  {descriptions.get(name, '')}".rstrip() for name in names)


def _import(args: Namespace, client: Client) -> None:
    """Every source is read before any is sent, so a mistake in one changes nothing."""
    from sava.core.values import Trouble
    from sava.infra.channel_lists import Options, macros, sources

    try:
        options = Options(macros.definitions(",".join(args.macros)), tuple(args.include), tuple(args.column))
        channels = [channel for source in args.sources for channel in sources.read(source, options)]
    except Trouble as trouble:
        raise Stop(trouble.problem.en) from None
    for warning in options.warnings:
        print(f"sava: {harmless(warning)}", file=sys.stderr)
    body = "\n".join(map(json.dumps, channels)).encode()
    # An address may carry a password, and the log is for ever.
    named = ", ".join(source.rpartition("@")[2] if "://" in source else Path(source).name for source in args.sources)
    counts = client.call("POST", "/api/channels", body, source=named[:500])
    summary = f"Added {counts['added']}, changed {counts['changed']}; the catalogue holds {counts['total']}."
    tell(args, counts | {"warnings": options.warnings}, summary)
