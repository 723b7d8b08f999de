"""List what the watchdog watches, or import or remove a Phoebus alarm tree."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sava.ui.terminal.client import Client, Stop, tell

LARGEST_BYTES, MOST_FILES = 20 * 2**20, 2000
INCLUDE = "{http://www.w3.org/2001/XInclude}include"


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="list watches, rules and trees")
    load = actions.add_parser("import", help="watch a tree's channels, in place of the tree of that name")
    load.add_argument("file", metavar="FILE", type=Path)
    load.add_argument("--name", help="by default, the name in the file")
    actions.add_parser("remove", help="stop watching a tree").add_argument("name", metavar="NAME")


def _pointed(root: Element, pointer: str) -> Element | None:
    """An XPointer is a path such as `element(/1/2)`, or an element's id."""
    if path := re.fullmatch(r"element\(/1((?:/[1-9]\d*)*)\)", pointer):
        for place in map(int, path[1].split("/")[1:]):
            if place > len(root):
                return None
            root = root[place - 1]
        return root
    return next((one for one in root.iter() if pointer in ("", one.get("id"), one.get("name"))), None)


def _whole(path: Path, above: tuple[Path, ...], opened: list[int]) -> Element:
    """The file with its includes in place."""
    from sava.core.alarm_tree import parse_xml

    opened.append(path.stat().st_size)
    if path in above:
        raise Stop(f"{path} includes itself.")
    if sum(opened) > LARGEST_BYTES or len(opened) > MOST_FILES:
        raise Stop(f"The tree is over 20 MB or {MOST_FILES} files.")
    try:
        root = parse_xml(path.read_bytes())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Stop(f"{path} can't be read as XML: {error}.") from None
    for parent, place, include in [(p, i, c) for p in root.iter() for i, c in enumerate(p) if c.tag == INCLUDE]:
        other = (path.parent / include.get("href", "")).resolve()
        if not other.is_file():
            raise Stop(f"{path} includes {include.get('href')}, which is no file beside it.")
        if (part := _pointed(_whole(other, (*above, path), opened), include.get("xpointer", ""))) is None:
            raise Stop(f"{other} has no {include.get('xpointer')}.")
        part.tag = "component" if part.tag == "config" else part.tag
        parent[place] = part
    return root


def whole_tree(path: Path) -> bytes:
    try:
        return bytes(ElementTree.tostring(_whole(path.resolve(), (), []), "utf-8"))
    except RecursionError:
        raise Stop(f"{path} is nested too deeply for an alarm tree.") from None


def run(args: Namespace) -> None:
    client = Client()
    if args.action == "import":
        stored = client.call("POST", "/api/files", whole_tree(args.file), name=args.file.name)
        reply = client.tool("ImportAlarmTree", sha256=stored["sha256"], tree=args.name)
    elif args.action == "remove":
        reply = client.tool("ImportAlarmTree", tree=args.name, remove=True)
    else:
        reply = client.tool("Watch", action="list")
    tell(args, reply["data"], reply["text"])
