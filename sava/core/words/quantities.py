"""A number with its units, as either language writes or says them."""

import re
from functools import lru_cache
from typing import NamedTuple

from sava.core.words import numbers
from sava.core.words.sentence import Sentence

# Pint's symbol, then the Russian symbol, then the names as a pattern.
_PREFIXES = (
    ("", "", ""),
    ("m", "м", "milli|мил+и"),
    ("µ", "мк", "micro|микро"),
    ("k", "к", "kilo|кило"),
    ("n", "н", "nano|нано"),
    ("p", "п", "pico|пико"),
    ("c", "с", "centi|санти"),
    ("M", "М", "mega|мега"),
    ("G", "Г", "giga|гига"),
)
# The same, and the prefixes that the unit is used with.
_UNITS = (
    ("m", "м", "met(?:er|re)|метр", "mµnck"),
    ("rad", "рад", "rad(?:ian)?|рад(?:иан)?", "mµn"),
    ("A", "А", "amp(?:ere)?|ампер", "mµnpk"),
    ("V", "В", "volt|вольт", "mµkM"),
    ("W", "Вт", "watt|ватт", "mµkMG"),
    ("Hz", "Гц", "hertz|герц", "kMG"),
    ("eV", "эВ", "electronvolt|электронвольт", "kMG"),
    ("C", "Кл", "coulomb|кулон", "µnp"),
    ("Pa", "Па", "pascal|паскал", "mkM"),
    ("bar", "бар", "bar|бар", "m"),
    ("Torr", "Торр", "torr|торр", "m"),
    ("T", "Тл", "tesla|тесл", "mµ"),
    ("s", "с", "sec(?:ond)?|сек(?:унд)?", "mµnp"),
    ("Sv", "Зв", "sievert|зиверт", "mµn"),
    ("Gy", "Гр", "gray|гре[йя]", "mµ"),
    ("l", "л", "lit(?:er|re)|литр", "m"),
    ("K", "К", "kelvin|кельвин", "m"),
    ("ohm", "Ом", "ohm|ом", "mkM"),
    ("dB", "дБ", "decibel|децибел", ""),
    ("dBm", "дБм", "dbm", ""),
    ("min", "мин", "minute|минут", ""),
    ("h", "ч", "hour|час", ""),
    ("%", "%", "percent|процент", ""),
    ("degC", "°С", "°c|℃|celsius|цельси", ""),
    ("deg", "°", "deg(?:ree)?|град(?:ус)?", ""),
    ("µm", "мкм", "micron|микрон", ""),
    ("1/m^2", "1/м^2", r"1/[mм]\^?[2²]|[mм]\^?-2|[mм]⁻²", ""),
)
_ENDING = "(?:s|а|у|ы|е|я|ь|ю|ов|ей|ах|ам|ами)?"
_SYMBOLS: dict[str, str] = {}
_NAMES: list[tuple[str, str]] = []
for _unit, _russian, _name, _allowed in _UNITS:
    for _prefix, _ru, _said in _PREFIXES:
        if _prefix in _allowed:
            _written = (_prefix + _unit, _prefix.replace("µ", "u") + _unit, _prefix.replace("µ", "μ") + _unit)
            _SYMBOLS |= dict.fromkeys((*_written, _ru + _russian), _prefix + _unit)
            _NAMES.append((f"(?:{_said})[ -]?(?:{_name}){_ENDING}", _prefix + _unit))
# After a number these are units only in capitals or at a pause: «в 0,1, а CL2…», «на 0,1 в плоскости x».
_ALSO_WORDS = frozenset(("a", "а", "в", "с", "к", "па", "h", "v"))
_CHUNK = re.compile(r"(?:(?:micro|milli|kilo|mega) )?[^\s,;:!?()]*[^\s,;:!?().]")
_CELSIUS = re.compile(r"(?:°|deg(?:rees?)?|градус\w*) ?(?:по )?(?:celsius|цельси\w|C|(?-i:С))\b", re.I)


class Quantity(NamedTuple):
    value: float
    units: str = ""


@lru_cache(maxsize=2000)
def symbol(written: str) -> str | None:
    """Pint's symbol for a unit. "mw" could be mW or MW, so it comes back as it is, and converts to nothing."""
    if written in _SYMBOLS:
        return _SYMBOLS[written]
    folded = written.casefold()
    if folded in ("на", "ка"):  # not nA and kA
        return None
    if like := sorted({unit for known, unit in _SYMBOLS.items() if known.casefold() == folded}):
        return like[0] if len(like) == 1 else like[0].lower()
    if len(folded) > 1 and (named := next((unit for name, unit in _NAMES if re.fullmatch(name, folded)), None)):
        return named
    over, slash, under = written.partition("/")
    return f"{symbol(over)}/{symbol(under)}" if slash and over and symbol(over) and symbol(under) else None


def units_at(sentence: Sentence, index: int) -> tuple[str, int]:
    """The units that begin at this token, or "", and the index after them."""
    if index not in sentence.unread or sentence.gap(index):
        return "", index
    start = sentence.tokens[index].start
    celsius = _CELSIUS.match(sentence.text, start)
    chunk = celsius or _CHUNK.match(sentence.text, start, start + 30)
    if not chunk or not (units := "degC" if celsius else symbol(chunk[0])):
        return "", index
    stop = index
    while stop in sentence.unread and sentence.tokens[stop].start < chunk.end():
        stop += 1
    if chunk[0] in _ALSO_WORDS and stop in sentence.unread and not sentence.gap(stop):
        return "", index
    if sentence.word(stop) in ("per", "в") and (rate := symbol(sentence.word(stop + 1))) in ("s", "min", "h"):
        return f"{units}/{rate}", stop + 2
    return units, stop


def every(sentence: Sentence) -> list[tuple[Quantity, range]]:
    """All quantities in order, with their tokens. Takes nothing."""
    found: list[tuple[Quantity, range]] = []
    for value, span in numbers.every(sentence):
        if not (found and span.start in found[-1][1]):
            article = sentence.word(span.start) == "half" and sentence.word(span.stop) in ("a", "an")
            units, stop = units_at(sentence, span.stop + article)
            found.append((Quantity(value, units), range(span.start, stop)))
    return found


def quantity(sentence: Sentence) -> Quantity | None:
    """The last number, with the units that follow it. One in figures goes before one in words."""
    found = every(sentence)
    figures = [each for each in found if any(sentence.tokens[i].kind == "number" for i in each[1])]
    for amount, span in (figures or found)[-1:]:
        sentence.drop(*span)
        return amount
    return None
