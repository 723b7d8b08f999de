"""Numbers, in figures or in words."""

from typing import NamedTuple

from sava.core.words.sentence import Phrases, Sentence

# Whole forms, not stems: «пять» and «пятый» share a stem.
_ONES = (
    "zero ноль нуль нуля ноля нолик нулевое нулю нолю",
    "one один одна одну одно одного одной",
    "two два две двух двумя",
    "three три трех тремя",
    "four четыре четырех четырьмя",
    "five пять пяти пятью",
    "six шесть шести шестью",
    "seven семь семи",
    "eight восемь восьми",
    "nine девять девяти",
    "ten десять десяти",
    "eleven одиннадцать одиннадцати",
    "twelve двенадцать двенадцати",
    "thirteen тринадцать тринадцати",
    "fourteen четырнадцать четырнадцати",
    "fifteen пятнадцать пятнадцати",
    "sixteen шестнадцать шестнадцати",
    "seventeen семнадцать семнадцати",
    "eighteen восемнадцать восемнадцати",
    "nineteen девятнадцать девятнадцати",
)
_TENS = (
    "twenty двадцать двадцати",
    "thirty тридцать тридцати",
    "forty сорок сорока",
    "fifty пятьдесят пятидесяти",
    "sixty шестьдесят шестидесяти",
    "seventy семьдесят семидесяти",
    "eighty восемьдесят восьмидесяти",
    "ninety девяносто девяноста",
)
_HUNDREDS = (
    "сто ста", "двести двухсот", "триста трехсот", "четыреста четырехсот", "пятьсот пятисот", "шестьсот шестисот",
    "семьсот семисот", "восемьсот восьмисот", "девятьсот девятисот",
)  # fmt: skip
WORDS = {
    word: first + step * place
    for series, first, step in ((_ONES, 0, 1), (_TENS, 20, 10), (_HUNDREDS, 100, 100))
    for place, forms in enumerate(series)
    for word in forms.split()
}
Phrases(*WORDS)  # known, so that "three" is never taken for a slip of "there"
_TIMES = {"hundred": 100, "thousand": 1000, "тысяча": 1000, "тысячу": 1000, "тысячи": 1000, "тысяч": 1000}
_PARTS = {
    root + ending: size
    for roots, endings in (
        (("десят", "сот", "тысячн"), ("ая", "ую", "ых", "ые", "ой")),
        (("tenth", "hundredth", "thousandth"), ("", "s")),
    )
    for root, size in zip(roots, (10, 100, 1000), strict=True)
    for ending in endings
}
_FRACTIONS = {"half": 0.5, "пол": 0.5, "полтора": 1.5, "полторы": 1.5}
_SIGNS = {"minus": -1, "negative": -1, "минус": -1, "−": -1, "plus": 1, "плюс": 1, "+": 1}
_POINTS = ("point", "точка", "запятая")


class Number(NamedTuple):
    value: float
    span: range  # of its tokens


def at(sentence: Sentence, index: int) -> Number | None:
    """The number that begins at this token, such as "-0,2", "minus zero point two" or «две десятых». Takes nothing."""
    sign = _SIGNS.get(sentence.word(index))
    start = index + (sign is not None)
    if start not in sentence.unread:
        return None
    if (value := sentence.tokens[start].number) is not None:
        stop = start + 1
    elif found := _in_words(sentence, start):
        value, stop = found
    else:
        return None
    return Number(float(value * (sign or 1)), range(index, stop))


def every(sentence: Sentence) -> list[Number]:
    found: list[Number] = []
    for index in sentence.unread:
        if not (found and index in found[-1].span) and (number := at(sentence, index)):
            found.append(number)
    return found


def _in_words(sentence: Sentence, start: int) -> tuple[float, int] | None:
    word = sentence.word
    if word(start) in _FRACTIONS:
        return _FRACTIONS[word(start)], start + 1
    whole, stop = _whole(sentence, start)
    if word(stop) in _POINTS and word(stop + 1) in WORDS:
        digits, stop = "", stop + 1
        while word(stop) in WORDS:
            part, stop = _whole(sentence, stop)
            digits += str(part)
        return float(f"{whole}.{digits}"), stop
    if stop == start:
        return None
    if word(stop) in _PARTS:
        return whole / _PARTS[word(stop)], stop + 1
    if word(stop) in ("целых", "целая", "целую"):
        part, end = _whole(sentence, stop + 1)
        if word(end) in _PARTS:
            return whole + part / _PARTS[word(end)], end + 1
    for half in (("and", "a", "half"), ("с", "половиной")):
        if all(word(place) == wanted for place, wanted in enumerate(half, stop)):
            return whole + 0.5, stop + len(half)
    return whole, stop


def _whole(sentence: Sentence, index: int) -> tuple[int, int]:
    total, room, start = 0, 1000, index  # the next word must be less than `room`
    while index == start or (index in sentence.unread and sentence.gap(index) in ("", "-")):
        word = sentence.word(index)
        if (value := WORDS.get(word, room)) < room and (value or index == start):
            total, room = total + value, 100 if value >= 100 else 10 if value >= 20 else 0
        elif word in _TIMES and total < _TIMES[word]:
            total, room = (total or 1) * _TIMES[word], _TIMES[word]
        else:
            break
        index += 1
    return total, index
