"""The small words of a request: those that count, join and exclude, and those that never name a channel."""

# ruff: noqa: SIM905

import re
from typing import Literal

from sava.core.words.numbers import WORDS

Part = Literal[
    "and", "to", "from", "but", "all", "both", "of", "measure", "number", "signals", "values", "anywhere", "the",
    "after", "before", "until", "onwards", "odd", "even", "rest",
]  # fmt: skip
_PARTS: dict[Part, str] = {
    "and": "and|or|plus|also|then|alongside|along with|together with|as well as|versus|vs|&|/|и|или|а также|вместе с",
    "to": "to|through|thru|till|до",
    "from": "from|starting from|starting at|starting with|начиная с|начиная со|between|с|со|от|между",
    "but": "but|but not|except|except for|excluding|other than|apart from|besides|without|leaving out|omitting"
    "|not including|skipping|кроме|без|за исключением|исключая|не считая",
    "all": "all|every|each|any|все|всех|всем|всеми|всего|каждый|каждого|каждом",
    "both": "both|оба|обе|обоих|обеих|обоими",
    "of": "of|for|at|on|in|across|along|around|inside|within|near|next to|у|в|во|на|для|по|около|возле",
    "measure": "measure|measures|measuring|измеряет|измеряют|меряет|меряют",
    "number": "number|no|nr|index|device|devices|unit|units|#|№|номер|номером",
    "signals": "channels|signals|pvs|everything|parameters|information|info|variables|addresses"
    "|every channel|every signal|every pv|каналы|каналов|сигналы|сигналов|параметры",
    "after": "after|downstream of|downstream from|beyond|past|после",
    "before": "before|upstream of|upstream from|перед",
    "until": "up to|вплоть до",
    "onwards": "onwards|onward|and beyond|and onwards|и дальше|и далее",
    "odd": "odd|every other|через один|odd numbered|нечетные|нечетных|нечетным",
    "even": "even|even numbered|четные|четных|четным",
    "rest": "the rest|the others|the remaining|остальные|остальных|остальным",
    "values": "values|значения|значений",
    "anywhere": "everywhere|anywhere|facility|whole machine|entire machine|all rings|all lines|all machines|both lines"
    "|везде|всей машине|всей установке",
    "the": "the|a|an|its|their|one|ones|plane|planes|axis|direction|directions|channel|signal|pv|data|address"
    "|направления|канал|сигнал|плоскости|плоскость|оси",
}
PARTS = {tuple(words.split()): part for part, all_words in _PARTS.items() for words in all_words.split("|")}

# A request's own verbs. After a comma they begin the request, and not another item of a list.
ASKING = frozenset(
    "show give get list find read what which where how tell display check fetch is are can could i please"
    " покажи найди дай выведи какой какая какие что где как проверь".split()
)
CHANGING = frozenset(
    "set change adjust increase decrease raise reduce write put move modify tweak steer make"
    " установить установи задать задай поставь выставь изменить измени".split()
)
# Orders, when they come first.
ORDERS = frozenset("set open close shut reset enable disable turn insert retract".split())
NOUNS_TOO = frozenset("switch tune kick ramp trim".split())  # "trim the dipole", but "trim coils"
VERBS = ORDERS | NOUNS_TOO | {"monitor", "count", "limit", "power", "control", "trigger", "dump"}
_WISHES = {(wish, "to") for wish in ("want", "need", "like", "have", "how", "use")}
_ADJUSTING = ORDERS | frozenset("select choose apply boost vary regulate".split())
COMPARING = frozenset("compare comparing comparison difference сравни сравнить разница".split())
ACTIVITIES = (
    "correction|feedback|tuning|analysis|study|studies|scan|optimi[sz]ation|diagnosis|troubleshooting|monitoring"
    "|alignment|stabili[sz]ation|commissioning|check"
)
# What the channels are wanted for, to the end of the sentence.
PURPOSE = re.compile(
    r"\b(?:so (?:that|i|we)|because|since|in order to|as (?:i|we)|чтобы|потому что|так как"
    rf"|for(?: [a-z]+){{1,3}} (?:{ACTIVITIES})|для (?:коррекции|настройки|анализа)"
    r"|to (?:plot|correct|check|see|adjust|calculate|compute|diagnose|verify|analy[sz]e|optimi[sz]e|tune|find|fix"
    r"|investigate|study|compensate|understand|assess|track|troubleshoot))\b[^.?!]*",
    re.IGNORECASE,
)
NEVER = frozenset(
    "be been was were am do does did done have has had will would should shall may might must not never don't dont if"
    " when whether why who me my we us our you your it this that these those there here with by as about up down out"
    " off over under above below than so just only too now right currently present presently today yesterday value"
    " need want like see look know let help name names called named related associated available"
    " system systems much many more some same again plot correct watch log zero turn switch"
    " i'd i'm i'll we'd we're let's turned going doing s t entire whole full current's compare use using"
    " не нет ни если бы ли а но же мне нам сейчас теперь это его ее их значение включи выключи отключи открой закрой"
    " включай выключай отключай открывай закрывай включить выключить отключить открыть закрыть"
    " включите выключите отключите откройте закройте измерь измерить называется называются есть".split()
).union(ASKING, CHANGING)
# Why they are wanted, before the request itself.
PREAMBLE = re.compile(
    r"^(?:i'm|i am|i want to|i need to|i'd like to|i think|i suspect|we|our|my|the|there|something|it|у нас|мы|я)\b"
    r"[^.?!]{5,200}?(?:[.;:,!]| [-—–])(?: so| and)? (?=(?:can|could|please|give|show|what|which|list|get|pull|find"
    r"|i need|покажи|дай|какие|найди)\b)",
    re.IGNORECASE,
)
UNITS = re.compile(
    r"[numµμckmg]?(m|rad|a|v|w|hz|c|ev|pa|bar|t|s|м|рад|а|в|вт|гц)|[%°hч]"
    r"|(deg|degree|percent|sec|second|min|minute|hour|hr|day|week|time|amp|ampere|volt|shift)s?"
    r"|(milli|micro|kilo|mega|градус|процент|секунд|минут|недел|смен|ампер|вольт)\w*|сек|мин|час|часа|часов|сутки"
    r"|суток|день|дня|дней|раз|раза"
)

EITHER = ("or", "или")  # left unread in a write, so that "set A or B" is never taken for both
NEIGHBOURS = {"next": 1, "following": 1, "preceding": -1, "следующ": 1, "previous": -1, "предыдущ": -1}
_EN = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_RU = "перв втор трет четверт пят шест седьм восьм девят десят".split()
_RU_ENDING = re.compile(r"(\w+?)(ый|ой|ий|ая|ое|ые|ую|ого|ому|ом|ым|ых|ыми|ья|ье|ьи|ью|ьего|ьему|ьем|ьей|ьим|ьих)")
ORDINAL_ENDINGS = frozenset("st nd rd th й ый ой ий я ая го ого м ом му ю".split())


def is_order(words: list[str]) -> bool:
    first, second, *_ = (*words, "", "")
    acts = first in _ADJUSTING or (first in NOUNS_TOO and second in ("the", "all", "on", "off", "up", "down"))
    wishes = (verb for wish, to, verb in zip(words, words[1:], words[2:], strict=False) if (wish, to) in _WISHES)
    acts = acts or any(verb in _ADJUSTING | NOUNS_TOO | {"shift", "lower", "control"} for verb in wishes)
    return acts or bool(CHANGING.intersection(words) - {"set"})


def step(word: str) -> int:
    """How far along the beam "the next one" is."""
    return next((size for root, size in NEIGHBOURS.items() if word.startswith(root)), 0)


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
    if word.startswith(("последн", "крайни", "крайне", "крайня")):
        return -1
    if word not in WORDS and (match := _RU_ENDING.fullmatch(word)):
        return _RU.index(match[1]) + 1 if match[1] in _RU else WORDS.get(match[1] + "ь")
    return None
