"""What a clause wants done with a value: "to 0.1", "up by 5%", "zero", «выключи»."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sava.core.words import quantities
from sava.core.words.manner import is_reported
from sava.core.words.sentence import Phrases, Sentence

Verb = Literal[
    "set", "change", "shift", "up", "down", "zero", "double", "halve", "flip", "multiply", "divide",
    "Off", "On", "Open", "Closed",
]  # fmt: skip
VERBS: dict[Verb, tuple[str, ...]] = {
    "zero": ("zero|zero out|null|null out", "обнули|обнулить|обнулите|обнулим|занули|занулить|зануляй|обнуляй"),
    "double": ("double|удвой|удвоить",),
    "halve": ("halve|уполовинь",),
    "flip": (
        "invert|negate|flip|flip the sign|change the sign|reverse the sign|invert the sign",
        "инвертируй|поменяй знак|смени знак|измени знак",
    ),
    "multiply": ("multiply|scale|умножь|умножить|домножь",),
    "divide": ("divide|раздели|подели",),
    "Off": (
        "turn off|switch off|shut off|shut down|power off|disable|kill",
        "выключи|выключить|отключи|отключить|выруби|погаси|выключай|отключай|вырубай",
    ),
    "On": ("turn on|switch on|power on|power up|enable|включи|включить|вруби|включай|врубай|запусти",),
    "Open": ("open|reopen|open up|открой|открыть|откройте|открывай",),
    "Closed": ("close|close off|shut|закрой|закрыть|закройте|перекрой|прикрой|закрывай|перекрывай",),
    "up": (
        "raise|increase|increment|add|boost|bump up|lift|strengthen|up|higher|more|stronger|larger|bigger|extra|+ =",
        "увеличь|увеличить|увеличьте|увеличим|подними|поднять|поднимите|приподними|повысь|повысить|повысьте|прибавь",
        "прибавить|добавь|добавить|накинь|подкинь|подбавь|вверх|больше|выше",
        "увеличивай|поднимай|повышай|прибавляй|добавляй",
        "докинь|добрось|подбрось|поддай|усиль|нарасти|побольше|повыше|посильнее|сильнее|поднимем|добавим|прибавим",
    ),
    "down": (
        "lower|decrease|decrement|reduce|subtract|remove|knock|drop|cut|take off|back off|weaken|down|less|weaker",
        "smaller|уменьшай|опускай|снижай|понижай|убавляй",
        "уменьши|уменьшить|уменьшите|уменьшим|опусти|опустить|понизь|понизить|снизь|снизить|убавь|убавить|отними|вычти",
        "убери|скинь|сбавь|вниз|меньше|ниже",
        "приспусти|спусти|ослабь|сними|приубавь|подубавь|срежь|поменьше|пониже|послабее|слабее|опустим|убавим|снизим",
    ),
    "shift": (
        "shift|move|nudge|bump|step|tweak|trim|push|offset|ease|jog|inch|rotate|advance",
        "сдвинь|сдвинуть|смести|сместить|подвинь|двинь|подкрути|крутани|подправь|поверни|доверни|сдвигай",
    ),
    "change": ("измени|изменить|измените",),
    "set": (
        "set|set up|put|caput|make|change|adjust|bring|take|turn|switch|dial|dial in|drive|ramp|reset|return|apply",
        "assign|load|send|enter|program|configure|park|modify|alter|stick",
        "update|write|give|get|crank|try|=|>|→|go",
        "поставь|поставить|поставьте|поставим|ставь|установи|установить|установите|установим|задай|задать|задайте",
        "зададим|выставь|выставить|выставьте|выстави|выставляй|сделай|сделать|поменяй|поменять|смени|переведи",
        "перевести|переключай|устанавливай|задавай|возвращай",
        "переключи|переставь|верни|вернуть|сбрось|сбросить|выведи|доведи|подай|присвой|выкрути|введи|вбей|загони|капут",
        "запиши|записать|пропиши|дай|засетапь|сетни",
        "отправь|пошли|закинь|кинь|залей|загрузи|вкрути|накрути|воткни|впиши|забей|назначь|настрой|перестрой|пусть",
    ),
}
_VERBS = {verb: Phrases(*words) for verb, words in VERBS.items()}
ANY_VERB = Phrases(*(words for group in VERBS.values() for words in group))
_NO_ORDER = re.compile(r"\w{3,}ing|\w+(?:[^s]s|tion|(?<!cre)ment|[юувыао]|[иеяюа]т|[ая]ем|[вч]ая|ся|ние)")
_DESCRIBES = re.compile(r"up|down|more|less|extra|(?:high|strong|weak|larg|bigg|small)er|вверх|вниз|\w+[шже]е|\W")
SAME = Phrases("same|do the same|same thing|likewise|то же|то же самое|так же|столько же|аналогично")
MISTAKE = Phrases("no|i meant|i mean|wrong one|wrong plane", "нет|вернее|точнее|имел в виду|имею в виду|не тот")
_ALSO_ADJECTIVES = ("zero", "null", "open", "close", "shut", "double", "offset")  # orders only at the beginning
_COMPARATIVES = ("higher", "more", "less", "больше", "меньше", "выше", "ниже", "побольше", "поменьше")
_OUT_OF = Phrases("off|from|от|из|с|у")
STATES = ("On", "Off", "Open", "Closed")
FACTORS = {"double": 2.0, "halve": 0.5, "flip": -1.0}
_TO = {"to", "at", "=", ">", "→", "into", "в", "до", "равным", "равной", "равно", "значение", "value"}
_BY, _FROM = {"by", "на"}, {"from", "с", "со", "от", "вместо"}
_JOINS = {"and", "then", "и", "а", "затем", "потом"}
_WISHES = {"want", "need", "like", "let's", "хочу", "нужно", "надо"}
_NEWS = re.compile(r"now|on|at|its|read\w*|set\w+|value|сейчас|теперь|на|у|устав\w+|показ\w+|значен\w+")
_TIMES = Phrases("times|раза|раз")
_NOT_A_LABEL = Phrases("it|this|that|what|something|nothing|same|default|normal|previous|before|max|min|было|обратно")


class Change(NamedTuple):
    to: float | str | None = None
    by: float | None = None
    times: float | None = None
    units: str = ""
    doubt: Literal["", "to or by", "number"] = ""  # of «измени на 0,1»; of "1,000" and "- 0.2"


def clauses(sentence: Sentence) -> Iterator[Sentence]:
    """Cut "A and B to 1, C to 2" after each value, and before each further verb."""
    pieces: list[list[int]] = [[]]
    led = [(q, span) for q, span in quantities.every(sentence) if sentence.word(span.start - 1) in _TO | _BY]
    ends = {span.stop for amount, span in led[:-1] if amount.units or not amount.value.is_integer()}
    for index in sentence.unread:
        if pieces[-1] and (index in ends or sentence.word(index) in _JOINS or sentence.gap(index) in (",", ";", ".")):
            pieces.append([])
        pieces[-1].append(index)
    clause: list[int] = []
    for number, piece in enumerate(pieces):
        rest = sentence.only(index for later in pieces[number:] for index in later)
        new_verb = clause and take_verb(sentence.only(piece)) and _is_complete(sentence.only(clause))
        if (new_verb and _more_follows(rest)) or (
            clause and _value(sentence.only(clause), marked=True) and _value(rest)
        ):
            yield sentence.only(clause)
            clause = []
        clause += piece
    yield sentence.only(clause)


def _more_follows(rest: Sentence) -> bool:
    """A verb alone at the end belongs to the clause before it: «CL2 в 0,1, поставь»."""
    return take_verb(rest := rest.copy()) != "set" or bool(rest.leftover())


def _is_complete(clause: Sentence) -> bool:
    return bool(_value(clause)) or take_verb(clause) in ("zero", *FACTORS, *STATES)


def _commands(clause: Sentence, verb: Verb, span: range) -> bool:
    """Not "raised", "drops", "rotation" or «увеличу»; nor "zero" as a value, nor «выше 0,3» as a comparison."""
    word, last = clause.word(span.start), span.stop == len(clause.tokens)
    if is_reported(clause.tokens[span.start]) or _NO_ORDER.fullmatch(word):
        return False
    if last and word == "reset" and clause.word(span.start - 1) in _TO:  # an enum's label
        return False
    if word == "up" and clause.word(span.start - 1) == "set":
        return False
    if word in _COMPARATIVES:
        return last or clause.tokens[span.stop].kind != "number"
    if word in _ALSO_ADJECTIVES:
        return (
            not clause.only(i for i in clause.unread if i < span.start).leftover()
            and clause.word(span.start - 1) not in _TO
        )
    return True


def has_imperative(sentence: Sentence) -> bool:
    """ "Raise" and «подними» can only order, while "up" and «выше» may describe."""
    return any(not _DESCRIBES.fullmatch(sentence.tokens[span.start].word) for span in sentence.find_all(ANY_VERB))


def take_verb(clause: Sentence) -> Verb | None:
    """Of "turn it up" or «сделай меньше», the word that says most. A second meaning is left over."""
    if not clause.find(ANY_VERB):
        return None
    spans = [span for _, span in quantities.every(clause)]
    valued, numbers = {i for span in spans for i in span}, {i for span in spans if len(span) > 1 for i in span}
    free, found = clause.only(index for index in clause.unread if index not in numbers), None
    for verb, words in _VERBS.items():
        for span in free.find_all(words):
            if not _commands(clause, verb, span):
                continue
            if found in (None, verb) or verb in ("set", "shift", "change"):
                found = found or verb
                free.drop(*span)
                clause.drop(*span)
    last = max(clause.unread, default=0)
    takes = found == "down" or (found == "set" and any(token.word == "take" for token in clause.tokens))
    if takes and (source := clause.find(_OUT_OF)) and source.start - 1 in valued:  # "take 0.1 off CL1"
        found = "down"
        clause.drop(*source)
    if found == "set" and clause.word(last) in ("on", "off") and clause.word(last - 1) != "to":  # "turn it off"
        found = "On" if clause.word(last) == "on" else "Off"
        clause.drop(last)
    return found


def _value(clause: Sentence, *, marked: bool = False) -> tuple[quantities.Quantity, range] | None:
    """Whole numbers also count devices, so one is a value only after "to" or "by", or at the very end."""
    ranked = []
    for amount, span in quantities.every(clause):
        before, first = _word_before(clause, span), clause.tokens[span.start]
        plain = (
            amount.value.is_integer() and amount.value > 0 and not amount.units and not re.search("[.,+]", first.text)
        )
        led, last = before in _TO | _BY, span.stop > max(clause.unread) or clause.word(span.stop) in _BY | {"to"}
        if not _is_start(clause, span) and (not plain or led or (last and not marked)):
            ranked.append(((not plain, led, span.start), amount, span))
    return max(ranked, key=lambda entry: entry[0])[1:] if ranked else None


def take_change(clause: Sentence, verb: Verb | None) -> Change | None:
    if verb in STATES:
        return Change(to=verb)
    if verb in FACTORS:
        return Change(times=FACTORS[verb])
    if verb == "zero":
        return Change(to=0.0)
    if not (found := _value(clause)):
        return _take_text(clause) if verb == "set" else None
    (value, units), span = found
    first, before = clause.tokens[span.start], _word_before(clause, span)
    gap, plus = clause.gap(span.start), first.text.startswith("+") or first.word in ("plus", "плюс")
    if _compares(clause, span):
        return None
    if before == "=" and clause.gap(span.start - 1) == "-":
        verb, before = "down", "by"
    plain = value.is_integer() and not units and first.text.isalnum()
    if plain and any(token.word in ("get", "give", "дай", "выведи") for token in clause.tokens):  # "get CL1 at 3"
        return None
    if not verb and not _orders_without_verb(clause, span, plain):
        return None
    clause.drop(*span, *[span.start - 1] * (before in _TO | _BY))
    if gap in ("-", "–", "—") or (clause.lang == "en" and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", first.text)):
        return Change(doubt="number") if verb or before in _TO | _BY else None
    if before in ("another", "further", "еще") and verb in ("set", "shift"):
        verb = "up"
    started = _drop_start(clause)
    if verb in ("multiply", "divide"):
        if units or not value or before not in _BY:
            return None
        return Change(times=value if verb == "multiply" else 1 / value)
    if verb in ("up", "down") and value > 0 and clause.take(_TIMES):
        return Change(times=value if verb == "up" else 1 / value)
    if verb in ("up", "down") and (before not in _TO or before == "="):
        if verb == "up":
            return Change(by=value, units=units)
        return Change(by=-value, units=units) if value >= 0 else None  # "lower by -0.1" could go either way
    signed = plus or value < 0
    if before == "by" or (verb == "shift" and before not in _TO) or (verb is None and plus and before not in _TO):
        return Change(by=value, units=units)
    if not verb and value < 0 and before not in _TO | _BY:
        return Change(by=value, units=units, doubt="to or by")
    if verb == "change" and before == "на" and not started:
        return Change(by=value, units=units, doubt="" if signed else "to or by")
    return Change(to=value, units=units)


def _word_before(clause: Sentence, span: range) -> str:
    """Even if it was taken, as "=" is for a verb."""
    return clause.tokens[span.start - 1].word if span.start else ""


def _compares(clause: Sentence, span: range) -> bool:
    """ "> 1", "!= 1" and "<= 1" do, while "-> 1" and "=> 1" are arrows."""
    sign = _word_before(clause, span)
    if sign not in (">", "="):
        return False
    gap, earlier = clause.gap(span.start - 1), clause.tokens[span.start - 2].text
    return gap != "-" and earlier != "=" if sign == ">" else gap == "!" or earlier in "<>="


def _orders_without_verb(clause: Sentence, span: range, plain: bool) -> bool:
    """ "CL1 to 0.1" and "I want CL1 at 0.1" do; "correctors 1 to 3", "CL1 at 0.1" and "CL1: 0.1" don't."""
    before, wished = _word_before(clause, span), any(token.word in _WISHES for token in clause.tokens[:3])
    ends_a_range = plain and span.start > 1 and clause.tokens[span.start - 2].text.isdecimal()
    if ends_a_range or (before == "at" and not wished):
        return False
    if before in _TO | _BY:
        return True
    wished = wished or clause.tokens[0].word in ("new", "новая", "новое", "давай")
    return not plain and (wished or not (clause.gap(span.start) == ":" or _describes(clause)))


def _is_start(clause: Sentence, span: range) -> bool:
    return clause.word(span.start - 1) in _FROM or clause.word(span.start - 2) == "instead"


def _drop_start(clause: Sentence) -> bool:
    """In "from 0.1 to 0.2" only the end matters: the proposal shows the true start."""
    for amount, span in quantities.every(clause):
        if _is_start(clause, span) and (amount.units or not amount.value.is_integer() or not amount.value):
            clause.drop(span.start - 1, *span)
            return True
    return False


def _describes(clause: Sentence) -> bool:
    """With no verb, "CL1 HKICK 0.1" is an order, and «на CL1 HKICK сейчас 0,1» is news."""
    return any(_NEWS.fullmatch(token.word) for token in clause.tokens)


def _take_text(clause: Sentence) -> Change | None:
    """A text in quotes, or one last word after "to": an enum's label."""
    for index, token in clause:
        if token.kind == "quoted":
            clause.drop(index)
            return Change(to=token.text[1:-1])
    last = max(clause.unread, default=0)
    led = last > 1 and clause.tokens[last - 1].word in ("to", "=", "в", "положение", "состояние")
    if led and clause.word(last).isalpha() and not clause.only((last,)).find(_NOT_A_LABEL):
        clause.drop(last, last - 1)
        return Change(to=clause.tokens[last].text)
    return None
