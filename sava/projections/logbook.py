"""The logbook: one numbered entry for each confirmed action, each dictated note and each accepted shift."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import accumulate
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Column, Connection, Index, Integer, Table, select, text

from sava.core.channels import Reading, show
from sava.core.envelope import EnvelopeProposed
from sava.core.events import Record
from sava.core.notes import NoteRecorded
from sava.core.outcomes import OUTCOMES
from sava.core.reply import File
from sava.core.runs import Change, Outcome, RunEnded, RunFinished, RunInterrupted, RunStarted
from sava.core.shifts import ShiftAccepted
from sava.core.subsystems import OTHER
from sava.core.values import LANGS, Refused, Value
from sava.projections.olog import Mirrored, states
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata
from sava.projections.terms import entry_terms, exact, indexed

Kind = Literal["action", "note", "handover"]  # what SAVA measured, what a person said, or who took a shift over
PROPOSALS_KEPT = 300
BACKDATED = text("happened_at <> at")
MOST_LISTED_BYTES = 2_000_000


def _where_given(name: str) -> Index:
    given = text(f"{name} IS NOT NULL")
    return Index(f"entries_by_{name}", name, sqlite_where=given, postgresql_where=given)


entries = Table(
    "entries",
    metadata,
    key("number"),
    Column("seq", BigInteger),
    Column("at", Moment),
    Column("happened_at", Moment),
    *(Column(name, Words) for name in ("kind", "operator", "subsystem", "text", "run", "outcome", "asked_by")),
    Column("writes", Integer),
    Column("reply_to", BigInteger),
    Column("corrects", BigInteger),
    *(Column(name, JSON) for name in ("confirmed_by", "channels", "files", "tags", "measured")),
    Index("entries_by_time", "at", "kind"),
    Index("entries_backdated", "happened_at", sqlite_where=BACKDATED, postgresql_where=BACKDATED),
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
    olog: Mirrored | None = None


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
    numbers, mirrored = [row["number"] for row in found], {}
    later: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    if found:
        mirrored = states(connection, numbers)
        for field, link in (("replies", entries.c.reply_to), ("corrected_by", entries.c.corrects)):
            for earlier, number in sorted(connection.execute(select(link, entries.c.number).where(link.in_(numbers)))):
                later[earlier][field].append(number)
    rows = zip(numbers, found, strict=True)
    return [Entry.model_validate({**row, **later.get(n, {}), "olog": mirrored.get(n)}) for n, row in rows]


def numbered(connection: Connection, number: int) -> Entry:
    if not (found := find(connection, entries.c.number == number)):
        raise Refused("no_entry", en=f"There is no logbook entry {number}.", ru=f"В журнале нет записи {number}.")
    return found[0]


def latest_that_fit(found: list[Entry]) -> list[Entry]:
    """A reply is an event, and so has a largest size."""
    sizes = accumulate(2 * len(entry.text) + 150 * len(entry.channels) for entry in reversed(found))
    return found[-max(1, sum(size <= MOST_LISTED_BYTES for size in sizes)) :]
