"""Link people's Telegram accounts, and decide what is allowed there."""

from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    link = actions.add_parser("link", help="let an account speak as a person")
    link.add_argument("name", metavar="NAME")
    link.add_argument("account", type=int, metavar="ID", help="the number that the bot tells at /start")
    unlink = actions.add_parser("unlink", help="cut a person's link")
    unlink.add_argument("name", metavar="NAME")
    unlink.set_defaults(account=None)
    group = actions.add_parser("group", help="let the bot answer in a group, where every member reads it")
    group.add_argument("chat", type=int, metavar="ID")
    confirming = actions.add_parser("confirming", help="allow confirming from Telegram on the real machine")
    for decision in (group, confirming):
        decision.add_argument("switch", choices=("on", "off"))


def run(args: Namespace) -> None:
    client = Client()
    if args.action in ("link", "unlink"):
        now = client.call("POST", "/api/telegram/links", {"name": args.name, "account": args.account})
    elif args.action == "group":
        now = client.call("POST", "/api/telegram/groups", {"chat": args.chat, "allowed": args.switch == "on"})
    elif args.action == "confirming":
        now = client.call("POST", "/api/telegram/confirming", {"allowed": args.switch == "on"})
    else:
        now = client.call("GET", "/api/telegram")
    lines = [
        f"Bot: {'configured' if now['configured'] else 'none; set [telegram] token in settings.toml and restart'}",
        f"Confirming from Telegram: {'on' if now['confirming'] else 'off'}",
        f"Groups: {', '.join(map(str, now['groups'])) or 'none'}",
        f"Linked accounts: {len(now['accounts'])}",
        *(f"  {name}  {account}" for name, account in now["accounts"].items()),
    ]
    tell(args, now, "\n".join(lines))
