"""A storage ring tracked by pyAT, with misaligned quadrupoles and steerers set in amperes."""

import warnings
from collections.abc import Iterator, Sequence
from importlib.resources import files
from operator import methodcaller
from pathlib import Path
from typing import Any

import at
import numpy as np

from sava.digital_twin.faults import KINDS, Key, Kind, Simulation
from sava.digital_twin.signals import Signal

RAD_PER_A, MOST_A = 1e-4, 10.0
ORBIT_RMS_M, APERTURE_M = 300e-6, 0.012
STORED_MA = 400.0
CELLS = 16
KINDS_IN_AMPERES = KINDS | {"corrector-drift": Kind(KINDS["corrector-drift"].what, (0.2, 0.5), MOST_A, "A", True, 60)}


class Layout:
    """A lattice with names for its pickups, and a steerer coil in each sextupole for the plane it acts on most."""

    def __init__(self, lattice: Path | None = None) -> None:
        with warnings.catch_warnings(action="ignore"):
            loaded = at.load_lattice(str(lattice or files("machine_data") / "soleil.m"))
            loaded = loaded.disable_6d(copy=True).develop()
        beta_m = loaded.get_optics(refpts=range(len(loaded)))[2].beta
        cells = (CELLS * loaded.get_s_pos(range(len(loaded))) / loaded.circumference).astype(int)
        self.pickups: dict[str, int] = {}
        self.steerers: dict[Key, Any] = {}
        elements, counts = [], dict[str, int]()

        def name(cell: int, family: str) -> str:
            stem = f"SR{min(cell + 1, CELLS):02}_{family}"
            counts[stem] = counts.get(stem, 0) + 1
            return f"{stem}{counts[stem]}"

        for element, cell, (beta_x, beta_y) in zip(loaded, cells, beta_m, strict=True):
            elements.append(element.deepcopy())
            if isinstance(element, at.Monitor) or element.FamName.upper().startswith("BPM"):
                self.pickups[name(cell, "BPM")] = len(elements) - 1
            elif isinstance(element, at.Sextupole):
                plane, family = ("x", "HCM") if beta_x > beta_y else ("y", "VCM")
                elements.append(at.Corrector(family, 0, [0, 0]))
                self.steerers[name(cell, family), plane] = elements[-1]
        if not self.pickups or len({plane for _, plane in self.steerers}) < 2:
            raise ValueError("the lattice needs monitors, and sextupoles to carry steerers for both planes")
        self.lattice = at.Lattice(elements, energy=loaded.energy, periodicity=1)

    def signals(self) -> Iterator[Signal]:
        for device in self.pickups:
            for axis, (letter, side) in enumerate((("X", "horizontal"), ("Y", "vertical"))):
                position = {"measure": methodcaller("position", device, axis), "noise": 0.5, "fast": True, "main": True}
                yield Signal(f"{device}:POS_{letter}", f"Ring BPM {side} beam position", device, "um", **position)  # type: ignore[arg-type]
        for device, plane in self.steerers:
            what = f"Ring {'horizontal' if plane == 'x' else 'vertical'} corrector current"
            limits, readback = (-MOST_A, MOST_A), methodcaller("current", device, plane)
            yield Signal(f"{device}:I_SP", f"{what} setpoint", device, "A", True, key=(device, plane), limits=limits)
            yield Signal(f"{device}:I_RB", f"{what} readback", device, "A", measure=readback, noise=2e-4)
        trim = "Ring quadrupole trim setpoint, all focusing families"
        yield Signal("SR00_QTRIM:K_SP", trim, "SR00_QTRIM", "%", True, key=("SR00_QTRIM", "k"), limits=(-0.5, 0.5))
        stored = methodcaller("stored_ma")
        yield Signal(
            "SR00_DCCT:CURRENT", "Ring beam current", "SR00_DCCT", "mA", True, measure=stored, noise=0.01, fast=True
        )


class Ring(Simulation):
    """Once the beam has a closed orbit inside the aperture again, it is back: injection is not simulated."""

    kinds = KINDS_IN_AMPERES

    def __init__(self, layout: Layout, seed: int, setpoints: dict[Key, float]) -> None:
        steerers = [device for device, _ in layout.steerers]
        victims: dict[str, Sequence[str]] = {"corrector-drift": steerers, "stuck-pickup": list(layout.pickups)}
        super().__init__(setpoints, victims | {"ioc-dropout": [*layout.pickups, *steerers]})
        self._layout, self._row = layout, {name: row for row, name in enumerate(layout.pickups)}
        random = np.random.default_rng(seed)
        self._rad_per_a = {key: RAD_PER_A * random.uniform(0.9, 1.1) for key in layout.steerers}
        quadrupoles = [element for element in layout.lattice if isinstance(element, at.Quadrupole)]
        self._focusing = [(element, element.PolynomB[1]) for element in quadrupoles if element.PolynomB[1] > 0]
        offsets_m = random.normal(0, 1e-7, (len(quadrupoles), 2))
        for _ in range(2):  # first tiny offsets, to learn the scale that gives the usual orbit
            for element, (dx, dy) in zip(quadrupoles, offsets_m, strict=True):
                element.T1, element.T2 = np.array([-dx, 0, -dy, 0, 0, 0]), np.array([dx, 0, dy, 0, 0, 0])
            offsets_m = offsets_m * ORBIT_RMS_M / np.sqrt(np.mean(self._track() ** 2, axis=0))
        if not np.isfinite(offsets_m).all():
            raise ValueError("the lattice has no closed orbit, or no quadrupoles to misalign")
        self._hardware: dict[Key, float] = {}
        self.advance()

    def advance(self, seconds: float = 0) -> None:
        super().advance(seconds)
        hardware = {key: value + self.drift(*key) for key, value in self.setpoints.items()}
        if hardware != self._hardware:
            for key, element in self._layout.steerers.items():
                element.KickAngle["xy".index(key[1])] = hardware[key] * self._rad_per_a[key]
            for element, k1 in self._focusing:
                element.PolynomB[1] = k1 * (1 + hardware["SR00_QTRIM", "k"] / 100)
            self._hardware, self._orbit_m = hardware, self._track()
            self._stored = bool((np.abs(self._orbit_m) < APERTURE_M).all())

    def _track(self) -> Any:
        with warnings.catch_warnings(action="ignore"):  # no closed orbit is NaN, and a lost beam
            return at.find_orbit4(self._layout.lattice, 0.0, list(self._layout.pickups.values()))[1][:, [0, 2]]

    def position(self, device: str, axis: int) -> float | None:
        return 1e6 * float(self._orbit_m[self._row[device], axis]) if self._stored else None

    def current(self, device: str, plane: str) -> float:
        return self.setpoints[device, plane] + self.drift(device, plane, as_read=True)

    def stored_ma(self) -> float:
        return STORED_MA * self._stored

    def truth(self) -> dict[str, Any]:
        orbit_mm = {
            plane: {name: 1e3 * float(m) if self._stored else None for name, m in zip(self._row, column, strict=True)}
            for plane, column in zip("xy", self._orbit_m.T, strict=True)
        }
        return super().truth() | {"orbit_mm": orbit_mm, "current_ma": self.stored_ma()}
