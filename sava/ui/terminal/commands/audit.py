"""Verify the log against its seals, or export a part that verifies elsewhere."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from sava.ui.terminal.client import Client, Stop, pieces, tell
from sava.ui.terminal.commands.replay import time_range
from sava.ui.terminal.saving import save


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    verify = actions.add_parser("verify", help="check the log, or an exported file")
    verify.add_argument("file", nargs="?", type=Path)
    verify.add_argument("--key", help="the public key in hex; with it, a file needs no installation")
    export = actions.add_parser("export", help="write a range of the log, by default all")
    export.add_argument("file", nargs="?", type=Path, help="by default, the standard output")
    time_range(export)
    actions.add_parser("key", help="print the public key")


def run(args: Namespace) -> int:
    if args.action == "key":
        key = Client().call("GET", "/api/audit/key")
        tell(args, key, key["public_key"])
    elif args.action == "export":
        _export(args)
    else:
        verdict = _verify_file(args) if args.file else Client().call("GET", "/api/audit/verify")
        tell(args, verdict, verdict.pop("text"))
        return int(not verdict["ok"])
    return 0


def _export(args: Namespace) -> None:
    if args.file and args.file.exists():
        raise Stop(f"{args.file} exists, and an export never replaces a file.")
    response = Client().open("GET", "/api/audit/export", start=args.start, end=args.end)
    if args.file is None:
        sys.stdout.buffer.writelines(pieces(response))
        return
    save(response, args.file)
    tell(args, {"file": str(args.file)}, f"Exported. Check it with: sava audit verify {args.file} --key KEY")


def _verify_file(args: Namespace) -> dict[str, Any]:
    from sava.core.events import Stored
    from sava.core.seals import Audit, Manifest, is_signed

    key, number = args.key or Client().call("GET", "/api/audit/key")["public_key"], 1
    try:
        with args.file.open("rb") as file:
            manifest = Manifest.model_validate_json(file.readline())
            if not is_signed(manifest, key):
                raise Stop(f"{args.file} was not exported under that key, or its first line was changed.")
            audit = Audit(key, manifest.first, manifest.last)
            for number, line in enumerate(file, start=2):  # noqa: B007
                event = json.loads(line)
                if not manifest.first <= event["seq"] <= manifest.last and event["subject"] != "seal":
                    raise Stop(f"Event {event['seq']} does not belong in {args.file}.")
                audit.feed([Stored(event["seq"], event["subject"], event["body"].encode())])
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Stop(f"Line {number} of {args.file} is corrupt, or this is not an export.") from None
    verdict = audit.verdict(all_sealed=True)
    return verdict.model_dump() | {"text": f"{manifest.start} to {manifest.end}: {verdict.text}"}
