"""How people ask to save, list, compare and restore snapshots."""

import re
from typing import Any

from sava.core.subsystems import Subsystems
from sava.core.values import Unclear
from sava.core.words import finder, slots
from sava.core.words.saved import LATEST, SETTINGS, SNAPSHOT, SNAPSHOT_WORDS, known_names
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.controller import agent
from sava.services.agents.controller.comparing import CompareSnapshot, RestoreSnapshot
from sava.services.agents.controller.snapshots import ListSnapshots, SaveSnapshot

_CALLED = re.compile(
    r"\b(?:as|called|named|(?:and )?(?:call|name) it|under(?: the name)?|with (?:the )?name"
    r"|как|под (?:именем|названием)|с (?:именем|названием)|(?:и )?назови(?: его)?)\s+(?!есть\b|is\b)(\S.*?)"
    r"(?:,? (?:please|пожалуйста))?[\s.!?]*$",
    re.IGNORECASE,
)
KEEP = Phrases("save|store|remember|keep|back up|сохрани|сохранить|сохраните|запомни|запомнить|зафиксируй")
MAKE = Phrases("take|make|create|grab|new|сделай|сделать|создай|создать|сними|новый")
ORBIT = Phrases("orbit|trajectory|орбита|траектория")
THIS = Phrases("this|these|it|right|as is|эту|этот|эти|это|как есть")
REFERENCE = Phrases("reference|golden|опорный|эталонный|эталон")
SAVED = Phrases("saved|сохраненный")
PART = Phrases("only|from|back|as|called|named|только|лишь|из|к|до|как|обратно")
LISTING = Phrases(
    "list|show|what|which|are|there|do|we|have|exist|available|saved|any",
    "список|покажи|перечисли|какие|есть|имеются|нас|сохраненные|доступные|выведи",
)
COMPARING = Phrases(
    "what|what's|which|how|has|have|is|are|does|do|did|we|show|from|since|between|against|vs|versus|right|anything",
    "по сравнению|что|чем|какие|как|между|от|после|момента|времени|покажи|ли|нибудь|тем|есть|относительно",
)
COMPARE = (
    "compare|comparison|diff|differ|different|difference|changed|changes|moved|vs|versus|against",
    "сравни|сравнить|сравнение|отличается|отличия|разница|различия|изменилось|изменения|поменялось|поменяли",
)


def _part(sentence: Sentence) -> dict[str, Any]:
    """A subsystem by its own name, or else channels."""
    subsystems = sentence.world.facility[Subsystems]
    titles = {name: slots.phrases(subsystems.title(name).en, subsystems.title(name).ru) for name in subsystems.channels}
    alone = sentence.copy()
    if len(named := slots.choices(alone, titles)) == 1 and not alone.leftover():
        sentence.rest()
        return {"subsystem": named[0]}
    return {"pvs": pvs} if sentence.leftover() and (pvs := finder.channels(sentence, writing=True)) else {}


def _as_typed(sentence: Sentence, after: int) -> str | None:
    """Take a name that is no known one: the last few words of the sentence."""
    tail = range(after, len(sentence.tokens))
    if not 0 < len(tail) <= 4 or not all(map(sentence.word, tail)) or not sentence.only(tail).leftover():
        return None
    sentence.drop(*tail)
    return sentence.text[sentence.tokens[after].start : sentence.tokens[-1].end]


def _valid(name: str) -> str:
    name = " ".join(name.strip("\"«»“”' ").split())
    if not 0 < len(name) <= 80 or set(name) & set('"«»') or not name.isprintable():
        raise Unclear(
            "bad_name",
            en="A name is up to 80 characters, with no quotes. Which?",
            ru="Имя: до 80 знаков, без кавычек. Какое?",
        )
    return name


@agent.hears(whole=True)
def hear_save(sentence: Sentence) -> SaveSnapshot | None:
    keep, first = sentence.find(KEEP), sentence.word(0) in ("snapshot", "backup")
    if not (keep or (sentence.find(SNAPSHOT) and (sentence.find(MAKE) or first))):
        return None
    name = None
    if called := _CALLED.search(sentence.text):
        sentence.drop(*(index for index, token in sentence if token.start >= called.start()))
        name = called[1]
    elif quoted := [(index, token) for index, token in sentence if token.kind == "quoted"]:
        sentence.drop(quoted[0][0])
        name = quoted[0][1].text
    sentence.take(KEEP)
    sentence.take(MAKE)
    noun, orbit = sentence.take(SNAPSHOT), sentence.take(ORBIT)
    whole = sentence.take_all(SETTINGS)
    sentence.take_all(THIS)
    if orbit and not name and sentence.take(REFERENCE):
        name = "опорная" if sentence.lang == "ru" else "reference"
    if noun and not name and (keep or not first) and sentence.word(noun.stop) not in ("of", "for", "для"):
        trial = sentence.copy()
        if not _part(trial) or trial.leftover():
            name = _as_typed(sentence, noun.stop)
    if not (noun or orbit or whole or name) or (first and not (keep or whole or name)):
        return None
    if orbit:  # the setpoints that make an orbit belong with it
        slots.lines(sentence)
        slots.planes(sentence)
    part = {} if orbit else _part(sentence)
    return None if sentence.leftover() else SaveSnapshot(**part, **{"name": _valid(name)} if name else {})


@agent.hears(*SNAPSHOT_WORDS, "saved settings|saved setpoints|сохраненные режимы|сохраненные уставки", whole=True)
def hear_list(sentence: Sentence) -> ListSnapshots | None:
    plural = any(token.word in ("snapshots", "снимки", "снапшоты") for token in sentence.tokens)
    return ListSnapshots() if sentence.take_all(LISTING) or plural else None


def _named(sentence: Sentence, around: Phrases) -> tuple[list[str], dict[str, Any], bool]:
    """The snapshots that are named, the part that is meant, and whether the sentence is about snapshots at all."""
    names = known_names(sentence)
    noun = sentence.find(SNAPSHOT)
    latest = sentence.find(LATEST if noun else SAVED)
    if noun and not names and not latest:
        trial = sentence.only(index for index in sentence.unread if index >= noun.stop)
        for words in (around, SETTINGS):
            trial.take_all(words)
        _part(trial)
        names = [_valid(name)] if trial.leftover() and (name := _as_typed(sentence, noun.stop)) else []
    for words in (SNAPSHOT, around, SETTINGS):
        sentence.take_all(words)
    if latest:
        sentence.take_all(LATEST)
    if not (names or noun or latest):
        return [], {}, False
    return names, _part(sentence), True


@agent.hears(*COMPARE, whole=True)
def hear_compare(sentence: Sentence) -> CompareSnapshot | None:
    if sentence.find(ORBIT):
        return None
    names, part, heard = _named(sentence, COMPARING)
    if not heard or len(names) > 2:
        return None
    return CompareSnapshot(**dict(zip(("name", "other"), names, strict=False)), **part)


@agent.hears(
    "restore|load|reload|recall|revert|roll back|rollback|go back|return|apply|reset|put|bring back|switch",
    "восстанови|восстановить|загрузи|загрузить|верни|вернуть|вернись|вернуться|откати|откатись|откатить|примени",
)
def hear_restore_snapshot(sentence: Sentence) -> RestoreSnapshot | None:
    if sentence.find(ORBIT):  # steering to a saved orbit is a correction
        return None
    names, part, heard = _named(sentence, PART)
    return RestoreSnapshot(**dict(zip(("name",), names, strict=False)), **part) if heard and len(names) < 2 else None
