"""Watching the beam while correctors move, and measuring its response to each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sava.core.envelope import Bound, Envelope
from sava.core.orbit import Mask, Vector, numbers
from sava.core.pickups import SURVEY
from sava.core.procedures import (
    Keep,
    Knobs,
    Load,
    Plan,
    Procedure,
    Progress,
    Read,
    Report,
    ramp_writes,
    sample,
    span_of,
)
from sava.core.response import Matrix, ResponseMeasured, state_of
from sava.core.side import PASSES, PlanePlan, Side
from sava.core.values import Failed, Text

LOST_BELOW = 0.5
BEAM_LOST = Text(
    en="The beam was lost, so the correctors were returned to their start.",
    ru="Пучок потерян, поэтому корректоры возвращены в исходное положение.",
)


class Abandoned(Exception):
    """The machine answers, but going on would do harm. The confirmed text says that the correctors then go back."""

    def __init__(self, why: Text) -> None:
        self.why = why


def _unanswered(pvs: list[str]) -> Text:
    names = pvs[0] + f" (+{len(pvs) - 1})" * (len(pvs) > 1)
    return Text(
        en=f"{names} stopped answering, so the correctors were returned to their start.",
        ru=f"Нет ответа от {names}, поэтому корректоры возвращены в исходное положение.",
    )


def require_orbit(side: Side) -> None:
    if side.pickups.mostly_dead or not side.pickups.usable.any():
        raise Failed(
            "no_orbit",
            en=f"The orbit can't be measured: is there a beam? {side.remarks('en')[0]}",
            ru=f"Орбиту не измерить: есть ли пучок? {side.remarks('ru')[0]}",
        )


class MeasureMatrix(Plan):
    line: str
    planes: tuple[PlanePlan, ...]
    probe: float
    settle_s: float
    period_s: float
    beam: str | None = None
    depends_on: tuple[str, ...] = ()

    def steps(self, envelope: Envelope) -> Procedure[Report]:
        bench = Bench(self, envelope)
        yield from bench.survey()
        try:
            return (yield from self.work(bench))
        except Abandoned as abandoned:
            yield from bench.knobs.go_back(PASSES)
            return Report((abandoned.why(envelope.lang),), abandoned.why, achieved=False)

    def work(self, bench: "Bench") -> Procedure[Report]:
        yield from bench.measure([(side, side.chosen) for side in bench.sides], until=1)
        sizes = ", ".join(f"{s.plan.plane}: {s.pickups.working.sum()} × {len(s.kicks)}" for s in bench.sides)
        summary = Text(en=f"Pickups × correctors: {sizes}", ru=f"Пикапы × корректоры: {sizes}")
        remarks = (remark for side in bench.sides for remark in side.remarks(bench.envelope.lang))
        return Report((summary(bench.envelope.lang), *remarks), summary)

    def most_writes(self, bound: Bound) -> int:
        """Up, down and back. If the beam is lost on the way, the way back is part of that."""
        return 2 * ramp_writes(2 * self.probe, bound) + ramp_writes(self.probe, bound) + PASSES - 1

    def seconds(self, columns: int) -> float:
        """About how long it takes, if so many columns are measured."""
        return (2 * columns + 2) * max(self.settle_s, self.period_s) + 2 * SURVEY * self.period_s


class Bench:
    """The beam, the correctors and what has been learnt of both, during one run."""

    def __init__(self, plan: MeasureMatrix, envelope: Envelope) -> None:
        self.plan, self.envelope, self.knobs = plan, envelope, Knobs(envelope)
        self.sides: list[Side] = []
        self._beam = [plan.beam] if plan.beam else []
        self._charge, self._kept = np.nan, 0

    def survey(self) -> Procedure[None]:
        plan = self.plan
        pvs = [*(pv for plane in plan.planes for pv in plane.pickups), *self._beam]
        samples = np.array([numbers(readings) for readings in (yield from sample(pvs, SURVEY, 0, plan.period_s))])
        self._charge = abs(samples[:, -1].mean()) if self._beam else np.nan
        for plane in plan.planes:
            content = (yield Load(plane.matrix)) if plane.matrix else None
            own, samples = np.hsplit(samples, [len(plane.pickups)])
            stored = Matrix.model_validate_json(content or "{}")
            self.sides.append(Side(plane, self.envelope.bound_of, list(own), stored, plan.probe))
            require_orbit(self.sides[-1])

    def look(self, sides: Sequence[Side], count: int) -> Procedure[list[Vector]]:
        """The orbit of each side after a move."""
        asked = [~side.pickups.dead for side in sides]
        pvs = [pv for side, live in zip(sides, asked, strict=True) for pv in np.array(side.plan.pickups)[live].tolist()]
        pvs += self._beam if self._charge > 0 else []
        readings = yield from sample(pvs, count, self.plan.settle_s, self.plan.period_s)
        samples, orbits = np.array([numbers(one) for one in readings]), []
        charge = abs(samples[:, -1].mean()) if self._charge > 0 else np.nan
        for side, live in zip(sides, asked, strict=True):
            own = np.full((count, len(live)), np.nan)
            own[:, live], samples = np.hsplit(samples, [live.sum()])
            blinded = np.isnan(own[:, side.pickups.usable]).any()
            for orbit in own:
                side.pickups.see(orbit)
            # Only the charge can tell a pickup that has failed from one that the beam no longer reaches.
            lost = blinded if np.isnan(charge) else charge < LOST_BELOW * self._charge
            if lost or side.pickups.mostly_dead or not side.pickups.usable.any():
                silent = [reading.pv for reading in readings[-1] if reading.flaw == "no_answer"]
                raise Abandoned(_unanswered(silent) if silent else BEAM_LOST)
            orbits.append(own.mean(axis=0))
        return orbits

    def move(self, side: Side, kicks: Vector) -> Procedure[None]:
        now = np.array([self.knobs.at[pv] for pv in side.plan.correctors])
        targets = np.clip(kicks, side.low, side.high)  # only rounding can cross a bound here
        yield from self.knobs.move(
            dict(zip(side.plan.correctors, targets.tolist(), strict=True)), side.passes(kicks - now)
        )

    def measure(self, wanted: Sequence[tuple[Side, Mask]], until: float) -> Procedure[None]:
        """Measure and keep the wanted columns, and then look afresh, since that takes long."""
        total, done = sum(int(columns.sum()) for _, columns in wanted), 0
        if not total:
            return
        state = state_of((yield Read(self.plan.depends_on))) if self.plan.depends_on else {}
        for side, columns in wanted:
            for column in np.flatnonzero(columns).tolist():
                pv = side.plan.correctors[column]
                yield Progress(Text(en=f"Measuring {pv}", ru=f"Измеряю отклик {pv}"), until * done / total)
                side.matrix[:, column], done = (yield from self._column(side, pv)), done + 1
        orbits = yield from self.look(self.sides, SURVEY)
        for side, orbit in zip(self.sides, orbits, strict=True):
            side.orbit = orbit
        for side, columns in wanted:
            if columns.any():
                plan, side.inherited = side.plan, side.inherited & ~columns
                side.matrix[np.ix_(~side.pickups.working, columns)] = np.nan
                extends = (
                    plan.measured_at if side.stored.columns.keys() - set(np.array(plan.correctors)[columns]) else None
                )
                matrix = side.stored.updated(plan.pickups, plan.correctors, side.matrix)
                units = f"{plan.units}/{self.envelope.bound_of[plan.correctors[0]].units}"
                facts = {"sha256": matrix.sha256, "units": units, "state": state, "extends": extends}
                yield Keep(ResponseMeasured.model_validate(self.about(side) | facts), matrix.content)

    def about(self, side: Side) -> dict[str, Any]:
        """The fields of the next `ResponseEvent`."""
        self._kept += 1
        return {"id": f"{self.envelope.id}-{self._kept}", "line": self.plan.line, "plane": side.plan.plane}

    def _column(self, side: Side, pv: str) -> Procedure[Vector]:
        """A kick each way, which cancels slow drift and the sextupoles."""
        here, (_, low, high) = self.knobs.at[pv], span_of(self.envelope.bound_of[pv])
        seen = []
        for kick in (min(here + self.plan.probe, high), max(here - self.plan.probe, low)):
            yield from self.knobs.move({pv: kick})
            (orbit,) = yield from self.look([side], 1)
            seen.append((self.knobs.at[pv], orbit))
        yield from self.knobs.move({pv: here})
        (up, above), (down, below) = seen
        return (above - below) / (up - down) if up != down else np.zeros_like(above)
