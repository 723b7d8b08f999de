"""Taking dictation."""

import re

from pydantic import Field

from sava.commands.calls import Call
from sava.core.facility import FACILITY
from sava.core.notes import NoteRecorded
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.subsystems import OTHER, Subsystems
from sava.core.values import Refused, Text, Unclear
from sava.core.words.sentence import Sentence
from sava.services.agents.secretary import agent

# Matched on the raw text, since a note keeps the person's own spelling and punctuation.
_PLACE = r"(?:\s+(?:in|into|to) the log(?:book)?|\s+в журнал)?"
_ASK = r"(?:please\s+|пожалуйста,?\s+)?(?:log|note|record|write down|запиши(?:те)?|отметь|занеси)"
_BEFORE = re.compile(rf"\s*{_ASK}{_PLACE}(?:,?\s+(?:that|что)\b|\s+this(?=:))?(?:[\s:,—]+|$)(.*)", re.I | re.S)
_AFTER = re.compile(rf"(.*?)[\s,;—-]+{_ASK}(?:\s+(?:it|this|that|это))?{_PLACE}(?:,? please)?[\s.!]*", re.I | re.S)


class ActionRecord(Args):
    """Write down in the logbook what a person says happened. It changes nothing on the machine."""

    text: str = Field(min_length=1, max_length=20_000, pattern=r"\S")
    subsystem: str | None = Field(default=None, description="By default, the one that the text mentions.")


@agent.hears("log|note|record|write down", "запиши|запишите|отметь|занеси")
def hear_note(sentence: Sentence) -> ActionRecord | None:
    if not (said := _BEFORE.fullmatch(sentence.text) or _AFTER.fullmatch(sentence.text)):
        return None
    sentence.rest()
    if said[1].strip(" .!").casefold() in ("", "it", "this", "это"):
        raise Unclear("no_text", en="What shall I write down?", ru="Что записать?")
    return ActionRecord.model_construct(text=said[1].strip())


@agent.tool(Role.OPERATOR, Text(en="Log: the klystron tripped", ru="Запиши: отключился клистрон"))
async def action_record(args: ActionRecord, call: Call) -> Reply:
    subsystems = (await call.site.state(FACILITY))[Subsystems]
    subsystem = args.subsystem or subsystems.of_text(args.text)
    if subsystem not in (*subsystems.all, OTHER):
        known = ", ".join((*subsystems.all, OTHER))
        raise Refused("no_subsystem", en=f"The subsystems are: {known}.", ru=f"Есть такие подсистемы: {known}.")
    note = NoteRecorded(id=call.id, text=args.text, subsystem=subsystem, files=call.record.event.files)
    await call.site.once(note, call.origin)
    filed = f"({subsystems.title(subsystem)(call.lang)}, {call.actor}): {args.text}"
    return say(call.t(f"Logged {filed}", f"Записано в журнал {filed}"))
