"""Run one service as its own process, beside those of the installation in SAVA_HOME."""

from argparse import ArgumentParser, Namespace

from sava.infra.home import Home
from sava.ui.terminal.client import Stop, home_path


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("service", metavar="SERVICE")


def run(args: Namespace) -> None:
    from sava.wiring.process import serve

    home = Home(home_path())
    if not home.holder():
        raise Stop(f"SAVA is not running in {home.path}: start it with `sava up`.")
    serve(_run(home, args.service), home.folder("logs") / "services.log")


async def _run(home: Home, service: str) -> None:
    import asyncio

    from sava.services.agent import AGENTS
    from sava.services.runner import Runner
    from sava.wiring.assembly import discover, load_settings, open_site

    registry = discover()
    if service not in AGENTS:
        raise Stop(f"There is no service {service}; there are: {', '.join(sorted(AGENTS))}.")
    async with (
        open_site(home, registry, load_settings(home), alone=False) as site,
        Runner(AGENTS[service], site).running(may_lead=False),
    ):
        print(f"The {service} is running.", flush=True)
        await asyncio.Event().wait()
