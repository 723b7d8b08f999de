"""Run one service as its own process: in a cluster, or beside those of `sava up`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from sava.infra.home import Home
from sava.ui.terminal.client import home_path


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise ArgumentTypeError(f"{text!r} is not HOST:PORT")
    return host, int(port)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("service", metavar="SERVICE")
    parser.add_argument("--monitor", type=_address, metavar="HOST:PORT", help="serve /metrics, /healthz and /readyz")


def run(args: Namespace) -> None:
    from sava.wiring.cluster.service import run_service
    from sava.wiring.process import serve

    serve(run_service(Home(home_path()), args.service, args.monitor))
