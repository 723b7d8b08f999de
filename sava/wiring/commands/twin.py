"""Break and mend the twin behind SAVA's back, or serve a storage ring to connect to."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from sava.digital_twin.backstage import Backstage, TwinError
from sava.digital_twin.faults import KINDS
from sava.infra.home import Home
from sava.ui.terminal.client import Stop, home_path, tell

OPTIONS = ("seed", "plane", "size", "over_s", "lasts_s", "hidden")


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    inject = actions.add_parser("inject", help="start a fault")
    kinds = "; ".join(f"{name}: {kind.what}" for name, kind in KINDS.items())
    inject.add_argument("fault", metavar="FAULT", choices=[*KINDS, "random"], help=f"{kinds}; or random")
    inject.add_argument("device", metavar="DEVICE", nargs="?")
    inject.add_argument("--seed", type=int, help="whatever is not given follows from it")
    inject.add_argument("--size", type=float, help="in mrad (A on the ring), mbar or K")
    inject.add_argument("--over", dest="over_s", type=float, metavar="SECONDS", help="how long it takes to get there")
    inject.add_argument("--for", dest="lasts_s", type=float, metavar="SECONDS", help="it then ends by itself")
    inject.add_argument("--plane", choices=("x", "y"), help="of a corrector")
    inject.add_argument("--hidden", action="store_true", help="the corrector's readback does not show its drift")
    clear = actions.add_parser("clear", help="mend every fault, or those named")
    clear.add_argument("fault", metavar="FAULT", nargs="?", choices=list(KINDS))
    clear.add_argument("device", metavar="DEVICE", nargs="?")
    actions.add_parser("faults", help="list the active faults")
    actions.add_parser("truth", help="print the true orbit, emittance and charge")
    ring = actions.add_parser("ring", help="serve a storage ring on loopback until Ctrl-C; needs the `ring` extra")
    ring.add_argument("--port", type=int, default=15064)
    ring.add_argument("--seed", type=int, default=1, help="its errors follow from it")
    ring.add_argument("--lattice", type=Path, help="any file that pyAT loads; by default its SOLEIL")
    ring.add_argument("--files", type=Path, metavar="FOLDER", help="write its channel list and description there")


def run(args: Namespace) -> None:
    twin = Backstage(home_path() / "data")
    try:
        if args.action == "ring":
            _serve_ring(args)
        elif args.action == "inject":
            fault = twin.inject(args.fault, args.device, **{name: getattr(args, name) for name in OPTIONS})
            tell(args, fault, f"Injected {_fault(fault)}")
        elif args.action == "clear":
            faults = twin.clear(args.fault, args.device)
            tell(args, faults, "\n".join(f"Cleared {_fault(fault)}" for fault in faults) or "Nothing to clear.")
        elif args.action == "faults":
            faults = twin.faults()
            lines = (f"{_fault(fault)}, begun {fault['age_s']:.0f} s ago" for fault in faults)
            tell(args, faults, "\n".join(lines) or f"No fault is active. To inject: {', '.join(KINDS)}.")
        else:
            truth = twin.truth()
            tell(args, truth, "\n".join(f"{name}: {_figures(value)}" for name, value in truth.items()))
    except TwinError as error:
        raise Stop(str(error)) from None


def _serve_ring(args: Namespace) -> None:
    from sava.infra.processes import free_port

    home = Home(home_path())
    if home.load(home.installation).get("machine") == "twin":
        raise Stop(f"{home.path} belongs to the linac's twin; set SAVA_HOME to another folder for the ring.")
    if not 0 < args.port < 65536 or free_port(args.port) != args.port:
        raise Stop(f"Port {args.port} is not free: give another with --port.")
    if args.seed < 0:
        raise Stop("A seed is a whole number from 0 up.")
    try:
        from sava.digital_twin import ioc, ring, ring_files
    except ModuleNotFoundError:
        raise Stop("The ring needs pyAT: install SAVA with its `ring` extra.") from None
    try:
        layout = ring.Layout(args.lattice)
        signals = list(layout.signals())
        twin = ioc.Twin(partial(ring.Ring, layout), signals, args.seed, home.folder("data") / "ring.json")
    except Exception as error:  # pyAT's loaders run the file's own expressions, and raise whatever those do
        raise Stop(f"Can't make a ring of {args.lattice}: {error}") from None
    if args.files:
        ring_files.write(signals, args.files)
    facts = {"epics": f"127.0.0.1:{args.port}", "pickups": len(layout.pickups), "correctors": len(layout.steerers)}
    words = "A ring of {pickups} pickups and {correctors} correctors is served at {epics}. Ctrl-C stops it."
    twin.run(args.port, ready=lambda: tell(args, facts, words.format_map(facts)))


def _fault(fault: dict[str, Any]) -> str:
    words = f"{fault['kind']} at {fault['device']} {fault['plane']}".rstrip()
    words += f": {fault['size']:+g} {fault['units']}" if fault["units"] else ""
    words += f" over {fault['over_s']:g} s" if fault["over_s"] else ""
    words += f", for {fault['lasts_s']:g} s" if fault["lasts_s"] else ""
    return f"{words}, hidden from its readback" if fault["hidden"] else words


def _figures(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_fault, value)) or "none"
    if isinstance(value, dict):
        return "(" + ", ".join(f"{name} {_figures(item)}" for name, item in value.items()) + ")"
    return "no beam" if value is None else f"{value:.4g}"
