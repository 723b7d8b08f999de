"""Save a printable HTML report of a shift, an incident or a study."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, tell
from sava.ui.terminal.saving import save


def arguments(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    shift = kinds.add_parser("shift", help="by default, the present one")
    incident = kinds.add_parser("incident", help="by default, the latest")
    incident.add_argument("number", type=int, nargs="?")
    study = kinds.add_parser("study", help="of the channels named, or else of your analyses and scans")
    study.add_argument("pvs", metavar="PV", nargs="*")
    study.add_argument("--title")
    for kind in (shift, study):
        kind.add_argument("--start", metavar="TIME", help="such as 2026-03-11T14:00, in the facility's zone")
        kind.add_argument("--end", metavar="TIME")
    for kind in (shift, incident, study):
        kind.add_argument("--out", type=Path, metavar="FILE", help="by default, a name with the report's time")
        kind.add_argument("--lang", choices=("en", "ru"), help="by default, that of your conversation")


def run(args: Namespace) -> None:
    given = {name: getattr(args, name, None) for name in ("number", "pvs", "title", "start", "end")}
    reply = (client := Client()).tool(f"{args.kind.title()}Report", args.lang, **given)
    file = reply["data"]["file"]
    save(client.open("GET", f"/api/files/{file['sha256']}"), path := args.out or Path(Path(file["name"]).name))
    tell(args, reply["data"] | {"file": str(path)}, f"{reply['blocks'][0]}\nSaved {path}.")
