"""The machine's events and state. There is at most one open run, and it is the lock."""

from dataclasses import dataclass, field, replace
from typing import Literal

from sava.core.channels import Reading, Scalar
from sava.core.events import Event, Fold, Record
from sava.core.reply import Move, Reply
from sava.core.values import Problem, Text, Value

Outcome = Literal["applied", "refused", "failed", "unknown", "stopped"]


class MachineEvent(Event):
    aggregate = "machine"
    run: str  # the id of its envelope


class RunStarted(MachineEvent):
    purpose: Text
    subsystem: str
    confirmed_by: tuple[str, ...]
    touches: tuple[str, ...]


class WriteIntended(MachineEvent):
    number: int
    pv: str
    old: Scalar
    value: Scalar
    units: str


class WriteSettled(MachineEvent):
    number: int
    pv: str
    readings: tuple[Reading, ...]  # fresh: the channel itself, then its readback


class WriteApplied(WriteSettled):
    pass


class WriteFailed(WriteSettled):
    problem: Problem


class WriteOutcomeUnknown(WriteSettled):
    problem: Problem


class StopRequested(MachineEvent):
    pass


class Change(Move):
    """What the caputs of a run did to one channel."""

    writes: int


class RunEnded(MachineEvent):
    outcome: Outcome
    purpose: Text
    subsystem: str
    confirmed_by: tuple[str, ...]
    changes: tuple[Change, ...] = ()
    summary: Text | None = None
    problem: Problem | None = None
    reply: Reply


class RunFinished(RunEnded):
    pass


class RunInterrupted(RunEnded):
    """Nobody can vouch for the machine's state, so other runs wait for a review or the restore."""


class EnvelopeVoided(RunEnded):
    """A consent that started nothing. It is the machine's event, so that it and a start exclude each other."""

    open_run: str | None = None


class RunReviewed(MachineEvent):
    note: str = ""


class ReadingsUsed(Event):
    aggregate = "readings.{run}"
    run: str
    readings: tuple[Reading, ...]


class RunProgress(Value):
    """Sent as a signal on the topic `progress`."""

    run: str
    text: Text
    fraction: float


@dataclass(frozen=True)
class Run:
    started: Record[RunStarted]
    writes: int = 0
    unsettled: WriteIntended | None = None
    changes: dict[str, Change] = field(default_factory=dict)
    halt: Record[StopRequested | WriteFailed | WriteOutcomeUnknown] | None = None
    interrupted: bool = False

    @property
    def id(self) -> str:
        return self.started.event.run


@dataclass(frozen=True)
class Machine:
    run: Run | None = None
    last_run: str | None = None

    @property
    def running(self) -> Run | None:
        return self.run if self.run and not self.run.interrupted else None


def evolve(machine: Machine, record: Record[MachineEvent]) -> Machine:
    event, run = record.event, machine.run
    if isinstance(event, RunStarted):
        return Machine(Run(record), event.run)  # type: ignore[arg-type]
    if run is None or event.run != run.id:
        return machine
    match event:
        case WriteIntended():
            run = replace(run, writes=event.number, unsettled=event)
        case WriteSettled() if run.unsettled:
            changes = run.changes | {event.pv: _change(run.changes.get(event.pv), run.unsettled, event)}
            halt = run.halt if isinstance(event, WriteApplied) else record
            run = replace(run, unsettled=None, changes=changes, halt=halt)  # type: ignore[arg-type]
        case StopRequested():
            run = replace(run, halt=run.halt or record)  # type: ignore[arg-type]
        case RunInterrupted():
            run = replace(run, interrupted=True)
        case RunFinished() | RunReviewed():
            run = None
    return Machine(run, machine.last_run)


def _change(before: Change | None, intent: WriteIntended, result: WriteSettled) -> Change:
    seen = result.readings[0].value
    to = None if isinstance(result, WriteOutcomeUnknown) or isinstance(seen, tuple) else seen
    if isinstance(result, WriteApplied):
        to = intent.value
    start, writes = (before.start, before.writes + 1) if before else (intent.old, 1)
    return Change(pv=intent.pv, start=start, to=to, units=intent.units, writes=writes)


def _anchor(last: MachineEvent) -> str:
    return f"envelope.{(last.open_run if isinstance(last, EnvelopeVoided) else None) or last.run}"


MACHINE: Fold[Machine] = Fold((MachineEvent,), Machine, evolve, anchor=_anchor)
