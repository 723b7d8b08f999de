"""What an event is, and how it is stored."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic_core import from_json, to_json

from sava.core.values import Refused, Value

EVENT_TYPES: dict[str, type["Event"]] = {}


class Event(Value):
    """A fact that an auditor would ask about. The class's name is its stored type name."""

    # The aggregate's subject, filled from the event's fields. Those must be opaque ids, without dots.
    aggregate: ClassVar[str]
    version: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        if EVENT_TYPES.setdefault(cls.__name__, cls) is not cls:
            raise TypeError(f"two events are called {cls.__name__}")

    @classmethod
    def upcast(cls, version: int, data: dict[str, Any]) -> dict[str, Any]:
        """Turn data of `version` into data of the next one. Override it whenever `version` is raised."""
        raise ValueError(f"{cls.__name__} has no version {version}")

    @classmethod
    def subjects(cls) -> str:
        return re.sub(r"{\w+}", "*", cls.aggregate)

    @property
    def subject(self) -> str:
        return self.aggregate.format_map(self.__dict__)


class Origin(NamedTuple):
    actor: str
    correlation: str = ""  # the request that it all began with
    causation: str = ""  # the event that led directly to this one


SYSTEM = Origin("sava")
E = TypeVar("E", bound=Event, covariant=True)


@dataclass(frozen=True, slots=True)
class Record(Generic[E]):
    """An event as the log holds it."""

    seq: int
    id: str
    at: datetime
    actor: str
    correlation: str
    causation: str
    event: E

    @property
    def type(self) -> str:
        return type(self.event).__name__

    def sequel(self, actor: str | None = None) -> Origin:
        """The origin of an event that this one causes."""
        return Origin(actor or self.actor, self.correlation, self.id)


class Stored(NamedTuple):
    seq: int
    subject: str
    body: bytes


def encode(event: Event, origin: Origin, id: str, at: datetime) -> bytes:
    header = {"id": id, "type": type(event).__name__, "version": event.version, "at": at, "actor": origin.actor}
    links = {"correlation": origin.correlation or id, "causation": origin.causation}
    try:
        from_json(body := to_json({**header, **links, "data": event}, round_trip=True))
    except ValueError as error:  # an event that can't be read back would stop the views for good
        en, ru = f"That can't be recorded: {error}.", f"Это нельзя записать в журнал: {error}."
        raise Refused("unrecordable", en=en, ru=ru) from None
    return body


def decode(stored: Stored) -> Record[Event]:
    record = decode_if(stored, bool)
    assert record
    return record


def decode_if(stored: Stored, wanted: Callable[[type[Event]], object]) -> Record[Event] | None:
    """An event of a kind that is not wanted must still be well formed, but its data is not examined."""
    try:
        body = from_json(stored.body)
        kind, data = EVENT_TYPES[body["type"]], body["data"]
        if body["version"] > kind.version:
            raise ValueError("it was written by a newer SAVA")
        if not wanted(kind):
            return None
        for version in range(body["version"], kind.version):
            data = kind.upcast(version, data)
        at, event = datetime.fromisoformat(body["at"]), kind.model_validate(data)
        return Record(stored.seq, body["id"], at, body["actor"], body["correlation"], body["causation"], event)
    except (ValueError, KeyError, TypeError) as error:
        raise BrokenLog(f"event {stored.seq} is unreadable: {error}") from error


class BrokenLog(Exception):
    """An event is missing or unreadable."""


State = TypeVar("State")


@dataclass(frozen=True, eq=False)
class Fold(Generic[State]):
    """State that deciders need, derived from the events of `kinds`."""

    kinds: tuple[type[Event], ...]
    initial: Callable[[], State]
    evolve: Callable[[State, Record[Any]], State]
    # Start from only this many of the log's latest events, for state that may be forgotten at a restart.
    recent: int | None = None
    # Start from the subject named here, given the last event of `kinds`, for state that its tail determines.
    anchor: Callable[[Any], str] | None = None
