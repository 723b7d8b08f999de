"""Which of many series move with one, at what lag, and whether chance alone would do as well.

Three things make chance look like a link, and each is allowed for: many channels and lags were tried, neighbouring
points of a slow signal are not independent, and one step or spike can carry a whole coefficient.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sava.core.history import Floats

LEAST_POINTS = 20
FALSE_ALARM = 0.01  # of any channel being called clear, when none is linked
MANY_EVENTS, STRETCHES = 8, 32
COINCIDENT_R, DOUBTFUL_R = 0.6, 0.7
RAMP_R, RAMP_CHANGES_R = 0.95, 0.4
AT_ONCE = 32  # rows, so that the work stays in the cache

Singles = NDArray[np.float32]
# clear: beyond chance. coincident: they changed at the same moments, but too few to rule chance out.
# doubtful: alike, but no more than unrelated slow signals often are.
Verdict = Literal["clear", "coincident", "doubtful"]


class Link(NamedTuple):
    row: int
    verdict: Verdict
    lag: int  # in steps; positive if the row moves before the target
    r: float  # Pearson's, at that lag
    r_changes: float  # the same of the step-to-step changes
    slope: float  # of the target against the row
    points: int
    events: int  # about how many independent moves the likeness rests on
    chance: float  # of so good a match among all the rows and lags, were none linked


class Links(NamedTuple):
    found: list[Link]  # the best first
    compared: int
    constant: list[int]
    short: list[int]  # rows with fewer than `LEAST_POINTS` beside the target's


class _Match(NamedTuple):
    """Each row's best lag, and how it matches there."""

    lag: NDArray[np.intp]
    events: Floats
    spread: Floats  # over how many of the `STRETCHES` of time
    r: Floats
    usual: Floats  # the chance of it in one try, by Student's test
    wary: Floats  # the same, by a test that spikes and slow scan rates don't fool


def varies(values: Floats) -> NDArray[np.bool_]:
    """Along the last axis, by more than rounding."""
    low, high = np.fmin.reduce(values, axis=-1, initial=np.inf), np.fmax.reduce(values, axis=-1, initial=-np.inf)
    return np.asarray(high - low > 1e-13 * np.maximum(abs(low), abs(high)))


def correlate(target: Floats, rows: Floats, most_lag: int = 0) -> Links:
    """`rows` has a series in each row, on the target's axis. Lags are tried up to a quarter of the length."""
    known = ~np.isnan(target)
    shared = rows if known.all() else rows[:, known]
    enough = (~np.isnan(shared)).sum(axis=1) >= LEAST_POINTS
    usable = enough & varies(shared) & varies(target)
    most_lag, numbers, found = min(most_lag, int(known.sum()) // 4), np.flatnonzero(usable), []
    tries = 2 * len(numbers) * (2 * most_lag + 1)
    for first in range(0, len(numbers), AT_ONCE):
        part = rows[own := numbers[first : first + AT_ONCE]]
        levels, changes = _match(target, part, most_lag), _match(np.diff(target), np.diff(part), most_lag)
        by_levels = np.where(np.minimum(levels.events, levels.spread) >= MANY_EVENTS, levels.usual * tries, 1)
        by_changes = changes.wary * tries
        coincide = (changes.usual * tries < FALSE_ALARM) & (abs(changes.r) >= COINCIDENT_R)
        # One slow ramp is too few changes for that test, but near-equal levels back it up.
        coincide |= (
            (abs(levels.r) >= RAMP_R) & (changes.r * np.sign(levels.r) >= RAMP_CHANGES_R) & (changes.usual < 0.05)
        )
        chance = np.minimum(by_levels, by_changes)
        for i in np.flatnonzero((chance < FALSE_ALARM) | coincide | (abs(levels.r) >= DOUBTFUL_R)):
            verdict: Verdict = "clear" if chance[i] < FALSE_ALARM else "coincident" if coincide[i] else "doubtful"
            best = changes if coincide[i] or by_changes[i] < FALSE_ALARM else levels  # changes give the sharper lag
            x, y = shifted(part[i], lag := int(best.lag[i])), target
            (r, slope, points), r_changes = pearson(x, y), pearson(np.diff(x), np.diff(y))[0]
            events, odds = max(1, round(best.events[i])), min(1.0, float(chance[i]))
            found.append(Link(int(own[i]), verdict, lag, r, r_changes, slope, points, events, odds))
    found.sort(key=lambda link: (link.verdict == "doubtful", -abs(link.r)))
    return Links(found, len(numbers), np.flatnonzero(enough & ~usable).tolist(), np.flatnonzero(~enough).tolist())


def shifted(series: Floats, lag: int) -> Floats:
    """Later by `lag` steps."""
    return np.pad(series, abs(lag), constant_values=np.nan)[abs(lag) - lag :][: len(series)]


def pearson(x: Floats, y: Floats) -> tuple[float, float, int]:
    """The coefficient, the slope of y against x, and the number of points that both have."""
    both = ~np.isnan(x + y)
    x, y = x[both], y[both]
    if not (varies(x) and varies(y)):
        return 0, 0, len(x)
    x, y = x - x.mean(), y - y.mean()
    return float(np.clip(x @ y / np.sqrt(x @ x) / np.sqrt(y @ y), -1, 1)), float(x @ y / (x @ x)), len(x)


def _standard(rows: Floats) -> tuple[Singles, Singles]:
    """With no mean and unit length, and zero in the gaps; and one where there is no gap."""
    gaps = np.isnan(rows)
    centred = np.where(gaps, 0, rows)
    centred -= centred.sum(axis=1, keepdims=True) / np.maximum((~gaps).sum(axis=1, keepdims=True), 1)
    centred[gaps] = 0
    centred /= np.maximum(np.sqrt(_dot(centred, centred)), 1e-300)[:, None]
    return centred.astype(np.float32), (~gaps).astype(np.float32)


def _dot(a: Singles | Floats, b: Singles | Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b), float)


def _match(target: Floats, rows: Floats, most_lag: int) -> _Match:
    from scipy import fft, special

    ((y,), (has_y,)), (x, has_x) = _standard(target[None]), _standard(rows)
    ys, has_ys = (sliding_window_view(np.pad(one, most_lag), len(y)) for one in (y, has_y))
    # Not a product of matrices, whose threads spin for a long time on a busy computer.
    size = fft.next_fast_len(len(y) + max(most_lag, len(y) // 8), real=True)
    at_each_lag = fft.irfft(fft.rfft(x, size).conj() * fft.rfft(y, size), size)
    best = abs(at_each_lag[:, np.arange(-most_lag, most_lag + 1)]).argmax(axis=1)
    both = has_x * has_ys[best]
    points = np.maximum(both.sum(axis=1), 1)
    own, other = ((one - (np.einsum("ij,ij->i", one, both) / points)[:, None]) * both for one in (x, ys[best]))
    products, total, sizes = own * other, _dot(own, other), (_dot(own, own), _dot(other, other))
    sound = (np.minimum(*sizes) > 1e-4) & (points >= LEAST_POINTS - 1)
    scale = np.where(sound, np.multiply(*sizes), np.inf)
    r = (total / np.sqrt(scale)).clip(-1, 1)

    # Bartlett's formula: this many neighbouring points count as one. It is the sum of the products of the two
    # autocorrelations, which Parseval's theorem gives from the spectra.
    powers = (np.square(abs(fft.rfft(one, size))) for one in (own, other))
    alike = np.maximum(2 * _dot(*powers) / size / scale, 1)
    freedom = np.maximum(points / alike - 2, 0.1)
    usual = special.betainc(freedom / 2, 0.5, np.maximum(1 - r**2, 1e-6))
    stretches = np.add.reduceat(products, np.unique(np.arange(STRETCHES) * len(y) // STRETCHES), axis=1)
    events, spread = (total**2 / np.maximum(_dot(parts, parts), 1e-300) for parts in (products, stretches))
    events /= alike
    return _Match(best - most_lag, events, spread, r, usual, np.maximum(usual, special.erfc(np.sqrt(events / 2))))
