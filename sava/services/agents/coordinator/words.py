"""The words for tasks."""

import re
from typing import Any

from sava.core.facility import About
from sava.core.tasks.contract import Status
from sava.core.tasks.groups import Teams
from sava.core.values import Unclear
from sava.core.words import slots
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.coordinator import agent
from sava.services.agents.coordinator.tools import (
    ApproveDrafts,
    CancelTask,
    CollectStatus,
    ListGroups,
    ListTasks,
    ReviseDraft,
    ShowTask,
)

GROUP = "group|team|department|группа|отдел|служба|подразделение"
GROUPS = Phrases(GROUP, "everyone|everybody|у всех|со всех|от всех")
STATUS = Phrases("status|statuses|state|update|report|readiness|статус|состояние|отчет|сводка|готовность|как дела")
COLLECT = (
    "collect|gather|get|request|ask|poll|obtain|compile|round up|need|want|have",
    "собери|соберите|собрать|запроси|запросите|запросить|опроси|опросите|опросить|спроси|узнай|получи|нужен|нужны",
)
AROUND = Phrases(
    "from|their|each|every|current|by|before|until|no later than|deadline|due|send|give|i|'s|s|summary|one|about",
    "к|до|от|их|каждой|текущий|не позднее|не позже|срок|о|об|пришли",
)
QUORUM = Phrases("quorum|quorum of|at least|any|кворум|кворумом|хотя бы|минимум|достаточно")
ENOUGH = Phrases("answers|replies|is enough|are enough|ответов|ответа|хватит")
TASK, DRAFT = "task|задача|поручение", "draft|черновик"
LOOK = Phrases(
    "show|list|see|view|open|what|which|are|is|there|how|going|status|state|summary|cost|result|last|latest|number|no",
    "delegated|waiting|покажи|список|какие|есть|что|как|там|статус|состояние|сводка|итог|стоимость|затраты|последняя",
    "открытые|открой|мои|номер|дела",
)
STATUSES: dict[Status, Phrases] = {
    "on_track": Phrases("on track|по плану|в графике"),
    "at_risk": Phrases("at risk|под угрозой|риск|есть риск"),
    "blocked": Phrases("blocked|заблокировано|заблокирован|заблокированы|стоим"),
}
CHANGE = Phrases(
    "change|edit|revise|set|mark|make|as|is|status|измени|исправь|поправь|поставь|отметь|как|статус", DRAFT, GROUP
)
_GOAL = re.compile(r"[\"“«](.{1,500})[\"”»]")
_HELP = re.compile(r"(?:help needed|need help|help|нужна помощь|помощь)\b[\s:]*", re.I)
_READY = re.compile(r"(?:ready by|ready|date|готовность|дата|срок)\b[\s:]*", re.I)
_NONE = re.compile(r"no blockers|ничего не мешает|препятствий нет", re.I)
_BLOCKER = re.compile(r"(?:blocker|мешает)[\s:]+", re.I)


def _named(sentence: Sentence) -> tuple[str, ...]:
    groups = sentence.world.facility[Teams].groups
    return slots.choices(sentence, {n: slots.phrases(n, g.title.en, g.title.ru, g.words) for n, g in groups.items()})


def _count(sentence: Sentence, at: int | None = None) -> int | None:
    """A whole number, anywhere or at that place."""
    for index, token in sentence:
        if at in (None, index) and (number := _NUMBERS.get(token.word, token.text)).isdecimal():
            sentence.drop(index, *[index - 1] * (sentence.word(index - 1) in ("#", "№")))
            return int(number)
    return None


_NUMBERS = {
    word: str(number)
    for number, words in enumerate(
        (
            "two both два две двух двум обеих",
            "three три трех трем",
            "four четыре четырех четырем",
            "five пять пяти",
            "six шесть шести",
            "seven семь семи",
            "eight восемь восьми",
        ),
        start=2,
    )
    for word in words.split()
}


@agent.hears(*COLLECT, whole=True)
def hear_collect(sentence: Sentence) -> CollectStatus | None:
    terms: dict[str, Any] = {}
    if goal := _GOAL.search(sentence.text):
        terms["goal"] = goal[1]
        sentence.drop(*(index for index, token in sentence if goal.start() <= token.start < goal.end()))
    if not (span := sentence.find(GROUPS)) and not sentence.find(STATUS):
        return None
    said = _count(sentence, span.start - 1) if span else None
    if (quorum := sentence.take(QUORUM)) and (enough := _count(sentence, quorum.stop) or said):
        terms["completion"], said = f"QUORUM({enough})", None if span and quorum.stop == span.start - 1 else said
        sentence.take_all(ENOUGH)
    now, deadline = sentence.world.now, slots.moment(sentence, "future")
    if not deadline and sentence.take(slots.phrases("within|в течение|за")) and (length := slots.duration(sentence)):
        deadline = now + length
    groups, known = _named(sentence), sentence.world.facility[Teams].groups
    if not sentence.take_all(GROUPS) and not (groups and deadline):  # "get the vacuum status" is a reading
        return None
    for phrases in (STATUS, AROUND, slots.phrases(*COLLECT)):
        sentence.take_all(phrases)
    sentence.drop(*(index for index, token in sentence if token.word == "у"))  # on its own, it would name a plane
    if known and said not in (None, len(groups or known)):
        titles = [[group.title(lang) for group in known.values()] for lang in ("en", "ru")]
        en, ru = map(", ".join, titles)
        raise Unclear("which_groups", en=f"Which groups? There are: {en}.", ru=f"Какие группы? Есть: {ru}.")
    if not deadline:
        raise Unclear("no_deadline", en="By when?", ru="К какому сроку?")
    return CollectStatus(deadline=deadline, **terms | ({"groups": groups} if groups else {}))


@agent.hears("status|статус", whole=True)
def hear_status_wanted(sentence: Sentence) -> CollectStatus | None:
    """With no verb, only a deadline makes it a task."""
    return hear_collect(sentence) if sentence.find(GROUPS) and slots.moment(sentence.copy(), "future") else None


@agent.hears(TASK, DRAFT, "сводка групп|groups summary|group summary", whole=True)
def hear_show(sentence: Sentence) -> ListTasks | ShowTask:
    sentence.take_all(LOOK)
    if re.search("draft|черновик", sentence.text, re.I):
        _named(sentence)
    sentence.take_all(slots.phrases(TASK, DRAFT))
    if (number := _count(sentence)) is not None:
        return ShowTask(task=number)
    several = re.search(r"\b(tasks|задачи|задач|поручения|поручений)\b", sentence.text, re.I)
    return ListTasks() if several and not re.search("draft|черновик", sentence.text, re.I) else ShowTask()


@agent.hears("cancel|withdraw|call off|отмени|отмените|отменить|отзови|сними", whole=True)
def hear_cancel(sentence: Sentence) -> CancelTask | None:
    if not sentence.take(slots.phrases(TASK, "status collection|сбор статуса")) or "?" in sentence.text:
        return None
    sentence.take_all(slots.phrases("last|latest|this|that|number|последнюю|эту|мою|номер"))
    return CancelTask(task=_count(sentence))


@agent.hears("approve|sign off|утверди|утвердите|утвердить|утверждаю|одобри|одобряю|одобрить", whole=True)
def hear_approve(sentence: Sentence) -> ApproveDrafts | None:
    groups, about = _named(sentence), sentence.take_all(slots.phrases(DRAFT, GROUP, "all|them|все|их"))
    number = _count(sentence) if sentence.take(slots.phrases(TASK)) else None
    if "?" in sentence.text:
        return None
    sentence.take(slots.phrases("both|оба", *_NUMBERS))
    return ApproveDrafts(task=number, groups=groups, just_shown=not (groups or about or number))


@agent.hears(DRAFT, whole=True)
def hear_revise(sentence: Sentence) -> ReviseDraft | None:
    """ "RF draft: blocked; no spare thyratron; help: a crane; ready by Friday"."""
    head, colon, rest = sentence.text.partition(": ")
    opening = sentence.only(index for index, token in sentence if token.start < len(head))
    groups, changes = _named(opening), dict[str, Any]()
    number = _count(opening) if opening.take(slots.phrases(TASK)) else None
    if statuses := slots.choices(opening, STATUSES):
        changes["status"] = statuses[0]
    opening.take_all(CHANGE)
    if opening.leftover() or len(groups) > 1 or not (colon or changes):
        return None
    for words in filter(None, map(str.strip, rest.split(";"))):
        changes |= _change(words, sentence, changes.get("blockers", ()))
    sentence.drop(*sentence.unread)
    return ReviseDraft(task=number, group=next(iter(groups), None), **changes)


def _change(words: str, whole: Sentence, blockers: tuple[str, ...]) -> dict[str, Any]:
    if asked := _HELP.match(words):
        return {"help": words[asked.end() :]}
    if _NONE.fullmatch(words.rstrip(".")):
        return {"blockers": ()}
    if ready := _READY.match(words):
        if not (when := slots.moment(Sentence.of(f"by {words[ready.end() :]}", whole.lang, whole.world), "future")):
            raise Unclear("no_date", en="Which day will it be ready?", ru="В какой день будет готово?")
        return {"ready_by": when.astimezone(whole.world.facility[About].timezone).date()}
    first, _, more = words.partition(", ")
    part = Sentence.of(first, whole.lang, whole.world)
    if (statuses := slots.choices(part, STATUSES)) and not part.leftover():
        return {"status": statuses[0]} | (_change(more, whole, blockers) if more else {})
    return {"blockers": (*blockers, _BLOCKER.sub("", words, count=1) if _BLOCKER.match(words) else words)}


@agent.hears("groups|группы|групп", whole=True)
def hear_groups(sentence: Sentence) -> ListGroups | None:
    return (
        ListGroups()
        if sentence.take_all(slots.phrases("show|list|which|what|are there|покажи|список|какие|есть"))
        else None
    )
