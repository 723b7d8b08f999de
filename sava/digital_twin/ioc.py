"""The twin as a Channel Access server."""

import asyncio
import itertools
import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from caproto import AccessRights, AlarmSeverity, AlarmStatus, ChannelDouble, ChannelEnum
from caproto.asyncio.server import Context

from sava.digital_twin.channels import SIGNALS, Signal
from sava.digital_twin.plant import Plant

TICK_S = 0.1


def _channel(signal: Signal, plant: Plant) -> Any:
    base: Any = ChannelEnum if signal.states else ChannelDouble

    class Channel(base):  # type: ignore[misc]
        def check_access(self, hostname: str, username: str) -> Any:
            return AccessRights.READ | AccessRights.WRITE if signal.key else AccessRights.READ

        async def verify_value(self, value: Any) -> Any:
            value = await super().verify_value(value)
            number = signal.states.index(value) if signal.states else float(value)
            if not math.isfinite(number):
                raise ValueError("not a finite number")
            if signal.key:
                plant.setpoints[signal.key] = number
            return value

    value = plant.setpoints[signal.key] if signal.key else 0.0
    if signal.states:
        return Channel(value=signal.states[int(value)], enum_strings=signal.states)
    low, high = signal.limits if signal.key else (0, 0)
    return Channel(value=float(value), units=signal.units, precision=4, lower_ctrl_limit=low, upper_ctrl_limit=high)


class QuietContext(Context):  # type: ignore[misc]
    async def broadcast_beacon_loop(self) -> None:
        """No beacons: nobody should discover a server that has the real machine's names."""


class Twin:
    def __init__(self, seed: int, autosave: Path | None) -> None:
        self._autosave, self._seed, self._noise = autosave, seed, np.random.default_rng()
        saved = json.loads(autosave.read_bytes()) if autosave and autosave.exists() else {}
        self._saved = saved["setpoints"] if saved.get("seed") == seed else {}
        self.plant = Plant(seed, {s.key: self._saved.get(s.name, s.initial) for s in SIGNALS if s.key})
        self.channels = {signal.name: _channel(signal, self.plant) for signal in SIGNALS}

    async def serve(self) -> None:
        await self._tick(0)
        server = asyncio.create_task(QuietContext(self.channels, ["127.0.0.1"]).run())
        for tick in itertools.count(1):
            await asyncio.wait([server], timeout=TICK_S)
            if server.done():
                return server.result()  # type: ignore[no-any-return]
            await self._tick(tick)
            self.save()
        return None

    async def _tick(self, tick: int) -> None:
        self.plant.advance()
        for number, signal in enumerate(SIGNALS):
            # Slow channels take turns, so that no tick keeps clients waiting.
            if signal.measure and (signal.fast or tick == 0 or (tick + number) % 10 == 0):
                await self._publish(signal, signal.measure(self.plant))

    async def _publish(self, signal: Signal, true: float | None) -> None:
        value: Any = signal.states[int(true or 0)] if signal.states else true or 0.0
        severity, status = AlarmSeverity.NO_ALARM, AlarmStatus.NO_ALARM
        if true is None:
            severity, status = AlarmSeverity.INVALID_ALARM, AlarmStatus.READ
        elif not signal.states:
            value = true * math.exp(self._noise.normal(0, signal.relative_noise)) + self._noise.normal(0, signal.noise)
            if level := sum(value > limit for limit in signal.alarm_above or ()):
                severity, status = AlarmSeverity(level), (AlarmStatus.HIGH, AlarmStatus.HIHI)[level - 1]
        await self.channels[signal.name].write(value, verify_value=False, severity=severity, status=status)

    def save(self) -> None:
        """Like a real IOC, it comes back from a restart with its setpoints."""
        setpoints = {signal.name: self.plant.setpoints[signal.key] for signal in SIGNALS if signal.key}
        if self._autosave and setpoints != self._saved:
            with suppress(OSError):  # a full disk must not stop the machine
                draft = self._autosave.with_suffix(".new")
                draft.write_text(json.dumps({"seed": self._seed, "setpoints": setpoints}))
                draft.replace(self._autosave)
                self._saved = setpoints
