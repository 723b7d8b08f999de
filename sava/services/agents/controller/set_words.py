"""How people ask for new setpoints."""

import re
from collections import Counter

from sava.core.reply import Offer
from sava.core.values import Unclear
from sava.core.words import finder, slots
from sava.core.words.answers import Choice
from sava.core.words.changes import ANY_VERB, MISTAKE, SAME, STATES, Change, Verb, clauses, take_change, take_verb
from sava.core.words.manner import in_doubt
from sava.core.words.sentence import Phrases, Sentence
from sava.core.words.siblings import related, switches
from sava.services.agents.controller import agent
from sava.services.agents.controller.setting import Setpoint, SetPV

AROUND = Phrases(
    "value|each|both|by|into|onto|direction|направление|pv|channel|значение|к|каждый|оба|обе|канал|положение|состояние",
)
ASIDE = Phrases(
    "new|back|equal|exactly|another|further|respectively|a bit|a little|a tad|a touch|slightly|instead|about|around",
    "roughly|approximately|precisely|say|straight|over|way|примерно|где то|около|приблизительно|точно|скажем|прямо",
    "новое|обратно|ровно|равным|равной|соответственно|немного|чуть",
)
IT = Phrases("it|that|this|one|there|его|ее|ему|ей|это|этот|него|нем|там|туда")
THEM = Phrases("them|those|these|их|им|них|эти")
RATHER = Phrases("no|wait|actually|rather|better|i meant|нет|погоди|лучше|вернее|точнее")
SO_THAT, BECOME = Phrases("так чтобы|хочу чтобы|надо чтобы|нужно чтобы"), Phrases("будет|был|было|стал|стало|стоял")
TRIP = Phrases("write|interlock|trip|fault|блокировка|авария")
CLEAR, FROM = ("clear", "сними", "снять", "снимите"), Phrases("from|on|с|со|на")
_RESET = re.compile(r"reset|(?<![a-z])rst|сброс", re.IGNORECASE)
EVERY = Phrases("all|every|each|both|все|всех|всем|каждый|оба|обе|обоих")
_PLURAL = re.compile(r"[a-z]{2,}[^suia]s|\w+(?:ор|он|ер|ап|нит|ос)(?:ы|ов|ах|ам)|\w+(?:ые|ых|пол(?:и|ей|ях))")
# The finder takes these as part of a channel's description, but they make the sentence no order.
NO_ORDER = re.compile(r"or|either|или|либо|(?:установлен|выставлен|поставлен|задан)[аоы]?")
LOOK_CLOSER = Phrases("zero in on")
PLAIN_SET = Phrases("set|reset|change|adjust|caput|поставь|установи|задай|выставь|поменяй")
_ZERO = ("zero", "нол", "нул", "нолик")
TO_OR_BY = {"en": ("to {:g}", "by {:+g}"), "ru": ("до {:g}", "на {:+g}")}
LONGEST, MOST_OFFERS = 300, 6


@agent.hears(whole=True)
def hear_setpoints(sentence: Sentence) -> SetPV | None:
    has_number = any(token.kind == "number" or token.stem in _ZERO for token in sentence.tokens)
    if not (has_number or sentence.find(ANY_VERB) or sentence.find(SAME)):
        return _elsewhere(sentence)
    if _is_dictation(sentence):
        return None
    if sentence.word(0) == "пусть" or sentence.take(SO_THAT):
        sentence.take(BECOME)
    if len(sentence.tokens) > LONGEST or sentence.word(0) == "setting":
        return None
    if any(NO_ORDER.fullmatch(token.word) for token in sentence.tokens) or sentence.find(LOOK_CLOSER):
        return None
    focus = sentence.world.focus
    earlier = focus.call.args["writes"] if focus.call and focus.call.tool == SetPV.__name__ else []
    follows = bool(earlier) and (sentence.take_all(RATHER) or sentence.word(0) in ("and", "now", "а", "и", "теперь"))
    repeated = (
        Change(**{k: v for k, v in earlier[-1].items() if k != "pv"}) if earlier and sentence.take(SAME) else None
    )
    urged = sentence.word(0) == "давай"
    sentence.drop(*sentence.idle)
    verb: Verb | None = None
    groups: list[tuple[tuple[str, ...], Change]] = []
    like, question = focus.pvs if follows or repeated else (), None
    for clause in clauses(sentence):
        said, before = take_verb(clause), dict(clause.unread)
        verb = said or verb or _direction(clause, earlier)
        change = repeated or take_change(clause, verb)
        if not (verb or change) or not (change or said):
            return None
        clause.take_all(ASIDE)
        zeroes = change == Change(to=0)
        try:
            pvs = _channels(clause, verb, like, alone=bool(verb or follows or zeroes or urged) and not groups)
        except Unclear:  # there is no such device
            if in_doubt(sentence) or not change:
                return None
            sentence.rest()
            raise
        if verb == "zero" and switches(clause, pvs, "Off") and all(token.kind != "name" for token in clause.tokens):
            return None  # "zero the beam" may mean its orbit
        clause.take_all(AROUND)
        if clause.leftover() or not (pvs or groups or (change and said == "set")):
            return None
        if change is None and (not pvs or not _is_begun(sentence, said)):
            return None
        if change and not pvs and groups:  # "A and B to 1 and 2"
            groups.append(((), change))
            continue
        pvs = _by_units(clause, pvs, change.units) if change else pvs
        question = question or _doubt(sentence.only(before), pvs, change)
        groups += [(pvs, change)] if change else []
        like = pvs
    sentence.unread.clear()
    if question:
        raise question
    if len(groups) > 1 and not groups[-1][0]:
        if len(groups[0][0]) != len(groups) or any(pvs for pvs, _ in groups[1:]):
            return None
        groups = [((pv,), change) for pv, (_, change) in zip(groups[0][0], groups, strict=True)]
    writes = [_setpoint(sentence, pv, change) for pvs, change in groups for pv in pvs]
    return SetPV(writes=tuple(writes))


@agent.hears("reset|сбрось|сбросить|сбросьте|квитируй", whole=True)
def hear_reset(sentence: Sentence) -> SetPV | None:
    """ "Reset KL3" presses the device's reset command, if it has one."""
    sentence.drop(*sentence.idle)
    sentence.take_all(TRIP)
    if not (left := sentence.leftover()) or (left[0].start < sentence.text.casefold().find("reset")):
        return None  # "KL3 reset" may be news
    asked = Sentence.of(f"{sentence.text[left[0].start : left[-1].end]} reset", sentence.lang, sentence.world)
    pvs, known = finder.channels(asked, writing=True), sentence.world.catalogue.channels
    if len(pvs) != 1 or pvs[0] not in known or not _RESET.search(f"{pvs[0]} {known[pvs[0]].description}"):
        return None
    if len(asked.leftover()) > (left[0].kind == "name"):
        return None
    sentence.unread.clear()
    return SetPV(writes=(Setpoint(pv=pvs[0], to=1),))


@agent.hears("|".join(CLEAR), whole=True)
def hear_clear(sentence: Sentence) -> SetPV | None:
    """Unless the trip is what it acts on, «сними» asks for a reading, as in «сними показания блокировки»."""
    sentence.drop(*sentence.idle)
    if (trip := sentence.find(TRIP)) is None or sentence.tokens[trip.start] not in sentence.leftover()[:1]:
        return None
    if not any(token.word in CLEAR for token in sentence.tokens[: trip.start]):
        return None  # "interlock on KL2 clear" is news
    sentence.take_all(FROM)
    return hear_reset(sentence)


def _elsewhere(sentence: Sentence) -> SetPV | None:
    """ "Sorry, I meant vertical" moves the last value to another channel."""
    focus = sentence.world.focus
    if not (focus.call and focus.call.tool == SetPV.__name__ and len(focus.pvs) == 1 and sentence.take_all(MISTAKE)):
        return None
    sentence.take_all(IT)
    pvs = finder.channels(sentence, writing=True, like=focus.pvs)
    if len(pvs) != 1 or pvs == focus.pvs:
        return None
    return SetPV.model_validate({"writes": [focus.call.args["writes"][0] | {"pv": pvs[0]}]})


def _is_dictation(sentence: Sentence) -> bool:
    """«Запиши 0,1 в CL1» writes to a channel, and «запиши: CL1 = 0,1» to the logbook."""
    verbs = [index for index, token in sentence if token.word.startswith(("запиш", "записа", "write"))]
    if not verbs:
        return False
    after = verbs[0] + 1
    is_number = after < len(sentence.tokens) and sentence.tokens[after].kind == "number"
    return bool(sentence.gap(after)) or not (is_number or sentence.word(after) in ("в", "to", "значение"))


def _is_begun(sentence: Sentence, verb: Verb | None) -> bool:
    """With no value, "raise CL1" is half an order, while «выведи CL1» and "PK3 offset" are none."""
    plain = sentence.copy()
    plain.take_all(ASIDE)
    span = sentence.find(PLAIN_SET if verb == "set" else ANY_VERB)
    return span is not None and sentence.tokens[span.start] in (*sentence.leftover()[:1], *plain.leftover()[:1])


def _direction(clause: Sentence, earlier: list[dict[str, float]]) -> Verb | None:
    """ "Another 0.05" goes on the same way."""
    if earlier and earlier[-1].get("by") and clause.find(slots.phrases("another|еще")):
        return "up" if earlier[-1]["by"] > 0 else "down"
    return None


def _channels(clause: Sentence, verb: Verb | None, like: tuple[str, ...], *, alone: bool) -> tuple[str, ...]:
    """`alone`: with no channel named, the last one spoken of is meant."""
    world = clause.world
    pronoun = clause.take_all(IT) | clause.take_all(THEM)
    pvs = finder.channels(clause, writing=True, like=like or (world.focus.pvs if pronoun else ()))
    if not pvs and (pronoun or alone):
        pvs = related(clause, "setpoint", like or world.focus.pvs, writing=True)
    if verb in STATES and pronoun and not switches(clause, pvs, verb):  # "turn it off", after a look at its power
        devices = Sentence.of(", ".join(dict.fromkeys(map(world.catalogue.label, pvs))), clause.lang, world)
        pvs = finder.channels(devices, writing=True)
    return switches(clause, pvs, verb) if verb in STATES else pvs


def _by_units(clause: Sentence, pvs: tuple[str, ...], units: str) -> tuple[str, ...]:
    """In "KL2 to 19 MW" the units say which of one device's setpoints is meant."""
    catalogue = clause.world.catalogue
    fitting = tuple(pv for pv in pvs if pv in catalogue.channels and catalogue.channels[pv].units == units)
    listed = any(t.kind == "name" or t.word in ("and", "и") or t.stem in EVERY.firsts for t in clause.tokens)
    return fitting if units and len(fitting) == 1 and len({*map(catalogue.label, pvs)}) == 1 and not listed else pvs


def _doubt(clause: Sentence, pvs: tuple[str, ...], change: Change | None) -> Unclear | None:
    """What must be asked before proposing. `clause` still has its words."""
    if not pvs:
        return Unclear("which", en="Which channel?", ru="Какой канал?")
    if len(pvs) > 1 and not _several_meant(clause, pvs):
        few = change is not None and not change.doubt and len(pvs) <= MOST_OFFERS
        offers = [_offer(clause, pv, pv, change) for pv in pvs if few and change]
        names = ", ".join(pvs[:MOST_OFFERS]) + (f" … ({len(pvs)})" if len(pvs) > MOST_OFFERS else "")
        return Choice("which", offers, en=f"Which channel: {names}?", ru=f"Какой канал: {names}?")
    if change is None:
        return Unclear("no_value", en="To what value, or by how much?", ru="Какое значение, или на сколько?")
    if change.doubt == "number":
        en = "That number can be read in two ways. Please ask again, with a number such as -1000.5."
        return Unclear(
            "which_number", en=en, ru="Это число можно понять двояко. Повторите запрос с числом вида -1000,5."
        )
    if change.doubt:
        to, by = map(str.format, TO_OR_BY[clause.lang], (change.by, change.by))
        both = ((to, Change(to=change.by, units=change.units)), (by, change))
        offers = [_offer(clause, words, pvs[0], meant) for words, meant in both if len(pvs) == 1]
        return Choice("to_or_by", offers, en=f"Change it {to}, or {by}?", ru=f"Изменить {to} или {by}?")
    return None


def _several_meant(clause: Sentence, pvs: tuple[str, ...]) -> bool:
    tokens = [token for _, token in clause]
    if sum(token.kind == "name" for token in tokens) >= len(pvs):
        return True
    every, each = clause.find(EVERY), max(Counter(map(clause.world.catalogue.label, pvs)).values())
    if each > 1:  # several channels of one device: only its two planes go together
        units = {channel.units for pv in pvs if (channel := clause.world.catalogue.channels.get(pv))}
        return each == 2 and len(units) == 1 and bool(every or len(slots.planes(clause.copy())) == 2)
    listed = sum(any(map(str.isdigit, token.text)) and token.kind != "number" for token in tokens) > 1
    joined = any(token.word in ("and", "и") for token in tokens[1:])
    return bool(every or listed or joined or clause.find(THEM) or any(_PLURAL.fullmatch(t.word) for t in tokens))


def _offer(clause: Sentence, words: str, pv: str, change: Change) -> Offer:
    return Offer(words=words, call=SetPV(writes=(_setpoint(clause, pv, change),)).call())


def _setpoint(sentence: Sentence, pv: str, change: Change) -> Setpoint:
    channel = sentence.world.catalogue.channels.get(pv)
    own = channel.units if channel else ""
    if change.units == "%" and own != "%" and change.by is not None:
        change = Change(times=1 + change.by / 100)
    elif change.units == own.lower() or (change.units, own) == ("deg", "degC"):  # "15 mw", «30 градусов»
        change = change._replace(units=own)
    return Setpoint(pv=pv, **{k: v for k, v in change._asdict().items() if k != "doubt" and v not in (None, "")})
