"""Answering "has this happened before?" from the alarms that SAVA saw and the notes that people wrote."""

from typing import NamedTuple

from sqlalchemy import Connection

from sava.commands.calls import Call
from sava.core.facility import FACILITY, About
from sava.core.incidents import INCIDENTS, Incident
from sava.core.reply import Block, Reply, say
from sava.core.talk import TALKS, Talk
from sava.core.values import Unclear
from sava.core.words import finder
from sava.projections import alarms
from sava.projections.alarms import Alarm
from sava.projections.entry_words import tell_alarms, tell_entries
from sava.projections.logbook import Entry
from sava.projections.search import Span, exists, search, with_corrections
from sava.projections.terms import exact
from sava.projections.views import Views
from sava.services.agents.secretary import claims
from sava.services.agents.secretary.notes import entry_of
from sava.services.agents.secretary.vocabulary import HAPPENINGS, Phrase
from sava.services.agents.secretary.wording import Group, understand

MOST_SHOWN, MOST_WORDS, MOST_CHANNELS = 10, 6, 200
NOTES: list[Phrase] = [(exact("kind", "note"),)]


class Matter(NamedTuple):
    title: str
    text: str = ""
    pvs: tuple[str, ...] = ()
    kind: str = ""  # of alarm
    entry: Entry | None = None
    incident: int = 0


def _of_incident(incident: Incident, call: Call) -> Matter:
    first, number = incident.first, incident.number
    title = f"{call.t('incident', 'инцидент')} {number}, {first.pv} {first.text(call.lang)}"
    return Matter(title, pvs=(first.pv,), kind=first.kind, incident=number)


async def _last_at_issue(call: Call) -> Matter:
    """What the person has just spoken of, unless an incident has opened since; or else the newest trouble."""
    site, turn = call.site, call.record.event.turn
    talk, board = (await site.state(TALKS)).get(call.actor) or Talk(), await site.state(INCIDENTS)
    last = next((one for one in reversed(talk.exchanges) if one.reply and one.request.turn != turn), None)
    said, replied = last.reply if last and last.reply else Reply(), last and await site.log.last(last.request.subject)
    incidents = sorted((*board.closed.values(), *board.open.values()), key=lambda i: (not i.closed_at, i.number))
    since = [one for one in board.open.values() if replied and one.opened_at > replied.at]
    shown = [
        one for one in incidents if isinstance(it := said.data.get("incident"), dict) and it["number"] == one.number
    ]
    if meant := since or shown or [one for one in incidents if set(said.pvs) & set(one.pvs)]:
        return _of_incident(meant[-1], call)
    if said.pvs:
        return Matter(", ".join(said.pvs[:3]), pvs=said.pvs[:MOST_CHANNELS])
    number = said.data.get("entry") if said.calls and said.calls[-1].tool in ("ActionRecord", "LogSearch") else None
    views = await site.port(Views)
    notes = [await entry_of(call, number)] if number else await views.query(lambda c: search(c, [NOTES], Span(), 1))
    if incidents and not number and not (notes and notes[0].at > incidents[-1].opened_at):
        return _of_incident(incidents[-1], call)
    if not notes:
        raise Unclear("what", en="Has what happened before?", ru="Что именно искать?")
    return Matter(f"#{notes[0].number}, {' '.join(notes[0].text.split())[:100]}", notes[0].text, entry=notes[0])


async def _channels(call: Call, text: str) -> tuple[str, ...]:
    """Of "the klystron" too, since any of them may have been in alarm."""
    sentence = await claims.read_text(call, text)
    sentence.take_all(HAPPENINGS)
    try:
        return claims.whole_devices(sentence, finder.channels(sentence)[:MOST_CHANNELS])[:MOST_CHANNELS]
    except Unclear:
        return ()


def _shared(connection: Connection, groups: list[Group], span: Span, before: int) -> list[Group]:
    """No two notes have all their words in common, so keep those that still find one, the weightiest first."""
    kept: list[Group] = []
    for group in sorted(groups, key=lambda group: not group.known)[:MOST_WORDS]:
        if exists(connection, [NOTES, *(one.ways for one in (*kept, group))], span, before):
            kept.append(group)
    return kept if len(kept) >= min(2, len(groups)) else []


async def precedents(call: Call, text: str, pvs: tuple[str, ...], span: Span) -> Reply:
    matter = Matter(text or ", ".join(pvs[:3]), text, pvs) if text or pvs else await _last_at_issue(call)
    wanted, note, a = await understand(call, matter.text), matter.entry, alarms.alarms.c
    channels = matter.pvs or wanted.pvs or await _channels(call, matter.text)
    groups = wanted.groups or [Group("", [(exact("pv", pv),) for pv in channels])] * bool(channels)
    alike = [a.pv.in_(channels), a.incident != matter.incident, span.holds(a.began_at)]
    alike += [a.kind == matter.kind] if matter.kind else [a.severity > 0] if matter.text else []
    alike += [a.ended_at < note.happened_at - claims.SAME_EVENT] if note else []

    def look(connection: Connection) -> tuple[list[Group], list[Entry], list[Alarm], int]:
        kept = _shared(connection, groups, span, note.number) if note else groups
        query = [NOTES, *(group.ways for group in kept)]
        found = search(connection, query, span, MOST_SHOWN, note.number if note else None) if kept else []
        return kept, with_corrections(connection, found), *alarms.by_incident(connection, *alike, limit=MOST_SHOWN)

    kept, found, raised, count = await (await call.site.port(Views)).query(look)
    about = (await call.site.state(FACILITY))[About]
    blocks: list[Block] = [call.t(f"Looked for: {matter.title}.", f"Поиск: {matter.title}.")]
    if raised:
        en, ru = f"Measured by SAVA. Incidents on these channels: {count}.", f"По данным SAVA, инцидентов: {count}."
        blocks += [call.t(en, ru), tell_alarms(raised, about, call.lang)]
    if found:
        shared = f" ({words})" if (words := ", ".join(group.said for group in kept)) else ""
        lead = call.t(f"Claimed in notes{shared}:", f"Со слов людей{shared}:")
        blocks += [lead, tell_entries(found, about, call.lang, kinds=False)]
    if not (raised or found):
        blocks.append(call.t("No earlier alarm or note is like it.", "Похожих тревог и заметок раньше не было."))
    listed: dict[str, list[Entry] | list[Alarm]] = {"entries": found, "alarms": raised}
    data = {name: [one.model_dump(mode="json") for one in ones] for name, ones in listed.items()}
    return say(*blocks, data=data | {"incidents": count})
