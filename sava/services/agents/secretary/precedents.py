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
from sava.projections import alarms, logbook
from sava.projections.alarms import Alarm
from sava.projections.entry_words import tell_alarms, tell_entries
from sava.projections.logbook import Entry, entries
from sava.projections.search import Span, exists, search, with_corrections
from sava.projections.terms import exact
from sava.projections.views import Views
from sava.services.agents.secretary import claims
from sava.services.agents.secretary.vocabulary import HAPPENINGS
from sava.services.agents.secretary.wording import Group, understand

MOST_SHOWN, MOST_WORDS, MOST_CHANNELS = 10, 6, 200
NOTES = [(exact("kind", "note"),)]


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
    """What the person has just spoken of; failing that, the newest of the incidents and the notes."""
    site, turn = call.site, call.record.event.turn
    talk, board = (await site.state(TALKS)).get(call.actor) or Talk(), await site.state(INCIDENTS)
    said = next((one.reply for one in reversed(talk.exchanges) if one.reply and one.request.turn != turn), Reply())
    incidents = sorted((*board.closed.values(), *board.open.values()), key=lambda i: (not i.closed_at, i.number))
    if about_these := [incident for incident in incidents if set(said.pvs) & set(incident.pvs)]:
        return _of_incident(about_these[-1], call)
    if said.pvs:
        return Matter(", ".join(said.pvs[:3]), pvs=said.pvs[:MOST_CHANNELS])
    seq = said.data.get("seq")

    def last_note(connection: Connection) -> list[Entry]:
        shown = [entry["number"] for entry in said.data.get("entries", ()) if entry["seq"] == seq]
        own = [[(exact("by", call.actor),)]] if seq else []
        return logbook.find(connection, entries.c.number.in_(shown)) or search(connection, [NOTES, *own], Span(), 1)

    notes = await (await site.port(Views)).query(last_note)
    if incidents and not (notes and (notes[0].at > incidents[-1].opened_at or "entries" in said.data)):
        return _of_incident(incidents[-1], call)
    if not notes:
        raise Unclear("what", en="Has what happened before?", ru="Что именно искать?")
    note = notes[0]
    return Matter(f"#{note.number}, {' '.join(note.text.split())[:100]}", note.text, entry=note)


async def _channels(call: Call, text: str) -> tuple[str, ...]:
    """Of "the klystron" too, since any of them may have been in alarm."""
    sentence = await claims.read_text(call, text)
    sentence.take_all(HAPPENINGS)
    try:
        return finder.channels(sentence)[:MOST_CHANNELS]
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
    blocks: list[Block] = [call.t(f"Looked for: {matter.title}.", f"Искала: {matter.title}.")]
    if raised:
        en, ru = f"Measured by SAVA. Incidents on these channels: {count}.", f"По данным SAVA, инцидентов: {count}."
        blocks += [call.t(en, ru), tell_alarms(raised, about, call.lang)]
    if found:
        shared = f" ({words})" if (words := ", ".join(group.said for group in kept)) else ""
        lead = call.t(f"Claimed in notes{shared}:", f"Со слов людей{shared}:")
        blocks += [lead, tell_entries(found, about, call.lang, kinds=False)]
    if not (raised or found):
        blocks.append(call.t("No earlier alarm or note is like it.", "Похожих тревог и заметок раньше не было."))
    listed = {"entries": found, "alarms": raised}
    data = {name: [one.model_dump(mode="json") for one in ones] for name, ones in listed.items()}
    return say(*blocks, data=data | {"incidents": count})
