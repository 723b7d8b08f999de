"""Incidents: alarms and anomalies that belong together, and what people did about them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from sava.core import anomalies
from sava.core.channels import Severity
from sava.core.events import Event, Fold, Record
from sava.core.reply import Block, Offer, Source
from sava.core.values import Lang, Refused, Text, Value

AlarmKind = Literal["limit", "severity", "disconnected"]
State = Literal["open", "acknowledged", "closed"]
WATCHDOG = "watchdog"  # the actor of what nobody asked for
CLOSED_KEPT = 50  # in memory; the view has them all


class Sign(Value):
    """One alarm or anomaly on one channel."""

    key: str  # an alarm has the same one each time that it is raised; an anomaly's is its event's id
    pv: str
    kind: AlarmKind | anomalies.Kind
    began_at: datetime
    text: Text  # what happened, to follow the channel's name
    severity: Severity = Severity.NONE  # every alarm has one, and no anomaly
    notify: bool = True
    value: float | None = None
    expected: float | None = None  # the limit that was crossed, or the level before the anomaly
    noise: float = 0
    units: str = ""
    device: str = ""
    subsystem: str = ""
    places: tuple[str, ...] = ()  # none: it may be anywhere
    watch: str = ""
    owners: tuple[str, ...] = ()  # who asked to be told of it
    personal: bool = False  # it concerns its owners only
    latching: bool = True  # it needs an acknowledgement even after it has passed
    guidance: str = ""
    run: str | None = None  # SAVA's run that was under way

    @property
    def is_alarm(self) -> bool:
        return self.severity > Severity.NONE

    @property
    def weight(self) -> int:
        """Not knowing a value is less grave than knowing that it is bad."""
        return (0, 2, 3, 1)[self.severity]


class IncidentEvent(Event):
    """All incidents share a subject, so that two deciders can't open two for one trouble."""

    aggregate = "incidents"
    number: int


class SignsAdded(IncidentEvent):
    signs: tuple[Sign, ...]
    to: tuple[str, ...] = ()  # who is told from now on, besides those told before


class IncidentOpened(SignsAdded):
    pass


class IncidentGrew(SignsAdded):
    pass


class SignsCleared(IncidentEvent):
    keys: tuple[str, ...]
    why: Literal["normal", "unwatched"] = "normal"  # unwatched: shelved, removed or switched off by its condition


class IncidentAcknowledged(IncidentEvent):
    seen: int  # how many of its signs the person had been shown


class IncidentEscalated(IncidentEvent):
    to: tuple[str, ...]


class IncidentAnnotated(IncidentEvent):
    id: str
    text: str


class IncidentExplained(IncidentEvent):
    """Findings about the cause. Each summary stays in the timeline; the latest blocks are shown in full."""

    summary: Text
    blocks: dict[Lang, tuple[Block, ...]] = {}
    offers: dict[Lang, tuple[Offer, ...]] = {}  # remedies: buttons whose calls propose
    sources: dict[Lang, tuple[Source, ...]] = {}
    data: dict[str, Any] = {}
    news: bool = False  # it is worth a new message; otherwise it silently replaces the last explanation


class IncidentClosed(IncidentEvent):
    note: str = ""


@dataclass
class Incident:
    number: int
    opened_at: datetime
    records: list[Record[Any]] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)  # in the order of their arrival
    active: dict[str, Sign] = field(default_factory=dict)
    told: tuple[str, ...] = ()
    rings: int = 0  # how many times it has deserved a message that makes a sound
    seen: int = 0
    acknowledged_by: str = ""
    waiting_since: datetime | None = None  # for an acknowledgement, since it was last put to someone new
    calm_since: datetime | None = None  # nothing has been active since
    ended_at: datetime | None = None  # when something last stopped being active
    closed_at: datetime | None = None
    derived: dict[str, Any] = field(default_factory=dict)  # what others work out from its signs, as they come

    @property
    def state(self) -> State:
        return "closed" if self.closed_at else "open" if self.waiting_since else "acknowledged"

    @property
    def passed_at(self) -> datetime | None:
        """An incident of outliers alone is calm from its start, though its trouble may be only beginning."""
        return self.calm_since if self.ended_at or self.closed_at else None

    @property
    def first(self) -> Sign:
        """What tripped first. An anomaly's beginning is an estimate, so alarms of the same moment go before it."""
        return min(self.signs, key=onset)

    @property
    def severity(self) -> Severity:
        return max(self.signs, key=lambda sign: sign.weight).severity

    @property
    def pvs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(sign.pv for sign in sorted(self.signs, key=onset)))

    @property
    def personal(self) -> bool:
        """Only people's own watches have fired."""
        return all(sign.personal for sign in self.signs if sign.notify)

    @property
    def explained(self) -> IncidentExplained | None:
        return next((r.event for r in reversed(self.records) if isinstance(r.event, IncidentExplained)), None)

    def _has_unseen_news(self) -> bool:
        """An acknowledgement covers lesser knock-on effects, but never a worse or a major alarm that came later."""
        worst_seen = max((sign.weight for sign in self.signs[: self.seen] if not sign.personal), default=-1)
        unseen = (sign for sign in self.signs[self.seen :] if sign.notify and not (sign.personal and self.seen))
        return any(sign.weight > worst_seen or sign.severity == Severity.MAJOR for sign in unseen)

    def _add(self, signs: tuple[Sign, ...], at: datetime) -> None:
        before = (bool(self.waiting_since), bool(self.signs) and self.severity == Severity.MAJOR)
        asked = {sign.watch for sign in signs if sign.personal} - {sign.watch for sign in self.signs}
        self.signs += signs
        self.active |= {sign.key: sign for sign in signs if sign.notify and sign.kind != "outlier"}
        self.waiting_since = self.waiting_since or (at if self._has_unseen_news() else None)
        self.rings += bool(asked) or before != (bool(self.waiting_since), self.severity == Severity.MAJOR)

    def apply(self, record: Record[Any]) -> None:
        self.records.append(record)
        match event := record.event:
            case SignsAdded():
                self._add(event.signs, record.at)
                self.told += event.to
            case SignsCleared():
                for key in event.keys:
                    self.active.pop(key, None)
                self.ended_at = record.at
            case IncidentAcknowledged():
                self.seen, self.acknowledged_by = max(self.seen, event.seen), record.actor
                self.waiting_since = self.waiting_since if self._has_unseen_news() else None
            case IncidentEscalated():
                self.told, self.waiting_since = self.told + event.to, record.at
                self.rings += 1
            case IncidentClosed():
                self.closed_at, self.waiting_since, self.active = record.at, None, {}
        self.calm_since = None if self.active else self.calm_since or record.at


def onset(sign: Sign) -> float:
    return sign.began_at.timestamp() + (0 if sign.is_alarm else 2 if sign.notify else 5)


@dataclass
class Board:
    """The open incidents, and the last closed ones."""

    open: dict[int, Incident] = field(default_factory=dict)
    closed: dict[int, Incident] = field(default_factory=dict)
    last_number: int = 0

    def get(self, number: int) -> Incident | None:
        return self.open.get(number) or self.closed.get(number)

    def holding(self, key: str) -> Incident | None:
        """The incident in which this alarm is active."""
        return next((incident for incident in self.open.values() if key in incident.active), None)

    def require_open(self, number: int) -> Incident:
        if number in self.open:
            return self.open[number]
        self.require_known(number)
        raise Refused("closed", en=f"Incident {number} is already closed.", ru=f"Инцидент {number} уже закрыт.")

    def require_known(self, number: int) -> None:
        if not 0 < number <= self.last_number:
            raise Refused("no_incident", en=f"There is no incident {number}.", ru=f"Инцидента {number} нет.")


def _evolve(board: Board, record: Record[IncidentEvent]) -> Board:
    number = record.event.number
    if isinstance(record.event, IncidentOpened):
        board.open[number], board.last_number = Incident(number, record.at), number
    if incident := board.get(number):
        incident.apply(record)
        if incident.closed_at and number in board.open:
            board.closed[number] = board.open.pop(number)
            if len(board.closed) > CLOSED_KEPT:
                del board.closed[next(iter(board.closed))]
    return board


INCIDENTS: Fold[Board] = Fold((IncidentEvent,), Board, _evolve)


def decide_close(board: Board, number: int, note: str) -> IncidentClosed:
    """A closed incident is out of sight, so an alarm that still stands must be shelved, which has an end."""
    if standing := [sign.pv for sign in board.require_open(number).active.values() if sign.is_alarm]:
        raise Refused(
            "still_active",
            en=f"Incident {number} stays open: {standing[0]} is still in alarm. Acknowledge it, or shelve it.",
            ru=f"Инцидент {number} остаётся открытым: тревога по {standing[0]} не снята. Квитируйте или отложите его.",
        )
    return IncidentClosed(number=number, note=note)
