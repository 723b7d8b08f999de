"""Issue a token for a script or an outside agent; list and revoke tokens and sessions."""

from argparse import ArgumentParser, Namespace
from typing import Any
from urllib.parse import quote

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="your tokens and sessions; for an administrator, everyone's")
    new = actions.add_parser("new", help="print a new token, which is shown only this once")
    new.add_argument("label", nargs="?", default="", metavar="LABEL", help="what it is for")
    new.add_argument("--for", dest="name", metavar="NAME", help="whose name and role it has; by default, yours")
    new.add_argument("--agent", action="store_true", help="for an outside agent, which can propose and never confirm")
    new.add_argument("--days", type=float, help="by default, it lasts until revoked")
    actions.add_parser("revoke", help="end a token or a session").add_argument("id", metavar="ID")


def run(args: Namespace) -> None:
    client = Client()
    if args.action == "new":
        issued = client.call(
            "POST", "/api/tokens", {key: getattr(args, key) for key in ("name", "label", "agent", "days")}
        )
        tell(args, issued, issued["token"])
    elif args.action == "revoke":
        client.call("DELETE", f"/api/tokens/{quote(args.id, safe='')}")
        tell(args, {"revoked": args.id}, f"{args.id} is revoked.")
    else:
        passes = client.call("GET", "/api/tokens")
        tell(args, passes, "\n".join(map(_line, passes)) or "There are no tokens or sessions.")


def _line(held: dict[str, Any]) -> str:
    until = (held["expires_at"] or "revoked")[:10]
    return f"{held['id']}  {held['kind']:7}  {held['via']:8}  until {until:10}  {held['name']}  {held['label']}"
