"""Measuring the orbit's response, and correcting the orbit against measurement."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sava.core.channels import Reading, show
from sava.core.envelope import Bound, Envelope
from sava.core.events import Event, Fold, Record
from sava.core.facility import Plane
from sava.core.procedures import Keep, Plan, Procedure, Progress, Read, Report, ramp, ramp_writes
from sava.core.reply import Block, Plot, Series, table
from sava.core.units import convert
from sava.core.values import Failed, Lang, Text, Value

Vector = NDArray[np.float64]
# By corrector, then by pickup: pickup units per corrector unit.
Responses = dict[str, dict[str, float]]
SAMPLES = 3
WORTH_A_STEP = 0.9  # go on while the predicted rms is below this share of the present one
WORSE = 1.2


class ResponseMeasured(Event):
    aggregate = "response.{id}"
    id: str
    columns: Responses


def _evolve(known: Responses, record: Record[ResponseMeasured]) -> Responses:
    return known | record.event.columns


RESPONSES: Fold[Responses] = Fold((ResponseMeasured,), dict, _evolve)


def rms(orbit: Vector) -> float:
    return float(np.sqrt(np.mean(np.square(orbit))))


def small(position: float, units: str, lang: Lang) -> str:
    """A beam position in µm, if its units are a length."""
    microns = convert(float(position), units, "µm")
    return show(position, units, lang, digits=3) if microns is None else show(round(microns, 1), "µm", lang)


def solve(matrix: Vector, orbit: Vector, cutoff: float) -> Vector:
    """The kicks that best cancel the orbit, ignoring singular values below `cutoff` of the largest."""
    return -np.linalg.pinv(matrix, rcond=cutoff) @ orbit


def positions(readings: Sequence[Reading]) -> Vector:
    for reading in readings:
        if reading.number is None:
            raise Failed(
                "no_orbit",
                en=f"The orbit can't be measured. {reading.pv}: {reading.show('en')}.",
                ru=f"Орбиту не измерить. {reading.pv}: {reading.show('ru')}.",
            )
    return np.array([reading.number for reading in readings], dtype=float)


def orbit_plot(title: str, labels: Sequence[str], units: str, orbits: dict[str, Sequence[float | None]]) -> Plot:
    x = tuple(range(len(labels)))
    series = tuple(Series(label=name, x=x, y=tuple(orbit), units=units) for name, orbit in orbits.items())
    return Plot(title=title, series=series, x_ticks=tuple(labels))


class PlanePlan(Value):
    plane: Plane
    pickups: tuple[str, ...]
    labels: tuple[str, ...]
    correctors: tuple[str, ...]
    units: str
    columns: Responses  # those already known

    @property
    def unmeasured(self) -> list[str]:
        return [pv for pv in self.correctors if pv not in self.columns]

    def matrix(self, columns: Responses) -> Vector:
        return np.array([[columns[corrector][pickup] for corrector in self.correctors] for pickup in self.pickups])


class CorrectOrbit(Plan):
    planes: tuple[PlanePlan, ...]
    iterations: int
    cutoff: float
    probe: float
    settle_s: float
    period_s: float

    def steps(self, envelope: Envelope) -> Procedure[Report]:
        lang, blocks, summaries, achieved = envelope.lang, list[Block](), [], True
        for plan in self.planes:
            before = yield from self._orbit(plan)
            columns = plan.columns | (yield from self._measure(plan, envelope, before))
            after, worse = yield from self._iterate(plan, envelope, plan.matrix(columns), before)
            if worse:
                achieved = False
                # The matrix misled, so the next correction must measure a new one.
                yield Keep(ResponseMeasured(id=f"{envelope.id}-{plan.plane}-void", columns={pv: {} for pv in columns}))
                blocks.append(GOT_WORSE(lang))
            blocks += _comparison(plan, before, after, lang)
            summaries.append((plan, rms(before), rms(after)))

        def summary(lang: Lang) -> str:
            name = "СКО" if lang == "ru" else "rms"
            parts = (f"{p.plane}: {small(a, p.units, lang)} → {small(b, p.units, lang)}" for p, a, b in summaries)
            return f"{name} {', '.join(parts)}"

        return Report(tuple(blocks), Text(en=summary("en"), ru=summary("ru")), achieved)

    def _orbit(self, plan: PlanePlan) -> Procedure[Vector]:
        return positions((yield Read(plan.pickups, self.settle_s, SAMPLES, self.period_s)))

    def _measure(self, plan: PlanePlan, envelope: Envelope, before: Vector) -> Procedure[Responses]:
        columns: Responses = {}
        for done, pv in enumerate(plan.unmeasured):
            yield Progress(Text(en=f"Measuring {pv}", ru=f"Измеряю отклик {pv}"), 0.7 * done / len(plan.unmeasured))
            start, low, high = _range(envelope.bound_of[pv])
            probe = min(start + self.probe, high) if high - start >= start - low else max(start - self.probe, low)
            yield from ramp(envelope, pv, start, probe)
            kicked = yield from self._orbit(plan)
            yield from ramp(envelope, pv, probe, start)
            response = (kicked - before) / (probe - start) if probe != start else np.zeros_like(before)
            columns[pv] = dict(zip(plan.pickups, response.tolist(), strict=True))
        if columns:
            yield Keep(ResponseMeasured(id=f"{envelope.id}-{plan.plane}", columns=columns))
        return columns

    def _iterate(
        self, plan: PlanePlan, envelope: Envelope, matrix: Vector, before: Vector
    ) -> Procedure[tuple[Vector, bool]]:
        start, low, high = np.array([_range(envelope.bound_of[pv]) for pv in plan.correctors]).T
        kicks, orbit = start, before
        for step in range(1, self.iterations + 1):
            change = within(solve(matrix, orbit, self.cutoff), low - kicks, high - kicks)
            if rms(orbit + matrix @ change) >= (1 if step == 1 else WORTH_A_STEP) * rms(orbit):
                break
            text = Text(en=f"Correcting {plan.plane}, step {step}", ru=f"Коррекция по {plan.plane}, шаг {step}")
            yield Progress(text, 0.7 + 0.3 * (step - 1) / self.iterations)
            target = np.clip(kicks + change, low, high)  # only rounding can cross a bound here
            yield from _move(envelope, plan.correctors, kicks, target)
            kicks, orbit = target, (yield from self._orbit(plan))
            if rms(orbit) > WORSE * rms(before):
                yield from _move(envelope, plan.correctors, kicks, start)
                return (yield from self._orbit(plan)), True
            if rms(orbit) < rms(before) / 50:
                break
        return orbit, False


GOT_WORSE = Text(
    en="The orbit got worse, so the correctors were returned to their start.",
    ru="Орбита ухудшилась, поэтому корректоры возвращены в исходное положение.",
)


def within(change: Vector, least: Vector, most: Vector) -> Vector:
    """Shorten the whole step until it fits, which keeps its direction."""
    shares = [(high if c > 0 else low) / c for c, low, high in zip(change, least, most, strict=True) if c]
    return change * float(min([1, *shares]))


def predict(plan: PlanePlan, bounds: Sequence[Bound], orbit: Vector, cutoff: float) -> Vector:
    matrix, (start, low, high) = plan.matrix(plan.columns), np.array([_range(bound) for bound in bounds]).T
    return orbit + matrix @ within(solve(matrix, orbit, cutoff), low - start, high - start)


def most_writes(plan: PlanePlan, bounds: Sequence[Bound], probe: float, iterations: int) -> int:
    """There and back for each response that is missing, every iteration, and the way back to the start."""
    writes = 0
    for bound in bounds:
        (_, low, high), step = _range(bound), bound.rule.max_step
        writes += 2 * ramp_writes(probe, step) * (bound.pv in plan.unmeasured)
        writes += (iterations + 1) * ramp_writes(high - low, step)
    return writes


def _range(bound: Bound) -> tuple[float, float, float]:
    assert bound.low is not None and bound.high is not None
    return float(bound.start), bound.low, bound.high


def _move(envelope: Envelope, pvs: Sequence[str], starts: Vector, targets: Vector) -> Procedure[None]:
    for pv, start, target in zip(pvs, starts.tolist(), targets.tolist(), strict=True):
        yield from ramp(envelope, pv, start, target)


def _comparison(plan: PlanePlan, before: Vector, after: Vector, lang: Lang) -> list[Block]:
    names = ("Орбита", "До", "После", "СКО") if lang == "ru" else ("Orbit", "Before", "After", "rms")
    title = f"{names[0]} {plan.plane}"
    rows = [*zip(plan.labels, before, after, strict=True), (names[3], rms(before), rms(after))]
    return [
        table((title, *names[1:3]), ((n, small(a, plan.units, lang), small(b, plan.units, lang)) for n, a, b in rows)),
        orbit_plot(title, plan.labels, plan.units, {names[1]: before.tolist(), names[2]: after.tolist()}),
    ]
