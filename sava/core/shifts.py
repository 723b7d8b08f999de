"""The facility's shifts, and handing one over to the next."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, Self, get_args

from pydantic import Field, model_validator

from sava.core.channels import Pv
from sava.core.config import Facility, Trait
from sava.core.events import Event
from sava.core.facility import About, Orbit
from sava.core.rota import Day
from sava.core.values import Text, Value

HANDING_OVER = timedelta(hours=1)  # on either side of a change of shifts
WEEKDAYS: tuple[Day, ...] = get_args(Day)


class Turn(Value):
    """A shift lasts until the next one starts."""

    title: Text
    start: time = Field(description="In the facility's zone.")
    days: tuple[Day, ...] = Field(default=WEEKDAYS, min_length=1, description="The days on which it starts.")
    crew: tuple[str, ...] = Field(default=(), description="Who gets the handover; by default, those on duty.")


USUAL = (
    Turn(title=Text(en="day", ru="дневная"), start=time(8)),
    Turn(title=Text(en="night", ru="ночная"), start=time(20)),
)


class Shifts(Trait):
    key = "shifts"
    schedule: tuple[Turn, ...] = Field(default=USUAL, min_length=1, description="By default, 08:00 and 20:00.")
    deliver: bool = Field(default=True, description="Send the summary to the incoming crew as its shift starts.")
    beam: tuple[Pv, ...] = Field(
        default=(), description="A MAJOR alarm on one of these is downtime; by default, the orbit lines' `beam`."
    )

    @model_validator(mode="after")
    def _one_at_a_time(self) -> Self:
        if any(turn.start.tzinfo for turn in self.schedule):
            raise ValueError("give a start without a zone: [facility] timezone is used")
        starts = [(day, turn.start) for turn in self.schedule for day in set(turn.days)]
        if twice := next((start for start in starts if starts.count(start) > 1), None):
            raise ValueError(f"two shifts start on {twice[0]} at {twice[1]:%H:%M}")
        return self


class Shift(NamedTuple):
    turn: Turn
    start: datetime
    end: datetime

    @property
    def id(self) -> str:
        return f"{self.start:%Y%m%dT%H%M%S}"


def _starts(facility: Facility, day: date) -> Iterator[tuple[datetime, Turn]]:
    for turn in facility[Shifts].schedule:
        if WEEKDAYS[day.weekday()] in turn.days:
            yield datetime.combine(day, turn.start, facility[About].timezone).astimezone(UTC), turn


def shift_at(facility: Facility, moment: datetime) -> Shift:
    """Shifts follow the clock on the wall, so one is an hour longer or shorter when the clock changes."""
    today = moment.astimezone(facility[About].timezone).date()
    starts = dict(start for days in range(-8, 9) for start in _starts(facility, today + timedelta(days)))
    start = max(start for start in starts if start <= moment)
    return Shift(starts[start], start, min(end for end in starts if end > moment))


def shift_before(facility: Facility, shift: Shift) -> Shift:
    return shift_at(facility, shift.start - timedelta(microseconds=1))


def taken_over(facility: Facility, now: datetime) -> Shift:
    """The shift that someone who accepts one now means: a crew may come a little early."""
    shift = shift_at(facility, now)
    return shift_at(facility, shift.end) if shift.end - now < min(HANDING_OVER, now - shift.start) else shift


def beam_channels(facility: Facility) -> tuple[str, ...]:
    return facility[Shifts].beam or tuple(line.beam for line in facility[Orbit].lines.values() if line.beam)


class ShiftAccepted(Event):
    """Each member of a crew accepts a shift once."""

    aggregate = "acceptance.{id}"
    id: str
    shift: datetime  # its start
    text: str  # for the logbook, with what was open
    open: tuple[Text, ...]
