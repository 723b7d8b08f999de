"""What a channel of a simulated machine is, and what its instrument reports."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sava.digital_twin.faults import Key, Simulation

INVALID = 3


@dataclass(frozen=True)
class Signal:
    name: str
    description: str
    device: str
    units: str = ""
    main: bool = False  # it is meant when only its device is named
    states: tuple[str, ...] = ()  # of an enum
    # A setpoint has:
    key: Key | None = None
    initial: float = 0
    limits: tuple[float, float] = (0, 1)
    command: bool = False  # it acts when written, and returns to 0
    # A measurement has:
    measure: Callable[[Any], float | None] | None = None  # None while there is nothing to measure
    noise: float = 0
    relative_noise: float = 0
    fast: bool = False  # it updates ten times a second, not once
    alarm_above: tuple[float, float] | None = None  # minor, major

    @property
    def ioc(self) -> str:
        return self.name.partition(":")[0]


class Measured(NamedTuple):
    value: float
    severity: int = 0


class Instruments:
    """Adds noise, alarms and the instruments' own faults to the machine's true values."""

    def __init__(self, plant: Simulation, seed: int | None = None) -> None:
        self._plant, self._noise = plant, np.random.default_rng(seed)
        self._last: dict[str, Measured] = {}

    def read(self, signal: Signal) -> Measured | None:
        """None while the channel's IOC is away."""
        plant = self._plant
        if ("ioc-dropout", signal.ioc) in plant.faults:
            return None
        if signal.key:
            return Measured(plant.setpoints[signal.key])
        if ("stuck-pickup", signal.device) not in plant.faults or signal.name not in self._last:
            self._last[signal.name] = self._measure(signal)
        return self._last[signal.name]

    def _measure(self, signal: Signal) -> Measured:
        if signal.measure is None or (value := signal.measure(self._plant)) is None:
            return Measured(0.0, INVALID)
        if signal.relative_noise:
            value *= math.exp(self._noise.normal(0, signal.relative_noise))
        if signal.noise:
            value += self._noise.normal(0, signal.noise)
        return Measured(value, sum(value > limit for limit in signal.alarm_above or ()))
