"""The small words of a request: those that count, join and exclude, and those that never name a channel."""

# ruff: noqa: SIM905

import re
from typing import Literal

from sava.core.words.numbers import WORDS

Part = Literal[
    "and", "to", "from", "but", "all", "both", "of", "last", "number", "signals", "values", "anywhere", "the"
]
_PARTS: dict[Part, str] = {
    "and": "and|or|plus|also|then|alongside|along with|together with|as well as|versus|vs|&|/|и|или|а также|вместе с",
    "to": "to|through|thru|till|до",
    "from": "from|between|с|со|от|между",
    "but": "but|but not|except|except for|excluding|other than|apart from|besides|without|кроме|без|за исключением",
    "all": "all|every|each|any|все|всех|всем|всеми|всего|каждый|каждого|каждом",
    "both": "both|оба|обе|обоих|обеих|обоими",
    "of": "of|for|at|on|in|across|inside|within|у|в|во|на|для|по",
    "last": "last|final",
    "number": "number|no|nr|#|№|номер|номером",
    "signals": "channel|channels|signal|signals|pv|pvs|everything|data|parameters|information|info|variables|addresses"
    "|канал|каналы|каналов|сигнал|сигналы|сигналов|параметры",
    "values": "values|значения|значений",
    "anywhere": "everywhere|anywhere|facility|whole machine|entire machine|all rings|all lines|all machines|both lines"
    "|везде|всей машине|всей установке",
    "the": "the|a|an|its|their|one|ones|plane|planes|axis|direction|плоскости|плоскость|оси",
}
PARTS = {tuple(words.split()): part for part, all_words in _PARTS.items() for words in all_words.split("|")}

# A request's own verbs. After a comma they begin the request, and not another item of a list.
ASKING = frozenset(
    "show give get list find read what which where how tell display check fetch is are can could i please"
    " покажи найди дай выведи какой какая какие что где как проверь".split()
)
CHANGING = frozenset(
    "set change adjust increase decrease raise reduce write put move установить установи задать задай поставь"
    " выставь изменить измени".split()
)
# Orders, when they come first.
VERBS = frozenset("open close shut reset enable tune kick ramp trim monitor count limit power control trigger".split())
NEVER = frozenset(
    "be been was were am do does did done have has had will would should shall may might must not never don't dont if"
    " when whether why who me my we us our you your it this that these those there here with by as about up down out"
    " off over under above below than so just only too now right currently present presently today yesterday value"
    " need want like see look know let help name names called named measure measures related associated available"
    " system systems device devices much many more some same other again plot correct watch log zero turn switch"
    " turned going doing s t entire whole full current's compare use using"
    " не нет ни если бы ли а но же мне нам сейчас теперь это его ее их значение включи выключи отключи открой закрой"
    " измерь измерить измеряет измеряют называется называются есть".split()
).union(ASKING, CHANGING)
UNITS = re.compile(
    r"[numµμckmg]?(m|rad|a|v|w|hz|c|ev|pa|bar|t|s|м|рад|а|в|вт|гц)|%|°|(deg|percent|sec|min|hour|hr|day|week|time|amp"
    r"|volt|shift|milli|micro|kilo|mega|град|процент|сек|мин|час|сут|дн|день|недел|раз|смен|ампер|вольт)\w*|h|ч"
)

_EN = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_RU = "перв втор трет четверт пят шест седьм восьм девят десят".split()
_RU_ENDING = re.compile(r"(\w+?)(ый|ой|ий|ая|ое|ые|ую|ого|ому|ом|ым|ых|ыми|ья|ье|ьи|ью|ьего|ьему|ьем|ьей|ьим|ьих)")
ORDINAL_ENDINGS = frozenset("st nd rd th й ый ой ий я ая го ого м ом му ю".split())


def cardinal(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 10 else WORDS.get(word)


def ordinal(word: str) -> int | None:
    """Negative ones count from the end."""
    if word in _EN:
        return _EN.index(word) + 1
    if word.endswith("th"):
        return WORDS.get(word[:-2].replace("tie", "ty"))
    if word == "penultimate" or word.startswith("предпоследн"):
        return -2
    if word.startswith("последн"):
        return -1
    if word not in WORDS and (match := _RU_ENDING.fullmatch(word)):
        return _RU.index(match[1]) + 1 if match[1] in _RU else WORDS.get(match[1] + "ь")
    return None
