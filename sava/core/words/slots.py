"""Parsers that each take one kind of meaning from a sentence."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple, TypeVar

from sava.core.facility import About, Orbit, Plane
from sava.core.words.sentence import Phrases, Sentence

K = TypeVar("K")
phrases = lru_cache(maxsize=1000)(Phrases)

PLANES: dict[Plane, Phrases] = {
    "x": Phrases("x|х|икс|иксу|horizontal|hkick|горизонталь|горизонтальный|горизонтали"),
    "y": Phrases("y|игрек|vertical|vkick|вертикаль|вертикальный|вертикали|по у"),
}
BOTH_PLANES = Phrases("both planes|обеих плоскостях|обеим плоскостям|обе плоскости")
UNITS = {"мм": "mm", "мкм": "µm", "мрад": "mrad", "мкрад": "µrad", "рад": "rad", "кВ": "kV", "мА": "mA", "А": "A"}
_UNIT = re.compile(r"[numµμckM]?(m|rad|A|V|W|Hz|C|eV|Pa|bar|T|s)|deg|degC")
SECONDS = {
    1: Phrases("s|sec|second|с|сек|секунда|секунд"),
    60: Phrases("min|minute|мин|минута|минут|минуты|минуту"),
    3600: Phrases("h|hour|ч|час|часа|часов"),
    86400: Phrases("day|days|сутки|суток|день|дня|дней"),
}
LATELY = Phrases("last|past|за|последний")
TODAY = Phrases("today|since midnight|сегодня|с полуночи")


class Quantity(NamedTuple):
    value: float
    units: str = ""


class Period(NamedTuple):
    start: datetime
    end: datetime


def choices(sentence: Sentence, options: dict[K, Phrases]) -> tuple[K, ...]:
    """The options that the sentence names."""
    return tuple(key for key, words in options.items() if sentence.take_all(words))


def planes(sentence: Sentence) -> tuple[Plane, ...]:
    return ("x", "y") if sentence.take(BOTH_PLANES) else choices(sentence, PLANES)


def lines(sentence: Sentence) -> tuple[str, ...]:
    known = sentence.world.facility[Orbit].lines
    return choices(sentence, {name: phrases(name, line.title.en, *line.words) for name, line in known.items()})


def quantity(sentence: Sentence) -> Quantity | None:
    """The last number, with the units that follow it."""
    for index, token in reversed(list(sentence)):
        if token.number is not None:
            after = sentence.tokens[index + 1].text if index + 1 in sentence.unread else ""
            units = UNITS.get(after) or (after if _UNIT.fullmatch(after) else "")
            sentence.drop(index, index + bool(units))
            return Quantity(token.number, units)
    return None


def duration(sentence: Sentence) -> timedelta | None:
    """Such as "10 minutes" or "an hour"."""
    for seconds, words in SECONDS.items():
        if span := sentence.take(words):
            count = sentence.tokens[span.start - 1].number if span.start - 1 in sentence.unread else None
            if count is not None:
                sentence.drop(span.start - 1)
            return timedelta(seconds=seconds * min(abs(1 if count is None else count), 1e5))
    return None


def period(sentence: Sentence) -> Period | None:
    """Such as "for the last 8 hours" or "today", in the facility's zone."""
    now = sentence.world.now
    if sentence.take(TODAY):
        local = now.astimezone(sentence.world.facility[About].timezone)
        return Period(local.replace(hour=0, minute=0, second=0, microsecond=0), now)
    if sentence.find(LATELY) and (length := duration(sentence)):
        sentence.take_all(LATELY)
        return Period(now - length, now)
    return None
