"""Break and mend the twin behind SAVA's back."""

from argparse import ArgumentParser, Namespace
from typing import Any

from sava.digital_twin.backstage import Backstage, TwinError
from sava.digital_twin.faults import KINDS
from sava.ui.terminal.client import Stop, home_path, tell

OPTIONS = ("seed", "plane", "size", "over_s", "lasts_s", "hidden")


def arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    inject = actions.add_parser("inject", help="start a fault")
    kinds = "; ".join(f"{name}: {kind.what}" for name, kind in KINDS.items())
    inject.add_argument("fault", metavar="FAULT", choices=[*KINDS, "random"], help=f"{kinds}; or random")
    inject.add_argument("device", metavar="DEVICE", nargs="?")
    inject.add_argument("--seed", type=int, help="whatever is not given follows from it")
    inject.add_argument("--size", type=float, help="in mrad, mbar or K")
    inject.add_argument("--over", dest="over_s", type=float, metavar="SECONDS", help="how long it takes to get there")
    inject.add_argument("--for", dest="lasts_s", type=float, metavar="SECONDS", help="it then ends by itself")
    inject.add_argument("--plane", choices=("x", "y"), help="of a corrector")
    inject.add_argument("--hidden", action="store_true", help="the corrector's readback does not show its drift")
    clear = actions.add_parser("clear", help="mend every fault, or those named")
    clear.add_argument("fault", metavar="FAULT", nargs="?", choices=list(KINDS))
    clear.add_argument("device", metavar="DEVICE", nargs="?")
    actions.add_parser("faults", help="list the active faults")
    actions.add_parser("truth", help="print the true orbit, emittance and charge")


def run(args: Namespace) -> None:
    twin = Backstage(home_path() / "data")
    try:
        if args.action == "inject":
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
