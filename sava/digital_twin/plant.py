"""The machine behind the channels: from setpoints to what an instrument would see, before noise."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

from sava.digital_twin.beam import NOMINAL_POWER_MW, Beamline, Spot, nominal_hardware
from sava.digital_twin.faults import Key, Simulation
from sava.digital_twin.lattice import LATTICE, SECTIONS, elements

DIPOLE_A = 100.0
DETUNING_DEG_PER_K = 4.0
DARK_NC = 0.05  # below this, pickups and screens see nothing
GAS_PER_GAUGE = 0.1  # the share of a leak's pressure that gets past one more pump
SCATTERING_PER_MBAR = 1e4  # the share of the beam that gas takes, around one gauge
_SECTION_NUMBER = {e.name: list(SECTIONS).index(e.section) + 1 for e in LATTICE}
_LAST_IN_SECTION = {number: name for name, number in _SECTION_NUMBER.items() if name}


class Plant(Simulation):
    def __init__(self, seed: int, setpoints: dict[Key, float], iocs: Sequence[str] = ()) -> None:
        victims: dict[str, Sequence[str]] = {
            "corrector-drift": [e.name for e in elements("corrector")],
            "stuck-pickup": [e.name for e in elements("pickup")],
            "klystron-trip": [e.name for e in elements("structure")],
            "vacuum-leak": [f"VG{index + 1}" for index in range(2 * len(SECTIONS))],
            # The other loops cool no accelerating structure.
            "cooling-drift": [f"CW{_SECTION_NUMBER[e.name]}" for e in elements("structure")],
        }
        super().__init__(setpoints, victims | ({"ioc-dropout": iocs} if iocs else {}))
        self.beamline = Beamline(seed)
        self._hardware: dict[Key, float] = {}
        self._beam: dict[str, Spot] = {}
        self.advance()

    def advance(self, seconds: float = 0) -> None:
        super().advance(seconds)
        hardware = {key: self.delivered(*key) for key in nominal_hardware() if key[1] != "field"}
        hardware |= {(e.name, "field"): self.delivered(e.name, "current") / DIPOLE_A for e in elements("dipole")}
        if hardware != self._hardware:
            self._hardware, self._beam = hardware, self.beamline.track(hardware)

    def write(self, key: Key, value: float) -> None:
        device, quantity = key
        if value and quantity in ("reset", "enable"):
            self.faults.pop(("klystron-trip", device), None)
        if quantity != "reset":
            super().write(key, value)

    def truth(self) -> dict[str, Any]:
        pickups, toroids = ([e.name for e in elements(kind)] for kind in ("pickup", "toroid"))
        return super().truth() | {
            "orbit_mm": {p: {name: self.position(name, axis) for name in pickups} for axis, p in enumerate("xy")},
            "emittance_um": dict(zip("xy", (1e6 * self.beamline.emittance_m).tolist(), strict=True)),
            "charge_nc": {name: self.charge(name) for name in toroids},
            "energy_mev": self._beam["FC2"].energy_mev,
        }

    def tripped(self, device: str) -> bool:
        return ("klystron-trip", device) in self.faults

    def kick(self, device: str, plane: str) -> float:
        """As the supply itself reports it."""
        return self.setpoints[device, plane] + self.drift(device, plane, as_read=True)

    def delivered(self, device: str, quantity: str) -> float:
        value = self.setpoints[device, quantity]
        if quantity in ("x", "y"):
            return value + self.drift(device, quantity)
        if quantity == "temp":
            return value + self.amount("cooling-drift", device)
        if quantity == "enable":
            return 0 if self.tripped(device) else value
        if quantity == "power":
            return value * self.delivered(device, "enable")
        if quantity == "phase":  # a warm structure is longer, and slips in phase
            return value + DETUNING_DEG_PER_K * (self.delivered(f"CW{_SECTION_NUMBER[device]}", "temp") - 30)
        return value

    def _emitted_nc(self) -> float:
        gun = {quantity: self.delivered("GUN", quantity) for quantity in ("beam", "voltage", "heater", "bias")}
        emission = min(1.0, gun["heater"] / 1.5) ** 8 * float((gun["voltage"] / 100) ** 1.5)
        return gun["beam"] * emission * max(0.0, 2 - gun["bias"] / 60)

    def charge(self, device: str) -> float:
        valves_open = all(self.delivered(f"VV{n}", "open") for n in range(1, _SECTION_NUMBER[device] + 1))
        gas_mbar = sum(map(self._leaked_mbar, range(1, 2 * _SECTION_NUMBER[device] + 1))) if self.faults else 0
        unscattered = math.exp(-SCATTERING_PER_MBAR * gas_mbar)
        return self._emitted_nc() * self._beam[device].transmission * valves_open * unscattered

    def _leaked_mbar(self, gauge: int) -> float:
        """Gas spreads both ways as far as the first closed valve. Each section has one at its entrance."""
        mbar = 0.0
        for kind, device in self.faults:
            if kind == "vacuum-leak":
                first, last = sorted((gauge, int(device[2:])))
                if all(self.delivered(f"VV{n}", "open") for n in range((first + 1) // 2 + 1, (last + 1) // 2 + 1)):
                    mbar += self.amount(kind, device) * GAS_PER_GAUGE ** (last - first)
        return mbar

    def position(self, device: str, axis: int) -> float | None:
        return 1e3 * float(self._beam[device].position_m[axis]) if self.charge(device) > DARK_NC else None

    def size(self, device: str, axis: int) -> float | None:
        return 1e3 * float(self._beam[device].size_m[axis]) if self.charge(device) > DARK_NC else None

    def energy(self, device: str) -> float | None:
        return self._beam["FC2"].energy_mev if self.charge("FC2") > DARK_NC else None

    def reflected_power(self, device: str) -> float:
        detuning_k = self.delivered(f"CW{_SECTION_NUMBER[device]}", "temp") - 30
        return self.delivered(device, "power") * (0.01 + 0.002 * detuning_k**2)

    def modulator_voltage(self, device: str) -> float:
        return 250 * float((self.delivered(device, "power") / NOMINAL_POWER_MW) ** 0.4)

    def coil_temperature(self, device: str) -> float:
        full = {"x": 2, "y": 2, "k1": 8, "current": 150}
        load = sum((self.delivered(device, q) / most) ** 2 for q, most in full.items() if (device, q) in self.setpoints)
        return self.delivered(f"CW{_SECTION_NUMBER[device]}", "temp") + 12 * load

    def _lost_nc(self, section: int) -> float:
        entering = self.charge(_LAST_IN_SECTION[section - 1]) if section > 1 else self._emitted_nc()
        return entering - self.charge(_LAST_IN_SECTION[section])

    def pressure(self, device: str) -> float:
        index = int(device[2:])
        base_mbar = 2e-9 * (1 + zlib.crc32(b"%d" % index) % 30 / 10)
        desorbed_mbar = 3e-8 * self._lost_nc((index + 1) // 2)  # a lost beam drives gas off the wall
        return base_mbar + desorbed_mbar + self._leaked_mbar(index)

    def pump_current(self, device: str) -> float:
        return 1e9 * self.pressure(device)

    def pump_voltage(self, device: str) -> float:
        return 5 / (1 + self.pump_current(device) / 1e5)

    def dose_rate(self, device: str) -> float:
        return 0.15 + 200 * self._lost_nc(int(device[2:]))
