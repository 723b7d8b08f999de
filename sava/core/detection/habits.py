"""What a channel does over days: its daily round, and the states that it has been in.

A state is a pair of numbers, such as the last quarter hour's level and the last hours'. One far from every earlier
state is unusual, even where each of its numbers alone is ordinary.
"""

import math
from array import array
from bisect import bisect_left

import numpy as np

from sava.core.detection.learning import DAY_S, Finding

POINT_S = 240  # faster samples are averaged into points this far apart
SLOTS, SLOT_S = 48, DAY_S / 48
WARM_POINTS, REST_POINTS = 150, 75
NOVEL = 0.018  # the mean distance from known states that counts, as a share of the channel's span
ROUGHNESS = 0.1  # how much of its movement from point to point is added to that
MOST_STATES, FRESH_POINTS = 300, 10


class States:
    """Points on a plane, thinned, and in order of their first number."""

    __slots__ = ("_first", "_second", "_seen")

    def __init__(self) -> None:
        self._first, self._second, self._seen = array("d"), array("d"), array("I")

    def visit(self, first: float, second: float, near: float, point: int) -> float:
        """The distance to the nearest earlier state: zero within `near`, and no more than eight times that."""
        firsts, seconds, seen, settled = self._first, self._second, self._seen, point - FRESH_POINTS
        known = False
        for n in range(bisect_left(firsts, first - near), bisect_left(firsts, first + near)):
            if -near < seconds[n] - second < near:
                if seen[n] < settled:  # or a slow move would always be next to its own last step
                    return 0.0
                known = True
        nearest = 8 * near
        for n in range(bisect_left(firsts, first - nearest), bisect_left(firsts, first + nearest)):
            if -nearest < (across := seconds[n] - second) < nearest and seen[n] < settled:
                nearest = min(nearest, max(abs(across), abs(firsts[n] - first)))
        if not known:
            if len(seen) >= MOST_STATES:
                oldest = seen.index(min(seen))
                del firsts[oldest], seconds[oldest], seen[oldest]
            place = bisect_left(firsts, first)
            firsts.insert(place, first)
            seconds.insert(place, second)
            seen.insert(place, point)
        return nearest


class DailyRound:
    __slots__ = ("_count", "_days", "_misfit", "_slot", "_sum", "_two_days", "_usual")

    def __init__(self) -> None:
        self._usual, self._days = array("d", [0] * SLOTS), bytearray(SLOTS)
        self._two_days = array("d", [math.nan] * 2 * SLOTS)
        self._slot, self._sum, self._count, self._misfit = 0, 0.0, 0, 0.0

    def add(self, time_s: float, value: float) -> float:
        """Return what is usual at this time of day; on the first day, the value itself."""
        slot = int(time_s // SLOT_S)
        if slot != self._slot:
            if self._count:
                self._learn(self._sum / self._count)
            for skipped in range(max(self._slot + 1, slot - 2 * SLOTS), slot):
                self._two_days[skipped % (2 * SLOTS)] = math.nan
            self._slot, self._sum, self._count = slot, 0.0, 0
        self._sum += value
        self._count += 1
        return self._usual[slot % SLOTS] if self._days[slot % SLOTS] else value

    def _learn(self, mean: float) -> None:
        self._two_days[self._slot % (2 * SLOTS)] = mean
        slot = self._slot % SLOTS
        misfit = mean - self._usual[slot]
        if self._days[slot]:  # today's trouble must not become tomorrow's expectation
            self._misfit += (abs(misfit) - self._misfit) / (100 if self._misfit else 1)
            misfit = max(-3 * self._misfit, min(3 * self._misfit, misfit))
        self._days[slot] = min(self._days[slot] + 1, 4)
        self._usual[slot] += misfit / self._days[slot]

    def yesterday(self, time_s: float, step_s: float, count: int) -> "array[float] | None":
        """The channel at `count` even steps that end a day before this time, if that much is known."""
        end = (time_s - DAY_S) / SLOT_S - 0.5
        wanted = end - np.arange(count)[::-1] * step_s / SLOT_S
        if end - wanted[0] > SLOTS / 2:
            return None
        slots = np.arange(math.floor(wanted[0]), math.ceil(end) + 2)
        means = np.frombuffer(self._two_days)[slots % (2 * SLOTS)]
        known = ~np.isnan(means)
        return array("d", np.interp(wanted, slots[known], means[known])) if known.sum() > 1 else None


class Habits:
    __slots__ = ("_moments", "_points", "_rest_until", "_smoothed", "_states", "day")

    def __init__(self) -> None:
        self.day = DailyRound()
        self._states = States(), States(), States()
        self._points, self._rest_until = 0, WARM_POINTS
        self._moments = (0.0, 0.0, math.inf, -math.inf)
        self._smoothed = (0.0,) * 7

    def rest(self) -> None:
        """Something has just been reported, and its aftermath is no news."""
        self._rest_until = max(self._rest_until, self._points + REST_POINTS)

    def add(self, time_s: float, value: float, noise: float) -> Finding | None:
        usual = self.day.add(time_s, value)
        point = self._points = self._points + 1
        if point == 1:
            self._smoothed = (value,) * 5 + (0.0, 0.0)
        last, fast, middle, slow, expected, rough, usually_rough = self._smoothed
        fast += (value - fast) / 3
        middle += (value - middle) / 10
        slow += (value - slow) / 30
        expected += (usual - expected) / 10
        moved = abs(value - last)
        rough += (moved - rough) / 10
        usually_rough += (moved - usually_rough) / (100 if point > 100 else point)
        self._smoothed = value, fast, middle, slow, expected, rough, usually_rough

        mean, squares, low, high = self._moments
        # Between the range, which one spike sets, and the standard deviation, which ignores that it can happen.
        span = math.sqrt(8 * (high - low) * math.sqrt(squares / point)) if high > low else 0.0
        span = max(0.8 * span + 0.6 * abs(middle - mean), noise / NOVEL / 2, 1e-9 * abs(mean))
        away = value - mean
        mean += away / point
        self._moments = (
            mean,
            squares + away * (value - mean),
            low if low < value else value,
            high if high > value else value,
        )

        near, (levels, textures, rounds) = span * NOVEL * 0.6, self._states
        distance = levels.visit(fast, slow, near, point) + textures.visit(middle, rough, near, point)
        distance += rounds.visit(middle, expected, near, point)
        if distance / 3 <= span * NOVEL + ROUGHNESS * usually_rough or point < self._rest_until:
            return None
        self.rest()
        return Finding("unusual", time_s, value, expected, noise or usually_rough)
