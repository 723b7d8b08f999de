"""Summing up a trace, and thinning it for a plot."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sava.core.history import GAP, Floats, Trace
from sava.core.reply import Plot, Series
from sava.core.values import Value

POINTS, POINTS_IN_ALL = 2000, 10_000


class Point(Value):
    time_s: float
    value: float


class Summary(Value):
    """Of a range. The level at its start counts towards the figures, but is not one of its samples."""

    pv: str
    units: str
    samples: int
    invalid: int
    gaps: tuple[tuple[float, float], ...]  # where nothing is known; the longest few, in order of time
    gap_count: int
    binned: bool = False
    min: Point | None = None
    max: Point | None = None
    first: Point | None = None
    last: Point | None = None
    mean: float | None = None  # weighted by how long each value held
    deviation: float | None = None


def _extremes(trace: Trace) -> tuple[Floats, Floats]:
    """Each sample's lowest and highest value, with the invalid ones out of the running."""
    low, high = (trace.value, trace.value) if trace.bins is None else trace.bins.T[:2]
    valid = trace.valid
    return (low, high) if valid.all() else (np.where(valid, low, np.inf), np.where(valid, high, -np.inf))


def summarise(trace: Trace, start_s: float, end_s: float) -> Summary:
    valid, away, time_s = trace.valid, trace.severity == GAP, np.maximum(trace.time_s, start_s)
    inside = (trace.time_s >= start_s) & ~away
    edges = np.flatnonzero(np.diff(np.concatenate(([False, True], away, [False]))))
    bounds = np.concatenate(([start_s], time_s, [end_s]))[edges].reshape(-1, 2)
    gaps = bounds[bounds[:, 1] > bounds[:, 0]]
    summary = Summary(
        pv=trace.pv,
        units=trace.units,
        samples=int(inside.sum() if trace.bins is None else trace.bins[inside, 2].sum()),
        invalid=int((inside & ~valid).sum()),
        gaps=sorted(gaps[np.argsort(gaps[:, 0] - gaps[:, 1])[:5]].tolist()),
        gap_count=len(gaps),
        binned=trace.bins is not None,
    )
    if not (valid & inside).any():
        return summary
    (low, high), values, held_s = _extremes(trace), trace.value[valid], np.diff(time_s, append=end_s)[valid]
    weights = held_s / held_s.sum() if held_s.sum() > 0 else np.full(len(values), 1 / len(values))
    mean = float((values * weights).sum())

    def point(among: Floats, index: int | np.intp) -> Point:
        return Point(time_s=time_s[index], value=among[index])

    figures = {
        "min": point(low, low.argmin()),
        "max": point(high, high.argmax()),
        "first": point(trace.value, valid.argmax()),
        "last": point(trace.value, len(valid) - 1 - valid[::-1].argmax()),
        "mean": mean,
        "deviation": float(np.sqrt((np.square(values - mean) * weights).sum())),
    }
    return summary.model_copy(update=figures)


def _kept(trace: Trace, time_s: Floats, points: int) -> set[tuple[int, float]]:
    """Indices and values. Each slice of time keeps its first, last, lowest and highest, and a break if it has one."""
    valid, (low, high) = trace.valid, _extremes(trace)
    if len(trace) <= points:
        return {(index, float(side[index])) for side in (low, high) for index in range(len(trace))}
    kept = set()
    cuts = np.unique(np.searchsorted(time_s, np.linspace(time_s[0], time_s[-1], points // 4, endpoint=False)))
    for first, end in pairwise([*cuts.tolist(), len(trace)]):
        lowest, highest = first + int(low[first:end].argmin()), first + int(high[first:end].argmax())
        kept |= {(lowest, low[lowest]), (highest, high[highest])}
        kept |= {(index, trace.value[index]) for index in (first, first + int(valid[first:end].argmin()), end - 1)}
    return kept


def thinned(trace: Trace, label: str, start_s: float, end_s: float, points: int = POINTS) -> Series:
    """Real samples only, with a break where they are invalid."""
    valid, time_s = trace.valid, np.maximum(trace.time_s, start_s)
    kept = _kept(trace, time_s, points)
    drawn: list[tuple[float, float | None]] = []
    for index, value in sorted({(index, float(value) if valid[index] else 0) for index, value in kept}):
        at_s = round(float(time_s[index]), 3)
        if valid[index]:
            drawn.append((at_s, value))
        elif drawn and drawn[-1][1] is not None:
            if index and valid[index - 1]:  # it held until the break
                drawn.append((at_s, float(trace.value[index - 1])))
            drawn.append((at_s, None))
    if drawn and valid[-1] and end_s - drawn[-1][0] > (end_s - drawn[0][0]) / 100:
        drawn.append((round(end_s, 3), float(trace.value[-1])))
    x, y = zip(*drawn, strict=True) if drawn else ((), ())
    return Series(label=label, x=x, y=y, units=trace.units, style="step")


def time_plots(title: str, series: Sequence[Series], timezone: str) -> list[Plot]:
    """A plot has two axes at most, so further units get further plots."""
    drawn = [one for one in series if one.x]
    units = list(dict.fromkeys(one.units for one in drawn))
    groups = (tuple(one for one in drawn if one.units in units[i : i + 2]) for i in range(0, len(units), 2))
    return [Plot(title=title, series=group, timezone=timezone) for group in groups]
