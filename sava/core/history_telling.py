"""The words for a channel's past."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from sava.core.channels import Flaw, Reading, Severity, show
from sava.core.facility import About
from sava.core.history import GAP, Trace
from sava.core.listing import some_of
from sava.core.reply import Block, table
from sava.core.trends import Point, Summary
from sava.core.values import Lang, Text

STALE_S = 60
MOST_CHANGES = 8


def _label(trace: Trace, value: float) -> float | str:
    return (trace.states[int(value)] or value) if value in range(len(trace.states)) else value


def reading_at(trace: Trace, index: int = -1) -> Reading:
    if not len(trace) or trace.severity[index] == GAP:
        return Reading(pv=trace.pv, units=trace.units)
    number, severity = float(trace.value[index]), Severity(int(trace.severity[index]))
    flaw: Flaw | None = "not_finite" if not np.isfinite(number) else "invalid" if severity == Severity.INVALID else None
    value, at = (
        None if flaw == "not_finite" else _label(trace, number),
        datetime.fromtimestamp(trace.time_s[index], UTC),
    )
    return Reading(pv=trace.pv, value=value, units=trace.units, at=at, severity=severity, valid=not flaw, flaw=flaw)


class Told(NamedTuple):
    summary: Summary
    figures: tuple[str, ...]  # minimum, mean and maximum, if there are any
    notes: list[str]


@dataclass(frozen=True)
class Teller:
    about: About
    lang: Lang
    start: datetime
    end: datetime

    def t(self, en: str, ru: str) -> str:
        return Text(en=en, ru=ru)(self.lang)

    def full(self, time_s: float) -> str:
        return self.about.clock(datetime.fromtimestamp(time_s, UTC), "%Y-%m-%d %H:%M:%S %Z")

    def clock(self, time_s: float) -> str:
        """With the date and the zone, if the range has more than one."""
        day, zone = (len({self.about.clock(at, form) for at in (self.start, self.end)}) > 1 for form in ("%F", "%Z"))
        return self.about.clock(datetime.fromtimestamp(time_s, UTC), "%Y-%m-%d " * day + "%H:%M:%S" + " %Z" * zone)

    @property
    def title(self) -> str:
        return f"{self.full(self.start.timestamp())} – {self.clock(self.end.timestamp())}"

    def moment(self, traces: Sequence[Trace]) -> list[Block]:
        def value(trace: Trace) -> str:
            if not len(trace):
                return self.t("no data", "нет данных")
            since, shown = self.full(trace.time_s[-1]), reading_at(trace).show(self.lang)
            if trace.severity[-1] == GAP:
                return self.t(f"no data: a gap from {since}", f"нет данных: пропуск с {since}")
            if self.end.timestamp() - trace.time_s[-1] > STALE_S:
                return self.t(f"{shown}, last recorded on {since}", f"{shown}, последняя запись {since}")
            return shown

        when = self.full(self.end.timestamp())
        return [self.t(f"At {when}:", f"На {when}:"), table((), ((t.pv, value(t)) for t in traces))] if traces else []

    def tell(self, summary: Summary, trace: Trace) -> Told:
        def shown(value: float) -> str:
            return show(_label(trace, value), trace.units, self.lang, digits=5)

        def timed(point: Point) -> str:
            return f"{shown(point.value)} ({self.clock(point.time_s)})"

        figures, notes = tuple[str, ...](), []
        if trace.states and summary.min:
            changes = np.flatnonzero(trace.valid & (np.diff(trace.value, prepend=np.nan) != 0))
            points = (
                Point(time_s=max(trace.time_s[i], self.start.timestamp()), value=trace.value[i])
                for i in changes[-MOST_CHANGES:]
            )
            notes.append("… → " * (len(changes) > MOST_CHANGES) + " → ".join(map(timed, points)) + ".")
        elif summary.min and summary.max and summary.mean is not None:
            figures = timed(summary.min), shown(summary.mean), timed(summary.max)
        if not summary.samples and len(trace) and trace.severity[0] != GAP:
            last = f"{self.full(trace.time_s[0])}: {reading_at(trace, 0).show(self.lang)}"
            notes.append(
                self.t(
                    f"No samples in this range; last recorded on {last}.",
                    f"На этом отрезке отсчётов нет; последняя запись {last}.",
                )
            )
        if summary.gaps == ((self.start.timestamp(), self.end.timestamp()),):
            notes.append(self.t("No data in this range.", "На этом отрезке данных нет."))
        elif summary.gap_count == 1 and summary.gaps[0][0] == self.start.timestamp():
            first = self.clock(summary.gaps[0][1])
            notes.append(self.t(f"The data begin at {first}.", f"Данные начинаются в {first}."))
        elif summary.gaps:
            spans = ", ".join(f"{self.clock(since)} – {self.clock(until)}" for since, until in summary.gaps)
            spans += f", … ({summary.gap_count})" * (summary.gap_count > len(summary.gaps))
            notes.append(self.t(f"No data: {spans}.", f"Нет данных: {spans}."))
        if count := summary.invalid:
            notes.append(
                self.t(
                    f"Samples left out as invalid or not a number: {count}.",
                    f"Исключено недостоверных и нечисловых отсчётов: {count}.",
                )
            )
        if summary.binned:
            notes.append(
                self.t(
                    "The archiver binned the samples, so gaps may not show.",
                    "Архиватор усреднил отсчёты, и пропуски могут быть не видны.",
                )
            )
        return Told(summary, figures, notes)

    def over_range(self, told: Sequence[Told], most_plotted: int) -> list[Block]:
        blocks: list[Block] = [self.title]
        if rows := [(one.summary.pv, *one.figures, str(one.summary.samples)) for one in told if one.figures]:
            header = self.t("Channel|Minimum|Mean|Maximum|Samples", "Канал|Минимум|Среднее|Максимум|Отсчётов")
            blocks.append(table(header.split("|"), rows))
        concerned = defaultdict(list)
        for one in told:
            for note in one.notes:
                concerned[note].append(one.summary.pv)
        for note, pvs in concerned.items():
            blocks.append(note if len(pvs) == len(told) and rows else f"{some_of(pvs, 6)}: {note}")
        if len(told) > most_plotted:
            blocks.append(self.t(f"The first {most_plotted} are plotted.", f"На графике первые {most_plotted}."))
        return blocks

    def unknown(self, pvs: Sequence[str], started: Sequence[str]) -> list[Block]:
        notes: list[Block] = []
        if started:
            names = some_of(started)
            notes.append(
                self.t(
                    f"No history of {names} yet: recording from now on.", f"Истории {names} пока нет: запись начата."
                )
            )
        if names := some_of([pv for pv in pvs if pv not in started]):
            notes.append(
                self.t(
                    f"No data: nothing archives or records {names}.",
                    f"Нет данных: {names} не архивируется и не записывается.",
                )
            )
        return notes
