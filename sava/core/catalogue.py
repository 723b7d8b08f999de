"""The channels that a facility has, in the order that they were listed."""

import base64
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from sava.core.events import Event, Fold, Record
from sava.core.globs import is_pattern, matching
from sava.core.policy import Policy, PolicyChanged, Rules

MOST_CHANNELS = 1_000_000
LONGEST_TEXT = 500
_PER_EVENT = 250_000
_LARGEST_PACK_BYTES = 4 * 2**20


class Channel(NamedTuple):
    name: str
    description: str = ""
    units: str = ""
    device: str = ""  # the short name that people use, such as PK3
    main: bool = False  # it is meant when only its device is named
    keywords: str = ""  # other words to find it by: tags, a table's other columns, the record that it is an alias of

    def over(self, old: "Channel | None") -> "Channel":
        """A plain list of names must not wipe out what a richer source said."""
        return Channel._make(new or was for new, was in zip(self, old, strict=True)) if old else self


class ChannelsImported(Event):
    """Packed, so that a whole facility fits one event and costs start-up nothing until it is needed."""

    aggregate = "catalogue"
    source: str
    count: int
    packed: str  # base64 of zlib of a JSON list of columns, in the order of `Channel`

    @classmethod
    def of(cls, source: str, channels: Sequence[Channel]) -> Iterator["ChannelsImported"]:
        packed = zlib.compress(to_json(list(zip(*channels, strict=True))))
        if len(packed) > _LARGEST_PACK_BYTES or len(channels) > _PER_EVENT:
            yield from cls.of(source, channels[: len(channels) // 2])
            yield from cls.of(source, channels[len(channels) // 2 :])
        elif channels:
            yield cls(source=source, count=len(channels), packed=base64.b64encode(packed).decode())

    def channels(self) -> Iterator[Channel]:
        return map(Channel, *from_json(zlib.decompress(base64.b64decode(self.packed))))


class ChannelsRemoved(Event):
    aggregate = "catalogue"
    pattern: str


class Catalogue:
    def __init__(self, changes: Iterable[ChannelsImported | ChannelsRemoved] = (), rules: Rules | None = None) -> None:
        self.changes, self.rules = tuple(changes), rules or Rules()
        self.size = sum(change.count for change in self.changes if isinstance(change, ChannelsImported))  # at most
        self.derived: dict[str, Any] = {}  # what others work out from it, such as the finder's index

    @classmethod
    def of(cls, channels: Iterable[Channel]) -> "Catalogue":
        return cls(ChannelsImported.of("", list(channels)))

    @cached_property
    def everything(self) -> dict[str, Channel]:
        """Hidden channels too: not for showing."""
        channels: dict[str, Channel] = {}
        for change in self.changes:
            if isinstance(change, ChannelsImported):
                channels.update((channel.name, channel) for channel in change.channels())
            else:
                for name in matching(channels, change.pattern):
                    del channels[name]
        return channels

    @cached_property
    def channels(self) -> dict[str, Channel]:
        """By name, those that the policy lets people read."""
        if self.rules == Rules():
            return self.everything
        return {name: channel for name, channel in self.everything.items() if self.rules.readable(name)}

    def matching(self, glob: str) -> Sequence[str]:
        """Kept, since a pass over a large catalogue takes a tenth of a second. For the facility's own patterns."""
        if not is_pattern(glob):
            return (glob,) if glob in self.channels else ()
        if (key := f"matching {glob}") not in self.derived:
            self.derived[key] = tuple(matching(self.channels, glob))
        found: tuple[str, ...] = self.derived[key]
        return found

    def meant_by(self, entries: Iterable[str]) -> Iterator[str]:
        """An entry with `*` or `?` means the channels that match it, and any other itself, catalogued or not."""
        for entry in entries:
            yield from self.matching(entry) if "*" in entry or "?" in entry else (entry,)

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

    def news(self, channels: Iterable[Channel]) -> list[Channel]:
        """What an import would add or change."""
        merged: dict[str, Channel] = {}
        for channel in channels:
            merged[channel.name] = channel.over(merged.get(channel.name) or self.everything.get(channel.name))
        return [channel for name, channel in merged.items() if channel != self.everything.get(name)]


def _evolve(catalogue: Catalogue, record: Record[ChannelsImported | ChannelsRemoved | PolicyChanged]) -> Catalogue:
    if not isinstance(record.event, PolicyChanged):
        return Catalogue((*catalogue.changes, record.event), catalogue.rules)
    rules = Rules(policy=Policy(read=record.event.policy.read, hide=record.event.policy.hide))
    return catalogue if rules == catalogue.rules else Catalogue(catalogue.changes, rules)


CATALOGUE: Fold[Catalogue] = Fold((ChannelsImported, ChannelsRemoved, PolicyChanged), Catalogue, _evolve)
