"""Tell a range of time in order, and give the setpoints at its end. It touches nothing."""

from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, tell


def time_range(parser: ArgumentParser) -> None:
    form = "14:05, '2027-01-02 14:05' or ISO 8601, in the facility's zone unless it has its own"
    parser.add_argument("--from", dest="start", metavar="TIME", help=form)
    parser.add_argument("--to", dest="end", metavar="TIME", help="by default, now")


def arguments(parser: ArgumentParser) -> None:
    time_range(parser)
    parser.add_argument("--at", metavar="TIME", help="only the setpoints, as of this moment")
    parser.add_argument("--request", metavar="CORRELATION", help="one request, with all that it caused")
    parser.add_argument("--page-loads", action="store_true", help="also what web pages looked up for themselves")
    parser.add_argument("--lang", choices=("en", "ru"))


def run(args: Namespace) -> None:
    span = {"start": args.at or args.start, "end": args.at or args.end}
    options = {"lang": args.lang, "page_loads": args.page_loads}
    replay = Client().call("GET", "/api/audit/replay", correlation=args.request, **options, **span)
    tell(args, replay, replay.pop("text"))
