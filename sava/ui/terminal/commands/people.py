"""List, add and remove people, change their roles, and give them sign-in codes."""

from argparse import ArgumentParser, Namespace
from typing import Any

from sava.ui.terminal.client import Client, tell

ROLES = ("knowledge", "observer", "operator", "admin")


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="everyone, with their roles")
    add = actions.add_parser("add", help="register a person, and print their first sign-in code")
    add.add_argument("name", metavar="NAME", help="as it will stand in the logbook")
    add.add_argument(
        "--role", choices=ROLES, default="observer", help="each includes those before it; observer if none"
    )
    role = actions.add_parser("role", help="change a person's role")
    role.add_argument("name", metavar="NAME")
    role.add_argument("role", choices=ROLES)
    actions.add_parser("remove", help="remove a person, with their sessions and tokens").add_argument("name")
    code = actions.add_parser("code", help="a one-time code for the web or `sava login`")
    code.add_argument("name", nargs="?", metavar="NAME", help="by default, yourself")


def run(args: Namespace) -> None:
    client = Client()
    if args.action == "add":
        person = client.call("POST", "/api/people", {"name": args.name, "role": args.role})
        code = client.call("POST", "/api/codes", {"name": person["name"]})
        tell(args, person | code, f"{person['name']} is added as {args.role}.\n{_invitation(code)}")
    elif args.action == "role":
        person = client.call("PUT", "/api/people", {"name": args.name, "role": args.role})
        tell(args, person, f"{args.name} now has the {args.role} role.")
    elif args.action == "remove":
        client.call("DELETE", "/api/people", name=args.name)
        tell(args, {"removed": args.name}, f"{args.name} is removed.")
    elif args.action == "code":
        code = client.call("POST", "/api/codes", {"name": args.name})
        tell(args, code, _invitation(code))
    else:
        people = client.call("GET", "/api/people")
        tell(args, people, "\n".join(f"{person['role']:10} {person['name']}" for person in people))


def _invitation(code: dict[str, Any]) -> str:
    return f"Code {code['code']} signs {code['name']} in once, within {code['minutes']:g} minutes: {code['link']}"
