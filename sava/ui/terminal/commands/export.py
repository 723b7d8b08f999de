"""Save the logbook, other records or channels' samples as CSV or Parquet."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, Stop, tell
from sava.ui.terminal.saving import save

DATASETS = "entries", "setpoints", "refusals", "alarms", "incidents", "scans", "samples"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", choices=DATASETS)
    parser.add_argument("file", type=Path, metavar="FILE", help="ends in .csv or .parquet")
    parser.add_argument("filters", nargs="*", metavar="COLUMN=VALUE", help="such as operator=anna or 'pv=MG-*'")
    parser.add_argument("--start", metavar="TIME", help="such as 2026-03-11T14:00, in the facility's zone")
    parser.add_argument("--end", metavar="TIME")


def run(args: Namespace) -> None:
    if (form := args.file.suffix.lower()[1:]) not in ("csv", "parquet"):
        raise Stop("The file's name must end in .csv or .parquet.")
    query = {"format": [form], "start": [args.start or ""], "end": [args.end or ""]}
    for name, equals, value in (given.partition("=") for given in args.filters):
        if not equals or name in ("format", "start", "end"):
            raise Stop(f"A filter is COLUMN=VALUE, and {name} is not one.")
        query.setdefault(name, []).append(value)
    if args.dataset == "samples" and "pv" not in query:
        raise Stop("Name the channels: pv=NAME, once for each.")
    size = save(Client().open("GET", f"/api/export/{args.dataset}", **query), args.file)
    tell(args, {"file": str(args.file), "bytes": size}, f"Saved {args.file} ({size:,} bytes).")
