"""Every channel of the twin: its name, what it means, and how its value follows from the plant."""

from collections.abc import Iterator
from functools import partial
from operator import methodcaller
from typing import Any

from sava.digital_twin.beam import NOMINAL_POWER_MW
from sava.digital_twin.lattice import SECTIONS, Element, elements
from sava.digital_twin.plant import DIPOLE_A, Plant
from sava.digital_twin.signals import Signal

ON_OFF = ("Off", "On")
PLANES = {"x": ("horizontal", "H", "X"), "y": ("vertical", "V", "Y")}


class Device:
    def __init__(self, system: str, section: str, name: str, title: str) -> None:
        self._name, self._stem = name, f"{system}-{section}:{name}"
        self._title = f"{'Transfer line' if section == 'TL1' else 'Linac'} {title} {name}"

    def signal(self, suffix: str, what: str, units: str = "", **rest: Any) -> Signal:
        return Signal(self._stem + suffix, f"{self._title} {what}", self._name, units, **rest)

    def setpoint(self, quantity: str, what: str, units: str, initial: float, low: float, high: float) -> Signal:
        key = self._name, quantity
        return self.signal(f"-{quantity}:Set", f"{what} setpoint", units, key=key, initial=initial, limits=(low, high))

    def switch(self, quantity: str, what: str, states: tuple[str, str] = ON_OFF, initial: int = 1) -> Signal:
        return self.signal(f"-{quantity}:Set", what, states=states, key=(self._name, quantity), initial=initial)

    def measured(self, quantity: str, what: str, units: str, method: str, *arguments: Any, **rest: Any) -> Signal:
        """Measured as `plant.method(device, *arguments)`."""
        measure = methodcaller(method, self._name, *arguments)
        return self.signal(f"-{quantity}:Mea", what, units, measure=measure, **rest)

    def readback(self, quantity: str, what: str, units: str, **rest: Any) -> Signal:
        return self.measured(quantity, f"{what} readback", units, "delivered", quantity, **rest)

    def coil(self) -> Signal:
        return self.measured("temp", "coil temperature", "degC", "coil_temperature", noise=0.03, alarm_above=(60, 75))


def _gun() -> Iterator[Signal]:
    gun = Device("GN", "LA1", "GUN", "electron gun")
    yield gun.switch("beam", "beam on/off")
    for quantity, what, units, initial, high, noise in (
        ("voltage", "high voltage", "kV", 100, 120, 0.02),
        ("heater", "cathode heater current", "A", 1.5, 2, 0.001),
        ("bias", "grid bias voltage", "V", 60, 150, 0.03),
    ):
        yield gun.setpoint(quantity, what, units, initial, 0, high)
        yield gun.readback(quantity, what, units, noise=noise, main=True)


def _klystron(e: Element) -> Iterator[Signal]:
    klystron = Device("RF", e.section, e.name, "RF klystron")
    measured = partial(klystron.measured, relative_noise=1e-3)
    yield klystron.switch("enable", "on/off")
    yield klystron.setpoint("power", "forward power", "MW", NOMINAL_POWER_MW, 0, 25)
    yield klystron.readback("power", "forward power", "MW", noise=0.01, main=True)
    yield klystron.setpoint("phase", "phase", "deg", 0, -90, 90)
    yield klystron.readback("phase", "phase", "deg", noise=0.05, main=True)
    yield measured("reflected", "reflected power", "MW", "reflected_power", noise=0.002, alarm_above=(1, 2))
    yield measured("modulator", "modulator voltage", "kV", "modulator_voltage")
    status = partial(klystron.signal, fast=True)
    yield status("-state:Sts", "status", states=ON_OFF, measure=methodcaller("delivered", e.name, "enable"))
    tripped = methodcaller("tripped", e.name)
    yield status("-interlock:Sts", "interlock", states=("OK", "Tripped"), measure=tripped, alarm_above=(0, 0))
    yield klystron.signal(
        "-reset:Cmd", "interlock reset", states=("Idle", "Reset"), key=(e.name, "reset"), command=True
    )


def _magnets() -> Iterator[Signal]:
    for e in elements("corrector"):
        # The linac's corrector supplies share one rack, in its first section.
        corrector = Device("MG", "TL1" if e.section == "TL1" else "LA1", e.name, "corrector")
        for plane, (side, letter, _) in PLANES.items():
            kick = {"key": (e.name, plane), "limits": (-2, 2), "main": True}
            yield corrector.signal(f":{letter}KICK", f"{side} kick setpoint", "mrad", **kick)
            yield corrector.measured(f"kick{letter}", f"{side} kick readback", "mrad", "kick", plane, noise=2e-4)
        yield corrector.coil()
    for e in elements("quadrupole"):
        quadrupole = Device("MG", e.section, e.name, "quadrupole")
        yield quadrupole.setpoint("k1", "strength", "1/m^2", e.strength, -8, 8)
        yield quadrupole.readback("k1", "strength", "1/m^2", noise=2e-4, main=True)
        yield quadrupole.coil()
    for e in elements("dipole"):
        dipole = Device("MG", e.section, e.name, "dipole")
        yield dipole.setpoint("current", "current", "A", DIPOLE_A, 0, 150)
        yield dipole.readback("current", "current", "A", noise=0.002, main=True)
        yield dipole.coil()


def _diagnostics() -> Iterator[Signal]:
    for e in elements("pickup"):
        pickup = Device("BI", e.section, e.name, "pickup")
        for axis, (side, _, letter) in enumerate(PLANES.values()):
            position = {"noise": 0.002, "fast": True, "main": True}
            yield pickup.measured(f"fastAv{letter}", f"{side} beam position", "mm", "position", axis, **position)
        yield pickup.measured("sum", "sum signal", "V", "charge", noise=0.002)
    for e in elements("screen"):
        screen = Device("BI", e.section, e.name, "screen")
        for axis, (side, _, letter) in enumerate(PLANES.values()):
            size = {"relative_noise": 0.005, "fast": True, "main": True}
            yield screen.measured(f"sigma{letter}", f"{side} beam size", "mm", "size", axis, **size)
    for e in elements("toroid"):
        toroid = Device("BI", e.section, e.name, "charge monitor")
        yield toroid.measured("charge", "bunch charge", "nC", "charge", noise=0.002, fast=True, main=True)
    spectrometer = Device("BI", "TL1", "SP1", "spectrometer")
    yield spectrometer.measured("energy", "beam energy", "MeV", "energy", noise=0.02, main=True)


def _services() -> Iterator[Signal]:
    for number, section in enumerate(SECTIONS, start=1):
        valve = Device("VA", section, f"VV{number}", "vacuum valve")
        yield valve.switch("open", "open/closed", ("Closed", "Open"))
        for index in (2 * number - 1, 2 * number):
            gauge = Device("VA", section, f"VG{index}", "vacuum gauge")
            pressure = {"relative_noise": 0.02, "alarm_above": (1e-7, 1e-6), "main": True}
            yield gauge.measured("pressure", "pressure", "mbar", "pressure", **pressure)
            pump = Device("VA", section, f"IP{index}", "ion pump")
            yield pump.measured("current", "current", "uA", "pump_current", relative_noise=0.02, main=True)
            yield pump.measured("voltage", "voltage", "kV", "pump_voltage", noise=0.002)
        loop = Device("CW", section, f"CW{number}", "cooling water loop")
        yield loop.setpoint("temp", "temperature", "degC", 30, 25, 40)
        yield loop.readback("temp", "temperature", "degC", noise=0.01, main=True, alarm_above=(35, 38))
        yield loop.setpoint("flow", "flow", "l/min", 40, 10, 60)
        yield loop.readback("flow", "flow", "l/min", noise=0.1)
        monitor = Device("RP", section, f"RM{number}", "radiation monitor")
        dose = {"relative_noise": 0.05, "alarm_above": (10, 100), "main": True}
        yield monitor.measured("dose", "dose rate", "uSv/h", "dose_rate", **dose)


SIGNALS = [
    *_gun(),
    *(s for e in elements("structure") for s in _klystron(e)),
    *_magnets(),
    *_diagnostics(),
    *_services(),
]


def linac(seed: int, setpoints: dict[tuple[str, str], float] | None = None) -> Plant:
    """The linac at its nominal settings, but for `setpoints`."""
    nominal = {signal.key: signal.initial for signal in SIGNALS if signal.key}
    return Plant(seed, nominal | (setpoints or {}), iocs=sorted({signal.ioc for signal in SIGNALS}))
