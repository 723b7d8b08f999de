"""Faults that can be injected, and what any simulated machine needs in order to suffer them."""

import math
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

Key = tuple[str, str]  # a device and one of its quantities


class Kind(NamedTuple):
    what: str
    sizes: tuple[float, float] | None = None  # the usual range; None if it has no size
    most: float = 0
    units: str = ""
    signed: bool = False
    over_s: float = 0


KINDS = {
    "corrector-drift": Kind("a corrector's supply drifts from its setpoint", (0.1, 0.25), 2, "mrad", True, 60),
    "stuck-pickup": Kind("a pickup repeats its last position"),
    "klystron-trip": Kind("a klystron's interlock takes its power away"),
    "vacuum-leak": Kind("the pressure rises near a gauge", (4e-7, 4e-6), 1e-3, "mbar", False, 60),
    "cooling-drift": Kind("a water loop drifts from its temperature", (1.5, 3.5), 20, "K", True, 120),
    "ioc-dropout": Kind("an IOC's channels disconnect"),
}


@dataclass(frozen=True)
class Fault:
    kind: str
    device: str
    since_s: float  # by the machine's clock
    plane: str = ""
    size: float = 0
    units: str = ""
    over_s: float = 0  # how long it takes to reach its size
    lasts_s: float | None = None  # None: until it is cleared
    hidden: bool = False  # the supply's own readback does not show the drift

    def amount(self, time_s: float) -> float:
        return self.size * (min(1.0, (time_s - self.since_s) / self.over_s) if self.over_s else 1)


class Simulation:
    """A machine with setpoints, a clock and faults. Time passes only in `advance`."""

    kinds = KINDS

    def __init__(self, setpoints: dict[Key, float], victims: dict[str, Sequence[str]]) -> None:
        self.setpoints, self.victims = setpoints, victims
        self.time_s = 0.0
        self.faults: dict[tuple[str, str], Fault] = {}

    def advance(self, seconds: float = 0) -> None:
        """Let time pass, and bring the beam up to date with the hardware."""
        self.time_s += seconds
        self.faults = {k: f for k, f in self.faults.items() if self.time_s < f.since_s + (f.lasts_s or math.inf)}

    def write(self, key: Key, value: float) -> None:
        self.setpoints[key] = value

    def truth(self) -> dict[str, Any]:
        """What no instrument shows exactly."""
        now = self.time_s
        return {"faults": [asdict(f) | {"age_s": now - f.since_s, "now": f.amount(now)} for f in self.faults.values()]}

    def inject(
        self,
        kind: str,
        device: str | None = None,
        *,
        seed: int | None = None,
        plane: str | None = None,
        size: float | None = None,
        over_s: float | None = None,
        lasts_s: float | None = None,
        hidden: bool = False,
    ) -> Fault:
        """Whatever is not given follows from `seed`. The kind `random` does too."""
        draw = random.Random(seed)
        kind = draw.choice(list(self.victims)) if kind == "random" else kind
        if kind not in self.victims:
            raise ValueError(f"There is no fault {kind!r} here; there are: {', '.join(self.victims)}.")
        usual, victims, drift = self.kinds[kind], self.victims[kind], kind == "corrector-drift"
        drawn_device, drawn_plane, sign = draw.choice(victims), draw.choice("xy"), draw.choice((-1, 1))
        named = next((name for name in victims if name.casefold() == (device or drawn_device).casefold()), None)
        if named is None:
            shown = ", ".join(victims) if len(victims) <= 40 else f"{victims[0]} … {victims[-1]}"
            raise ValueError(f"{kind} can't happen to {device!r}, only to: {shown}.")
        if not drift and (plane or hidden):
            raise ValueError("Only corrector-drift has a plane, or can be hidden.")
        planes = [one for one in "xy" if (named, one) in self.setpoints]
        if plane and plane not in planes:
            raise ValueError(f"{named} steers in {' and '.join(planes)}.")
        drawn_plane = planes[0] if len(planes) == 1 else drawn_plane
        if usual.sizes is None and (size, over_s) != (None, None):
            raise ValueError(f"{kind} happens at once, and has no size.")
        least = -usual.most if usual.signed else 0
        if size is not None and not least <= size <= usual.most:
            raise ValueError(f"The size of {kind} is from {least:g} to {usual.most:g} {usual.units}.")
        if not 0 <= (over_s or 0) < math.inf or not (lasts_s is None or 0 < lasts_s < math.inf):
            raise ValueError("A time is a positive number of seconds.")
        if size is None and usual.sizes:
            size = float(f"{draw.uniform(*usual.sizes):.3g}") * (sign if usual.signed else 1)
        over_s, plane = usual.over_s if over_s is None else over_s, (plane or drawn_plane) if drift else ""
        fault = Fault(kind, named, self.time_s, plane, size or 0, usual.units, over_s, lasts_s, hidden)
        self.faults[kind, named] = fault
        self.advance()
        return fault

    def clear(self, kind: str | None = None, device: str | None = None) -> list[Fault]:
        """Mend the matching faults; by default all."""
        if kind and kind not in self.victims:
            raise ValueError(f"There is no fault {kind!r} here; there are: {', '.join(self.victims)}.")
        keys = [k for k in self.faults if kind in (None, k[0]) and (device or k[1]).casefold() == k[1].casefold()]
        cleared = [self.faults.pop(key) for key in keys]
        self.advance()
        return cleared

    def amount(self, kind: str, device: str) -> float:
        fault = self.faults.get((kind, device))
        return fault.amount(self.time_s) if fault else 0

    def drift(self, corrector: str, plane: str, *, as_read: bool = False) -> float:
        fault = self.faults.get(("corrector-drift", corrector))
        return fault.amount(self.time_s) if fault and fault.plane == plane and not (as_read and fault.hidden) else 0
