"""One plane of a line while it is steered: what is known of it, and the next step. A preview uses the same."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from sava.core.envelope import Bound
from sava.core.facility import Plane
from sava.core.orbit import Mask, Vector, gapped, orbit_plot, rms, small, solve
from sava.core.pickups import REASONS, Pickups
from sava.core.procedures import span_of
from sava.core.reply import Block, table
from sava.core.response import Matrix
from sava.core.values import Lang, Text, Value

LISTED = 12  # a longer line is only plotted
NAMED = 30
PASSES = 4
SHOWN = {
    "now": Text(en="Now", ru="Сейчас"),
    "predicted": Text(en="Predicted", ru="Прогноз"),
    "before": Text(en="Before", ru="До"),
    "after": Text(en="After", ru="После"),
    "target": Text(en="Target", ru="Цель"),
}


def _some(labels: list[str]) -> str:
    return ", ".join(labels[:NAMED]) + f" … +{len(labels) - NAMED}" * (len(labels) > NAMED)


class PlanePlan(Value):
    plane: Plane
    pickups: tuple[str, ...]  # all of the line's, so that what is measured serves later runs too
    labels: tuple[str, ...]
    units: str
    correctors: tuple[str, ...]
    excluded: tuple[str, ...] = ()
    goal: dict[str, float] = {}  # 0 for the others
    matrix: str = ""  # the hash of the stored one, if it is to be used
    measured_at: datetime | None = None


class Side:
    def __init__(
        self, plan: PlanePlan, bounds: Mapping[str, Bound], samples: Sequence[Vector], stored: Matrix, probe: float
    ) -> None:
        self.plan, self.stored = plan, stored
        self.pickups = Pickups(samples, np.isin(plan.pickups, plan.excluded))
        self.matrix = stored.array(plan.pickups, plan.correctors)
        self.start, self.low, self.high = np.array([span_of(bounds[pv]) for pv in plan.correctors]).T
        self.kicks, self.before = self.start, np.mean(samples, axis=0)
        self.orbit, self.goal = self.before, np.array([plan.goal.get(pv, 0.0) for pv in plan.pickups])
        self.weights, self.chosen = np.ones(len(plan.pickups)), np.ones(len(plan.correctors), dtype=bool)
        self.inherited = ~self.unmeasured  # columns that this run has not measured itself
        self.probe = probe

    @property
    def unmeasured(self) -> Mask:
        return np.asarray(np.isnan(self.matrix[self.pickups.usable]).any(axis=0))

    @property
    def blur(self) -> float:
        """The noise of the matrix's elements."""
        return self.pickups.noise / (math.sqrt(2) * self.probe)

    @property
    def idle(self) -> Mask:
        """Correctors that no pickup sees. Fitting with one would turn noise into a large kick."""
        return np.asarray(np.abs(self.matrix[self.pickups.usable]).max(axis=0, initial=0) <= 6 * self.blur)

    def size(self, offsets: Vector) -> float:
        """The rms over the pickups that count."""
        return rms((offsets * self.weights)[self.pickups.usable & (self.weights > 0)])

    def error(self, orbit: Vector) -> float:
        return self.size(orbit - self.goal)

    def step(self, cutoff: float) -> Vector:
        rows, moving = self.pickups.usable, self.chosen & ~self.idle
        weights = self.weights[rows]
        least, most = (self.low - self.kicks) * moving, (self.high - self.kicks) * moving
        error = (self.orbit - self.goal)[rows] * weights
        return solve(self.matrix[rows] * weights[:, None], error, least, most, blur=self.blur, cutoff=cutoff)

    def passes(self, change: Vector) -> int:
        """So many that, halfway through one, the orbit strays no further than it does now or under a probe."""
        matrix = np.nan_to_num(self.matrix[self.pickups.usable])
        stray = np.abs(np.cumsum(matrix * change, axis=1)).max(initial=0)
        usual = max(np.abs(self.before[self.pickups.usable]).max(initial=0), self.probe * np.abs(matrix).max(initial=0))
        return min(PASSES, max(1, math.ceil(stray / usual))) if usual else 1

    def surprised(self, change: Vector, orbit: Vector) -> bool:
        """Whether a change from `kicks` led somewhere else than the matrix said."""
        expected = self.matrix @ change
        return self.size(orbit - self.orbit - expected) > 0.25 * self.size(expected) + 2.5 * self.floor

    @property
    def floor(self) -> float:
        """The error that noise alone gives."""
        return self.size(np.full(len(self.goal), self.pickups.noise))

    def show(self, orbits: Mapping[str, Vector], lang: Lang) -> list[Block]:
        """`orbits` are by the keys of `SHOWN`."""
        plan, usable, ru = self.plan, self.pickups.usable, lang == "ru"
        title, aimed = f"{'Орбита' if ru else 'Orbit'} {plan.plane}", bool(np.nan_to_num(self.goal).any())
        orbits = {**orbits, "target": np.where(self.weights > 0, self.goal, np.nan)} if aimed else orbits
        shown = {SHOWN[key](lang): np.where(usable, orbit, np.nan) for key, orbit in orbits.items()}
        errors = np.array(list(shown.values()))[:, usable & (self.weights > 0)] - self.goal[usable & (self.weights > 0)]
        away = (" от цели" if ru else " from target") * aimed
        rows = list(zip(plan.labels, *shown.values(), strict=True)) if len(usable) <= LISTED else []
        rows.append((("СКО" if ru else "rms") + away, *map(rms, errors)))
        if len(usable) > LISTED:
            rows.append((("наибольшее" if ru else "largest") + away, *np.abs(errors).max(axis=1, initial=0)))
        cells = ((name, *(small(value, plan.units, lang) for value in values)) for name, *values in rows)
        return [table((title, *shown), cells), *self.remarks(lang), orbit_plot(title, plan.labels, plan.units, shown)]

    def remarks(self, lang: Lang) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for index, why in self.pickups.left_out().items():
            by_reason.setdefault(why, []).append(self.plan.labels[index])
        names = "; ".join(f"{_some(labels)} ({REASONS[why](lang)})" for why, labels in by_reason.items())
        idle = ", ".join(np.array(self.plan.correctors)[self.idle & ~self.unmeasured])
        left_out = Text(en=f"Left out in {self.plan.plane}: {names}.", ru=f"Не учтены по {self.plan.plane}: {names}.")
        unseen = Text(en=f"No pickup responds to {idle}.", ru=f"Ни один пикап не откликается на {idle}.")
        return [text(lang) for text, any_ in ((left_out, names), (unseen, idle)) if any_]

    def facts(self, orbits: Mapping[str, Vector]) -> dict[str, Any]:
        plan, counted = self.plan, self.pickups.usable & (self.weights > 0)
        return {
            "pickups": plan.pickups,
            "units": plan.units,
            "left_out": {plan.pickups[index]: why for index, why in self.pickups.left_out().items()},
            "rms": {key: rms((orbit - self.goal)[counted]) for key, orbit in orbits.items()},
        } | {key: gapped(orbit) for key, orbit in orbits.items()}
