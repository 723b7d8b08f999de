"""Causes that the hardware's own channels show: an interlock, a readback that leaves its setpoint, gas."""

import math
import re
from collections.abc import Iterator

from sava.core.checks import MBAR
from sava.core.diagnosis.courses import Course, correlation
from sava.core.diagnosis.hypotheses import Hypothesis, Nudge, Remedy
from sava.core.diagnosis.scene import OF_THE_BEAM, Scene
from sava.core.diagnosis.wording import amount, said
from sava.core.values import Text

_RESET = re.compile(r"reset|\brst\b|сброс", re.IGNORECASE)
MOST_TRIMMED = 0.2  # a readback that has lost more of its value shows a failure, which no setpoint mends


def _topic(scene: Scene, pv: str, en: str, ru: str) -> Text:
    return said(en, ru, what=scene.layout.channel(pv).description or pv)


def _in_step(scene: Scene, course: Course) -> float:
    """Many things wander in a machine. One that does not keep step with the symptoms counts for half."""
    others = (scene.moved[pv] for pv in scene.symptoms if pv in scene.moved and pv in scene.effects(course.pv))
    found = [abs(r) for other in others if (r := correlation(course, other)) is not None]
    return (1 + max(found, default=1)) / 2


def trips(scene: Scene) -> Iterator[Hypothesis]:
    layout = scene.layout
    for pv in scene.tripped:
        device, siblings = layout.part(pv).device, layout.siblings(pv)
        resets = [s for s in siblings if layout.is_command(s) and _RESET.search(f"{s} {layout.channel(s).description}")]
        title = said("Reset the interlock of {d}", "Сбросить блокировку {d}", d=device)
        yield Hypothesis(
            "trip",
            device,
            (pv,),
            said("{d} tripped on its interlock", "сработала блокировка {d}", d=device),
            tuple(scene.moved[one].told for one in dict.fromkeys((pv, *siblings)) if one in scene.moved)[:3],
            0.95,
            scene.reach([pv]),
            _topic(scene, pv, "What to do after a trip: {what}", "Что делать, если сработала блокировка: {what}"),
            Remedy(title, {resets[0]: 1}) if len(resets) == 1 else None,
        )


def off_setpoints(scene: Scene) -> Iterator[Hypothesis]:
    layout = scene.layout
    for pv, pair in layout.pairs.items():
        readback, setpoint = scene.moved.get(pair.readback), scene.courses.get(pv)
        if not readback or not setpoint or setpoint.state not in ("calm", "moved"):
            continue
        gap, device = readback.change - setpoint.change, layout.part(pv).device
        if not abs(gap) > max(3 * readback.noise, abs(setpoint.change) / 2, pair.tolerance or 0):
            continue
        others = set(layout.siblings(pv)) - {pv}
        if any(w.pv in others and abs(w.at_s - readback.began_s) < 5 for w in scene.writes):
            continue  # it was switched off, or the like
        facts = {"d": device, "gap": amount(gap, readback.units), "set": readback.show(setpoint.after), "pv": pv}
        failed = pv not in layout.correctors and abs(gap) > MOST_TRIMMED * abs(readback.before)
        title = said("Move the setpoint of {d} the other way", "Сдвинуть уставку {d} в обратную сторону", **facts)
        yield Hypothesis(
            "off_setpoint",
            device,
            (readback.pv, pv),
            said("{d} has left its setpoint by {gap}", "{d} ушёл от уставки на {gap}", **facts),
            (
                readback.told,
                said("its setpoint {pv} is {set}", "уставка {pv} равна {set}", **facts),
                *[Text(en="it is still drifting", ru="дрейф продолжается")] * readback.is_going(scene.window.end_s),
            ),
            0.9 * _in_step(scene, readback),
            scene.reach([readback.pv]),
            _topic(scene, readback.pv, "{what} drifts from its setpoint", "Дрейф, уход от уставки: {what}"),
            None if failed else Remedy(title, nudge=Nudge(pv, {readback.pv: (readback.before, 1)})),
            {"gap": gap},
        )


def pressures(scene: Scene) -> Iterator[Hypothesis]:
    """Gas comes from where the pressure rose most."""
    layout = scene.layout
    risen = [c for pv, c in scene.moved.items() if pv in layout.gauges and not c.change <= 0 and c.after > 0]
    if not risen:
        return
    gauge = max(risen, key=lambda c: (c.change if c.change > 0 else c.after) * MBAR.get(c.units.casefold(), 1))
    here = layout.part(gauge.pv)
    peers = [
        course
        for pv, course in scene.courses.items()
        if course.state in ("calm", "moved")
        and (part := layout.part(pv)).subsystem == "vacuum"
        and part.device != here.device
        and part.is_near(here)
        and not layout.is_setpoint(pv)
    ]
    agreeing = sorted((course for course in peers if course.state == "moved"), key=lambda course: -course.sigmas)
    alone = bool(peers) and not agreeing
    quiet = Text(en="no gauge or pump nearby confirms it", ru="соседние датчики и насосы этого не подтверждают")
    yield Hypothesis(
        "pressure",
        here.device,
        (gauge.pv,),
        said("a leak or outgassing near {d}", "течь или газовыделение около {d}", d=here.device),
        (gauge.told, *(course.told for course in agreeing[:2]), *[quiet] * alone),
        0.4 if alone else 0.85 * _in_step(scene, gauge),
        scene.reach([gauge.pv]),
        Text(en="What to do about a vacuum leak", ru="Что делать при течи вакуума"),
        numbers={"factor": gauge.after / gauge.before} if gauge.before > 0 else {},
    )
    if alone:
        yield misreading(scene, gauge, quiet, 0.55)


def misreading(scene: Scene, course: Course, why: Text, strength: float) -> Hypothesis:
    device = scene.layout.part(course.pv).device
    return Hypothesis(
        "instrument",
        device,
        (course.pv,),
        said("{d} itself reads wrongly", "неверно показывает сам {d}", d=device),
        (course.told, why),
        strength,
        frozenset((course.pv, *scene.layout.siblings(course.pv))),
        _topic(scene, course.pv, "Wrong reading: {what}", "Неверные показания: {what}"),
    )


def first_movers(scene: Scene) -> Iterator[Hypothesis]:
    """Hardware that moved for no reason that shows. It says where to look, and never counts as an answer."""
    layout = scene.layout
    for pv, course in scene.moved.items():
        part = layout.part(pv)
        if part.subsystem in (*OF_THE_BEAM, "vacuum") or layout.is_setpoint(pv) or math.isnan(course.change):
            continue
        yield Hypothesis(
            "unexplained",
            part.device,
            (pv,),
            said("something at {d}", "что-то в {d}", d=part.device),
            (course.told,),
            0.45 * _in_step(scene, course),
            scene.reach([pv]),
            _topic(scene, pv, "{what}", "{what}"),
        )
