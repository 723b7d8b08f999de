"""The words of time. Each becomes one letter, so that the grammar of times is a few regular expressions."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sava.core.words import numbers
from sava.core.words.sentence import Phrases, Sentence

MINUTE, HOUR, DAY, WEEK, MONTH, YEAR, SHIFT = 60, 3600, 86400, 7 * 86400, 30 * 86400, 365 * 86400, 12 * 3600
MORNING, AFTERNOON, EVENING, NIGHT = (6, 12), (12, 18), (18, 24), (-4, 8)  # hours of the day that they end in
_MONTHS = (
    "jan(uary)?|янв(ар.)?;feb(ruary)?|фев(рал.)?;mar(ch)?|март.?;apr(il)?|апр(ел.)?;may|ма[йяе];june?|июн.;july?|июл.;"
    "aug(ust)?|авг(уст.?)?;sept?(ember)?|сент?(ябр.)?;oct(ober)?|окт(ябр.)?;nov(ember)?|ноя(бр.)?;dec(ember)?|дек(абр.)?"
)
_WEEKDAYS = (
    "monday|понедельник.?;tuesday|вторник.?;wednesday|сред[ауые];thursday|четверг.?;friday|пятниц.;saturday|суббот.;"
    "sunday|воскресень."
)
# Besides these: N is a number, n a whole one up to 31, Y a year, T a time on the clock, and E a date in figures.
_WORDS: tuple[tuple[str, str, Any], ...] = (
    ("", "the|of|st|nd|rd|th|го|начиная|starting", None),  # passed over
    ("U", "minute?s?|mins|минут[аыу]?|минутк.", MINUTE),  # a unit
    ("H", "hours?|hrs?|час(а|у|ов|ам|ик)?", HOUR),
    ("U", "days?|сут(ки|ок)?|день|дней", DAY),
    ("U", "weeks?|недел.?", WEEK),
    ("U", "months?|месяц(а|е|ев)?", MONTH),
    ("U", "years?|год[ау]?|лет", YEAR),
    ("U", "shifts?|смен[ауые]?", SHIFT),
    ("U", "секунд[аыу]?|seconds", 1),
    ("u", "s|secs?|second|сек", 1),  # a unit only after a number
    ("u", "m|min|мин|м", MINUTE),
    ("h", "h|ч", HOUR),
    ("u", "d|д|дн", DAY),
    ("d", "дня", DAY),  # days, or p.m.
    ("c", "с", 1),  # seconds, or since
    ("W", "полчаса|получаса", HOUR / 2),  # a whole duration
    ("W", "полминуты", MINUTE / 2),
    ("W", "полдня|полсуток", DAY / 2),
    ("N", "couple|пар[аыу]", 2),
    ("N", "few|several|несколько|нескольких", 5),
    ("N", "quarter|четверть", 0.25),
    ("a", "an?", 1),
    ("T", "noon|midday|полдень|полудн[яю]", "12:00"),
    ("T", "midnight|полночь|полуночи", "0:00"),
    ("A", "am|o'clock", 0),  # which half of the day
    ("A", "pm", 12),
    ("D", "today('s)?|сегодня(шн..?.?)?", 0),  # days from today
    ("D", "yesterday('s)?|вчера(шн..?.?)?", -1),
    ("D", "позавчера", -2),
    ("D", "tomorrow|завтра", 1),
    ("D", "послезавтра", 2),
    ("P", "morning|утр(о|а|ом|у)|утренн..?.?", MORNING),  # a part of the day
    ("P", "afternoon|lunch(time)?|днем|обеда|дневн..?.?", AFTERNOON),
    ("P", "evening|вечер(а|ом|у)?|вечерн..?.?", EVENING),
    ("P", "(over|to)?night('s)?|ноч(ь|и|ью)|ночн..?.?", NIGHT),
    ("Z", "weekends?|выходны[ехм]", None),
    *(("M", names, number) for number, names in enumerate(_MONTHS.split(";"), start=1)),
    *(("K", names, number) for number, names in enumerate(_WEEKDAYS.split(";"))),
    ("F", "from|since|between|after|со|от|между|после", None),
    ("O", "to|until|till?|through|before|до", None),
    ("p", "по", None),
    ("B", "by|к", None),
    ("&", "and|и", None),
    ("@", "at|on|around|about|в|во|на|около|примерно", None),
    ("R", "for|over|during|за|течение", None),
    ("I", "in|within|через", None),
    ("L", "last|past|recent|последн.{0,3}|прошедш.{0,3}|минувш.{0,3}", None),
    ("V", "previous|прошл.{0,3}|предыдущ.{0,3}", None),
    ("X", "next|ближайш.{0,3}|следующ.{0,3}", None),
    ("S", "this|current|эт(от|у|ой|ом|им|и|ого)|текущ.{0,3}", None),
    ("G", "ago|назад", None),
)
Phrases("yesterday|today|tomorrow|minutes|hours|midnight|последние|минут|вчера|сегодня|неделю")  # for their typos


class Bit(NamedTuple):
    letter: str
    value: Any
    span: range


@lru_cache(maxsize=5000)
def _meaning(word: str, *stems: str) -> tuple[str, Any]:
    for form in (word, *stems):
        for letter, pattern, value in _WORDS:
            if re.fullmatch(pattern, form):
                return letter, value
    return "?", None


def may_tell_time(sentence: Sentence) -> bool:
    """A quick look that spares most requests the grammar: a time needs a figure, or more than a preposition."""
    return any(
        token.kind in ("time", "date", "number")
        or token.word in numbers.WORDS
        or (token.kind == "word" and next(_word(sentence, index)).letter not in "?FOpB&@RI")
        for index, token in sentence
    )


def bits(sentence: Sentence) -> list[Bit]:
    return [bit for bit in _bits(sentence) if bit.letter]


def _bits(sentence: Sentence) -> Iterator[Bit]:
    after = 0
    for index, token in sentence:
        if index < after:
            continue
        if index > after:  # something between was taken
            yield Bit("?", None, range(0))
        span = range(index, index + 1)
        if token.kind in ("time", "date"):
            yield Bit("T" if token.kind == "time" else "E", token.text.rstrip("T"), span)
        elif number := numbers.at(sentence, index):
            value, span = number
            whole = float(value).is_integer()
            yield Bit("n" if whole and 0 <= value <= 31 else "Y" if whole and 1990 < value < 2100 else "N", value, span)
        elif token.kind == "word":
            yield from _word(sentence, index)
        else:
            yield Bit("?", None, span)
        after = span.stop


def _word(sentence: Sentence, index: int) -> Iterator[Bit]:
    token, span = sentence.tokens[index], range(index, index + 1)
    if glued := re.fullmatch(r"([hч])(\d\d?)", token.word):  # the middle of "1h30m"
        yield from (Bit("h", HOUR, span), Bit("N", int(glued[2]), span))
    else:
        yield Bit(*_meaning(token.word, *sorted(sentence.stems[index] - {token.stem})), span)
