"""Means, slopes and differences, with uncertainties that allow for neighbouring points being alike."""

import math
from typing import Literal, NamedTuple

import numpy as np

from sava.core.analysis.correlation import FALSE_ALARM, LEAST_POINTS, varies
from sava.core.history import Floats, Trace

LEAST_INDEPENDENT = 10  # with fewer, even the uncertainty is a guess
LEAST_EACH_SIDE = 10
SCATTER_FACTOR = 2


def independent(values: Floats) -> float:
    """How many independent points the series is worth."""
    count = int((~np.isnan(values)).sum())
    if not varies(values):
        return count
    centred = np.nan_to_num(values - np.nanmean(values))
    alike = np.fft.irfft(np.square(abs(np.fft.rfft(centred / abs(centred).max(), 2 * len(values)))))[: len(values)]
    memory = alike[1 : np.argmax(alike <= 0)].sum() / alike[0]  # beyond its first zero it is mostly noise
    return float(count / (1 + 2 * memory))


def student(ratio: float, freedom: float) -> float:
    """The chance of an estimate this many standard errors from zero."""
    from scipy.special import stdtr

    return float(2 * stdtr(max(freedom, 1), -abs(ratio)))


def margin(error: float, freedom: float) -> float:
    """Half of the 95% interval."""
    from scipy.special import stdtrit

    return float(error * stdtrit(max(freedom, 1), 0.975))


def usual_step_s(trace: Trace, start_s: float) -> float | None:
    """The time between two samples, when none is missed. None if there are too few to tell."""
    steps = np.diff(trace.time_s[trace.valid & (trace.time_s >= start_s)])
    if len(steps := steps[steps > 0]) < LEAST_POINTS - 1:
        return None
    middle = np.quantile(steps, 0.5, method="lower")
    return float(steps[abs(steps - middle) < middle / 2].mean())


def known_from_s(trace: Trace, start_s: float) -> float:
    return max(start_s, float(trace.time_s[trace.valid.argmax()])) if trace.valid.any() else start_s


def evenly(trace: Trace, start_s: float, end_s: float, most: int) -> tuple[Floats, Floats]:
    """Times and values at the channel's own rate, or means if that would be more than `most`."""
    start_s = known_from_s(trace, start_s)
    step_s = max(usual_step_s(trace, start_s) or 1, (end_s - start_s) / most)
    time_s: Floats = start_s + step_s * np.arange(math.ceil((end_s - start_s) / step_s), dtype=float)
    return time_s, trace.means(np.append(time_s - step_s / 2, time_s[-1:] + step_s / 2))


def held(trace: Trace, start_s: float, end_s: float) -> tuple[Floats, Floats]:
    """The valid values, and for how many seconds of the range each held."""
    held_s = np.diff(np.maximum(trace.time_s, start_s), append=end_s)
    kept = trace.valid & (held_s > 0)
    return trace.value[kept], held_s[kept]


class Line(NamedTuple):
    slope: float
    margin: float
    chance: float  # of such a slope, if there were none
    independent: float  # points, judging by what the line leaves unexplained
    fitted: Floats
    scatter: float  # about the line


def fit_line(x: Floats, y: Floats, *, in_time: bool = True) -> Line:
    """Least squares over the points that are not NaN: at least three, at more than one x."""
    known = ~np.isnan(y)
    x, y, mean = x - x[known].mean(), y - y[known].mean(), y[known].mean()
    leverage = float(x[known] @ x[known])
    slope = float(x[known] @ y[known]) / leverage
    rest, count = y - slope * x, int(known.sum())
    scatter, points = math.sqrt(np.nansum(rest**2) / (count - 2)), independent(rest) if in_time else count
    error = scatter * math.sqrt(count / points / leverage)
    chance = student(slope / error, points - 2) if error else float(not slope)
    return Line(slope, margin(error, points - 2), chance, points, mean + slope * x, scatter)


def turning_point(x: Floats, y: Floats) -> tuple[float, float, float, Floats] | None:
    """A parabola's vertex as x and y, the chance of such curvature in a straight line, and the parabola itself."""
    known = ~np.isnan(y)
    if known.sum() < 5 or len(np.unique(x[known])) < 3:
        return None
    parabola = np.polynomial.Polynomial.fit(x[known], y[known], 2)
    left, freedom = float(np.nansum((y - parabola(x)) ** 2)), int(known.sum()) - 3
    gained = float(np.nansum((y - fit_line(x, y, in_time=False).fitted) ** 2)) - left
    if gained <= 1e-12 * np.nanvar(y):
        return None
    (vertex,) = parabola.deriv().roots()
    chance = student(math.sqrt(gained * freedom / left), freedom) if left else 0
    return float(vertex), float(parabola(vertex)), chance, parabola(x)


class Side(NamedTuple):
    mean: float
    deviation: float
    points: int
    independent: float

    @property
    def wanders(self) -> bool:
        """It drifts or steps, so it has no one level."""
        return self.independent < min(self.points / 5, 2 * LEAST_INDEPENDENT)


# lost and back: there are enough valid points on one side only.
Change = Literal["shifted", "lost", "back", "noisier", "calmer", "same", "unknown"]


class Difference(NamedTuple):
    change: Change
    before: Side | None
    after: Side | None
    margin: float | None = None  # of the difference of the means
    sigmas: float = 0  # that difference, against the lesser scatter


def _side(values: Floats) -> Side | None:
    known = values[~np.isnan(values)]
    if len(known) < LEAST_EACH_SIDE:
        return None
    if not varies(known):
        return Side(float(known[0]), 0, len(known), len(known))
    return Side(float(known.mean()), float(known.std(ddof=1)), len(known), independent(values))


def difference(before: Floats, after: Floats, tries: int = 1) -> Difference:
    """Welch's test of the means, then Fisher's of the scatter. `tries` is how many channels are being compared."""
    from scipy.special import fdtrc

    a, b = _side(before), _side(after)
    if not (a and b):
        return Difference("lost" if a else "back" if b else "unknown", a, b)
    shift, parts = b.mean - a.mean, [(side.deviation**2 / side.independent, side.independent - 1) for side in (a, b)]
    if not (variance := sum(part for part, _ in parts)):
        moved = varies(np.array([a.mean, b.mean]))
        return Difference("shifted" if moved else "same", a, b, 0, math.inf if moved else 0)
    freedom = 1 / sum((part / variance) ** 2 / max(count, 1) for part, count in parts)
    calm, wild = sorted((a, b), key=lambda side: side.deviation)
    factor = wild.deviation / calm.deviation if calm.deviation else math.inf
    scatter_chance = 2 * fdtrc(max(wild.independent - 1, 1), max(calm.independent - 1, 1), factor**2)
    change: Change = "same"
    if student(shift / math.sqrt(variance), freedom) * 2 * tries < FALSE_ALARM:
        change = "shifted"
    elif factor >= SCATTER_FACTOR and scatter_chance * 2 * tries < FALSE_ALARM:
        change = "noisier" if wild is b else "calmer"
    sigmas = abs(shift) / calm.deviation if calm.deviation else math.inf
    return Difference(change, a, b, margin(math.sqrt(variance), freedom), sigmas)


def rates_differ(before: int, after: int, before_s: float, after_s: float) -> float:
    """The chance of so uneven a split of events that come at random, at one rate."""
    from scipy.special import bdtr, bdtrc

    total, share = before + after, before_s / (before_s + after_s)
    return min(1.0, 2 * float(min(bdtr(before, total, share), bdtrc(before - 1, total, share)))) if total else 1.0
