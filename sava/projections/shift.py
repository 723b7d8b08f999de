"""The shift summary: what is still open, what was done, and what was refused."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Table, func, or_, select

from sava.core.channels import Severity
from sava.core.config import Facility
from sava.core.events import Record
from sava.core.incidents import Board, State
from sava.core.people import RequestRefused
from sava.core.runs import EnvelopeVoided, Machine
from sava.core.shifts import ShiftAccepted, beam_channels, shift_at
from sava.core.turns import ToolRefused
from sava.core.values import Text, Value
from sava.core.watches import Watches
from sava.projections import alarms, logbook, olog
from sava.projections.alarms import Alarm
from sava.projections.search import Span, search
from sava.projections.setpoints import NetChange, net_changes
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

MOST_SHOWN = 500

acceptances = Table(
    "acceptances", metadata, key("seq"), Column("at", Moment), Column("shift", Moment), Column("operator", Words)
)
refusals = Table(
    "refusals",
    metadata,
    key("seq"),
    Column("at", Moment, index=True),
    *(Column(name, Words) for name in ("operator", "action", "code", "text", "text_ru")),
)


@folds(ToolRefused, RequestRefused, EnvelopeVoided)
def _refusal(record: Record[Any], rows: Rows) -> None:
    event, problem = record.event, record.event.problem
    action = event.tool if isinstance(event, ToolRefused) else getattr(event, "action", "run")
    words = {"code": problem.code, "text": problem.en, "text_ru": problem.ru}
    rows.insert(refusals, seq=record.seq, at=record.at, operator=record.actor, action=action, **words)


class Refusal(Value):
    seq: int
    at: datetime
    operator: str
    action: str
    code: str
    text: str
    text_ru: str


class OpenRun(Value):
    id: str
    state: str  # "running" or "interrupted"
    operator: str
    purpose: Text
    started: datetime


@folds(ShiftAccepted)
def _accepted(record: Record[ShiftAccepted], rows: Rows) -> None:
    rows.insert(acceptances, seq=record.seq, at=record.at, shift=record.event.shift, operator=record.actor)


class Acceptance(Value):
    at: datetime
    shift: datetime
    operator: str


class OpenIncident(Value):
    number: int
    state: State
    opened_at: datetime
    pv: str  # what tripped first
    text: Text
    acknowledged_by: str


class Shelving(Value):
    what: str | int  # a channel, or a watch's number
    until: datetime
    by: str


class Present(NamedTuple):
    """What is open comes from the log itself, however long ago it began."""

    facility: Facility
    machine: Machine
    board: Board
    watches: Watches
    now: datetime

    @property
    def incidents(self) -> list[OpenIncident]:
        return [
            OpenIncident(
                **{name: getattr(one, name) for name in ("number", "state", "opened_at", "acknowledged_by")},
                pv=one.first.pv,
                text=one.first.text,
            )
            for one in self.board.open.values()
        ]

    @property
    def shelved(self) -> list[Shelving]:
        return [Shelving(what=what, until=it.until, by=it.by) for what, it in self.watches.shelved(self.now).items()]


class Open(Value):
    open_runs: list[OpenRun]
    incidents: list[OpenIncident]
    shelved: list[Shelving]

    @classmethod
    def of(cls, present: Present) -> "Open":
        return Open(open_runs=open_runs(present.machine), incidents=present.incidents, shelved=present.shelved)


class Summary(Open):
    """The lists hold the latest `MOST_SHOWN`; the counts are whole."""

    start: datetime
    end: datetime
    title: Text | None  # of the shift, if the span is one
    unpublished: list[int]  # entries that Olog failed to take
    changes: list[NetChange]
    entries: list[logbook.Entry]
    refusals: list[Refusal]
    trips: list[Alarm]  # the first MAJOR alarm of each incident
    downtime_s: float | None  # None if no beam channel is named
    accepted: list[Acceptance]
    runs: int
    notes: int
    refused: int
    tripped: int


def open_runs(machine: Machine) -> list[OpenRun]:
    if (run := machine.run) is None:
        return []
    state, started = "interrupted" if run.interrupted else "running", run.started
    return [OpenRun(id=run.id, state=state, operator=started.actor, purpose=started.event.purpose, started=started.at)]


def accepted(connection: Connection, start: datetime, end: datetime) -> list[Acceptance]:
    """Of the shifts that start in this span."""
    c = acceptances.c
    found = select(c.at, c.shift, c.operator).where(c.shift.between(start, end)).order_by(c.seq.desc())
    return [Acceptance.model_validate(dict(row)) for row in connection.execute(found.limit(MOST_SHOWN)).mappings()][
        ::-1
    ]


def _downtime_s(connection: Connection, facility: Facility, start: datetime, end: datetime) -> float | None:
    c, beam = alarms.alarms.c, beam_channels(facility)
    lasting = c.began_at < end, or_(c.ended_at.is_(None), c.ended_at > start)
    lost = alarms.find(connection, c.pv.in_(beam), c.severity == int(Severity.MAJOR), *lasting)
    return alarms.time_in_alarm(lost, start, end).total_seconds() if beam else None


def summarise(connection: Connection, present: Present, start: datetime, end: datetime) -> Summary:
    e, a, shift = logbook.entries.c, alarms.alarms.c, shift_at(present.facility, start)
    counts = select(func.count().filter(e.kind == "action"), func.count().filter(e.kind == "note"))
    runs, notes = connection.execute(counts.where(e.at.between(start, end))).one()
    late = select(func.count()).where(logbook.BACKDATED, e.happened_at.between(start, end), e.at > end)
    refused = refusals.c.at.between(start, end)
    latest = select(refusals).where(refused).order_by(refusals.c.at.desc()).limit(MOST_SHOWN)
    major = a.began_at.between(start, end), a.severity == int(Severity.MAJOR)
    trips, tripped = alarms.by_incident(connection, *major, limit=MOST_SHOWN)
    return Summary(
        **dict(Open.of(present)),
        start=start,
        end=end,
        title=shift.turn.title if start == shift.start and end <= shift.end else None,
        unpublished=olog.unconfirmed(connection, failed=True),
        changes=net_changes(connection, start, end),
        entries=logbook.latest_that_fit(search(connection, (), Span(start, end), MOST_SHOWN)),
        refusals=[Refusal.model_validate(dict(row)) for row in connection.execute(latest).mappings()][::-1],
        trips=trips,
        downtime_s=_downtime_s(connection, present.facility, start, min(end, present.now)),
        accepted=accepted(connection, shift.start, end),
        runs=runs,
        notes=notes + (connection.scalar(late) or 0),
        refused=connection.scalar(select(func.count()).where(refused)) or 0,
        tripped=tripped,
    )
