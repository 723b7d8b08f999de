"""List, show and cancel delegated tasks, and revise or approve their drafts. `sava ask` opens one."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from sava.ui.terminal.client import Client, tell


def _versioned(text: str) -> tuple[str, int]:
    group, _, version = text.partition("=")
    if not version.isdecimal():
        raise ArgumentTypeError("give the group and the version that you read, such as rf=1")
    return group, int(version)


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="the latest, with their state and cost")
    show = actions.add_parser("show", help="its state or summary, and your groups' drafts")
    cancel = actions.add_parser("cancel", help="end it with no summary")
    revise = actions.add_parser("revise", help="change a draft of your group")
    approve = actions.add_parser("approve", help="let drafts go out")
    for action in (show, cancel, revise, approve):
        action.add_argument("number", type=int, metavar="N")
    approve.add_argument("versions", nargs="+", type=_versioned, metavar="GROUP=VERSION")
    revise.add_argument("group", metavar="GROUP")
    revise.add_argument("--status", choices=("on_track", "at_risk", "blocked"))
    revise.add_argument("--blockers", nargs="*", metavar="TEXT", help="all of them; none clears the list")
    revise.add_argument("--ready-by", metavar="YYYY-MM-DD")
    revise.add_argument("--help-needed", metavar="TEXT")
    revise.add_argument("--cite", nargs="+", default=[], metavar="ID", help="logbook:N, incident:N or channel:NAME")


def run(args: Namespace) -> None:
    client = Client()
    if args.action == "show":
        reply = client.call("GET", f"/api/tasks/{args.number}")
    elif args.action == "cancel":
        reply = client.tool("CancelTask", task=args.number)
    elif args.action == "approve":
        reply = client.tool("ApproveDrafts", task=args.number, versions=dict(args.versions))
    elif args.action == "revise":
        changes = {name: getattr(args, name) for name in ("group", "status", "blockers", "ready_by", "cite")}
        reply = client.call("POST", f"/api/tasks/{args.number}/revisions", changes | {"help": args.help_needed})
    else:
        reply = client.call("GET", "/api/tasks")
        return tell(args, reply["data"]["tasks"], reply["text"])
    own = " ".join(f"{part['group']}={part['version']}" for part in reply["data"].get("parts", ()) if part["mine"])
    return tell(args, reply["data"], reply["text"] + f"\n\nsava tasks approve {args.number} {own}" * bool(own))
