"""What each channel is and where, as the facility's staff described it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.diagnosis.knowledge import Analysis
from sava.core.facility import PLANES, Orbit, Plane
from sava.core.globs import matches, named_by
from sava.core.grouping import located
from sava.core.policy import Rules
from sava.core.setpoints import Checks, Pair, gauges_of, pairs
from sava.core.subsystems import OTHER, Subsystems

MOST_CHANNELS = 600
_INTERLOCK = re.compile(r"interlock|intlk|ilk|\btrip|fault|блокировк|авари", re.IGNORECASE)


class Part(NamedTuple):
    device: str
    subsystem: str
    places: frozenset[str]

    def is_near(self, other: "Part") -> bool:
        return not self.places or not other.places or not self.places.isdisjoint(other.places)


@dataclass(eq=False)
class Layout:
    facility: Facility
    catalogue: Catalogue
    rules: Rules
    _parts: dict[str, Part] = field(default_factory=dict)

    @cached_property
    def pairs(self) -> dict[str, Pair]:
        return pairs(self.catalogue, self.rules, self.facility[Checks])

    @cached_property
    def readbacks(self) -> set[str]:
        return {pair.readback for pair in self.pairs.values()}

    @cached_property
    def gauges(self) -> dict[str, None]:
        return dict.fromkeys(gauges_of(self.catalogue, self.facility[Checks]))

    @cached_property
    def pickups(self) -> dict[str, Plane]:
        return {pv: p for line in self.facility[Orbit].lines.values() for p in PLANES for pv in line.optics(p).pickups}

    @cached_property
    def correctors(self) -> dict[str, Plane]:
        """Their readbacks too."""
        lines = self.facility[Orbit].lines.values()
        planes = {pv: plane for line in lines for plane in PLANES for pv in line.optics(plane).correctors}
        return planes | {self.pairs[pv].readback: plane for pv, plane in planes.items() if pv in self.pairs}

    @cached_property
    def beams(self) -> list[str]:
        return [line.beam for line in self.facility[Orbit].lines.values() if line.beam]

    def channel(self, pv: str) -> Channel:
        return self.catalogue.channels.get(pv) or Channel(pv)

    def siblings(self, pv: str) -> list[str]:
        return [channel.name for channel in self.catalogue.by_device.get(self.channel(pv).device.casefold(), ())]

    def is_setpoint(self, pv: str) -> bool:
        return pv in self.pairs or self.rules.rule_for(pv) is not None

    def is_command(self, pv: str) -> bool:
        return bool((rule := self.rules.rule_for(pv)) and rule.command)

    def is_interlock(self, pv: str) -> bool:
        channel = self.channel(pv)
        return not channel.units and not self.is_setpoint(pv) and bool(_INTERLOCK.search(f"{pv} {channel.description}"))

    def part(self, pv: str) -> Part:
        if pv not in self._parts:
            where = located(pv, self.facility, self.catalogue)
            subsystem = where["subsystem"]
            if pv in self.pickups or pv in self.beams:
                subsystem = "diagnostics"
            elif pv in self.correctors or pv in self.gauges:
                subsystem = "vacuum" if pv in self.gauges else "magnets"
            elif subsystem == OTHER:
                subsystem = self.facility[Subsystems].of_text(self.channel(pv).description)
            self._parts[pv] = Part(where["device"] or pv, subsystem, frozenset(where["places"]))
        return self._parts[pv]

    def worth_reading(self, pvs: Sequence[str]) -> list[str]:
        """These channels, then the others in the order of what they are likely to tell."""
        links, channels = self.facility[Analysis].links, self.catalogue.channels
        linked = (
            glob for link in links if any(matches(pv, g) for pv in pvs for g in link.moves) for glob in link.cause
        )
        wanted = (
            *pvs[: MOST_CHANNELS // 3],
            *self.beams,
            *(sibling for pv in pvs[:10] for sibling in self.siblings(pv)),
            *named_by(linked, channels),
            *(pv for pv, plane in self.pickups.items() if plane in map(self.pickups.get, pvs)),
            *(channels if len(channels) <= MOST_CHANNELS else ()),
            *(self.gauges if not self.gauges.keys().isdisjoint(pvs) else ()),
            *(pv for setpoint, pair in self.pairs.items() for pv in (setpoint, pair.readback)),
            *self.pickups,
            *self.gauges,
        )
        return list(islice(filter(self.rules.readable, dict.fromkeys(wanted)), MOST_CHANNELS))
