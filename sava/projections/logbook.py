"""The logbook: one numbered entry for each confirmed action and each dictated note."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Column, Connection, Integer, Table, select

from sava.core.channels import show
from sava.core.events import Record
from sava.core.facility import About
from sava.core.notes import NoteRecorded
from sava.core.outcomes import OUTCOMES, changes_table
from sava.core.reply import Block, File, table
from sava.core.runs import Change, Outcome, RunEnded, RunFinished, RunInterrupted
from sava.core.values import Lang, Value
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

entries = Table(
    "entries",
    metadata,
    key("number"),
    Column("seq", BigInteger),
    Column("at", Moment, index=True),
    Column("kind", Words),
    Column("operator", Words),
    Column("subsystem", Words),
    Column("text", Words),
    Column("run", Words, index=True),
    Column("outcome", Words),
    Column("writes", Integer),
    Column("confirmed_by", JSON),
    Column("channels", JSON),
    Column("files", JSON),
)


class Entry(Value):
    number: int
    seq: int
    at: datetime
    kind: Literal["action", "note"]  # what SAVA measured, or what a person said
    operator: str
    subsystem: str
    text: str
    run: str | None
    outcome: Outcome | None
    writes: int
    confirmed_by: tuple[str, ...]
    channels: tuple[Change, ...]
    files: tuple[File, ...] = ()


def _insert(record: Record[Any], rows: Rows, **entry: Any) -> None:
    common = {"seq": record.seq, "at": record.at, "operator": record.actor, "subsystem": record.event.subsystem}
    rows.insert(entries, number=rows.count("entries"), **common, **entry)


@folds(NoteRecorded)
def _note(record: Record[NoteRecorded], rows: Rows) -> None:
    text, files = record.event.text, [file.model_dump() for file in record.event.files]
    _insert(record, rows, kind="note", text=text, writes=0, confirmed_by=[], channels=[], files=files)


@folds(RunFinished, RunInterrupted)
def _action(record: Record[RunEnded], rows: Rows) -> None:
    ended, lang = record.event, record.event.reply.lang
    moves = [f"{c.pv} {show(c.start)} → {show(c.to, c.units, lang)}" for c in ended.changes[:3]]
    result = ended.summary(lang) if ended.summary else ", ".join(moves + ["…"] * (len(ended.changes) > 3))
    parts = ended.purpose(lang), OUTCOMES[ended.outcome](lang), result, ended.problem(lang) if ended.problem else ""
    _insert(
        record,
        rows,
        kind="action",
        text=". ".join(filter(None, parts)),
        run=ended.run,
        outcome=ended.outcome,
        writes=sum(change.writes for change in ended.changes),
        confirmed_by=ended.confirmed_by,
        channels=[change.model_dump() for change in ended.changes],
        files=[],
    )


def find(connection: Connection, *conditions: Any, limit: int | None = None) -> list[Entry]:
    """The latest entries that meet the conditions, oldest first."""
    latest = select(entries).where(*conditions).order_by(entries.c.number.desc()).limit(limit)
    return [Entry.model_validate(dict(row)) for row in connection.execute(latest).mappings()][::-1]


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
