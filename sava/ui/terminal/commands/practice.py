"""List the practice scenarios with your results, or check a scenario. To practise, say so in `sava chat`."""

from argparse import ArgumentParser, Namespace

from sava.ui.terminal.client import Client, tell


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--everyone", action="store_true", help="every trainee's results")
    check = parser.add_subparsers(dest="action").add_parser("check", help="doing nothing must fail, the reference pass")
    check.add_argument("scenario", metavar="NAME")
    check.add_argument("--seed", type=int)
    check.add_argument("--lang", choices=("en", "ru"), help="of the reference solution")


def run(args: Namespace) -> int:
    if args.action == "check":
        reply = Client().tool("CheckScenario", scenario=args.scenario, seed=args.seed, lang=args.lang)
    else:
        reply = Client().tool("PracticeProgress", everyone=args.everyone)
    tell(args, reply["data"], reply["text"])
    return int(not reply["data"].get("fair", True))
