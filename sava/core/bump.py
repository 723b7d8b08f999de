"""A closed bump: three or four neighbouring correctors move the beam at one pickup, and leave it elsewhere."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from sava.core.correction import CorrectOrbit
from sava.core.orbit import Mask, Vector, rms, small
from sava.core.probing import Abandoned, Bench
from sava.core.procedures import Procedure, Report
from sava.core.side import Side
from sava.core.values import Text

TOLERANCE = 0.1  # of the bump's height, for its top and for the rms outside
TOP_WEIGHT = 10
DOWNSTREAM = 2  # pickups after the bump, to show that both position and angle are back


def nearest(place: float, count: int, among: int, ring: bool) -> list[int]:
    """`count` neighbouring indices of `among`, around a place given as a share of the line."""
    count = min(count, among)
    first = round(place * among - count / 2)
    first = first if ring else min(max(first, 0), among - count)
    return [(first + step) % among for step in range(count)]


class MakeBump(CorrectOrbit):
    pickup: str
    height: float  # in the pickup's units, from where the beam is
    ring: bool = False

    def require_top(self, side: Side) -> int:
        top = side.plan.pickups.index(self.pickup)
        if not side.pickups.usable[top]:
            label = side.plan.labels[top]
            raise Abandoned(Text(en=f"{label} is dead or frozen.", ru=f"{label} не работает или застыл."))
        return top

    def aim(self, side: Side) -> None:
        top = self.require_top(side)
        side.goal = side.before + self.height * (np.arange(len(side.goal)) == top)
        shapes = product(self._groups(side), self._insides(side, top))
        _, side.chosen, side.weights = min(
            ((self._cost(side, top, chosen, weights), chosen, weights) for chosen, weights in shapes),
            key=lambda shape: shape[0],
            default=(0, ~side.chosen, side.weights),
        )

    def _groups(self, side: Side) -> list[Mask]:
        working = np.flatnonzero(~side.idle)
        runs = [working[first : first + size] for size in (3, 4) for first in range(len(working) - size + 1)]
        return [np.isin(np.arange(len(side.idle)), run) for run in runs]

    def _insides(self, side: Side, top: int) -> list[Vector]:
        """Pickups between the correctors have to move too. Which those are, only the matrix can tell."""
        count, options = len(side.goal), []
        for behind, ahead in product(range(min(7, count // 4 + 1)), repeat=2):
            inside = np.arange(top - behind, top + ahead + 1)
            if self.ring or (inside[0] >= 0 and side.pickups.usable[inside[-1] + 1 :].sum() >= DOWNSTREAM):
                weights = np.ones(count)
                weights[inside % count], weights[top] = 0, TOP_WEIGHT
                options.append(weights)
        return options

    def _cost(self, side: Side, top: int, chosen: Mask, weights: Vector) -> float:
        """Low for a bump that leaks little, is narrow, overshoots nowhere and stays within the limits."""
        rows, unit = side.pickups.usable, np.arange(len(weights)) == top
        matrix, weights, unit = side.matrix[np.ix_(rows, chosen)], weights[rows], unit[rows]
        kicks = np.linalg.lstsq(matrix * weights[:, None], unit * weights, rcond=None)[0]
        off, ends = matrix @ kicks - unit, side.start[chosen] + kicks * self.height
        beyond = ((ends < side.low[chosen]) | (ends > side.high[chosen])).any()
        leak = 30 * math.hypot(rms(off[weights == 1]), *off[unit])
        return float(leak**2 + np.sum(off[weights == 0] ** 2 + 0.3) + 0.05 * chosen.sum() + 100 * beyond)

    def misses(self, side: Side, orbit: Vector) -> Text | None:
        """Why this orbit is not the bump, if it is not."""
        top, leak = self._shape(side, orbit)
        if max(abs(top - self.height), leak) <= TOLERANCE * abs(self.height) + 2 * side.pickups.noise:
            return None
        words = self._words(side, orbit)
        return Text(
            en=f"These correctors can't close that bump within their limits ({words.en}).",
            ru=f"Эти корректоры не могут замкнуть такой бамп в своих пределах ({words.ru}).",
        )

    def work(self, bench: Bench) -> Procedure[Report]:
        (side,) = bench.sides
        yield from bench.measure([(side, side.unmeasured)], until=0.7)
        if not side.inherited.any():
            self._require_closed(side, side.orbit + side.matrix @ self.predict(side))
        report = yield from super().work(bench)
        self._require_closed(side, side.orbit)
        words = self._words(side, side.orbit)
        return replace(report, blocks=(words(bench.envelope.lang), *report.blocks), summary=words)

    def _require_closed(self, side: Side, orbit: Vector) -> None:
        if why := self.misses(side, orbit):
            raise Abandoned(Text(en=f"{why.en} They are back at their start.", ru=f"{why.ru} Они возвращены на место."))

    def _shape(self, side: Side, orbit: Vector) -> tuple[float, float]:
        moved, top = orbit - side.before, side.plan.pickups.index(self.pickup)
        outside = side.pickups.usable & (side.weights == 1) & (np.arange(len(moved)) != top)
        return float(moved[top]), rms(moved[outside])

    def _words(self, side: Side, orbit: Vector) -> Text:
        (top, leak), units = self._shape(side, orbit), side.plan.units
        label = side.plan.labels[side.plan.pickups.index(self.pickup)]
        return Text(
            en=f"{small(top, units, 'en')} at {label}, {small(leak, units, 'en')} rms outside the bump",
            ru=f"{small(top, units, 'ru')} на {label}, СКО вне бампа {small(leak, units, 'ru')}",
        )
