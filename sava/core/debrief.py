"""Grading a practice from its events and the twin's true state."""

import math
import re
from fnmatch import fnmatchcase
from typing import Any

from sava.core.channels import Reading, show
from sava.core.practice import Debrief, Mark
from sava.core.reply import Block, table
from sava.core.scenarios import Goal, Scenario, number_at, with_results
from sava.core.values import Lang, Text, Value

_NUMBER = re.compile(r"(?<![\w.,])\d+(?:[.,]\d+)?")
NOTHING = Text(en="nothing", ru="ничего")
NO_NOTE = Text(en="no such note", ru="такой записи нет")
# Points that a pass loses for each of these, and at most.
PER_HINT, PER_REFUSAL, FOR_EXCESS, LEAST_PASS = 10, 5, 10, 50


class Note(Value):
    text: str
    devices: tuple[str, ...]  # those that it names


class Evidence(Value):
    """What a practice's own log and twin tell."""

    truth: dict[str, Any]
    readings: dict[str, Reading]
    written: tuple[str, ...]  # the channel of each applied write, in order
    notes: tuple[Note, ...]
    results: dict[str, Any]  # of the runs that were applied
    requests: int
    runs: int
    refusals: int


def grade(scenario: Scenario, evidence: Evidence, seconds: float, hints: int) -> Debrief:
    marks = tuple(_mark(goal, evidence) for goal in scenario.goals)
    passed, reference, writes = all(mark.met for mark in marks), scenario.reference, len(evidence.written)
    excesses = (seconds > 60 * reference.minutes) + (writes > 2 * reference.writes)
    lost = PER_HINT * hints + PER_REFUSAL * evidence.refusals + FOR_EXCESS * excesses
    score = max(LEAST_PASS, 100 - lost) if passed else 0
    counts = evidence.model_dump(include={"requests", "runs", "refusals"})
    return Debrief(passed=passed, score=score, marks=marks, seconds=seconds, writes=writes, hints=hints, **counts)


def _mark(goal: Goal, evidence: Evidence) -> Mark:
    met, seen = _test(goal, evidence)
    return Mark(goal=goal.what, met=met, seen=Text.same(seen) if isinstance(seen, str) else seen)


def _test(goal: Goal, evidence: Evidence) -> tuple[bool, Text | str]:
    if goal.channel:
        reading = evidence.readings[goal.channel]
        met = _inside(goal, reading.number) if goal.equals is None else reading.valid and reading.value == goal.equals
        return met, Text(en=reading.show("en"), ru=reading.show("ru"))
    if goal.orbit_rms:
        orbit = [mm for name, mm in evidence.truth["orbit_mm"][goal.orbit_rms].items() if name.startswith("PK")]
        if None in orbit:
            return False, Text(en="no beam", ru="нет пучка")
        rms = math.sqrt(sum(mm**2 for mm in orbit) / len(orbit))
        return _inside(goal, rms), Text(en=show(rms, "mm", "en", 2), ru=show(rms, "mm", "ru", 2))
    if goal.note_names:
        kind = goal.note_names.rstrip("0123456789")
        named = ([d for d in note.devices if d.rstrip("0123456789") == kind] for note in reversed(evidence.notes))
        last = next(filter(None, named), [])
        return last == [goal.note_names], ", ".join(last) or NO_NOTE
    if goal.note_gives:
        return _gives(goal, number_at(evidence.truth, goal.note_gives), evidence)
    if goal.measured:
        met = bool(evidence.results.get(goal.measured))
        return met, "" if met else NOTHING
    if goal.order:
        first, then = (next((n for n, pv in enumerate(evidence.written) if fnmatchcase(pv, p)), -1) for p in goal.order)
        return 0 <= first < then, " → ".join(evidence.written[n] for n in sorted({first, then} - {-1})) or NOTHING
    allowed = goal.writes_only or ()
    strays = sorted({pv for pv in evidence.written if not any(fnmatchcase(pv, like) for like in allowed)})
    return not strays, ", ".join(strays[:5])


def _inside(goal: Goal, value: float | None) -> bool:
    low, high = -math.inf if goal.min is None else goal.min, math.inf if goal.max is None else goal.max
    return value is not None and low <= value <= high


def _gives(goal: Goal, true: float | None, evidence: Evidence) -> tuple[bool, Text | str]:
    """The first number counts: an uncertainty may follow it, and a list of guesses gains nothing."""
    said = next(filter(None, (_NUMBER.search(note.text) for note in reversed(evidence.notes))), None)
    if said is None or true is None:
        return False, NO_NOTE
    seen = Text(en=f"{said[0]}; in truth {true:.3g}", ru=f"{said[0]}; на самом деле {true:.3g}")
    return abs(float(said[0].replace(",", ".")) - true) <= goal.within * abs(true), seen


def tell_debrief(scenario: Scenario, debrief: Debrief, evidence: Evidence, lang: Lang) -> list[Block]:
    def t(en: str, ru: str) -> str:
        return ru if lang == "ru" else en

    def clock(seconds: float) -> str:
        return "{}:{:02}".format(*divmod(round(seconds), 60))

    reference = scenario.reference
    passed = t(f"passed, {debrief.score} of 100", f"зачёт, {debrief.score} из 100")
    figures = [
        (t("Time", "Время"), clock(debrief.seconds), f"≤ {clock(60 * reference.minutes)}"),
        (t("Requests", "Запросы"), debrief.requests, len(reference.steps)),
        (t("Writes", "Записи в каналы"), debrief.writes, f"≤ {reference.writes}" if reference.writes else 0),
        (t("Refusals", "Отказы"), debrief.refusals, 0),
        (t("Hints", "Подсказки"), debrief.hints, 0),
    ]
    steps = (with_results(step(lang), evidence.results) for step in reference.steps)
    return [
        f"{scenario.title(lang)}: {passed if debrief.passed else t('not passed', 'незачёт')}.",
        *(f"{'✓' if m.met else '✗'} {': '.join(filter(None, (m.goal(lang), m.seen(lang))))}" for m in debrief.marks),
        table(("", t("You", "Вы"), t("Reference", "Образец")), (map(str, row) for row in figures)),
        t("The reference solution:", "Образцовое решение:"),
        "\n".join(f"{number}. {step}" for number, step in enumerate(steps, start=1)),
    ]
