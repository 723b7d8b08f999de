"""Taking from a search its filters, and then its topic: the words that are left when the frame is gone."""

import re
from typing import Any

from sava.core.words import slots
from sava.core.words.sentence import FILLER, Sentence
from sava.services.agents.secretary.search import ME, MOST_ENTRIES
from sava.services.agents.secretary.search_kinds import (
    BOOK,
    CHANGE_VERB,
    CHANGED,
    ENTRIES,
    LOOK_RU,
    WROTE,
    WROTE_RU,
    any_of,
)

# Frames are matched as spelt. `Phrases` would also take other inflections and slips, which may be the topic.
FRAME = any_of(
    BOOK,
    ENTRIES,
    WROTE,
    WROTE_RU,
    # Orders to look.
    "find|search|show|look|up|list|open(?= the| log)|get|give|display|see|view|read(?= the)|check(?= the| in)",
    "pull|grep|tell",
    LOOK_RU,
    # Question words and pronouns.
    "any|anything|anyone|anybody|someone|somebody|something|everything|what'?s?|who'?s?|whom|when|which",
    "there|it|that|this|these|we",
    r"что|кто|кем|когда|(?:что|кто|когда)-(?:нибудь|то|либо)|какие(?:-\w+)?|ли|это|этого|его|ее|их|мы|нас|там",
    # Auxiliaries.
    "did|does|has|have|had|is|are|was|were|been|made|do|done",
    "есть|был[аио]?|сделанные|с?делала?",
    # What leads to the topic.
    "about|regarding|concerning|related|mention(?:s|ing)?|says?|said|containing|contains?|words?|through|down|by|from",
    r"про|об?|за|от|упоминани\w+|слов(?:ом|у|о)|насч[её]т|поводу|связанные",
    # What narrows nothing.
    "last|latest|recent(?:ly)?|lately|subsystem|operators|people",
    r"последн\w+|подсистем\w+|операторы|запись|заметк[ау]",
)
CHANGE_FRAME = any_of(
    CHANGE_VERB,
    "changes?|setpoints?|settings?|values?|channels?|outside|external|manual|sava|audit trail|time|got|off|them|on",
    r"изменени\w+|измен[её]н\w*|устав(?:к\w+|ок)|значени\w+|каналы?|внешние|чьи|извне|раз|последним",
)
BEFORE_FRAME = any_of(
    r"before|previously|past|earlier|ever|already|happen\w*|occur\w*|seen|first time|time|times|how often|how many",
    "precedents?|similar|like|same|kind|events?|cases?|problems?|issues?|trouble|things?|incidents?|alarm|you|i",
    r"раньше|ранее|прежде|уже|быва\w+|случал\w+|происходил\w*|встречал\w+|видел\w*|впервые|раз|как часто|сколько",
    r"так(?:ое|ая|ой|ие)|подобн\w+|похож\w+|же|случа[ий]|события|проблем\w+|тревога|инцидент",
)

_BY_PERSON = r"(?:by|автора?|от|оператора) (?!whom|hand|the\b|time|tag)(?P<by>[^\W\d][\w.-]*+)(?!:)"
_PERSON_DID = rf"(?:did|has|have) (?!any|some|we\b|the\b|it\b)(?P<did>[^\W\d][\w.-]*) (?:{WROTE}|{CHANGED}|do|done)\b"
_PERSONS_OWN = r"(?P<own>(?!today|yesterday|what|who|night|shift|week|that|it|let|there|month)[^\W\d]+)'s\b"
_PERSON = re.compile(rf"\b(?:{_BY_PERSON}|{_PERSON_DID}|{_PERSONS_OWN}|(?P<me>my|мо[ийя]|я)\b)", re.I)
_COUNT = re.compile(r"(?:last|latest|последни[ех]) (\d{1,3})(?= (?:\w+ )?(?:entr|note|record|запис|замет))", re.I)
_TAGGED = re.compile(
    r"(?:tagged(?: with| as)?|with (?:the )?tag|с тегом|по тегу|с меткой) #?([^\W\d_][\w-]{0,39})", re.I
)
_ATTACHED = any_of(r"with (?:an? )?(?:photo|picture|attachment|file)s?|с (?:фото\w*|вложени\w+|файл\w+|картинк\w+)")
_OF_THAT_DAY = any_of(r"from(?!.*(?:\b(?:to|until|till|on)\b|\d:\d|[ap]m\b))")  # "entries from Monday" are Monday's


def take(sentence: Sentence, pattern: re.Pattern[str]) -> re.Match[str] | None:
    """Take every match whose words are still unread, and return the first."""
    first = None
    for found in pattern.finditer(sentence.text):
        covered = [index for index, token in sentence if found.start() <= token.start < found.end()]
        sentence.drop(*covered)
        first = first or (found if covered else None)
    return first


def filters(sentence: Sentence) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    if count := take(sentence, _COUNT):
        facts["limit"] = min(max(int(count[1]), 1), MOST_ENTRIES)
    take(sentence, _OF_THAT_DAY)
    if period := slots.period(sentence):
        facts |= period.arguments(sentence.world.now)
    if tagged := take(sentence, _TAGGED):
        facts["tags"] = [tagged[1]]
    if take(sentence, _ATTACHED):
        facts["attachments"] = True
    if who := take(sentence, _PERSON):
        name = who[who.lastgroup or 0].rstrip(".")
        facts["person"] = ME if who["me"] or name.casefold() in ("i", "me", "меня") else name
    return facts


def topic(sentence: Sentence, *frames: re.Pattern[str]) -> dict[str, str]:
    """What is left of the request, as it was typed."""
    for frame in frames:
        take(sentence, frame)
    text, last = "", -2
    for index, token in sentence:
        if index not in sentence.idle and token.stem not in FILLER.firsts:
            text += sentence.text[sentence.tokens[last].end : token.start] if index == last + 1 else " "
            text, last = text + sentence.text[token.start : token.end], index
    sentence.unread.clear()
    return {"text": text.strip()} if text else {}
