"""A simulated machine as a Channel Access server."""

import asyncio
import itertools
import json
import logging
import math
import os
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from signal import SIGINT, SIGTERM
from typing import Any

import uvloop
from caproto import AccessRights, AlarmStatus, ChannelDouble, ChannelEnum

from sava.digital_twin.backstage import ADDRESS_FILE
from sava.digital_twin.ca_server import Server
from sava.digital_twin.faults import Key, Simulation
from sava.digital_twin.signals import Instruments, Measured, Signal

TICK_S = 0.1
STATUS = (AlarmStatus.NO_ALARM, AlarmStatus.HIGH, AlarmStatus.HIHI, AlarmStatus.READ)  # by severity


def _channel(signal: Signal, plant: Simulation) -> Any:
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
                plant.write(signal.key, number)
            return signal.states[0] if signal.command else value

    value = plant.setpoints[signal.key] if signal.key else 0.0
    if signal.states:
        return Channel(value=signal.states[int(value)], enum_strings=signal.states)
    low, high = signal.limits if signal.key else (0, 0)
    return Channel(value=float(value), units=signal.units, precision=4, lower_ctrl_limit=low, upper_ctrl_limit=high)


class Twin:
    def __init__(
        self,
        build: Callable[[int, dict[Key, float]], Simulation],
        signals: Sequence[Signal],
        seed: int,
        autosave: Path | None,
    ) -> None:
        self._signals, self._autosave, self._seed, self._key = signals, autosave, seed, secrets.token_hex(16)
        saved = json.loads(autosave.read_bytes()) if autosave and autosave.exists() else {}
        self._saved = saved["setpoints"] if saved.get("seed") == seed else {}
        self.plant = build(seed, {s.key: self._saved.get(s.name, s.initial) for s in signals if s.key})
        self._channels = {signal.name: _channel(signal, self.plant) for signal in signals}
        self._instruments, self._published = Instruments(self.plant), dict[str, Measured]()

    def run(self, port: int, ready: Callable[[], None] = lambda: None) -> None:
        """Serve on loopback until told to stop."""
        os.environ.update(
            EPICS_CA_SERVER_PORT=str(port),
            EPICS_CAS_SERVER_PORT=str(port),
            EPICS_CAS_AUTO_BEACON_ADDR_LIST="NO",
            EPICS_CAS_BEACON_ADDR_LIST="127.0.0.1",
        )
        logging.getLogger("caproto").setLevel(logging.ERROR)  # it warns of every large batch of updates
        try:
            uvloop.run(self._serve(ready))
        finally:
            self.save()

    async def _serve(self, ready: Callable[[], None]) -> None:
        self._server, self._ticked_s = Server(self._channels), time.monotonic()
        await self._tick(0)
        async with await asyncio.start_server(self._backstage, "127.0.0.1") as backstage:
            if self._autosave:
                address = {"port": backstage.sockets[0].getsockname()[1], "key": self._key}
                _replace(self._autosave.with_name(ADDRESS_FILE), address)
            server = asyncio.create_task(self._server.run())
            for number in (SIGINT, SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self._end)
            ready()
            for tick in itertools.count(1):
                await asyncio.wait([server], timeout=TICK_S)
                if server.done():
                    break
                await self._tick(tick)
                self.save()
        server.result()

    def _end(self) -> None:
        """At once: caproto's tasks catch their cancellation, so waiting for them may never end."""
        self.save()
        os._exit(0)

    async def _tick(self, tick: int) -> None:
        """Tick 0 updates every channel."""
        before_s, self._ticked_s = self._ticked_s, time.monotonic()
        self.plant.advance(self._ticked_s - before_s)
        away = {device for kind, device in self.plant.faults if kind == "ioc-dropout"}
        for number, signal in enumerate(self._signals):
            # Slow channels take turns, so that no tick keeps clients waiting.
            due = signal.measure and (signal.fast or tick == 0 or (tick + number) % 10 == 0)
            if due and (measured := self._instruments.read(signal)):
                await self._publish(signal, measured)
        await self._server.serve_all_but({s.name for s in self._signals if s.ioc in away} if away else set())

    async def _publish(self, signal: Signal, measured: Measured) -> None:
        channel, (number, severity) = self._channels[signal.name], measured
        if self._published.get(signal.name) == measured:  # like a record: processed, but no monitor is posted
            await channel.write_metadata(publish=False, timestamp=time.time())
            return
        self._published[signal.name] = measured
        value = signal.states[int(number)] if signal.states else number
        status = AlarmStatus.STATE if signal.states and severity else STATUS[severity]
        await channel.write(value, verify_value=False, severity=severity, status=status)

    async def _backstage(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            request = json.loads(await reader.readline())
            if secrets.compare_digest(request["key"], self._key):
                try:
                    answer = {"result": await self._act(request["verb"], request["args"])}
                except (ValueError, TypeError) as error:
                    answer = {"error": str(error)}
                writer.write(json.dumps(answer).encode() + b"\n")
        writer.close()

    async def _act(self, verb: str, args: dict[str, Any]) -> Any:
        if verb == "truth":
            await self._tick(0)  # so that the channels agree with it
            return self.plant.truth()
        result = asdict(self.plant.inject(**args)) if verb == "inject" else list(map(asdict, self.plant.clear(**args)))
        await self._tick(0)  # whoever asked may read at once
        return result

    def save(self) -> None:
        """Like a real IOC, it comes back from a restart with its setpoints."""
        setpoints = {signal.name: self.plant.setpoints[signal.key] for signal in self._signals if signal.key}
        if self._autosave and setpoints != self._saved:
            with suppress(OSError):  # a full disk must not stop the machine
                _replace(self._autosave, {"seed": self._seed, "setpoints": setpoints})
                self._saved = setpoints


def _replace(path: Path, facts: dict[str, Any]) -> None:
    draft = path.with_suffix(".new")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump(facts, file)
    draft.replace(path)
