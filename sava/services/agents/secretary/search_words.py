"""Hearing a search of the logbook."""

import re
from contextlib import suppress
from typing import Any

from sava.core.values import Unclear
from sava.core.words import finder, saved, slots
from sava.core.words.manner import asks_how
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.secretary import agent
from sava.services.agents.secretary.search import LONGEST_SEARCH, MOST_CHANNELS, LogSearch
from sava.services.agents.secretary.search_kinds import BEFORE, ELSEWHERE, OF_THE_BOOK, OPENS, WHO_CHANGED, any_of
from sava.services.agents.secretary.search_slots import BEFORE_FRAME, CHANGE_FRAME, FRAME, filters, take, topic
from sava.services.agents.secretary.vocabulary import HAPPENINGS

SEARCH = Phrases("search|find|show|найди|поищи|покажи")
ENTRY = Phrases("entry|note|record|#|№|запись|запись журнала|заметка")
ORBIT = Phrases("orbit|орбита")
_IN_FULL = any_of(r"expand|full|details?|подробн\w+|целиком|разверни")
_HANDOVER = any_of("(?:accepted|took over|принял) (?:the |this )?(?:shift|handover|смену)")
_LAST_TIME = any_of("last time|последний раз")
_NOTES = any_of(r"notes?|замет\w+")
_TRIPPED = any_of("(?:от|вы)ключ[аи]л(?:ся|ась|ось|ись)")  # by itself, so nobody changed it
_OF_SETPOINTS = re.compile(r"^\W*(?:what|which|что|какие)|orbit|орбит|confirm|подтвер", re.I)
_NAMES_THE_DOER = re.compile("что|какие", re.I)  # «что Иванов менял в CL1»
_WHO_DID = re.compile("(?:who|кто) ", re.I)
_BEFORE_THE_TOPIC = re.compile(" (?:about|про|об?) |:")
_HEADING = re.compile(r"[^:]{0,60}:(?:\s|$)")
_HEADING_OF_A_SEARCH = re.compile(r"\W*(?:\w+ )?(?:search|find|поиск|найди)", re.I)


def _is_no_search(sentence: Sentence) -> bool:
    text = sentence.text
    if len(text) > LONGEST_SEARCH or asks_how(sentence) or ELSEWHERE.search(_BEFORE_THE_TOPIC.split(text)[0]):
        return True
    # After a colon comes a note's own text, whatever it asks.
    return bool(_HEADING.match(text)) and not _HEADING_OF_A_SEARCH.match(text)


def _one_entry(sentence: Sentence) -> int | None:
    numbers = saved.numbered(sentence, ENTRY)
    return numbers[0][1] if numbers and not topic(sentence, FRAME, _IN_FULL) else None


def _changes(sentence: Sentence) -> LogSearch | None:
    facts, that = filters(sentence), sentence.find(slots.phrases("it|that|this|them|это|его|ее|их"))
    take(sentence, CHANGE_FRAME)
    take(sentence, FRAME)
    pvs, own = tuple[str, ...](), sentence.copy()
    if not sentence.find(ORBIT):
        with suppress(Unclear):
            pvs = finder.channels(own, writing=True)
    if not pvs and that and not sentence.leftover():
        pvs = sentence.world.focus.pvs
    if not 0 < len(pvs) <= MOST_CHANNELS:
        about = topic(sentence)  # "who changed the filter?" is answered by a note
        return LogSearch(**facts, **about, changes=not about or bool(_OF_SETPOINTS.search(sentence.text)))
    own.drop(*(index for index, token in own if token.kind == "number"))  # "to 0.3"
    own.take_all(slots.phrases("mrad|mm|мрад|мм|до|why|почему|зачем"))
    sentence.unread = own.unread
    if "person" not in facts and len(left := own.leftover()) == 1 and _NAMES_THE_DOER.match(sentence.text):
        facts["person"] = left[0].text
        sentence.unread.clear()
    return LogSearch(pvs=pvs, changes=True, **facts)


@agent.hears()
def hear_search(sentence: Sentence) -> LogSearch | None:
    if _is_no_search(sentence):
        return None
    if entry := _one_entry(sentence.copy()):
        sentence.unread.clear()
        return LogSearch(entry=entry)
    text = sentence.text
    opening = next((index for index, _ in sentence if index not in sentence.idle), None)
    asked = "" if opening is None else text[sentence.tokens[opening].start :]
    if (verb := sentence.find(SEARCH)) and verb.start == opening:  # perhaps misspelt
        sentence.drop(*verb)
        asked = "search"
    if not ("?" in text or OPENS.match(asked)):
        return None
    if take(sentence, _HANDOVER):
        return LogSearch(kind="handover", **filters(sentence), **topic(sentence, FRAME))
    if WHO_CHANGED.search(text) and not _TRIPPED.search(text):
        return _changes(sentence)
    if BEFORE.search(text):
        take(sentence, _LAST_TIME)
        facts = {name: value for name, value in filters(sentence).items() if name in ("start", "end")}
        return LogSearch(earlier=True, **facts, **topic(sentence, FRAME, BEFORE_FRAME))
    if not (OF_THE_BOOK.search(text) or (_WHO_DID.match(asked) and sentence.find(HAPPENINGS))):
        return None
    kind = {"kind": "note"} if _NOTES.search(text) else {}
    return LogSearch.model_validate(kind | filters(sentence) | topic(sentence, FRAME))


@agent.hears("and|what about|how about|а|и", whole=True)
def hear_follow_up(sentence: Sentence) -> LogSearch | None:
    """After who changed a channel, "and CL2?" or "and yesterday?" asks the same again."""
    before = sentence.world.focus.call
    if not before or before.tool != LogSearch.__name__ or 0 in sentence.unread:
        return None
    period = slots.period(sentence)
    facts: dict[str, Any] = period._asdict() if period else {}
    if pvs := finder.channels(sentence, writing=True, like=sentence.world.focus.pvs):
        facts["pvs"] = pvs
    return LogSearch.model_validate(before.args | facts) if facts else None
