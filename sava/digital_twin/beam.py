"""The beam that the hardware's true state produces, errors included."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sava.digital_twin import optics
from sava.digital_twin.lattice import GAIN_MEV, INJECTION_MEV, LATTICE, Element, elements
from sava.digital_twin.optics import Matrix

ELECTRON_MEV = 0.511
APERTURE_M = 0.012
WORST_OFFSET_M = 200e-6
NOMINAL_POWER_MW = 20.0
# What the devices really deliver, by (device, quantity): "x" and "y" in mrad, "k1", "field", "power", "phase".
Hardware = Mapping[tuple[str, str], float]


class Spot(NamedTuple):
    """The beam at the end of one element. Arrays hold x, then y."""

    position_m: Matrix
    size_m: Matrix
    energy_mev: float
    transmission: float


def nominal_hardware() -> dict[tuple[str, str], float]:
    hardware = {(e.name, plane): 0.0 for e in elements("corrector") for plane in "xy"}
    hardware |= {(e.name, "k1"): e.strength for e in elements("quadrupole")}
    hardware |= {(e.name, "field"): 1.0 for e in elements("dipole")}
    for structure in elements("structure"):
        hardware |= {(structure.name, "power"): NOMINAL_POWER_MW, (structure.name, "phase"): 0.0}
    return hardware


class Beamline:
    def __init__(self, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.emittance_m = random.uniform(4e-6, 8e-6, 2)  # normalised
        self.calibration = {e.name: random.uniform(0.9, 1.1, 2) for e in elements("corrector")}
        self.offset_m = {e.name: random.normal(0, 1e-4, 2) for e in elements("quadrupole") + elements("structure")}
        # The orbit is linear in the offsets, so they can be scaled to give the linac its usual worst pickup.
        beam = self.track(nominal_hardware())
        worst_m = np.abs([spot.position_m for name, spot in beam.items() if name.startswith("PK")]).max(axis=0)
        scale = WORST_OFFSET_M * random.uniform(0.95, 1.1, 2) / worst_m
        self.offset_m = {name: offset * scale for name, offset in self.offset_m.items()}

    def track(self, hardware: Hardware) -> dict[str, Spot]:
        centre, energy_mev, design_mev, transmission = np.zeros((2, 2)), INJECTION_MEV, INJECTION_MEV, 1.0
        beta_m = 5.0
        sigma = np.array([np.diag([beta_m, 1 / beta_m]) * e * ELECTRON_MEV / energy_mev for e in self.emittance_m])
        spots = {}
        for element in LATTICE:
            # Magnets are calibrated for the design energy, and act harder on a beam that has less.
            maps, kick, gain_mev = self._transport(element, hardware, energy_mev, design_mev / energy_mev)
            axis = np.column_stack([self.offset_m.get(element.name, np.zeros(2)), np.zeros(2)])
            centre = np.einsum("pij,pj->pi", maps, centre - axis) + axis + kick
            sigma = maps @ sigma @ maps.transpose(0, 2, 1)
            energy_mev += gain_mev
            design_mev += GAIN_MEV * (element.kind == "structure")
            size_m = np.sqrt(sigma[:, 0, 0])
            margin = float(((APERTURE_M - np.abs(centre[:, 0])) / size_m).min())
            transmission = min(transmission, (1 + math.erf(margin / math.sqrt(2))) / 2)
            if element.name:
                spots[element.name] = Spot(centre[:, 0], size_m, energy_mev, transmission)
        return spots

    def _transport(self, e: Element, hardware: Hardware, mev: float, stiffness: float) -> tuple[Matrix, Matrix, float]:
        x = y = optics.drift(e.length_m)
        kick, gain_mev = np.zeros((2, 2)), 0.0
        if e.kind == "quadrupole":
            k1 = hardware[e.name, "k1"] * stiffness
            x, y = optics.lens(e.length_m, k1), optics.lens(e.length_m, -k1)
        elif e.kind == "corrector":
            kick[:, 1] = self.calibration[e.name] * (hardware[e.name, "x"], hardware[e.name, "y"]) * 1e-3 * stiffness
        elif e.kind == "dipole":
            x, dispersion = optics.bend(e.length_m, e.strength)
            kick[0] = dispersion * (1 - hardware[e.name, "field"] * stiffness)
        elif e.kind == "structure":
            amplitude = math.sqrt(hardware[e.name, "power"] / NOMINAL_POWER_MW)
            gain_mev = GAIN_MEV * amplitude * math.cos(math.radians(hardware[e.name, "phase"]))
            x = y = optics.structure(e.length_m, mev, mev + gain_mev)
        return np.array([x, y]), kick, gain_mev
