"""The shift summary: what is still open, what was done, and what was refused."""

from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, Table, func, select

from sava.core.events import Record
from sava.core.facility import About
from sava.core.people import RequestRefused
from sava.core.reply import Block, table
from sava.core.runs import EnvelopeVoided, Machine
from sava.core.turns import ToolRefused
from sava.core.values import Lang, Text, Value
from sava.projections import logbook
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

MOST_SHOWN = 500

refusals = Table(
    "refusals",
    metadata,
    key("seq"),
    Column("at", Moment, index=True),
    *(Column(name, Words) for name in ("operator", "action", "code", "text", "text_ru")),
)


@folds(ToolRefused, RequestRefused, EnvelopeVoided)
def _refusal(record: Record[Any], rows: Rows) -> None:
    event, problem = record.event, record.event.problem
    action = event.tool if isinstance(event, ToolRefused) else getattr(event, "action", "run")
    words = {"code": problem.code, "text": problem.en, "text_ru": problem.ru}
    rows.insert(refusals, seq=record.seq, at=record.at, operator=record.actor, action=action, **words)


class Refusal(Value):
    seq: int
    at: datetime
    operator: str
    action: str
    code: str
    text: str
    text_ru: str


class OpenRun(Value):
    id: str
    state: str  # "running" or "interrupted"
    operator: str
    purpose: Text
    started: datetime


class Shift(Value):
    """The lists hold the latest `MOST_SHOWN`; the counts are whole."""

    start: datetime
    end: datetime
    open_runs: list[OpenRun]
    entries: list[logbook.Entry]
    refusals: list[Refusal]
    incidents: list[dict[str, Any]] = []
    runs: int
    notes: int
    refused: int


def open_runs(machine: Machine) -> list[OpenRun]:
    if (run := machine.run) is None:
        return []
    state, started = "interrupted" if run.interrupted else "running", run.started
    return [OpenRun(id=run.id, state=state, operator=started.actor, purpose=started.event.purpose, started=started.at)]


def summarise(connection: Connection, machine: Machine, start: datetime, end: datetime) -> Shift:
    logged, refused = logbook.entries.c.at.between(start, end), refusals.c.at.between(start, end)
    kind = logbook.entries.c.kind
    counts = {row[0]: row[1] for row in connection.execute(select(kind, func.count()).where(logged).group_by(kind))}
    latest = select(refusals).where(refused).order_by(refusals.c.seq.desc()).limit(MOST_SHOWN)
    return Shift(
        start=start,
        end=end,
        open_runs=open_runs(machine),
        entries=logbook.find(connection, logged, limit=MOST_SHOWN),
        refusals=[Refusal.model_validate(dict(row)) for row in connection.execute(latest).mappings()][::-1],
        runs=counts.get("action", 0),
        notes=counts.get("note", 0),
        refused=connection.scalar(select(func.count()).where(refused)) or 0,
    )


def tell_shift(shift: Shift, about: About, lang: Lang) -> list[Block]:
    def t(en: str, ru: str) -> str:
        return ru if lang == "ru" else en

    span = f"{about.clock(shift.start)} — {about.clock(shift.end)}"
    blocks: list[Block] = [
        t(
            f"Shift {span}. Runs: {shift.runs}, notes: {shift.notes}, refusals: {shift.refused}.",
            f"Смена {span}. Запусков: {shift.runs}, заметок: {shift.notes}, отказов: {shift.refused}.",
        )
    ]
    for run in shift.open_runs:
        state = t("Running", "Выполняется") if run.state == "running" else t("INTERRUPTED", "ПРЕРВАН")
        blocks.append(f"{state}: {run.purpose(lang)} ({run.operator}, {run.id})")
    if shift.entries:
        blocks += [t("Logbook:", "Журнал:"), logbook.tell_entries(shift.entries, about)]
    if shift.refusals:
        rows = ((about.clock(r.at), r.operator, t(r.text, r.text_ru)) for r in shift.refusals)
        blocks += [t("Refusals:", "Отказы:"), table((), rows)]
    return blocks
