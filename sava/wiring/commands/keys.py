"""List and replace the keys of the groups' agents, and open a task's sealed record with the auditor's."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from sava.ui.terminal.client import Client, Stop, home_path, tell


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="the groups, their members and their present keys")
    rotate = actions.add_parser("rotate", help="replace a key; the old one still opens old messages")
    rotate.add_argument("party", metavar="PARTY", help="a group, lead or auditor")
    rotate.add_argument("--keys", type=Path, metavar="FOLDER", help="make it there; SAVA gets only its public half")
    record = actions.add_parser("open", help="check and read a task's messages")
    record.add_argument("number", type=int, metavar="TASK")
    record.add_argument("--keys", type=Path, metavar="FOLDER", help="by default, the installation's")


def run(args: Namespace) -> None:
    client = Client()
    if args.action not in ("rotate", "open"):
        reply = client.tool("ListGroups")
        return tell(args, reply["data"], reply["text"])

    from pydantic import ValidationError

    from sava.core.values import Trouble

    try:
        return _rotate(args, client) if args.action == "rotate" else _open(args, client)
    except Trouble as trouble:
        raise Stop(trouble.problem.en) from None
    except ValidationError:
        raise Stop("A party is a group's name, lead or auditor: see `sava keys`.") from None


def _rotate(args: Namespace, client: Client) -> None:
    from sava.infra.keyring import FolderKeyring

    own = FolderKeyring(args.keys) if args.keys else None
    reply = client.tool("RotateKey", party=args.party, key=own and own.create(args.party).model_dump(mode="json"))
    if own:
        own.trust(reply["data"]["facility"])
    tell(args, reply["data"], reply["text"] + f" Its only copy is in {args.keys}: back that up." * bool(own))


def _open(args: Namespace, client: Client) -> None:
    from sava.core.tasks.keys import Box
    from sava.core.values import Refused
    from sava.infra.keyring import FolderKeyring, key_folder

    keyring = FolderKeyring(args.keys or key_folder(home_path()))
    record = client.call("GET", f"/api/tasks/{args.number}/record")
    directory = keyring.newest(tuple(record["directories"]))

    def opened(message: dict[str, Any]) -> dict[str, Any]:
        box, context = Box.model_validate(message.pop("box")), message.pop("context")
        try:
            content = keyring.open(box, context, directory.signer(box.signer, message["sender"], message["seq"]))
        except Refused as refusal:
            return message | {"problem": refusal.problem.en}
        return message | {"content": json.loads(content)}

    def told(m: dict[str, Any]) -> str:
        said = m.get("problem") or json.dumps(m["content"], ensure_ascii=False)
        return f"{m['seq']} {m['at']} {m['group']}: {m['kind']} from {m['sender']}\n  {said}"

    messages = list(map(opened, record["messages"]))
    tell(args, messages, "\n".join(map(told, messages)))
