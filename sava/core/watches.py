"""What the watchdog watches: the facility's own list, imported alarm trees, and what people asked for."""

import base64
import operator
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple, Self

from pydantic import AwareDatetime, Field, model_validator
from pydantic_core import from_json, to_json

from sava.core.channels import Pv, show
from sava.core.config import Facility, Trait
from sava.core.events import Event, Fold, Record
from sava.core.values import Lang, Text, Value, digest

_SIGNS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
_COMPARISON = re.compile(
    r"""\s*['"`]?([^\s'"`<>=!()|&]+)['"`]?\s*(?:([<>=!]=|[<>])\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?))?\s*"""
)


class Comparison(NamedTuple):
    pv: str
    holds: Callable[[float, float], bool]
    number: float


def comparisons(condition: str) -> list[Comparison] | None:
    """None unless it is like `A > 1 && B == 0`. A name alone means that it is not zero."""
    found = [_COMPARISON.fullmatch(part) for part in condition.split("&&")] if condition else []
    parts = [Comparison(m[1], _SIGNS[m[2] or "!="], float(m[3] or 0)) for m in found if m]
    return parts if len(parts) == len(found) else None


class WatchRule(Value):
    channels: tuple[Pv, ...] = Field(min_length=1, description="Names, or patterns that pick from the catalogue.")
    title: Text | None = Field(default=None, description="What the alarm means, such as 'beam lost'.")
    above: float | None = Field(default=None, description="Alarm above this value.")
    below: float | None = Field(default=None, description="Alarm below this value.")
    equals: float | None = Field(default=None, description="Alarm at this value: the number of an enum's state.")
    hysteresis: float = Field(default=0, ge=0, description="How far back inside a limit the value must come.")
    major: bool = Field(default=False, description="A crossed limit is MAJOR, not MINOR.")
    severity: bool = Field(default=False, description="Alarm when the IOC says MINOR or MAJOR.")
    invalid: bool = Field(default=False, description="Alarm when the IOC says INVALID.")
    disconnection: bool = Field(default=False, description="Alarm when the channel does not answer.")
    delay_s: float = Field(default=0, ge=0, le=30 * 86400, description="How long the condition must hold.")
    count: int = Field(default=0, ge=0, le=10_000, description="Alarm also if it begins so often within the delay.")
    only_if: str = Field(default="", description="Watch only while this holds, such as `GUN:ON == 1 && MODE > 2`.")
    during_runs: bool = Field(default=True, description="False pauses it while a run of SAVA's is under way.")
    latching: bool = Field(default=True, description="An alarm that has passed still needs an acknowledgement.")
    guidance: str = Field(default="", description="What to do; shown with the alarm.")
    place: str = Field(default="", description="Where it is, for channels that [incidents] gives no place.")

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if not (self.has_limit or self.severity or self.invalid or self.disconnection):
            raise ValueError("give above, below, equals, severity, invalid or disconnection")
        if self.above is not None and self.below is not None and self.below > self.above:
            raise ValueError("`below` is more than `above`, so every value would be an alarm")
        if comparisons(self.only_if) is None:
            raise ValueError("only_if takes comparisons of a channel with a number, joined by &&")
        return self

    @property
    def has_limit(self) -> bool:
        return (self.above, self.below, self.equals) != (None, None, None)

    def describe(self, lang: Lang, units: str = "", states: tuple[str, ...] = ()) -> str:
        limits: tuple[tuple[float | None, str, str], ...]
        limits = ((self.above, "above", "выше"), (self.below, "below", "ниже"), (self.equals, "=", "="))
        if self.above == self.below is not None:
            limits = ((self.above, "other than", "не равно"),)
        parts = [f"{Text(en=en, ru=ru)(lang)} {named(v, units, states, lang)}" for v, en, ru in limits if v is not None]
        parts += [Text(en="IOC alarm", ru="тревога IOC")(lang)] * self.severity + ["INVALID"] * self.invalid
        parts += [Text(en="no connection", ru="нет связи")(lang)] * (self.disconnection and not self.has_limit)
        delay = Text(en=f" for {self.delay_s:g} s", ru=f" дольше {self.delay_s:g} с")(lang) if self.delay_s else ""
        return Text(en=" or ", ru=" или ")(lang).join(parts) + delay


def named(value: float, units: str, states: tuple[str, ...], lang: Lang) -> str:
    """A value with its units, or the label of an enum's state."""
    return states[int(value)] if value in range(len(states)) and states[int(value)] else show(value, units, lang, 5)


class Watchdog(Trait):
    key = "watchdog"
    watches: tuple[WatchRule, ...] = Field(default=(), description="Limits, severities and connections to watch.")


class WatchEvent(Event):
    aggregate = "watches"


class WatchAdded(WatchEvent):
    id: str
    number: int
    rules: tuple[WatchRule, ...]
    text: Text
    until: AwareDatetime | None = None


class WatchesRemoved(WatchEvent):
    numbers: tuple[int, ...]


class AlarmTreeImported(WatchEvent):
    """It replaces the tree of that name."""

    name: str
    count: int
    packed: str  # base64 of zlib of the rules' JSON, so that a facility's whole tree fits one event

    @classmethod
    def of(cls, name: str, rules: Sequence[WatchRule]) -> Self:
        packed = zlib.compress(to_json([rule.model_dump(exclude_defaults=True) for rule in rules]))
        return cls(name=name, count=len(rules), packed=base64.b64encode(packed).decode())

    def rules(self) -> Iterator[WatchRule]:
        return map(WatchRule.model_validate, from_json(zlib.decompress(base64.b64decode(self.packed))))


class AlarmsShelved(WatchEvent):
    """Whole channels, or people's watches by number. No `until` takes them off the shelf."""

    pvs: tuple[str, ...] = ()
    watches: tuple[int, ...] = ()
    until: AwareDatetime | None


class Shelved(NamedTuple):
    until: datetime
    by: str


class Standing(NamedTuple):
    """A rule in force."""

    id: str
    rule: WatchRule
    owner: str = ""
    number: int = 0


@dataclass(frozen=True, eq=False)
class Watches:
    own: dict[int, Record[WatchAdded]] = field(default_factory=dict)
    trees: dict[str, AlarmTreeImported] = field(default_factory=dict)
    shelf: dict[str | int, Shelved] = field(default_factory=dict)  # by channel, or by a watch's number
    last_number: int = 0

    def shelved(self, now: datetime) -> dict[str | int, Shelved]:
        return {what: shelved for what, shelved in self.shelf.items() if now < shelved.until}

    def asked(self, now: datetime) -> dict[int, Record[WatchAdded]]:
        return {n: added for n, added in self.own.items() if not added.event.until or now < added.event.until}

    def curious(self, pv: str, now: datetime) -> list[str]:
        """Who watches this channel for any trouble at all, and so for anomalies too."""
        asked = (added for number, added in self.asked(now).items() if number not in self.shelved(now))
        return [added.actor for added in asked if any(r.severity and pv in r.channels for r in added.event.rules)]

    def standing(self, facility: Facility, now: datetime) -> Iterator[Standing]:
        """An id outlasts changes to the rest of its list, so that loading one again raises no alarm twice."""
        listed = (
            Standing(digest(repr((r.above, r.below, r.equals, r.delay_s, r.only_if)))[:8], r)
            for r in facility[Watchdog].watches
        )
        imported = (Standing(f"tree {name}", rule) for name, tree in self.trees.items() for rule in tree.rules())
        asked = (Standing(str(n), r, by.actor, n) for n, by in self.asked(now).items() for r in by.event.rules)
        return chain(listed, imported, asked)


def _evolve(watches: Watches, record: Record[Any]) -> Watches:
    match event := record.event:
        case WatchAdded():
            return replace(watches, own=watches.asked(record.at) | {event.number: record}, last_number=event.number)
        case WatchesRemoved():
            shelf = {what: shelved for what, shelved in watches.shelf.items() if what not in event.numbers}
            return replace(watches, own={n: r for n, r in watches.own.items() if n not in event.numbers}, shelf=shelf)
        case AlarmTreeImported():
            trees = watches.trees | {event.name: event}
            return replace(watches, trees={name: tree for name, tree in trees.items() if tree.count})
    changed = dict.fromkeys((*event.pvs, *event.watches), Shelved(event.until or record.at, record.actor))
    return replace(watches, shelf=replace(watches, shelf=watches.shelf | changed).shelved(record.at))


WATCHES: Fold[Watches] = Fold((WatchEvent,), Watches, _evolve)
