"""Hearing a search of the logbook."""

import re
from contextlib import suppress
from typing import Any

from sava.core.values import Unclear
from sava.core.words import finder, slots
from sava.core.words.manner import asks_how
from sava.core.words.sentence import FILLER, Phrases, Sentence
from sava.services.agents.secretary import agent
from sava.services.agents.secretary.search import LONGEST_SEARCH, ME, MOST_CHANNELS, LogSearch
from sava.services.agents.secretary.vocabulary import HAPPENINGS


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?<!\w:)(?:{'|'.join(patterns)})(?![\w-]|:\S)", re.I)


_CHANGED = (
    r"chang(?:ed?|ing)|touch(?:ed|ing)?|set|mov(?:ed?|ing)|adjust(?:ed)?|modif(?:y|ied)|tweak(?:ed)?|alter(?:ed)?"
    r"|wr[io]te to|written to|rais(?:ed?)|lower(?:ed)?|zero(?:ed)?|turn(?:ed)?|switch(?:ed)?|open(?:ed)?|closed?"
    r"|mess(?:ed|ing)? with|fiddl\w+ with|play\w+ with|confirm(?:ed)?|approved?|authori[sz]ed?|correct(?:ed)?|ran|reset"
)
_CHANGED_RU = (
    r"(?:по|из)?мен[яи]л|изменял|трогал|(?:по|с|пере)?дви[гн][ау]л|(?:по|на|под)?крутил|(?:по|вы|пере)?став(?:и|ля)л"
    r"|установил|устанавливал|зада(?:ва)?л|подня?л|поднимал|обнул[ия]л|(?:вы?|от|пере)ключ[иа]л|(?:от|за)кры(?:ва)?л"
    r"|подтверд[и]л|подтверждал|одобрил|разрешил|с?корректировал|(?:по|ис)?правил|запус[тк][иа]л|увеличил|уменьшил"
)
_VERB = rf"(?:{_CHANGED}|(?:{_CHANGED_RU})(?:[аои]|ся|[аои]сь)?)"
_WHEN_LAST = rf"when (?:was|were|did)\b.{{0,80}}\b(?:{_CHANGED})|когда\b.{{0,80}}\b(?:{_CHANGED_RU})\w*"
WHO_CHANGED = _any(
    rf"(?:who|кто|кем)\b.{{0,60}}?\b(?:{_VERB}|с?делал\w* коррекцию|измен[её]н\w*)|{_WHEN_LAST}",
    rf"{_VERB}\b.{{0,60}}\b(?:by whom|кто)",
    rf"(?:did|has|have) (?:any|some)(?:one|body)\b.{{0,20}}\b{_VERB}|(?:кто-(?:то|нибудь)|ли кто)\b.{{0,40}}\b{_VERB}",
    rf"{_VERB} ли\b.{{0,20}}\bкто(?:-\w+)?",
    r"who (?:made|did) (?:the |that |this )?(?:\w+ ){0,2}(?:changes?|correction)",
    r"(?:what|which \w+) (?:did|has|have) \S+(?: \S+)? (?:changed?|touch(?:ed)?|set|adjust(?:ed)?|confirm(?:ed)?)",
    r"(?:what|which \w+) (?:was|were|has been|have been|got) (?:changed|set|touched|adjusted)",
    r"(?:что|какие \w+)(?: \S+){0,2} (?:(?:по|из)?мен[яи]л[аи]?|подтвер(?:ди|жда)л[аи]?|трогал[аи]?)",
    r"(?:outside|external|setpoint|manual) changes|changes (?:made )?(?:to|by)|change log|audit trail",
    rf"by whom\b.{{0,80}}\b{_VERB}|^what(?: has|'s)? changed|(?:was|has) the orbit (?:been )?corrected",
    rf"^что изменилось|(?:{_CHANGED_RU})и ли|(?:{_CHANGED_RU})и(?= орбиту.*\?)",
    r"(?:внешние|чьи) изменения|изменения уставок|журнал изменений",
)
BEFORE = _any(
    r"(?:ha[sd]|have|did|was|is)\b.{0,120}\b(?:previously|in the past|(?:before|earlier)(?=\W*$| (?:on|with|in|to) ))",
    r"(?:has|have|did) (?:\S+ ){1,5}ever|(?:seen|happened) (?:\w+ ){0,3}before|(?:the )?first time|precedents?",
    r"similar (?:\w+ )?(?:events?|cases?|entries|problems?|faults?|trips?|incidents?)",
    r"(?:any|some)thing (?:similar|like)",
    r"(?:when|how often|how many times)\b.{0,80}\b(?:trip(?:ped)?|fail(?:ed)?|happen(?:ed)?|leak(?:ed)?|br(?:eak|oke))",
    r"when (?:was|did) (?:\S+ ){0,5}last",
    r"(?:был|быва[л]|случал|происходил|встречал|видел)\w*\b.{0,80}\b(?:раньше|ранее|прежде)",
    r"(?:раньше|ранее|прежде|уже|когда-нибудь)\b.{0,60}\b(?:был[аои]?|бывал\w*|случал\w+|\w+л(?:ся|ась|ось)(?=.*\?))",
    r"\w+л\w* ли\b.{0,80}\b(?:раньше|ранее|прежде|уже|такое|подобное|когда-нибудь)",
    r"такое (?:уже )?(?:было|бывало|случалось)",
    r"(?:been|were there|had) any (?:\S+ ){0,3}(?:problems|issues|trouble)|были (?:ли )?(?:\S+ )?проблемы",
    r"(?:было|бывало|случалось) (?:уже )?(?:такое|подобное)|похожие (?:случаи|записи|события|проблемы)|впервые",
    r"когда\b.{0,40}\bпоследний раз|(?:как часто|сколько раз)\b.{0,60}\b\w+л(?:ся|ась|ось|о)|\w+л(?:ся|ась|ось) раньше",
)
_BOOK = r"log ?book|e-?log|(?:the|shift|our|today's|yesterday's) log|журнал(?:[аеу]|ом)?|лог(?:е|ах|и|бук\w*)?"
_ENTRIES = r"entries|entry|notes|(?<!the )records|logs|запис(?:и|ей|ях)|замет(?:ки|ок|ках)"
_WROTE = r"wr[io]te|written|log(?:ged)?|not(?:ed?)|record(?:ed)?|report(?:ed)?|mention(?:ed)?"
_WROTE_RU = r"(?:за|на)?писал[аи]?|записывал[аи]?|записано|отмечал[аи]?|упоминал\w*|сообщал[аи]?"
OF_THE_BOOK = _any(
    _BOOK,
    _ENTRIES,
    r"log (?:search|for|of|from|about|since|history)|(?:search|show|open|grep) (?:in )?log|mentions? of|упоминани\w+",
    r"tagged",
    r"(?:find|show|any|last|latest|a) (?:\w+ )?note",
    r"(?:найди|покажи|есть|последн\w+|была) (?:\w+ )?(?:запись|заметк[ау])",
    rf"(?:what|who|when|did|has|anything)\b.{{0,40}}\b(?:{_WROTE})(?=\W*$| (?:about|on|that|down|any|by|in|t|y|l))",
    rf"(?:что|кто|когда)\b.{{0,40}}\b(?:{_WROTE_RU})|(?:{_WROTE_RU}) ли|с тегом|по тегу",
    r"what (?:did|has) (?!we|the|it)\w+ (?:do|done)|что (?:\w+ )?с?делала?(?= |\W*$)|who (?:accepted|took over)",
    r"кто принял",
)
ELSEWHERE = _any(
    r"manual(?! changes)|docs|documentation|confluence|jira|documents?|release notes|epics|database|snapshots?|don't",
    r"документаци\w+|инструкци\w+|руководств\w+|снимк\w+|how (?:do|can|should)|should|may|can(?! you)|allowed|может",
    r"можно|(?:who|whom|what|where|when) do (?:i|we)",
    r"if|если|должен|нужно(?= \w+ть)|delete|remove|erase|удали\w*|export|csv|parquet|выгрузи\w*|экспорт\w*|undo",
    r"отмени|верни",
)
# Without a question mark, a search begins with one of these, and a dictated note seldom does.
_OPENS = _any(
    r"find|search|show|look|list|open|get|give|display|see|view|read|check|pull|grep|tell|any\w*|what\S*|who\S*|when",
    r"which",
    r"did|has|have|is|are|was|were|how|last|latest|recent|all|my|\w+'s|similar|changes|(?:\w+ )changes|audit|mentions",
    r"log (?:entr\w+|search|of|for|from|about|since|history)|(?:log ?book|e-?log)(?! entry| note)|(?:\w+ )?entries",
    r"notes",
    r"на[йи][дт]и\w*|по?ищи\w*|поиск|ищи|покажи\w*|посмотри|глянь|выведи|открой|дай|прочитай|проверь|что\S*|кто\S*|кем",
    r"когда|какие|есть|был[аио]?|бывало|последн\w+|все|мои|\w+ ли|похожие|журнал|записи|заметки|(?:\w+ )?изменения",
    r"by whom|такое|сколько раз|как часто|упоминания",
)
FRAME = _any(
    _BOOK,
    _ENTRIES,
    _WROTE,
    _WROTE_RU,
    r"find|search|show|look|up|list|open(?= the| log)|get|give|display|see|view|read(?= the)|check(?= the| in)|pull",
    r"grep",
    r"any|anything|anyone|anybody|someone|somebody|something|everything|what'?s?|who'?s?|whom|when|which|did|does",
    r"has|have",
    r"had|is|are|was|were|been|there|it|that|this|these|about|regarding|concerning|related|mention(?:s|ing)?|says?",
    r"said",
    r"containing|contains?|words?|through|down|made|do|done|by|from|last|latest|recent(?:ly)?|lately|we|tell",
    r"subsystem|operators|people|операторы",
    r"на[йи][дт]и\w*|по?ищи\w*|поиск|ищи|покажи\w*|посмотри|глянь|выведи|открой|дай|прочитай|проверь|что|кто|кем|когда",
    r"(?:что|кто|когда)-(?:нибудь|то|либо)|какие(?:-\w+)?|есть|был[аио]?|последн\w+|про|об?|за|от|ли|это|этого|его",
    r"ее|их",
    r"запись|заметк[ау]|упоминани\w+|слов(?:ом|у|о)|насч[её]т|поводу|связанные|сделанные|с?делала?|подсистем\w+|мы",
    r"нас|там",
)
CHANGE_FRAME = _any(
    _VERB,
    r"changes?|setpoints?|settings?|values?|channels?|outside|external|manual|sava|audit trail|time|got|off|them|on",
    r"изменени\w+|измен[её]н\w*|устав(?:к\w+|ок)|значени\w+|каналы?|внешние|чьи|извне|раз|последним",
)
BEFORE_FRAME = _any(
    r"before|previously|past|earlier|ever|happen\w*|occur\w*|seen|first time|time|times|precedents?|similar|like|same",
    r"how often|how many|events?|cases?|problems?|issues?|trouble|things?",
    r"you|i|already|kind|incidents?|alarm",
    r"раньше|ранее|прежде|уже|быва\w+|случал\w+|происходил\w*|встречал\w+|видел\w*|так(?:ое|ая|ой|ие)|подобн\w+",
    r"похож\w+",
    r"случа[ий]|события|проблем\w+|впервые|раз|как часто|сколько|же|тревога|инцидент",
)
_PERSON = re.compile(
    r"\b(?:(?:by|автора?|от|оператора) (?!whom|hand|the\b|time|tag)(?P<a>[^\W\d][\w.-]*+)(?!:)"
    rf"|(?:did|has|have) (?!any|some|we\b|the\b|it\b)(?P<b>[^\W\d][\w.-]*) (?:{_WROTE}|{_CHANGED}|do|done)\b"
    r"|(?P<c>(?!today|yesterday|what|who|night|shift|week|that|it|let|there|month)[^\W\d]+)'s\b|(?P<d>my|мо[ийя]|я)\b)",
    re.I,
)
_ONE = re.compile(
    r"(?:entry|note|record|запис[ьи]|заметк[ау]|#|№)(?: журнала| number| номер| no\.?)? ?[#№]?(\d{1,15})\b", re.I
)
_COUNT = re.compile(r"(?:last|latest|последни[ех]) (\d{1,3})(?= (?:\w+ )?(?:entr|note|record|запис|замет))", re.I)
_TAGGED = re.compile(
    r"(?:tagged(?: with| as)?|with (?:the )?tag|с тегом|по тегу|с меткой) #?([^\W\d_][\w-]{0,39})", re.I
)
_ATTACHED = _any(r"with (?:an? )?(?:photo|picture|attachment|file)s?|с (?:фото\w*|вложени\w+|файл\w+|картинк\w+)")
_HANDOVER = _any(r"(?:accepted|took over|принял) (?:the |this )?(?:shift|handover|смену)")
_OF_THAT_DAY = _any(r"from(?!.*(?:\b(?:to|until|till|on)\b|\d:\d|[ap]m\b))")  # "entries from Monday" are Monday's
_NOTES = _any(r"notes?|замет\w+")
_TRIPPED = _any(r"(?:от|вы)ключ[аи]л(?:ся|ась|ось|ись)")
_OF_SETPOINTS = re.compile(r"^\W*(?:what|which|что|какие)|orbit|орбит|confirm|подтвер", re.I)
_WHO_DID = re.compile(r"(?:who|кто) ", re.I)
SEARCH = Phrases("search|find|show|найди|поищи|покажи")
ORBIT = Phrases("orbit|орбита")


def _take(sentence: Sentence, pattern: re.Pattern[str]) -> re.Match[str] | None:
    """Take every match whose words are still unread, and return the first."""
    first = None
    for found in pattern.finditer(sentence.text):
        covered = [index for index, token in sentence if found.start() <= token.start < found.end()]
        sentence.drop(*covered)
        first = first or (found if covered else None)
    return first


def _filters(sentence: Sentence) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    if count := _take(sentence, _COUNT):
        facts["limit"] = min(max(int(count[1]), 1), 200)
    _take(sentence, _OF_THAT_DAY)
    if period := slots.period(sentence):
        facts |= {"start": period.start} | ({} if period.end == sentence.world.now else {"end": period.end})
    if tagged := _take(sentence, _TAGGED):
        facts["tags"] = [tagged[1]]
    if _take(sentence, _ATTACHED):
        facts["attachments"] = True
    if who := _take(sentence, _PERSON):
        name = who[who.lastgroup or 0].rstrip(".")
        facts["person"] = ME if who["d"] or name.casefold() in ("i", "me", "меня") else name
    return facts


def _topic(sentence: Sentence, *frames: re.Pattern[str]) -> dict[str, str]:
    """What is left of the request, as it was typed."""
    for frame in frames:
        _take(sentence, frame)
    text, last = "", -2
    for index, token in sentence:
        if index not in sentence.idle and token.stem not in FILLER.firsts:
            text += sentence.text[sentence.tokens[last].end : token.start] if index == last + 1 else " "
            text, last = text + sentence.text[token.start : token.end], index
    sentence.unread.clear()
    return {"text": text.strip()} if text else {}


def _changes(sentence: Sentence) -> LogSearch | None:
    facts, that = _filters(sentence), sentence.find(slots.phrases("it|that|this|them|это|его|ее|их"))
    _take(sentence, CHANGE_FRAME)
    _take(sentence, FRAME)
    pvs, own = tuple[str, ...](), sentence.copy()
    if not sentence.find(ORBIT):
        with suppress(Unclear):
            pvs = finder.channels(own, writing=True)
    if not pvs and that and not sentence.leftover():
        pvs = sentence.world.focus.pvs
    if not 0 < len(pvs) <= MOST_CHANNELS:
        topic = _topic(sentence)  # "who changed the filter?" is answered by a note
        return LogSearch(**facts, **topic, changes=not topic or bool(_OF_SETPOINTS.search(sentence.text)))
    own.drop(*(index for index, token in own if token.kind == "number"))  # "to 0.3"
    own.take_all(slots.phrases("mrad|mm|мрад|мм|до|why|почему|зачем"))
    sentence.unread = own.unread
    if "person" not in facts and len(left := own.leftover()) == 1 and re.match("(?i)что|какие", sentence.text):
        facts["person"] = left[0].text
        sentence.unread.clear()
    return LogSearch(pvs=pvs, changes=True, **facts)


@agent.hears()
def hear_search(sentence: Sentence) -> LogSearch | None:
    text = sentence.text
    if (
        len(text) > LONGEST_SEARCH
        or asks_how(sentence)
        or ELSEWHERE.search(re.split(r" (?:about|про|об?) |:", text)[0])
    ):
        return None
    # After a colon comes a note's own text, whatever it asks.
    if re.match(r"(?i)[^:]{0,60}:(?:\s|$)", text) and not re.match(
        r"(?i)\W*(?:\w+ )?(?:search|find|поиск|найди)", text
    ):
        return None
    own = sentence.copy()
    if (one := _take(own, _ONE)) and not _topic(own, FRAME, _any("expand|full|details?|подробн\\w+|целиком|разверни")):
        sentence.unread.clear()
        return LogSearch(entry=int(one[1]))
    opening = next((index for index, _ in sentence if index not in sentence.idle), None)
    asked = "" if opening is None else text[sentence.tokens[opening].start :]
    if (verb := sentence.find(SEARCH)) and verb.start == opening:  # perhaps misspelt
        sentence.drop(*verb)
        asked = "search"
    if not ("?" in text or _OPENS.match(asked)):
        return None
    if _take(sentence, _HANDOVER):
        return LogSearch(kind="handover", **_filters(sentence), **_topic(sentence, FRAME))
    if WHO_CHANGED.search(text) and not _TRIPPED.search(text):
        return _changes(sentence)
    if BEFORE.search(text):
        _take(sentence, _any("last time|последний раз"))
        facts = {name: value for name, value in _filters(sentence).items() if name in ("start", "end")}
        return LogSearch(earlier=True, **facts, **_topic(sentence, FRAME, BEFORE_FRAME))
    if not (OF_THE_BOOK.search(text) or (_WHO_DID.match(asked) and sentence.find(HAPPENINGS))):
        return None
    kind = {"kind": "note"} if _NOTES.search(text) else {}
    return LogSearch.model_validate(kind | _filters(sentence) | _topic(sentence, FRAME))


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
