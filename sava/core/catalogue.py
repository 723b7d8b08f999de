"""The channels that a facility has, in the order that they were listed."""

from functools import cached_property

from sava.core.channels import Pv
from sava.core.events import Event, Fold, Record
from sava.core.values import Value


class Channel(Value):
    name: Pv
    description: str = ""
    units: str = ""
    device: str = ""  # the short name that people use, such as PK3
    main: bool = False  # it is meant when only its device is named


class ChannelsImported(Event):
    aggregate = "catalogue"
    source: str
    channels: tuple[Channel, ...]


class Catalogue:
    def __init__(self, channels: dict[str, Channel] | None = None) -> None:
        self.channels = channels or {}

    def label(self, pv: str) -> str:
        """The shortest name that people would know the channel's device by."""
        return (channel.device if (channel := self.channels.get(pv)) else "") or pv

    @cached_property
    def by_device(self) -> dict[str, list[Channel]]:
        devices: dict[str, list[Channel]] = {}
        for channel in self.channels.values():
            devices.setdefault(channel.device.casefold(), []).append(channel)
        devices.pop("", None)
        return devices


def _evolve(catalogue: Catalogue, record: Record[ChannelsImported]) -> Catalogue:
    return Catalogue(catalogue.channels | {channel.name: channel for channel in record.event.channels})


CATALOGUE: Fold[Catalogue] = Fold((ChannelsImported,), Catalogue, _evolve)
