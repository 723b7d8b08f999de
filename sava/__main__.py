"""The `sava` command. Each subcommand is a module with `run` and, if it takes any, `arguments`."""

import importlib
import json
import os
import re
import sys
from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from sava.ui.terminal.client import Stop, harmless

PACKAGES = ("sava.ui.terminal.commands", "sava.wiring.commands")


class Parser(ArgumentParser):
    """Takes `--json` at every level, and any negative number as a value."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-\.?\d")
        self.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON, for scripts")


def build_parser(wanted: str = "") -> Parser:
    root = Path(__file__).parent.parent
    modules = {
        path.stem: f"{package}.{path.stem}"
        for package in PACKAGES
        for path in root.joinpath(*package.split(".")).glob("[!_]*.py")
    }
    parser = Parser(prog="sava", description="An assistant for the operators of an EPICS accelerator.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in [wanted] if wanted in modules else sorted(modules):  # import no more than is needed
        module = importlib.import_module(modules[name])
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        if hasattr(module, "arguments"):
            module.arguments(command)
    return parser


def main() -> int:
    # SAVA's matrices are small, and idle BLAS threads spin on the cores that alarms need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    args = build_parser("".join(sys.argv[1:2])).parse_args()
    args.json = hasattr(args, "json")
    try:
        return int(args.run(args) or 0)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # whoever was reading, such as `head`, has enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (Stop, OSError, UnicodeError) as error:
        if args.json:
            print(json.dumps({"error": str(error)}))
        print(f"sava: {harmless(str(error))}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
