"""Hearing a note, a reply to an entry, or a correction of one.

The patterns are matched on the raw text, since a note keeps the person's own spelling and punctuation.
"""

import re

from sava.core.values import Unclear
from sava.core.words.sentence import Sentence, Token
from sava.core.words.tokens import meant, stem
from sava.services.agents.secretary import agent
from sava.services.agents.secretary.notes import ActionRecord, Which

MISSPELT = ("log", "note", "record", "запиши", "отметь", "занеси", "зафиксируй")
LONGEST_OPENING, LONGEST_ENDING, LONGEST_PLACE, LONGEST_LINK = 600, 100, 50, 200  # characters that are examined

_BOOK = r"(?:(?:the|our) )?(?:shift |e-?)?log ?(?:book)?\b|(?:\w+ный )?(?:журнале?|лог(?:бук)?)(?: смены)?\b"
_IN_THE_BOOK = rf"(?: {{1,3}}(?:in|into|to|for|в|для) {{1,3}}(?:{_BOOK}))"
_IT = r"(?:\s+(?:it|this|that(?=\s+(?:down|in|into|to)\b|\W*$)|это|себе)\b)?(?:\s+down\b)?"
_PLEASE = r"(?:,?\s+(?:please|pls|thanks|пожалуйста|плиз)\b)?"
_A_NOTE = r"(?: an?)?(?: new)?(?: log ?(?:book)?)? (?:note|entry|record|запись|заметку|пометку|отметку)\b(?: of\b)?"
_LOG = (  # verbs that mean the logbook by themselves
    rf"(?:log|note|record|jot|write(?={_IT}\s+down\b)|(?:запиши|отметь|пометь|занеси|зафиксируй|залогируй)(?:те)?"
    r"|записать|отметить|занести|зафиксировать)\b"
)
_ORDERS = (
    # "make a note"
    rf"(?:make|add|take|leave|create|write|put|pop|new|сделай|добавь|оставь|внеси|создай)(?:те)?{_A_NOTE}{_IN_THE_BOOK}?",
    # "log it"
    rf"{_LOG}{_IT}{_PLEASE}{_IN_THE_BOOK}?",
    # "remember that"
    r"(?:remember|document|запомни)(?=,? (?:that|что)\b)",
    # "add NOTE to the log"
    rf"(?:add|put|enter|добавь|внеси)(?=\s[^\n]{{1,500}}{_IN_THE_BOOK}\W*$)(?!{_IT}{_IN_THE_BOOK})",
    # "put this in the log"
    r"(?:add|put|write|enter|stick|добавь|добавить|внеси|внести|напиши|впиши|черка?ни)(?:те)?"
    rf"{_IT}{_PLEASE}{_IN_THE_BOOK}",
)
_ORDER = f"(?:{'|'.join(_ORDERS)})"
_TITLE = rf"(?:(?:for|to|в|для) )?(?:{_BOOK}|журнала|протокола)(?: entry| note)?|заметка|запись{_IN_THE_BOOK}?"
_HEADING = rf"(?:{_TITLE}|для истории)\s*(?::|—|-(?= ))|(?:в журнал|for the log(?:book)?|for the record)\b"
_THAT = r"(?:[,:]?\s+(?:that|saying|что|о том,? что)\b)?"
_OPENING = re.compile(rf"(?:{_HEADING}|{_ORDER}){_PLEASE}{_THAT}(?:[\s:,—]+(?:-\s)?|$)", re.I | re.S)

_NEW_CLAUSE = r"(?:[,;.!—-]\s*|\s(?=[а-я]|please|\w+ (?:it|this|that)\b))"
_WOULD_YOU = r"(?:(?:please|can you|could you|пожалуйста|надо|нужно),?\s+)*"
_ENDING = re.compile(rf"{_NEW_CLAUSE}{_WOULD_YOU}(?:{_ORDER}|в журнал|for the log(?:book)?){_PLEASE}[\s.!?]*$", re.I)
_ENDS_IN_THE_BOOK = re.compile(rf"{_IN_THE_BOOK}$", re.I)
# Before an ending, these make it a denial or a question: "don't log it", "how do I log it".
_NO_ORDER = re.compile(r"(?:^|\s)(?:не|not|don't|как|куда|что|to|i)$|^(?:how|where|как|где|кто|who) ", re.I)
# "Log" and "record" are also nouns, but "note for the next shift: …" brings its text.
_SEARCH = re.compile(
    r"(?:log|note|record)\s+(?:entr(?:y|ies)|search|book|of|for(?![^:]{1,40}:\s+\S)|from|about|since|history)\b(?!:)",
    re.I,
)

_ENTRY = r"(?:(?:log ?(?:book)? )?(?:entry|note|record)|запис(?:ь|и|ью)|заметк[аиуе])"
_BY_NUMBER = rf"(?:{_ENTRY}(?: журнала)? ?(?:number|no\.?|номер|#|№)?|#|№) ?(?P<number>\d{{1,15}})\b"
_THE_LAST = rf"(?:my|the|that|мо[юей]+|сво[юей]+)? ?(?:last|previous|latest|последн\w+|предыдущ\w+) {_ENTRY}\b"
_LINKS = (
    "(?P<corrects>correct|correction|amend|amendment|fix|edit|исправ(?:ь|ьте|ить|ление)|поправ(?:ь|ьте|ить|ка))",
    "(?P<tags>tag|пометь(?:те)?|добавь(?:те)? тег(?= к))",
    "(?P<files>attach|приложи(?:те)?|прикрепи(?:те)?)",
    r"reply|answer|comment|follow[ -]up|add|append|ответ(?:ь|ьте|ить)?|(?:про)?коммент\w+|дополн\w+|добавь(?:те)?",
)
_THIS_TO = "(?: (?:this|it|these|это|фото|файл)(?: photos?| files?)?)?(?: (?:to|on|of|for|на|к|в))?"
_WITH = r"(?:\s+(?:with|as|to say|to read|saying|that|тег(?:ом|ами)|как|что)\b)?"
_LINKED = re.compile(
    rf"(?:{'|'.join(_LINKS)}){_THIS_TO} (?:{_BY_NUMBER}|{_THE_LAST}){_WITH}(?:[\s:,—.]+(?:-\s)?|$)", re.I
)


def _no_text() -> Unclear:
    return Unclear("no_text", en="What shall I write down?", ru="Что записать?")


def _past_courtesy(sentence: Sentence) -> tuple[Token | None, str]:
    """The first word that is not merely polite, and the text from there on."""
    first = next((token for index, token in enumerate(sentence.tokens) if index not in sentence.idle), None)
    return first, sentence.text[first.start if first else 0 :].strip()


def _after_the_order(sentence: Sentence) -> str | None:
    first, asked = _past_courtesy(sentence)
    slips = meant(first.text) - {first.stem} if first else frozenset()
    if first and (verb := next((verb for verb in MISSPELT if stem(verb) in slips), "")):
        asked = verb + asked[len(first.text) :]
    asked = asked.removeprefix("to ")
    if not (order := _OPENING.match(asked, 0, LONGEST_OPENING)) or _SEARCH.match(asked):
        return None
    # After a bare verb, as in "add this and that to the log", the last words belong to the order.
    place = _ENDS_IN_THE_BOOK.search(asked, max(order.end(), len(asked) - LONGEST_PLACE))
    return asked[order.end() : place.start() if place and order[0].strip().isalpha() else None]


def _before_the_order(text: str) -> str | None:
    if not (order := _ENDING.search(text, max(0, len(text) - LONGEST_ENDING))):
        return None
    note = text[: order.start()].rstrip(" ,")
    return None if _NO_ORDER.search(note) else note


@agent.hears(
    "log|logbook|elog|note|record|write|jot|remember that|document that",
    "запиши|запишите|записать|отметь|отметить|пометь|занеси|занести|зафиксируй|зафиксировать|залогируй|журнал|лог",
    "логбук|запись|заметка|пометка|отметка|протокола|для истории|запомни что",
)
def hear_note(sentence: Sentence) -> ActionRecord | None:
    if (note := _after_the_order(sentence)) is None and (note := _before_the_order(sentence.text.strip())) is None:
        return None
    sentence.rest()
    if note.strip(" .!?").casefold() in ("", "it", "this", "это"):
        raise _no_text()
    return ActionRecord.model_construct(text=note.strip())


@agent.hears("entry|note|record|запись|заметка|#|№")
def hear_linked(sentence: Sentence) -> ActionRecord | None:
    _, asked = _past_courtesy(sentence)
    if not (said := _LINKED.match(asked, 0, LONGEST_LINK)):
        return None
    sentence.unread.clear()
    text = asked[said.end() :]
    if said["tags"]:
        text = " ".join(f"#{word}" for word in re.findall(r"[\w-]+", text) if word not in ("and", "и"))
    if said["files"] and not text:
        text = "Вложение" if sentence.lang == "ru" else "Attachment"
    if not text:
        raise _no_text()
    which: Which = int(said["number"]) if said["number"] else "last"
    if said["corrects"]:
        return ActionRecord.model_construct(text=text, corrects=which)
    return ActionRecord.model_construct(text=text, reply_to=which)
