"""Which kind of question about the logbook a request is, if any. Each pattern stands under an example of it."""

import re


def any_of(*patterns: str) -> re.Pattern[str]:
    """As whole words, and never inside a channel's name."""
    return re.compile(rf"(?<![\w-])(?<!\w:)(?:{'|'.join(patterns)})(?![\w-]|:\S)", re.I)


def within(characters: int) -> str:
    """The end of a word, and at most so many characters before another begins."""
    return rf"\b.{{0,{characters}}}\b"


CHANGED = (
    r"(?:chang(?:ed?|ing)|touch(?:ed|ing)?|set|mov(?:ed?|ing)|adjust(?:ed)?|modif(?:y|ied)|tweak(?:ed)?|alter(?:ed)?"
    r"|wr[io]te to|written to|rais(?:ed?)|lower(?:ed)?|zero(?:ed)?|turn(?:ed)?|switch(?:ed)?|open(?:ed)?|closed?"
    r"|mess(?:ed|ing)? with|fiddl\w+ with|play\w+ with|confirm(?:ed)?|approved?|authori[sz]ed?|correct(?:ed)?|ran"
    r"|reset)"
)
_CHANGED_RU = (  # without the ending for gender or number
    r"(?:(?:по|из)?мен[яи]л|изменял|трогал|(?:по|с|пере)?дви[гн][ау]л|(?:по|на|под)?крутил"
    r"|(?:по|вы|пере)?став(?:и|ля)л|установил|устанавливал|зада(?:ва)?л|подня?л|поднимал|обнул[ия]л"
    r"|(?:вы?|от|пере)ключ[иа]л|(?:от|за)кры(?:ва)?л|подтвердил|подтверждал|одобрил|разрешил|с?корректировал"
    r"|(?:по|ис)?правил|запус[тк][иа]л|увеличил|уменьшил)"
)
CHANGE_VERB = rf"(?:{CHANGED}|{_CHANGED_RU}(?:[аои]|ся|[аои]сь)?)"
WROTE = r"(?:wr[io]te|written|log(?:ged)?|not(?:ed?)|record(?:ed)?|report(?:ed)?|mention(?:ed)?)"
WROTE_RU = r"(?:(?:за|на)?писал[аи]?|записывал[аи]?|записано|отмечал[аи]?|упоминал\w*|сообщал[аи]?)"
BOOK = r"log ?book|e-?log|(?:the|shift|our|today's|yesterday's) log|журнал(?:[аеу]|ом)?|лог(?:е|ах|и|бук\w*)?"
ENTRIES = r"entries|entry|notes|(?<!the )records|logs|запис(?:и|ей|ях)|замет(?:ки|ок|ках)"
_EARLIER_RU = "раньше|ранее|прежде"
_HAPPENED_RU = r"\w+л(?:ся|ась|ось)"  # any reflexive verb in the past

OF_CHANGES = {
    "who changed CL1": rf"(?:who|кто|кем){within(60)}(?:{CHANGE_VERB}|с?делал\w* коррекцию|измен[её]н\w*)",
    "who made the last change": r"who (?:made|did) (?:the |that |this )?(?:\w+ ){0,2}(?:changes?|correction)",
    "by whom was CL1 set": rf"by whom{within(80)}{CHANGE_VERB}",
    "CL1 was set by whom": rf"{CHANGE_VERB}{within(60)}(?:by whom|кто)",
    "when was CL1 set": rf"when (?:was|were|did){within(80)}{CHANGED}",
    "did anyone move CL1": rf"(?:did|has|have) (?:any|some)(?:one|body){within(20)}{CHANGE_VERB}",
    "what did anna change": (
        r"(?:what|which \w+) (?:did|has|have) \S+(?: \S+)? (?:changed?|touch(?:ed)?|set|adjust(?:ed)?|confirm(?:ed)?)"
    ),
    "what was set": r"(?:what|which \w+) (?:was|were|has been|have been|got) (?:changed|set|touched|adjusted)",
    "what changed": r"^what(?: has|'s)? changed",
    "was the orbit corrected": r"(?:was|has) the orbit (?:been )?corrected",
    "outside changes": r"(?:outside|external|setpoint|manual) changes|changes (?:made )?(?:to|by)",
    "the change log": "change log|audit trail",
    "когда меняли CL1": rf"когда{within(80)}{_CHANGED_RU}\w*",
    "кто-нибудь менял CL1": rf"(?:кто-(?:то|нибудь)|ли кто){within(40)}{CHANGE_VERB}",
    "менял ли кто-то CL1": rf"{CHANGE_VERB} ли{within(20)}кто(?:-\w+)?",
    "меняли ли CL1": rf"{_CHANGED_RU}и ли",
    "правили орбиту?": rf"{_CHANGED_RU}и(?= орбиту.*\?)",
    "что менял Иванов": r"(?:что|какие \w+)(?: \S+){0,2} (?:(?:по|из)?мен[яи]л|подтвер(?:ди|жда)л|трогал)[аи]?",
    "что изменилось": "^что изменилось",
    "внешние изменения": "(?:внешние|чьи) изменения|изменения уставок|журнал изменений",
}
OF_PRECEDENTS = {
    "has it tripped before": (
        rf"(?:ha[sd]|have|did|was|is){within(120)}"
        r"(?:previously|in the past|(?:before|earlier)(?=\W*$| (?:on|with|in|to) ))"
    ),
    "did it ever trip": r"(?:has|have|did) (?:\S+ ){1,5}ever",
    "seen this before": r"(?:seen|happened) (?:\w+ ){0,3}before",
    "the first time": "(?:the )?first time|precedents?|впервые",
    "similar trips": r"similar (?:\w+ )?(?:events?|cases?|entries|problems?|faults?|trips?|incidents?)",
    "anything like it": "(?:any|some)thing (?:similar|like)",
    "how often did it trip": (
        rf"(?:when|how often|how many times){within(80)}"
        "(?:trip(?:ped)?|fail(?:ed)?|happen(?:ed)?|leak(?:ed)?|br(?:eak|oke))"
    ),
    "when was the last leak": r"when (?:was|did) (?:\S+ ){0,5}last",
    "were there any RF problems": r"(?:been|were there|had) any (?:\S+ ){0,3}(?:problems|issues|trouble)",
    "были ли проблемы": r"были (?:ли )?(?:\S+ )?проблемы",
    "была течь раньше": rf"(?:был|бывал|случал|происходил|встречал|видел)\w*{within(80)}(?:{_EARLIER_RU})",
    "уже отключался?": (
        rf"(?:{_EARLIER_RU}|уже|когда-нибудь){within(60)}(?:был[аои]?|бывал\w*|случал\w+|{_HAPPENED_RU}(?=.*\?))"
    ),
    "отключался ли он раньше": rf"\w+л\w* ли{within(80)}(?:{_EARLIER_RU}|уже|такое|подобное|когда-нибудь)",
    "отключался раньше": f"{_HAPPENED_RU} раньше",
    "такое уже было": "такое (?:уже )?(?:было|бывало|случалось)",
    "было такое": "(?:было|бывало|случалось) (?:уже )?(?:такое|подобное)",
    "похожие случаи": "похожие (?:случаи|записи|события|проблемы)",
    "когда текло последний раз": rf"когда{within(40)}последний раз",
    "как часто отключался": rf"(?:как часто|сколько раз){within(60)}(?:{_HAPPENED_RU}|\w+ло)",
}
OF_ENTRIES = {
    "search the logbook": BOOK,
    "entries about RF": ENTRIES,
    "log for today": "log (?:search|for|of|from|about|since|history)|(?:search|show|open|grep) (?:in )?log",
    "mentions of RF": r"mentions? of|упоминани\w+",
    "tagged todo": "tagged|с тегом|по тегу",
    "find the note": r"(?:find|show|any|last|latest|a) (?:\w+ )?note",
    "who wrote about RF": (
        rf"(?:what|who|when|did|has|anything){within(40)}{WROTE}"
        r"(?=\W*$| (?:about|on|that|down|any|by|in|t|y|l))"  # the letters begin "today", "yesterday", "last week"
    ),
    "what did anna do": r"what (?:did|has) (?!we|the|it)\w+ (?:do|done)",
    "who took over": "who (?:accepted|took over)|кто принял",
    "найди запись": r"(?:найди|покажи|есть|последн\w+|была) (?:\w+ )?(?:запись|заметк[ау])",
    "что писали про ВЧ": rf"(?:что|кто|когда){within(40)}{WROTE_RU}",
    "писали ли про ВЧ": f"{WROTE_RU} ли",
    "что делал Иванов": r"что (?:\w+ )?с?делала?(?= |\W*$)",
}
OF_OTHER_TOOLS = {
    "the manual": r"manual(?! changes)|docs|documentation|confluence|jira|documents?|release notes|epics|database",
    "инструкция": r"документаци\w+|инструкци\w+|руководств\w+",
    "a snapshot": r"snapshots?|снимк\w+",
    "who may change it": r"should|may|can(?! you)|allowed|может|можно|должен|нужно(?= \w+ть)",
    "what do I log": "how (?:do|can|should)|(?:who|whom|what|where|when) do (?:i|we)",
    "what if": "if|если|don't",
    "delete it": r"delete|remove|erase|удали\w*|undo|отмени|верни",
    "export it": r"export|csv|parquet|выгрузи\w*|экспорт\w*",
}
WHO_CHANGED, BEFORE = any_of(*OF_CHANGES.values()), any_of(*OF_PRECEDENTS.values())
OF_THE_BOOK, ELSEWHERE = any_of(*OF_ENTRIES.values()), any_of(*OF_OTHER_TOOLS.values())

LOOK_RU = r"на[йи][дт]и\w*|по?ищи\w*|поиск|ищи|покажи\w*|посмотри|глянь|выведи|открой|дай|прочитай|проверь"
# Without a question mark, a search begins with one of these, and a dictated note seldom does.
OPENS = any_of(
    # An order to look.
    "find|search|show|look|list|open|get|give|display|see|view|read|check|pull|grep|tell",
    LOOK_RU,
    # A question.
    r"any\w*|what\S*|who\S*|by whom|when|which|how|did|has|have|is|are|was|were",
    r"что\S*|кто\S*|кем|когда|какие|есть|был[аио]?|бывало|\w+ ли|такое|сколько раз|как часто",
    # The name of what is wanted.
    r"last|latest|recent|all|my|\w+'s|similar|(?:\w+ )?changes|audit|mentions|(?:\w+ )?entries|notes",
    r"log (?:entr\w+|search|of|for|from|about|since|history)|(?:log ?book|e-?log)(?! entry| note)",
    r"последн\w+|все|мои|похожие|журнал|записи|заметки|(?:\w+ )?изменения|упоминания",
)
