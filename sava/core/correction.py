"""Steering the orbit to a goal, each step checked against measurement."""

import numpy as np

from sava.core.envelope import Bound
from sava.core.orbit import Vector, small
from sava.core.probing import Abandoned, Bench, MeasureMatrix
from sava.core.procedures import Keep, Procedure, Progress, Report, ramp_writes, span_of
from sava.core.response import Matrix, ResponseRefuted
from sava.core.side import PASSES, Side
from sava.core.values import Lang, Text

SAMPLES = 3
TRIAL = 0.25  # of the first step, made to try a stored matrix
WORTH_A_STEP = 0.97  # go on while the predicted error is below this share of the present one
WORSE = 1.2
GOT_WORSE = Text(
    en="The orbit got worse, so the correctors were returned to their start.",
    ru="Орбита ухудшилась, поэтому корректоры возвращены в исходное положение.",
)
REMEASURED = Text(
    en="The stored response matrix no longer fitted the beam, so it was measured again.",
    ru="Сохранённая матрица отклика больше не описывала пучок, поэтому измерена заново.",
)
AT_LIMIT = Text(en="At the end of its confirmed range", ru="На границе подтверждённого диапазона")
NO_GAIN = Text(
    en="These correctors can't measurably improve the orbit, so they stay where they were.",
    ru="Эти корректоры не могут заметно улучшить орбиту и остаются на месте.",
)


class CorrectOrbit(MeasureMatrix):
    iterations: int
    cutoff: float = 0
    fraction: float = 1

    def aim(self, side: Side) -> None:
        """Set the side's goal, weights and chosen correctors, once its matrix is known."""

    def predict(self, side: Side) -> Vector:
        """The correctors' change, if the matrix is right."""
        self.aim(side)
        kicks, orbit = side.kicks, side.orbit
        for _ in range(self.iterations):
            if (change := self._next(side)) is None:
                break
            side.kicks, side.orbit = side.kicks + change, side.orbit + side.matrix @ change
        total: Vector = side.kicks - kicks
        side.kicks, side.orbit = kicks, orbit
        return total

    def work(self, bench: Bench) -> Procedure[Report]:
        sides, remeasured = bench.sides, False
        yield from bench.measure([(side, side.unmeasured) for side in sides], until=0.7)
        for side in sides:
            self.aim(side)
            if side.inherited.any() and (change := self._next(side)) is not None:
                yield Progress(Text(en="Trying the stored matrix", ru="Проверяю сохранённую матрицу"), 0.05)
                yield from bench.move(side, side.kicks + TRIAL * change)
                (orbit,) = yield from bench.look([side], SAMPLES)
                yield from bench.move(side, side.kicks)
                if side.surprised(TRIAL * change, orbit):
                    remeasured = yield from self._remeasure(bench, side)
        stalled: list[Side] = []
        for number in range(1, self.iterations + 1):
            changes = [(s, change) for s in sides if s not in stalled and (change := self._next(s)) is not None]
            if not changes:
                break
            text = Text(en=f"Correcting, step {number}", ru=f"Коррекция, шаг {number}")
            yield Progress(text, 1 - 0.3 / number)
            doubted = yield from self._take(bench, dict(changes), stalled)
            for side in doubted if number < self.iterations else ():
                remeasured = yield from self._remeasure(bench, side)
        return self.report(sides, bench.envelope.lang, [REMEASURED] * remeasured)

    def _next(self, side: Side) -> Vector | None:
        change, error = side.step(self.cutoff), side.error(side.orbit)
        worth = error > side.floor and side.error(side.orbit + side.matrix @ change) < WORTH_A_STEP * error
        return self.fraction * change if worth else None

    def _take(self, bench: Bench, changes: dict[Side, Vector], stalled: list[Side]) -> Procedure[list[Side]]:
        """Make one step in each plane, and return those whose stored matrix it belied."""
        for side, change in changes.items():
            yield from bench.move(side, side.kicks + change)
        orbits = dict(zip(bench.sides, (yield from bench.look(bench.sides, SAMPLES)), strict=True))
        for side, orbit in orbits.items():
            if side in changes and side.error(orbit) > WORSE * side.error(side.before) + 2 * side.floor:
                yield Keep(ResponseRefuted(**bench.about(side)))
                raise Abandoned(GOT_WORSE)
        doubted = [s for s, change in changes.items() if s.inherited.any() and s.surprised(change, orbits[s])]
        futile = [s for s in changes if s.error(orbits[s]) > s.error(s.orbit) + s.floor]
        for side in changes:
            if side in futile:
                yield from bench.move(side, side.kicks)
            side.kicks = np.array([bench.knobs.at[pv] for pv in side.plan.correctors])
        stalled += [side for side in futile if side not in doubted]
        if futile:
            orbits = dict(zip(bench.sides, (yield from bench.look(bench.sides, SAMPLES)), strict=True))
        for side, orbit in orbits.items():
            side.orbit = orbit
        return doubted

    def _remeasure(self, bench: Bench, side: Side) -> Procedure[bool]:
        yield Keep(ResponseRefuted(**bench.about(side)))
        side.stored = Matrix()  # nor are the columns of other correctors to be trusted
        yield from bench.measure([(side, side.inherited)], until=0.7)
        self.aim(side)
        return True

    def report(self, sides: list[Side], lang: Lang, notes: list[Text]) -> Report:
        blocks, data = [note(lang) for note in notes], {}
        if not (moved := any((side.kicks != side.start).any() for side in sides)):
            blocks.append(NO_GAIN(lang))
        for side in sides:
            at_end = np.isclose(side.kicks, side.low) | np.isclose(side.kicks, side.high)
            if moved and (names := ", ".join(np.array(side.plan.correctors)[at_end & (side.kicks != side.start)])):
                blocks.append(f"{AT_LIMIT(lang)}: {names}.")
            data[side.plan.plane] = side.facts({"before": side.before, "after": side.orbit})
        shown = [block for side in sides for block in side.show({"before": side.before, "after": side.orbit}, lang)]

        def summary(lang: Lang) -> str:
            ends = {p: (small(value, d["units"], lang) for value in d["rms"].values()) for p, d in data.items()}
            parts = ", ".join(f"{plane}: {' → '.join(values)}" for plane, values in ends.items())
            return f"{'СКО' if lang == 'ru' else 'rms'} {parts}"

        return Report((*blocks, *shown), Text(en=summary("en"), ru=summary("ru")), data={"orbit": data})

    def most_writes(self, bound: Bound) -> int:
        """The measurement, a trial and its return, every step, taking back two of them, and the way to the start."""
        _, low, high = span_of(bound)
        move = ramp_writes(high - low, bound) + PASSES - 1
        return super().most_writes(bound) + (self.iterations + 5) * move

    def seconds(self, columns: int) -> float:
        return super().seconds(columns) + min(self.iterations, 3) * (self.settle_s + (SAMPLES - 1) * self.period_s)
