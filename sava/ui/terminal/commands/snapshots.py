"""List the snapshots, or import BURT .snap files."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sava.ui.terminal.client import Client, Stop, read_upload, tell


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="list them")
    files = actions.add_parser("import", help="keep each file as a snapshot")
    files.add_argument("files", metavar="FILE", type=Path, nargs="+")
    files.add_argument("--name", help="for one file; by default, the file's own name")


def run(args: Namespace) -> None:
    client = Client()
    if args.action != "import":
        reply = client.tool("ListSnapshots")
        return tell(args, reply["data"]["snapshots"], reply["text"])
    if args.name and len(args.files) > 1:
        raise Stop("--name is for one file.")
    for path in args.files:
        stored = client.call("POST", "/api/files", read_upload(path), name=path.name)
        name = args.name or path.stem[:80]
        reply = client.tool("ImportSnapshot", snapshot=name, sha256=stored["sha256"], source=path.name)
        tell(args, reply["data"], reply["text"])
    return None
