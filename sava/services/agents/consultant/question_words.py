"""Telling a question for the documents from a request about the machine.

The question goes to the search as it was typed, and a stem can't tell «как» from «какой», so these match the raw text.
"""

import re

from sava.core.documents import LONGEST_QUESTION
from sava.core.words.manner import asks_how
from sava.core.words.sentence import Sentence
from sava.services.agents.consultant import agent
from sava.services.agents.consultant.answering import FileSearch


def _any(*forms: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(forms)})\b", re.IGNORECASE)


_PAPERS = r"docs|documents?|documentation|manuals?|handbook|wiki|confluence|jira|knowledge base"
_PAPERS_RU = r"документ\w*|руководств\w+|мануал\w*|доках|вики|конфлюенс\w*|баз\w знаний"
_VERB = r"(?!\w+ость\b|ночь)[а-я]+(?:ть|ться|ти|чь)"  # an infinitive, and not «мощность»
# These ask for knowledge, whatever else the sentence names.
SURELY = _any(
    r"how (?:do|does|can|could|should|would|shall|must|might) (?:i|we|you|one|an? operator|operators)",
    r"how to|how(?: \w+){1,7} (?:works?|done|calculated|computed|measured|defined|performed|organi[sz]ed|determined)",
    r"how (?:often|long|far|much|many)(?: \w+){0,4} (?:should|must|may|can|take)",
    r"(?:what|when|where|whom?|which)(?: \w+)? (?:should|must|shall|do|can|may) (?:i|we|one) (?!see|say|ask|have"
    r"|read)\w+",
    r"what to do|what (?:happens|would happen) (?:if|when)",
    r"what(?: \S+){1,8} (?:means?|stands? for|used for|for(?=\W*$))",
    r"what (?:can |could |may )?causes?|(?:meaning|definition|purpose|causes) of|difference between",
    r"is it (?:safe|allowed)",
    r"(?:way|steps|rules|guide|guidelines?|precautions) (?:to|for|on|of)|procedures?|instructions?|checklist|how-to",
    r"(?:walk|talk) me through|(?:where|what)(?: \w+){1,5} (?:written|described|documented|explained|read about)",
    rf"troubleshoot\w*|{_PAPERS}|(?:this|attached) (?:file|pdf|paper)|attachment|am i allowed",
    rf"(?:как|каким образом|когда|чем|зачем)(?: (?:мне|нам|же|бы|его|ее|их|это|у нас|можно|нужно|надо|следует"
    rf"|[а-я]+[нр]о|лучше|часто)){{0,3}} {_VERB}",
    r"как(?: \w+)? (?:работа[ею]т|устроен\w*|(?!называ|меня|изменя)[а-я]+(?:ется|ются|ится|ятся|ают|яют|уют))",
    r"что (?:такое|значит|означа\w+|представляет)|что(?: \w+){0,2} (?:делать|предпринять)",
    r"что (?:будет|произойдет),? (?:если|при)|(?:если|при)\b.{1,80}\bчто делаем|what's the (?:drill|protocol|routine)",
    r"для чего|зачем|чем(?: \S+){0,3} отлича\w+|в чем (?:разница|отличие|смысл|суть)|от чего зависит|за что отвечает",
    r"где(?: \w+){0,2} (?:написано|описан\w*|сказано|почитать|прочитать|прочесть)|безопасно ли|разрешено ли",
    r"инструкци\w+|процедур\w+|регламент\w*|методик\w+|порядок (?:\w+ни[яй]|действий|работы|\w+[кц][аи]+)",
    r"чек-?лист|принцип работы|с чего начать|в каком порядке|in what order",
    rf"{_PAPERS_RU}|(?:этом|приложенном) файле|вложени\w+",
)
# These do only if nothing else accounts for the sentence.
PROBABLY = _any(
    r"what(?:'s| is| are| does| do)|why|explain|describe|define|tell me (?:more )?about|look up",
    r"info(?:rmation)? (?:on|about)",
    r"how (?:is|are|does|do|often|long)|who (?:is|are|may|can)|where (?:is|are|do|does)|when (?:is|are|does|do)",
    r"can i|should i",
    r"почему|отчего|из-за чего|объясни\w*|поясни\w*|расскажи\w*|опиши\w*|что (?:это|за)|это что|каков\w*|можно ли",
    r"нужно ли",
    r"кто (?:отвечает|может)|где (?:находится|лежит|хранится|найти)|как часто|причин[ыа]",
    r"(?:информаци\w+|справк\w+) (?:о|об|по|про)",
)
# A question about a limit or a norm is not answered by a reading.
NORMS = _any(
    r"allowed|allowable|permitted|permissible|acceptable|nominal|typical|recommended|rated|threshold",
    r"допустим\w+|номинальн\w+|типичн\w+|рекоменд\w+|порог\w*|долж(?:ен|н[аоы]) быть",
)
_ASKS = re.compile(r"\W*(?:\w{1,4} )?(?:what|which|how|who|where|when|как\w*|сколько|кто|где|когда|чем|что)\b", re.I)
_DEVICE = re.compile(r"[^\W\d]{1,4}\d{1,2}")
_OF_THE_LOG = _any(r"log|logbook|entries|журнал\w*|записи")
_EXPLAINS = _any("why|explain|describe|почему|отчего|объясни\\w*|поясни\\w*|опиши\\w*")
LIVE = _any(
    r"now|currently|today|yesterday|tonight|ago|latest|last (?:\d+|hour|night|shift|week)|this (?:shift|morning)",
    r"logbook|going on|up(?=\W*$)|(?:are|about|do) you|your",
    r"сейчас|ночь|сегодня|вчера|назад|последн\w+|за смену|журнал\w*|ты|у тебя",
)
_SEARCH = re.compile(
    rf"^\W*(?:please\W+)?(?:(?:search|look|check|find|ask)(?: in)?(?: the)? (?:{_PAPERS})(?: for| about)?"
    rf"|(?:найди|поищи|посмотри)(?:те)? в (?:{_PAPERS_RU}|confluence|jira)(?: про| об?)?"
    rf"|what (?:do|does) the (?:{_PAPERS}) say (?:about|on)|docs(?=:))\b[\s:,]*",
    re.IGNORECASE,
)
_WITHIN = re.compile(
    r"\b(?:in|search|в|по)\s+(?:the\s+)?(?:(confluence|jira)\b|(?:\w+\s+)?[\"«“]([^\"«»“”]{1,200})[\"»”])",
    re.IGNORECASE,
)


def _text(sentence: Sentence) -> str:
    return " ".join(sentence.text[:LONGEST_QUESTION].replace("ё", "е").replace("’", "'").split())


def _search(sentence: Sentence) -> FileSearch:
    question = sentence.text[:LONGEST_QUESTION].strip()
    within, question = _WITHIN.search(question), _SEARCH.sub("", question) or question
    if not within:
        return FileSearch(question=question)
    return FileSearch(question=_WITHIN.sub("", question, 1).strip(" ,:") or question, within=within[1] or within[2])


@agent.hears()
def hear_question(sentence: Sentence) -> FileSearch | None:
    """The less sure it is, the more words it leaves over, so that other rules and the model get their turn."""
    text, words = _text(sentence), sentence.leftover()
    if not words or (_OF_THE_LOG.search(text) and not asks_how(sentence)):
        return None
    live, unread = LIVE.search(text), [index for index, token in sentence if token in words]
    if SURELY.search(text) or (not live and (_EXPLAINS.search(text) or (_ASKS.match(text) and NORMS.search(text)))):
        doubt = 0
    elif live or any(token.kind == "name" or _DEVICE.fullmatch(token.text) for token in words):
        return None  # "what is PK3 doing" is about the device as it is now
    elif PROBABLY.search(text):
        doubt = 1
    elif _ASKS.match(text) and len(words) > 2:
        doubt = len(sentence.tokens) // 2
    else:
        return None
    if len(words) == 1 and not SURELY.search(text):  # a bare "why?" is about the last reply
        return None
    sentence.rest()
    sentence.unread.update(dict.fromkeys(unread[:doubt]))
    return _search(sentence)
