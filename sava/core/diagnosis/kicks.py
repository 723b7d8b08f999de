"""Which corrector explains this orbit?"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sava.core.diagnosis.courses import Course
from sava.core.diagnosis.hardware import misreading
from sava.core.diagnosis.hypotheses import Hypothesis, Nudge, Remedy
from sava.core.diagnosis.scene import KnownResponse, Scene, Write
from sava.core.diagnosis.wording import amount, said
from sava.core.facility import PLANES, Line, Orbit, Plane
from sava.core.orbit import Vector
from sava.core.values import Text

MATRIX_ERROR = 0.03  # of a measured column, relative
BEST = 3
TOPIC = Text(en="The orbit moves although no corrector was changed", ru="Орбита уходит, хотя уставки не меняли")


class Shift(NamedTuple):
    """How the orbit changed in one plane of one line, at the pickups that work."""

    line: Line
    plane: Plane
    pickups: list[Course]
    response: KnownResponse | None

    @property
    def change(self) -> Vector:
        return np.array([pickup.change for pickup in self.pickups])

    def columns(self, correctors: Sequence[str]) -> Vector:
        if not self.response:
            return np.full((len(correctors), len(self.pickups)), np.nan)
        return self.response.matrix.array([pickup.pv for pickup in self.pickups], correctors).T


def _shifts(scene: Scene) -> Iterator[Shift]:
    """Where the orbit first changed: a line that continues one with a changed orbit only inherits it."""
    lines = scene.layout.facility[Orbit].lines
    for plane in PLANES:
        moved = [name for name, line in lines.items() if not scene.moved.keys().isdisjoint(line.optics(plane).pickups)]
        for name in moved:
            courses = [scene.courses[pv] for pv in lines[name].optics(plane).pickups if pv in scene.courses]
            working = [c for c in courses if c.state in ("calm", "moved") and math.isfinite(c.change) and c.noise]
            inherited = any(lines[other].continues == name for other in moved)
            if not inherited and any(course.troubled for course in working):
                yield Shift(lines[name], plane, working, scene.responses.get((name, plane)))


def _share(change: Vector, predicted: Vector) -> float:
    return max(0.0, 1 - float(np.sum((change - predicted) ** 2) / np.sum(change**2)))


def foreseen(scene: Scene, writes: Sequence[Write]) -> float | None:
    """The share of the orbit's change that these writes account for, if the matrices can tell."""
    if not all(write.pv in scene.layout.correctors for write in writes):
        return None
    kicks = {w.pv: w.new - w.old for w in writes if isinstance(w.new, int | float) and isinstance(w.old, int | float)}
    shares = []
    for shift in _shifts(scene):
        own = [pv for pv in shift.line.optics(shift.plane).correctors if pv in kicks]
        predicted = np.array([kicks[pv] for pv in own]) @ shift.columns(own)
        if own and (known := np.isfinite(predicted) & (shift.change != 0)).any():
            shares.append(_share(shift.change[known], predicted[known]))
    return max(shares, default=None)


def _fitted(scene: Scene, shift: Shift, pv: str, column: Vector) -> Hypothesis | None:
    known = np.isfinite(column)
    pickups = [pickup for pickup, used in zip(shift.pickups, known, strict=True) if used]
    column, change = column[known], shift.change[known]
    moved = tuple(pickup.pv for pickup in pickups if pickup.troubled)
    if not moved or not column.any() or not shift.response:
        return None
    kick = float(column @ change / (column @ column))
    if abs(kick) > 20 * shift.line.reach:  # a column that is all noise fits by chance
        return None
    allowed = math.hypot(*(pickup.noise for pickup in pickups), MATRIX_ERROR * float(np.linalg.norm(change)))
    misfit, share = float(np.linalg.norm(change - kick * column)) / allowed, _share(change, kick * column)
    device = scene.layout.part(pv).device
    facts = {"d": device, "kick": amount(kick, scene.layout.channel(pv).units), "plane": shift.plane}
    evidence = [
        said(
            "by the response matrix, {kick} at {d} gives {share:.1%} of the orbit's change in {plane}",
            "по матрице отклика {kick} на {d} даёт {share:.1%} изменения орбиты по {plane}",
            share=share,
            **facts,
        )
    ]
    if doubt := shift.response.doubt:
        evidence.append(said("the matrix is in doubt: {why}", "матрица под сомнением: {why}", why=doubt))
    explains = scene.reach([pv])
    lone = len(explains & scene.moved.keys()) == 1  # the last corrector fits any change of the last pickup
    weights = (column / (column @ column)).tolist()
    nudge = Nudge(pv, {pickup.pv: (pickup.before, weight) for pickup, weight in zip(pickups, weights, strict=True)})
    return Hypothesis(
        "kick",
        device,
        moved,
        said("a kick of {kick} in {plane} at or near {d}", "отклонение {kick} по {plane} на {d} или рядом", **facts),
        tuple(evidence),
        0.8 / (1 + (misfit / 2) ** 2) * (0.8 if doubt else 1) * (0.7 if lone else 1),
        explains,
        TOPIC,
        Remedy(said("Cancel the kick with {d}", "Скомпенсировать корректором {d}", **facts), nudge=nudge),
        {"kick": kick, "share": share},
    )


def _unplaced(scene: Scene, shift: Shift, first: int) -> Hypothesis:
    pickup, label = shift.pickups[first], scene.layout.catalogue.label
    facts = {"plane": shift.plane, "d": label(pickup.pv), "calm": label(shift.pickups[first - 1].pv)}
    en, ru = (" between {calm} and {d}", " между {calm} и {d}") if first else (" before {d}", " до {d}")
    en, ru = ("", "") if shift.line.ring else (en, ru)
    why = Text(
        en="no response matrix is stored to tell which corrector", ru="нет матрицы отклика, чтобы найти корректор"
    )
    return Hypothesis(
        "unexplained",
        "",
        tuple(course.pv for course in shift.pickups if course.troubled),
        said("something deflects the beam in {plane}" + en, "что-то отклоняет пучок по {plane}" + ru, **facts),
        (pickup.told, *[why] * (not shift.response)),
        0.45,
        frozenset(pv for pv in scene.troubled if scene.layout.part(pv).subsystem in ("diagnostics", "safety")),
        TOPIC,
    )


def kicks(scene: Scene) -> Iterator[Hypothesis]:
    for shift in _shifts(scene):
        correctors = shift.line.optics(shift.plane).correctors
        fits = (_fitted(scene, shift, *pair) for pair in zip(correctors, shift.columns(correctors), strict=True))
        yield from sorted(filter(None, fits), key=lambda fit: -fit.strength)[:BEST]
        first = next(place for place, pickup in enumerate(shift.pickups) if pickup.troubled)
        yield _unplaced(scene, shift, first)
        if sum(scene.layout.pickups.get(pv) == shift.plane for pv in scene.moved) == 1:
            # A beam that has really moved shows further on too.
            calm = len(shift.pickups) - 1 - (0 if shift.line.ring else first)
            why = said("pickups after it that stay calm: {n}", "пикапов за ним без изменений: {n}", n=calm)
            yield misreading(scene, shift.pickups[first], why, 0.7 if calm > 1 else 0.45)
