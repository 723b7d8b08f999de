"""Which line and planes a request to steer means, and which correctors and pickups it uses or leaves out."""

from contextlib import suppress
from typing import Any, Literal

from sava.core.facility import PLANES, Line, Optics, Orbit, Plane
from sava.core.values import Unclear
from sava.core.words import finder, slots
from sava.core.words import steering_words as say
from sava.core.words.sentence import Sentence

Heard = dict[str, Any]
Role = Literal["named", "only", "but", "without"]


def devices(sentence: Sentence, *, ignore_pickups: bool = False, amending: bool = False) -> Heard | None:
    """With `ignore_pickups`, one that is merely named, as in a complaint, is no choice.

    What is not said follows the orbit that was just read or, when `amending`, the correctors just proposed.
    """
    known, before = sentence.world.facility[Orbit].lines, set(sentence.world.focus.pvs)
    spoken_of = Line.channels if amending else lambda line, planes: line.optics(*planes).pickups
    mentions = [span.start for words in slots.PLANES.values() for span in sentence.find_all(words)]
    named, planes = slots.lines(sentence), slots.planes(sentence)
    if len(named) > 1 or not known:
        return None if known else {}
    seen = [(name, p) for name, line in known.items() for p in PLANES if before & set(spoken_of(line, [p]))]
    parts = _parts(sentence)
    outcomes: list[tuple[int, Heard | Unclear | None, str, tuple[Plane, ...], Sentence]] = []
    for name in named or dict.fromkeys([*(name for name, _ in seen), *known]):
        meant = planes or tuple(plane for where, plane in seen if where == name)
        try:
            heard, rest = _choose(sentence, parts, [known[name].optics(p) for p in meant or PLANES], ignore_pickups)
        except Unclear as question:
            outcomes.append((len(sentence.tokens), question, name, meant, sentence))
        else:
            outcomes.append((len(rest.leftover()) + (heard is None), heard, name, meant, rest))
        if not outcomes[-1][0]:
            break
    _, best, name, meant, rest = min(outcomes, key=lambda outcome: outcome[0])
    if isinstance(best, Unclear):
        raise best
    if best is None or (best and mentions and max(mentions) - min(mentions) > 3):  # "CL2 in x and CL3 in y"
        return None
    sentence.unread = rest.unread
    line = name if named or name != next(iter(known)) else None
    return {key: value for key, value in (best | {"line": line, "planes": meant}).items() if value}


def take_with_glue(sentence: Sentence, span: range) -> int:
    """Take the span with the "is rather" before it, and return where that began."""
    start = span.start
    while start - 1 in sentence.unread and sentence.only([start - 1]).find(say.GLUE):
        start -= 1
    sentence.drop(*range(start, span.stop))
    return start


def _parts(sentence: Sentence) -> list[tuple[Role, list[int]]]:
    """Each of "using", "except" and the like governs the words up to the next, and "is broken" those before it."""
    broken: list[tuple[Role, list[int]]] = []
    for span in sentence.find_all(say.BROKEN):
        governs = span.stop in sentence.unread and not sentence.gap(span.stop) and sentence.only(span).find(say.EXCEPT)
        if governs:  # «не трогай CL1», not «CL1 не трогай»
            continue
        first = last = take_with_glue(sentence, span)
        while first - 1 in sentence.unread and (first == last or not sentence.gap(first)):
            first -= 1
        words = sentence.only(range(first, last))
        words.take_all(say.EXCEPT)  # "leave CL1 alone"
        broken.append(("without", list(words.unread)))
        sentence.drop(*range(first, last))
    marks: dict[int, Role] = {}
    for span in sentence.find_all(say.EXCEPT):
        # A "but" may only join clauses, and so may "without it" after "is broken".
        marks[span.start] = "but" if broken or sentence.only(span).find(say.BUT) == span else "without"
        sentence.drop(*span)
    for span in sentence.find_all(say.ONLY):
        marks[span.start] = "only"
        sentence.drop(*span)
    starts = [-1, *sorted(marks)]
    stops = [*starts[1:], len(sentence.tokens)]
    governed = ([i for i in sentence.unread if start < i < stop] for start, stop in zip(starts, stops, strict=True))
    return [*zip((marks.get(start, "named") for start in starts), governed, strict=True), *broken]


def _choose(
    sentence: Sentence, parts: list[tuple[Role, list[int]]], planes: list[Optics], ignore_pickups: bool
) -> tuple[Heard | None, Sentence]:
    """What the parts name among these channels, and the words that are left."""
    pickups, correctors = ([pv for optics in planes for pv in getattr(optics, kind)] for kind in Optics.model_fields)
    heard, unread, likely, is_pickup = dict[str, list[str]](), list[int](), correctors, set(pickups)
    for role, indices in parts:
        found, rest = _find(sentence.only(indices), likely, [*pickups, *correctors])
        unread += rest.unread
        if role == "without" and not found:
            return None, sentence
        likely = pickups if set(found) == is_pickup else correctors  # "all pickups but the first"
        for pv in found:
            key = "without" if role in ("without", "but") else "pickups" if pv in is_pickup else "correctors"
            if not (ignore_pickups and key == "pickups" and role == "named"):
                heard.setdefault(key, []).append(pv)
    whole = {"pickups": is_pickup, "correctors": set(correctors)}
    chosen = {key: tuple(dict.fromkeys(pvs)) for key, pvs in heard.items() if set(pvs) != whole.get(key)}
    return chosen, sentence.only(sorted(unread))


def _find(part: Sentence, likely: list[str], among: list[str]) -> tuple[tuple[str, ...], Sentence]:
    """A bare "the first two" counts among the likely ones."""
    if not part.leftover():
        return (), part
    with suppress(Unclear):
        if (found := finder.channels(rest := part.copy(), likely)) and not rest.leftover():
            return found, rest
    return finder.channels(part, among), part
