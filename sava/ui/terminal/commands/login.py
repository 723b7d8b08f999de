"""Sign in with a one-time code: to a remote installation, or under your own name to the local one."""

import getpass
import json
import os
import sys
from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, Stop, login_path, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="URL", help="the installation's address, or a whole sign-in link")
    parser.add_argument("--code", help="by default, it is asked for")


def run(args: Namespace) -> None:
    web, _, linked = (args.url or "").partition("#code=")
    if web and not web.startswith(("http://", "https://")):
        raise Stop("The address must begin with http:// or https://. A code alone goes after --code.")
    login = {"web": web.rstrip("/"), "token": ""}
    client = Client(login)
    code = args.code or linked or (getpass.getpass("Code: ") if sys.stdin.isatty() else sys.stdin.readline().strip())
    session = client.call("POST", "/api/sign-in", {"code": code, "via": "terminal"})
    login_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(login_path(), "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump(login | {"token": session.pop("token")}, file)
    tell(args, session, f"Signed in to {client.running['web']} as {session['name']}. `sava logout` ends it.")
