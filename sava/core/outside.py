"""Telling SAVA's own writes from everyone else's, without letting a feedback loop flood the log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sava.core.channels import Reading, Scalar, show
from sava.core.deciders import same
from sava.core.events import Event
from sava.core.reply import Move
from sava.core.runs import WriteIntended, WriteOutcomeUnknown, WriteSettled
from sava.core.values import Lang

# Each channel may be recorded this many times in a row, and earns one more record per interval.
BURST, INTERVAL = 10, timedelta(minutes=5)
FLOAT_PRECISION = 1e-7


class SetpointsSeen(Event):
    """The first known values of writable channels, from which later changes count."""

    aggregate = "outside.{id}"
    id: str
    values: dict[str, Scalar]


class OutsideChange(Move):
    times: int = 1  # changes seen since the channel's last record
    since: datetime  # when the first of them was noticed
    after_unknown_write: bool = False  # it may be SAVA's own put, landing late

    def tell(self, lang: Lang) -> str:
        text = f"{self.pv} {show(self.start)} → {show(self.to, self.units, lang)}"
        if self.times > 1:
            text += f" ({self.times}×)"
        if self.after_unknown_write:
            text += (
                " (возможно, запоздавшая запись SAVA)" if lang == "ru" else " (perhaps SAVA's own put, landing late)"
            )
        return text


class ChangedOutside(Event):
    """Channel Access does not say who wrote, only that SAVA did not."""

    aggregate = "outside.{id}"
    id: str
    changes: tuple[OutsideChange, ...]


@dataclass
class Witness:
    known: dict[str, Scalar]
    _writing: set[str] = field(default_factory=set)
    _written_at: dict[str, int] = field(default_factory=dict)  # the sequence of SAVA's last write
    _doubtful: set[str] = field(default_factory=set)
    _pending: dict[str, OutsideChange] = field(default_factory=dict)
    _spent_until: dict[str, datetime] = field(default_factory=dict)

    def hear(self, seq: int, event: WriteIntended | WriteSettled) -> None:
        self._written_at[event.pv] = seq
        if isinstance(event, WriteIntended):
            self._writing.add(event.pv)
            return
        self._writing.discard(event.pv)
        (self._doubtful.add if isinstance(event, WriteOutcomeUnknown) else self._doubtful.discard)(event.pv)
        if (value := settled_value(event)) is not None:
            self.known[event.pv] = value

    def see(self, readings: Sequence[Reading], read_after: int, now: datetime) -> dict[str, Scalar]:
        """Compare readings begun when the log was at `read_after`. Returns the channels seen for the first time."""
        new = {}
        for reading in readings:
            pv, value = reading.pv, reading.value
            if (
                value is None
                or isinstance(value, tuple)
                or pv in self._writing
                or self._written_at.get(pv, 0) > read_after
            ):
                continue
            if pv not in self.known:
                new[pv] = value
            elif not same(value, self.known[pv], FLOAT_PRECISION):
                doubtful = pv in self._doubtful
                first = OutsideChange(
                    pv=pv, start=self.known[pv], units=reading.units, times=0, since=now, after_unknown_write=doubtful
                )
                change = self._pending.get(pv, first)
                self._pending[pv] = change.model_copy(update={"to": value, "times": change.times + 1})
                self._doubtful.discard(pv)
            else:
                continue
            self.known[pv] = value
        return new

    def due(self, now: datetime) -> list[OutsideChange]:
        """The changes to record now. The others wait, and keep their count and latest value."""
        changes = []
        for pv in list(self._pending):
            if (spent := max(self._spent_until.get(pv, now), now) + INTERVAL) <= now + BURST * INTERVAL:
                self._spent_until[pv] = spent
                changes.append(self._pending.pop(pv))
        return changes


def settled_value(event: WriteSettled) -> Scalar | None:
    value = event.readings[0].value
    return None if isinstance(value, tuple) else value
