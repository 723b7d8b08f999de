"""The logbook: one numbered entry for each confirmed action, each dictated note and each accepted shift."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Column, Connection, Index, Integer, Table, select, text

from sava.core.channels import Reading, show
from sava.core.envelope import EnvelopeProposed
from sava.core.events import Record
from sava.core.facility import About
from sava.core.notes import NoteRecorded
from sava.core.outcomes import OUTCOMES, changes_table
from sava.core.reply import Block, File, table
from sava.core.runs import Change, Outcome, RunEnded, RunFinished, RunInterrupted, RunStarted
from sava.core.shifts import ShiftAccepted
from sava.core.subsystems import OTHER
from sava.core.values import LANGS, Lang, Value
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata
from sava.projections.terms import entry_terms, exact, indexed

Kind = Literal["action", "note", "handover"]  # what SAVA measured, what a person said, or who took a shift over
PROPOSALS_KEPT = 300


def _where_given(name: str) -> Index:
    given = text(f"{name} IS NOT NULL")
    return Index(f"entries_by_{name}", name, sqlite_where=given, postgresql_where=given)


entries = Table(
    "entries",
    metadata,
    key("number"),
    Column("seq", BigInteger),
    Column("at", Moment, index=True),
    Column("happened_at", Moment, index=True),
    *(Column(name, Words) for name in ("kind", "operator", "subsystem", "text", "run", "outcome", "asked_by")),
    Column("writes", Integer),
    Column("reply_to", BigInteger),
    Column("corrects", BigInteger),
    *(Column(name, JSON) for name in ("confirmed_by", "channels", "files", "tags", "measured")),
    *map(_where_given, ("run", "reply_to", "corrects")),
)


class Entry(Value):
    number: int
    seq: int
    at: datetime  # when it was written
    happened_at: datetime
    kind: Kind
    operator: str
    subsystem: str
    text: str
    run: str | None
    outcome: Outcome | None
    asked_by: str | None
    writes: int
    confirmed_by: tuple[str, ...]
    channels: tuple[Change, ...]
    files: tuple[File, ...]
    tags: tuple[str, ...]
    measured: tuple[Reading, ...]  # beside a note, which is only a claim
    reply_to: int | None
    corrects: int | None
    replies: tuple[int, ...] = ()
    corrected_by: tuple[int, ...] = ()


_BLANK = {"writes": 0, "confirmed_by": (), "channels": (), "files": (), "tags": (), "measured": ()}


def _insert(record: Record[Any], rows: Rows, words: str, exactly: Iterable[str], **entry: Any) -> None:
    number = rows.count("entries")
    common = {"number": number, "seq": record.seq, "at": record.at, "happened_at": record.at, "operator": record.actor}
    rows.insert(entries, **_BLANK | common | entry)
    filed = exact("by", record.actor), exact("kind", entry["kind"]), exact("in", entry["subsystem"])
    rows.insert(entry_terms, rowid=number, terms=indexed(words, (*filed, *exactly)))


@folds(NoteRecorded)
def _note(record: Record[NoteRecorded], rows: Rows) -> None:
    note = record.event
    named = (*(file.name for file in note.files), *(reading.pv for reading in note.measured))
    _insert(
        record,
        rows,
        " ".join((note.text, *note.tags, *named)),
        (*(exact("tag", tag) for tag in note.tags), *(exact("has", "file") for _ in note.files)),
        kind="note",
        subsystem=note.subsystem,
        text=note.text,
        happened_at=note.happened_at or record.at,
        reply_to=note.reply_to,
        corrects=note.corrects,
        tags=note.tags,
        files=[file.model_dump() for file in note.files],
        measured=[reading.model_dump(mode="json") for reading in note.measured],
    )


@folds(ShiftAccepted)
def _handover(record: Record[ShiftAccepted], rows: Rows) -> None:
    said = record.event.text
    words = f"{said} shift accepted handover смена принята"
    _insert(record, rows, words, (), kind="handover", subsystem=OTHER, text=said)


@folds(EnvelopeProposed)
def _proposed(record: Record[EnvelopeProposed], rows: Rows) -> None:
    """One operator may confirm what another asked for."""
    askers = rows.memory.setdefault("askers", {})
    askers[record.event.id] = record.actor
    if len(askers) > PROPOSALS_KEPT:
        del askers[next(iter(askers))]


@folds(RunStarted)
def _started(record: Record[RunStarted], rows: Rows) -> None:
    rows.memory["asker"] = rows.memory.get("askers", {}).pop(record.event.run, None)


@folds(RunFinished, RunInterrupted)
def _action(record: Record[RunEnded], rows: Rows) -> None:
    ended, lang, asker = record.event, record.event.reply.lang, rows.memory.get("asker")
    moves = [f"{c.pv} {show(c.start)} → {show(c.to, c.units, lang)}" for c in ended.changes[:3]]
    result = ended.summary(lang) if ended.summary else ", ".join(moves + ["…"] * (len(ended.changes) > 3))
    parts = ended.purpose(lang), OUTCOMES[ended.outcome](lang), result, ended.problem(lang) if ended.problem else ""
    told = [words for words in (ended.purpose, OUTCOMES[ended.outcome], ended.summary, ended.problem) if words]
    pvs, people = [change.pv for change in ended.changes], filter(None, (asker, *ended.confirmed_by))
    _insert(
        record,
        rows,
        " ".join((*(words(each) for words in told for each in LANGS), *pvs)),
        (*(exact(kind, pv) for pv in pvs for kind in ("pv", "wrote")), *(exact("by", name) for name in people)),
        kind="action",
        subsystem=ended.subsystem,
        text=". ".join(filter(None, parts)),
        run=ended.run,
        outcome=ended.outcome,
        asked_by=asker,
        writes=sum(change.writes for change in ended.changes),
        confirmed_by=ended.confirmed_by,
        channels=[change.model_dump() for change in ended.changes],
    )


def find(connection: Connection, *conditions: Any, limit: int | None = None) -> list[Entry]:
    """The latest entries that meet the conditions, oldest first."""
    latest = select(entries).where(*conditions).order_by(entries.c.number.desc()).limit(limit)
    found = connection.execute(latest).mappings().all()[::-1]
    later: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for field, link in (("replies", entries.c.reply_to), ("corrected_by", entries.c.corrects)) if found else ():
        linking = select(link, entries.c.number).where(link.in_([row["number"] for row in found]))
        for earlier, number in sorted(connection.execute(linking).tuples()):
            later[earlier][field].append(number)
    return [Entry.model_validate({**row, **later.get(row["number"], {})}) for row in found]


def tell_entries(found: list[Entry], about: About) -> Block:
    def told(entry: Entry) -> str:
        return " ".join((*entry.text.split(), *(f"[{file.name}]" for file in entry.files)))

    return table((), ((f"#{e.number}", about.clock(e.at), e.operator, e.subsystem, told(e)) for e in found))


def tell_entry(entry: Entry, about: About, lang: Lang) -> list[Block]:
    blocks: list[Block] = [f"#{entry.number}  {about.clock(entry.at)}  {entry.operator}  {entry.subsystem}", entry.text]
    if entry.kind == "action":
        who = ", ".join(entry.confirmed_by)
        en = f"Run {entry.run}, confirmed by {who}. Writes: {entry.writes}."
        blocks.append(f"Запуск {entry.run}, подтверждение: {who}. Записей: {entry.writes}." if lang == "ru" else en)
    return [*blocks, changes_table(entry.channels, lang)] if entry.channels else [*blocks, *entry.files]
