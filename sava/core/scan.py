"""Stepping one setpoint through a range against any readings, and back to its start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sava.core.channels import show
from sava.core.digits import digits_for, show_span
from sava.core.envelope import Bound, Envelope
from sava.core.orbit import Vector, gapped, numbers
from sava.core.procedures import Knobs, Plan, Procedure, Progress, Report, ramp_writes, sample, span_of
from sava.core.reply import Plot, Series, table
from sava.core.values import Lang, Text

LISTED_POINTS, LISTED_READINGS = 25, 4


class Point(NamedTuple):
    setting: float
    mean: Vector  # NaN where any sample was invalid
    scatter: Vector
    units: tuple[str, ...]


class Sweep(Plan):
    """What every scan of one setpoint has."""

    pv: str
    readings: tuple[str, ...]
    samples: int
    settle_s: float
    period_s: float

    def visit(self, knobs: Knobs, settings: Sequence[float], progress: tuple[float, float]) -> Procedure[list[Point]]:
        points, (begun, end), digits = [], progress, digits_for(*settings)
        for number, setting in enumerate(settings):
            text = Text.same(f"{self.pv} = {show(setting, digits=digits)}")
            yield Progress(text, begun + (end - begun) * number / len(settings))
            yield from knobs.move({self.pv: setting})
            samples = yield from sample(self.readings, self.samples, self.settle_s, self.period_s)
            values, units = np.array([numbers(one) for one in samples]), tuple(r.units for r in samples[-1])
            scatter = values.std(axis=0, ddof=min(1, self.samples - 1))
            points.append(Point(knobs.at[self.pv], values.mean(axis=0), scatter, units))
        return points

    def writes(self, bound: Bound, points: int, sweeps: int = 1) -> int:
        """To the first point, through all of them, and back."""
        _, low, high = span_of(bound)
        return points + (2 * sweeps + 1) * (ramp_writes(high - low, bound) - 1) + 1

    def seconds(self, points: int) -> float:
        return points * (max(self.settle_s, self.period_s) + (self.samples - 1) * self.period_s)


class ScanSetpoint(Sweep):
    settings: tuple[float, ...]

    def steps(self, envelope: Envelope) -> Procedure[Report]:
        knobs = Knobs(envelope)
        points = yield from self.visit(knobs, self.settings, (0, 1))
        yield from knobs.go_back()
        return self._report(points, envelope)

    def _report(self, points: list[Point], envelope: Envelope) -> Report:
        lang, own_units = envelope.lang, envelope.bound_of[self.pv].units
        x, means = tuple(point.setting for point in points), np.array([point.mean for point in points]).T
        units = [max(seen, key=len) for seen in zip(*(point.units for point in points), strict=True)]
        channels = list(zip(self.readings, means, units, strict=True))
        settings = _figures(np.array(x), own_units, lang)
        columns = [_figures(values, units, lang) for _, values, units in channels]

        def extremes(values: Vector, column: list[str]) -> list[str]:
            if np.isnan(values).all():
                return ["—"] * 4
            return [cell for i in (np.nanargmin(values), np.nanargmax(values)) for cell in (column[i], settings[i])]

        header = ("", "Минимум", "при", "Максимум", "при") if lang == "ru" else ("", "Least", "at", "Most", "at")
        rows = zip(self.readings, map(extremes, means, columns), strict=True)
        blocks = [table(header, ((pv, *cells) for pv, cells in rows))]
        if len(x) <= LISTED_POINTS and len(channels) <= LISTED_READINGS:
            blocks.insert(0, table((self.pv, *self.readings), zip(settings, *columns, strict=True)))
        series = tuple(Series(label=pv, x=x, y=gapped(values), units=units) for pv, values, units in channels)
        plot = Plot(title=envelope.purpose(lang), series=series, x_label=", ".join(filter(None, (self.pv, own_units))))
        span, gaps = show_span(x[0], x[-1], own_units), int(np.isnan(means).sum())
        summary = Text(
            en=f"{len(x)} points, {span}" + f"; invalid readings: {gaps}" * bool(gaps),
            ru=f"точек: {len(x)}, {span}" + f"; недостоверных показаний: {gaps}" * bool(gaps),
        )
        scatters = np.array([point.scatter for point in points]).T
        data = {
            "settings": x,
            "mean": dict(zip(self.readings, map(gapped, means), strict=True)),
            "scatter": dict(zip(self.readings, map(gapped, scatters), strict=True)),
        }
        return Report((summary(lang), *blocks, plot), summary, achieved=gaps < means.size, data={"scan": data})


def _figures(values: Vector, units: str, lang: Lang) -> list[str]:
    digits = digits_for(*gapped(values))
    return ["—" if value is None else show(value, units, lang, digits) for value in gapped(values)]
