"""Hearing a note, a reply to an entry, or a correction of one."""

import re
from typing import Any

from sava.core.values import Unclear
from sava.core.words.sentence import Sentence
from sava.core.words.tokens import meant, stem
from sava.services.agents.secretary import agent
from sava.services.agents.secretary.notes import ActionRecord

MISSPELT = ("log", "note", "record", "запиши", "отметь", "занеси", "зафиксируй")
# Matched on the raw text, since a note keeps the person's own spelling and punctuation.
_BOOK = r"(?:(?:the|our) )?(?:shift |e-?)?log ?(?:book)?\b|(?:\w+ный )?(?:журнале?|лог(?:бук)?)(?: смены)?\b"
_PLACE = rf"(?: {{1,3}}(?:in|into|to|for|в|для) {{1,3}}(?:{_BOOK}))"
_IT = r"(?:\s+(?:it|this|that(?=\s+(?:down|in|into|to)\b|\W*$)|это|себе)\b)?(?:\s+down\b)?"
_PLEASE = r"(?:,?\s+(?:please|pls|thanks|пожалуйста|плиз)\b)?"
_ENTRY = r"(?: an?)?(?: new)?(?: log ?(?:book)?)? (?:note|entry|record|запись|заметку|пометку|отметку)\b(?: of\b)?"
_ASK = (
    rf"(?:(?:make|add|take|leave|create|write|put|new|сделай|добавь|оставь|внеси|создай)(?:те)?{_ENTRY}{_PLACE}?"
    rf"|(?:log|note|record|jot|write(?={_IT}\s+down\b)|(?:запиши|отметь|пометь|занеси|зафиксируй|залогируй)(?:те)?"
    rf"|записать|отметить|занести|зафиксировать)\b{_IT}{_PLEASE}{_PLACE}?"
    r"|(?:remember|document|запомни)(?=,? (?:that|что)\b)"
    rf"|(?:add|put|enter|добавь|внеси)(?=\s[^\n]{{1,500}}{_PLACE}\W*$)(?!{_IT}{_PLACE})"
    rf"|(?:add|put|write|enter|добавь|добавить|внеси|внести|напиши|впиши|черкани)(?:те)?{_IT}{_PLEASE}{_PLACE})"
)
_HEADING = rf"(?:(?:for|to|в|для) )?(?:{_BOOK}|журнала|протокола)(?: entry| note)?|заметка|запись{_PLACE}?"
_BEFORE = re.compile(
    rf"(?:(?:{_HEADING})\s*(?::|—|-(?= ))|(?:в журнал|for the log(?:book)?|for the record)\b|{_ASK}){_PLEASE}"
    rf"(?:[,:]?\s+(?:that|saying|что|о том,? что)\b)?(?:[\s:,—]+(?:-\s)?|$)",
    re.I | re.S,
)
_AFTER = re.compile(
    rf"(?:[,;.!—-]\s*|\s(?=[а-я]|please|\w+ (?:it|this|that)\b))"
    r"(?:(?:please|can you|could you|пожалуйста|надо|нужно),?\s+)*"
    rf"(?:{_ASK}|в журнал|for the log(?:book)?){_PLEASE}[\s.!?]*$",
    re.I,
)
_LAST_PLACE = re.compile(rf"{_PLACE}$", re.I)
# "Log" and "record" are also nouns.
_SEARCH = re.compile(
    r"(?:log|note|record)\s+(?:entr(?:y|ies)|search|book|of|for|from|about|since|history)\b(?!:)", re.I
)
_NOUN = r"(?:log ?(?:book)? )?(?:entry|note|record)|запис(?:ь|и|ью)|заметк[аиуе]"
_WHICH = (
    rf"(?:(?:(?:{_NOUN})(?: журнала)? ?(?:number|no\.?|номер|#|№)?|#|№) ?(?P<number>\d{{1,15}})\b"
    rf"|(?:my|the|that|мо[юей]+|сво[юей]+)? ?(?:last|previous|latest|последн\w+|предыдущ\w+) (?:{_NOUN})\b)"
)
_LINKED = re.compile(
    r"(?:(?P<corrects>correct|correction|amend|amendment|fix|edit|исправ(?:ь|ьте|ить|ление)|поправ(?:ь|ьте|ить|ка))"
    r"|(?P<tags>tag|пометь(?:те)?|добавь(?:те)? тег(?= к))|(?P<files>attach|приложи(?:те)?|прикрепи(?:те)?)"
    r"|reply|answer|comment|follow[ -]up|add|append|ответ(?:ь|ьте|ить)?|(?:про)?коммент\w+|дополн\w+|добавь(?:те)?)"
    r"(?: (?:this|it|these|это|фото|файл)(?: photos?| files?)?)?(?: (?:to|on|of|for|на|к|в))? "
    rf"{_WHICH}(?:\s+(?:with|as|to say|to read|saying|that|тег(?:ом|ами)|как|что)\b)?(?:[\s:,—.]+(?:-\s)?|$)",
    re.I,
)


@agent.hears(
    "log|logbook|elog|note|record|write|jot|remember that|document that",
    "запиши|запишите|записать|отметь|отметить|пометь|занеси|занести|зафиксируй|зафиксировать|залогируй|журнал|лог",
    "логбук|запись|заметка|пометка|отметка|протокола|запомни что",
)
def hear_note(sentence: Sentence) -> ActionRecord | None:
    text = sentence.text.strip()
    opening = next((token for index, token in enumerate(sentence.tokens) if index not in sentence.idle), None)
    asked = sentence.text[opening.start :].strip() if opening else text
    if opening and (
        verb := next((verb for verb in MISSPELT if stem(verb) in meant(opening.text) - {opening.stem}), "")
    ):
        asked = verb + asked[len(opening.text) :]
    asked = asked.removeprefix("to ")
    if (said := _BEFORE.match(asked, 0, 600)) and not _SEARCH.match(asked):
        place = _LAST_PLACE.search(asked, max(said.end(), len(asked) - 50))  # "add this and that to the log"
        note = asked[said.end() : place.start() if place and said[0].strip().isalpha() else None]
    elif ending := _AFTER.search(text, max(0, len(text) - 100)):
        note = text[: ending.start()].rstrip(" ,")
        if re.search(r"(?:^|\s)(?:не|not|don't|как|куда|что|to|i)$|^(?:how|where|как|где|кто|who) ", note, re.I):
            return None
    else:
        return None
    sentence.rest()
    if note.strip(" .!?").casefold() in ("", "it", "this", "это"):
        raise Unclear("no_text", en="What shall I write down?", ru="Что записать?")
    return ActionRecord.model_construct(text=note.strip())


@agent.hears("entry|note|record|запись|заметка|#|№")
def hear_linked(sentence: Sentence) -> ActionRecord | None:
    opening = next((token for index, token in enumerate(sentence.tokens) if index not in sentence.idle), None)
    asked = sentence.text[opening.start if opening else 0 :].strip()
    if not (said := _LINKED.match(asked, 0, 200)):
        return None
    sentence.unread.clear()
    text, link = asked[said.end() :], {"corrects" if said["corrects"] else "reply_to": int(said["number"] or -1)}
    facts: dict[str, Any] = {name: "last" if number < 0 else number for name, number in link.items()}
    if said["tags"]:
        text = " ".join(f"#{word}" for word in re.findall(r"[\w-]+", text) if word not in ("and", "и"))
    if said["files"] and not text:
        text = "Вложение" if sentence.lang == "ru" else "Attachment"
    if not text:
        raise Unclear("no_text", en="What shall I write down?", ru="Что записать?")
    return ActionRecord.model_construct(text=text, **facts)
