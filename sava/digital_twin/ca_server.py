"""caproto's server, without beacons, and able to lose some of its channels as if their IOC had gone."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from caproto import CaprotoError
from caproto.asyncio.server import Context, VirtualCircuit
from caproto.server.common import DisconnectedCircuit


class Circuit(VirtualCircuit):  # type: ignore[misc]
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
