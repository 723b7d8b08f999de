"""Weighing the hypotheses against each other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sava.core.diagnosis import controls, hardware
from sava.core.diagnosis.hypotheses import Hypothesis, Remedy
from sava.core.diagnosis.kicks import kicks
from sava.core.diagnosis.knowledge import Analysis
from sava.core.diagnosis.scene import Scene
from sava.core.globs import matches

SOURCES = (
    hardware.trips,
    hardware.off_setpoints,
    hardware.pressures,
    kicks,
    controls.writes,
    controls.connections,
    controls.frozen,
    hardware.first_movers,
)
ENOUGH, MARGIN, LEAST = 0.5, 0.05, 0.1  # of a score
MOST_SHOWN = 4


class Ranking(NamedTuple):
    hypotheses: Sequence[Hypothesis]  # the best first

    @property
    def cause(self) -> Hypothesis | None:
        """The best one, if it is good enough and clear of the next."""
        best, second, *_ = (*(one.score for one in self.hypotheses), 0, 0)
        return self.hypotheses[0] if best >= ENOUGH and best - second >= MARGIN else None


def _scored(scene: Scene, one: Hypothesis) -> Hypothesis:
    """By devices, so that one with many channels has no more say than another."""
    devices = {scene.layout.part(pv).device for pv in scene.symptoms}
    explained = {scene.layout.part(pv).device for pv in scene.symptoms if pv in one.explains}
    return replace(one, score=one.strength * len(explained) / max(len(devices), 1))


def _one_each(found: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The best for each device. The matrix is a second witness for a corrector that another test has blamed."""
    best: dict[str, Hypothesis] = {}
    for one in sorted(found, key=lambda one: -one.score):
        known = best.setdefault(one.device or one.claim.en, one)
        if one.kind == "kick" and known.kind == "off_setpoint" and one.strength >= ENOUGH:
            score, numbers = 1 - (1 - known.score) * (1 - one.score / 2), known.numbers | one.numbers
            best[one.device] = replace(known, evidence=known.evidence + one.evidence, score=score, numbers=numbers)
    return list(best.values())


def _after_its_causes(one: Hypothesis, found: Sequence[Hypothesis]) -> Hypothesis:
    for other in found:
        credible = other.score >= min(one.score, 0.6) and other.kind != "kick" and other.device not in ("", one.device)
        if credible and one.pvs[0] in other.explains and other.pvs[0] not in one.explains:
            return replace(one, score=min(one.score, other.score) / 2, follows=other.device)
    return one


def _with_remedy(scene: Scene, one: Hypothesis) -> Hypothesis:
    """What the staff have laid down goes before what physics suggests."""
    if one.kind in ("trip", "off_setpoint", "pressure"):
        for standing in scene.layout.facility[Analysis].remedies:
            if any(matches(one.pvs[0], glob) for glob in standing.cause):
                return replace(one, remedy=Remedy(standing.title, standing.writes))
    return one


def _is_worth_telling(scene: Scene, one: Hypothesis) -> bool:
    if one.kind == "trip" and one.pvs[0] in scene.symptoms:  # it needs a reset, however little it explains
        return True
    return one.score >= LEAST and not (one.follows and one.kind == "unexplained")


def rank(scene: Scene) -> Ranking:
    found = _one_each([_scored(scene, one) for source in SOURCES for one in source(scene)])
    weighed = sorted((_after_its_causes(one, found) for one in found), key=lambda one: -one.score)
    kept = [one for one in weighed if _is_worth_telling(scene, one)]
    return Ranking([_with_remedy(scene, one) for one in kept[:MOST_SHOWN]])
