"""caproto's server, without beacons, and able to lose some of its channels as if their IOC had gone."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from caproto import CaprotoError
from caproto.asyncio.server import Context, Event, VirtualCircuit
from caproto.server.common import DisconnectedCircuit


class QuickEvent(Event):  # type: ignore[misc]
    async def wait(self, timeout: float | None = None) -> bool:
        return bool(self.is_set() or await super().wait(timeout))


class Circuit(VirtualCircuit):  # type: ignore[misc]
    """caproto starts a timer for every read and monitor update, and sends each answer alone: too slow for a ring."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.write_event, self._unsent = QuickEvent(), list[bytes]()

    async def get_from_sub_queue(self, timeout: float | None = None) -> Any:
        """None ends a batch of updates, which then goes out at once."""
        return None if timeout and self.subscription_queue.empty() else await self.subscription_queue.get()

    async def _send_buffers(self, *buffers: Any) -> None:
        if not self._unsent:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unsent.append(b"".join(buffers))
        await self.client.writer.drain()

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if not self.client.writer.is_closing():
            self.client.writer.write(b"".join(unsent))

    async def drop(self, names: Collection[str]) -> None:
        for channel in [channel for channel in self.circuit.channels_sid.values() if channel.name in names]:
            await self._cull_subscriptions(None, lambda subscription, gone=channel: subscription.channel is gone)
            with suppress(DisconnectedCircuit, CaprotoError):
                await self.send(channel.disconnect())

    async def _command_queue_iteration(self, command: Any) -> Any:
        # A request may have been on its way while its channel was dropped.
        if (sid := getattr(command, "sid", None)) is not None and sid not in self.circuit.channels_sid:
            return None
        return await super()._command_queue_iteration(command)


class Server(Context):  # type: ignore[misc]
    CircuitClass = Circuit

    def __init__(self, channels: dict[str, Any]) -> None:
        super().__init__(dict(channels), ["127.0.0.1"])
        self._channels, self._away = channels, set[str]()

    async def broadcast_beacon_loop(self) -> None:
        """No beacons: nobody should discover a server that has the real machine's names."""

    async def serve_all_but(self, away: set[str]) -> None:
        if away != self._away:
            self._away = away
            self.pvdb = {name: channel for name, channel in self._channels.items() if name not in away}
            for circuit in list(self.circuits):
                await circuit.drop(away)
