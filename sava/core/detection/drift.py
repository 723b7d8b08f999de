"""Slow changes: the last minutes against earlier ones, judged by how far the two usually differ."""

import math
from collections.abc import Callable, MutableSequence
from operator import mul, sub
from typing import NamedTuple

from sava.core.detection.learning import Average, river_stats

Minutes = MutableSequence[float]
MINUTE = 60  # samples
KEPT_MINUTES = 240


class Window(NamedTuple):
    """In minutes, going back: the recent stretch, a gap, and the base that it is compared with."""

    recent: int
    gap: int
    base: int
    curved: bool  # the base's own trend is carried forward, so that a drift shows on top of a daily cycle
    deviations: float  # the limit, in usual differences
    least: float  # and in the noise of one sample: a smaller change is of no interest, however certain

    def compare(self, minutes: Minutes, end: int) -> tuple[float, float, float] | None:
        """The recent mean, what the base predicts, and the variance of their difference over that of a minute."""
        stop = end - self.recent - self.gap
        base = min(self.base, stop)
        if base < (self.base * 3 // 4 if self.curved else self.base // 6):
            return None
        now = sum(minutes[end - self.recent : end]) / self.recent
        if not self.curved:
            return now, sum(minutes[stop - base : stop]) / base, 1 / self.recent + 1 / base
        # The parabola through the means of the base's thirds.
        third = base // 3
        ahead = (self.gap + self.recent / 2) / third + 0.5
        weights = ahead * (ahead + 1) / 2, -ahead * (ahead + 2), (ahead + 1) * (ahead + 2) / 2
        sums = (sum(minutes[start : start + third]) for start in range(stop - 3 * third, stop, third))
        return now, sum(map(mul, weights, sums)) / third, 1 / self.recent + sum(map(mul, weights, weights)) / third

    def explains(self, earlier: Minutes | None, change: float) -> bool:
        compared = earlier and self.compare(earlier, len(earlier))
        return bool(compared and (compared[0] - compared[1]) / change > 0.5)


WINDOWS = (
    Window(recent=3, gap=1, base=12, curved=False, deviations=5.5, least=2.0),
    Window(recent=24, gap=30, base=120, curved=False, deviations=4.5, least=1.3),
    Window(recent=16, gap=32, base=132, curved=True, deviations=4.5, least=1.5),
)


class Shift(NamedTuple):
    value: float
    expected: float
    minutes_ago: int
    abrupt: bool
    bent: bool  # it leaves a trend, and not only a level


class Drift:
    __slots__ = ("_calm_in", "_positive", "_skew", "_typical", "_usual", "_wander", "skewed")

    def __init__(self) -> None:
        self._usual = [Average(memory=2000) for _ in WINDOWS]  # squared differences, scaled to one minute
        self._wander = Average(memory=2000)  # the same from the curvature of the last half hour, which is known sooner
        self._typical = Average(memory=120)  # of the logarithm
        self._calm_in = [0] * len(WINDOWS)
        self._skew, self._positive, self.skewed = river_stats().Skew(), 0, False

    def departure(self, value: float, expected: float) -> float:
        """The distance between the two. The noise of a log-normal channel, such as a pressure, grows with it."""
        if not (self.skewed and expected > 0):
            return abs(value - expected)
        distance = math.log(value / expected) if value > expected else 1 - value / expected
        return distance * min(expected, math.exp(self._typical.get()))

    def restart(self) -> None:
        self._calm_in[0] = 0

    def check(
        self, minutes: Minutes, sample: float, noise: float, least: float, yesterday: Callable[[], Minutes | None]
    ) -> Shift | None:
        """Call after each new minute, with any one of its samples."""
        del minutes[:-KEPT_MINUTES]
        end, found = len(minutes), None
        if noise:
            self._skew.update(max(-6.0, min(6.0, (sample - sum(minutes[-30:]) / min(end, 30)) / noise)))
            self._positive = self._positive + 1 if sample > 0 else 0
            if sample > 0:
                self._typical.update(math.log(sample))
            self.skewed = self._positive > 30 and self._skew.get() > 0.4
        for number, window in enumerate(WINDOWS):
            calm_in = self._calm_in[number]
            self._calm_in[number] = max(calm_in - 1, 0)
            if not (compared := window.compare(minutes, end)):
                continue
            now, expected, spread = compared
            limit = window.deviations * self._usual_difference(number, noise) * math.sqrt(spread)
            limit = max(limit, window.least * noise, least, 1e-9 * abs(expected))
            # Means of minutes are less skewed than samples, so their ratio need only come close.
            beyond = abs(now - expected) > limit and self.departure(now, expected) > 0.8 * limit
            if beyond and (calm_in or not window.explains(yesterday(), now - expected)):
                self._calm_in[number] = window.recent + window.gap
                found = found if calm_in or (found and found.abrupt) else _shift(minutes, window, now, expected)
            # Learning lags, or a drift would raise its own limit as it grew.
            past = window.compare(minutes, end - window.recent - window.gap) if number else compared
            if past:
                most = limit / (window.deviations if self._calm_in[number] else 1)
                self._usual[number].update(min((past[0] - past[1]) ** 2 / past[2], most**2 / spread))
        if end >= 24 and not self._calm_in[0]:
            first, second, third = sum(minutes[-24:-16]), sum(minutes[-16:-8]), sum(minutes[-8:])
            self._wander.update((first - 2 * second + third) ** 2 / 48)
        return found

    def _usual_difference(self, number: int, noise: float) -> float:
        usual = self._usual[number]
        if number == 0:
            return math.sqrt(max(usual.get(), noise**2 / MINUTE)) * (1 + 8 / (1 + usual.count))
        # Long windows overlap and so say little: their own scatter counts in full only after some hours.
        floor = self._wander.get()
        excess = max(usual.get() - floor, 0) * usual.count / (usual.count + 200)
        return math.sqrt(floor + excess) * (1 + 8 / (1 + self._wander.count))


def _shift(minutes: Minutes, window: Window, now: float, expected: float) -> Shift:
    """When the change began, and whether it came all at once."""
    sign = math.copysign(1, now - expected)
    away = [sign * (mean - expected) for mean in minutes[-(window.recent + window.gap + 3) :]]
    near = [ago for ago, distance in enumerate(reversed(away)) if distance < abs(now - expected) / 4]
    leap = max(map(sub, away[2:], away))
    return Shift(
        now, expected, near[0] + 1 if near else len(away), window.recent <= 3 and leap > 0.7 * max(away), window.curved
    )
