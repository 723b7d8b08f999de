"""List, add or remove the PostgreSQL roles that may read the researchers' views."""

import re
from argparse import ArgumentParser, Namespace

from sava.infra.home import Home
from sava.ui.terminal.client import Stop, home_path, tell


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="list them")
    actions.add_parser("add", help="make a read-only role, or let an existing one read").add_argument("role")
    actions.add_parser("remove", help="take the right away; the role stays").add_argument("role")


def run(args: Namespace) -> None:
    import psycopg

    from sava.core.settings import DatabaseSettings
    from sava.infra.readers import Readers
    from sava.projections.published import SCHEMA
    from sava.wiring.assembly import discover, load_settings

    discover()
    if not (url := load_settings(Home(home_path()))[DatabaseSettings].url):
        raise Stop("SQL readers need PostgreSQL: set [database] url. `sava export` works with SQLite too.")
    if args.action == "add" and not re.fullmatch("[a-z_][a-z0-9_]{0,62}", args.role):
        raise Stop("A role's name is up to 63 small Latin letters, digits and underscores.")
    try:
        with psycopg.connect(url, connect_timeout=5) as connection:
            readers = Readers(connection, url, SCHEMA)
            if args.action == "remove" and args.role not in readers.names():
                raise Stop(f"{args.role} is not a reader.")
            if args.action == "remove":
                readers.remove(args.role)
            new, names = readers.add(args.role) if args.action == "add" else None, readers.names()
    except psycopg.errors.InvalidSchemaName:
        raise Stop("The views have not been built yet: run `sava up` first.") from None
    except psycopg.errors.InsufficientPrivilege as error:
        advice = "Have the database's administrator create the role, and run this again."
        raise Stop(f"PostgreSQL refused: {error.diag.message_primary}. {advice}") from None
    except psycopg.Error as error:
        raise Stop(f"PostgreSQL: {str(error).splitlines()[0]}") from None
    listed = f"Readers of {SCHEMA}: {', '.join(names) or 'none'}."
    tell(args, {"readers": names, "url": new}, listed + (f"\nThe password is shown only now:\n{new}" if new else ""))
