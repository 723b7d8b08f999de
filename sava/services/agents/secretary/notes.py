"""Taking dictation."""

import asyncio
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sava.commands.calls import Call
from sava.core.facility import FACILITY, About
from sava.core.notes import MOST_TAGS, NoteRecorded, Tag, When, hashtags
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say
from sava.core.subsystems import OTHER, Subsystems
from sava.core.values import Failed, Refused, Text
from sava.projections import logbook
from sava.projections.entry_words import tell_measured
from sava.projections.logbook import Entry, entries
from sava.projections.search import Span, search
from sava.projections.terms import exact
from sava.projections.views import Views
from sava.services.agents.secretary import agent, claims

LONGEST_NOTE = 20_000
Which = Annotated[int, Field(ge=1, lt=2**62)] | Literal["last"]


class ActionRecord(Args):
    """Write down in the logbook what a person says happened. It changes nothing on the machine."""

    text: str = Field(min_length=1, max_length=LONGEST_NOTE, pattern=r"\S")
    subsystem: str | None = Field(default=None, description="By default, the one that the text mentions.")
    tags: tuple[Tag, ...] = Field(default=(), max_length=MOST_TAGS, description="Besides the text's #hashtags.")
    happened_at: When | None = Field(default=None, description="By default, the time that the text gives, or now.")
    reply_to: Which | None = Field(default=None, description="The number of the entry that it answers.")
    corrects: Which | None = Field(default=None, description="The number of the note that it corrects.")

    @model_validator(mode="after")
    def _one_link(self) -> Self:
        if self.reply_to and self.corrects:
            raise ValueError("an entry is a reply or a correction, not both")
        return self


async def entry_of(call: Call, which: int | Literal["last"]) -> Entry:
    """By its number, or the caller's own last note."""
    views, own = await call.site.port(Views), [[[exact("by", call.actor), exact("kind", "note")]]]
    if which != "last":
        return await views.query(lambda connection: logbook.numbered(connection, which))
    if not (found := await views.query(lambda connection: search(connection, own, Span(), 1))):
        raise Refused("no_entry", en="You have written no note yet.", ru="У вас пока нет заметок.")
    return found[0]


def require_subsystem(subsystems: Subsystems, name: str) -> None:
    if name not in (*subsystems.all, OTHER):
        known = ", ".join((*subsystems.all, OTHER))
        raise Refused("no_subsystem", en=f"The subsystems are: {known}.", ru=f"Есть такие подсистемы: {known}.")


async def _draft(args: ActionRecord, call: Call) -> NoteRecorded:
    subsystems = (await call.site.state(FACILITY))[Subsystems]
    earlier = await entry_of(call, which) if (which := args.corrects or args.reply_to) else None
    corrected = earlier if args.corrects else None
    if corrected and corrected.kind != "note":
        raise Refused(
            "not_a_note",
            en=f"Entry {corrected.number} is SAVA's own record and can't be corrected. Reply to it instead.",
            ru=f"Запись {corrected.number} сделала сама SAVA, исправить её нельзя. Ответьте на неё.",
        )
    if args.happened_at and args.happened_at > call.record.at + claims.JUST_NOW:
        raise Refused("future", en="That time has not come yet.", ru="Это время ещё не наступило.")
    sentence = await claims.read_text(call, args.text)
    said = claims.event_time(sentence)
    # "An hour ago", repeated in a correction, still means an hour before the original.
    if corrected and said in (None, claims.event_time(await claims.read_text(call, corrected.text))):
        said = corrected.happened_at
    at = args.happened_at or said
    pvs = claims.channels(sentence)
    guesses = subsystems.of_text(args.text), subsystems.of_channels(pvs), earlier.subsystem if earlier else OTHER
    require_subsystem(subsystems, subsystem := args.subsystem or next((s for s in guesses if s != OTHER), OTHER))
    tags = dict.fromkeys((*args.tags, *hashtags(args.text), *(corrected.tags if corrected else ())))
    return NoteRecorded(
        id=call.id,
        text=args.text,
        subsystem=subsystem,
        files=call.record.event.files,
        tags=tuple(tags)[:MOST_TAGS],
        happened_at=at and min(at, call.record.at),
        reply_to=earlier.number if earlier and not corrected else None,
        corrects=corrected.number if corrected else None,
        measured=await claims.measure(call, pvs, at),
    )


async def _number(call: Call, seq: int) -> int | None:
    views = await call.site.port(Views)
    with suppress(Failed, TimeoutError):
        async with asyncio.timeout(claims.PATIENCE_S):
            return (await views.query(lambda c: logbook.find(c, entries.c.seq == seq, limit=1)))[0].number
    return None


@agent.tool(Role.OPERATOR, Text(en="Log: the klystron tripped", ru="Запиши: отключился клистрон"))
async def action_record(args: ActionRecord, call: Call) -> Reply:
    """A plain note needs no database, so it is taken even while the views are down."""
    record = await call.site.once(await _draft(args, call), call.origin)
    note, facility = record.event, await call.site.state(FACILITY)
    facts = [facility[Subsystems].title(note.subsystem)(call.lang), call.actor]
    if note.happened_at:
        facts.append(call.t("happened ", "событие ") + facility[About].clock(note.happened_at))
    if note.corrects:
        facts.append(call.t(f"corrects #{note.corrects}", f"исправляет #{note.corrects}"))
    if note.reply_to:
        facts.append(call.t(f"reply to #{note.reply_to}", f"ответ на #{note.reply_to}"))
    filed = f"({', '.join(facts)}): {note.text}"
    named = f"#{number} " if (number := await _number(call, record.seq)) else ""
    blocks: list[Block] = [call.t(f"Logged {named}{filed}", f"Записано в журнал {named}{filed}")]
    blocks += tell_measured(note.measured, note.happened_at or record.at, facility[About], call.lang)
    return say(*blocks, data=note.model_dump(mode="json") | {"entry": number})
