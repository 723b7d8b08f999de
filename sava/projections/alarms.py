"""Every alarm and anomaly of every incident, with its beginning and its end."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Index, Integer, Table, func, select

from sava.core.events import Record
from sava.core.incidents import IncidentClosed, SignsAdded, SignsCleared
from sava.core.values import Value
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

alarms = Table(
    "alarms",
    metadata,
    key("number"),
    Column("seq", BigInteger),
    Column("incident", BigInteger, index=True),
    Column("began_at", Moment, index=True),
    Column("ended_at", Moment, index=True),
    Column("severity", Integer),  # 0 for an anomaly
    *(Column(name, Words) for name in ("key", "pv", "kind", "subsystem", "text", "text_ru")),
    Index("alarms_by_pv", "pv", "began_at"),
)


class Alarm(Value):
    incident: int
    began_at: datetime
    ended_at: datetime | None
    severity: int
    pv: str
    kind: str
    subsystem: str
    text: str
    text_ru: str


@folds(SignsAdded)
def _began(record: Record[SignsAdded], rows: Rows) -> None:
    incident = record.event.number
    for sign in record.event.signs:
        if sign.personal:  # one person's own watch is not the facility's trouble
            continue
        number, passing = rows.count("alarms"), sign.kind == "outlier"
        facts = {"key": sign.key, "pv": sign.pv, "kind": sign.kind, "subsystem": sign.subsystem}
        words = {"text": sign.text.en, "text_ru": sign.text.ru, "severity": int(sign.severity)}
        span = {"began_at": sign.began_at, "ended_at": sign.began_at if passing else None}
        rows.insert(alarms, number=number, seq=record.seq, incident=incident, **facts, **words, **span)
        if not passing:
            active = rows.memory.setdefault("active_alarms", {}).setdefault(str(incident), {})
            active.setdefault(sign.key, []).append(number)


@folds(SignsCleared, IncidentClosed)
def _ended(record: Record[SignsCleared | IncidentClosed], rows: Rows) -> None:
    event, by_incident = record.event, rows.memory.get("active_alarms", {})
    active = by_incident.get(str(event.number), {})
    for cleared in event.keys if isinstance(event, SignsCleared) else list(active):
        for number in active.pop(cleared, ()):
            rows.update(alarms, {"number": number}, ended_at=record.at)
    if not active:
        by_incident.pop(str(event.number), None)


def find(connection: Connection, *conditions: Any, limit: int | None = None) -> list[Alarm]:
    """The latest that meet the conditions, oldest first."""
    columns = select(*(alarms.c[name] for name in Alarm.model_fields))
    latest = columns.where(*conditions).order_by(alarms.c.began_at.desc(), alarms.c.number.desc()).limit(limit)
    return [Alarm.model_validate(dict(row)) for row in connection.execute(latest).mappings()][::-1]


def by_incident(connection: Connection, *conditions: Any, limit: int) -> tuple[list[Alarm], int]:
    """The first such alarm of each of the latest incidents, and how many incidents have one."""
    c = alarms.c
    each = select(c.incident).where(*conditions).distinct()
    latest = connection.scalars(each.order_by(c.incident.desc()).limit(limit)).all()
    if not latest:
        return [], 0
    order = func.row_number().over(partition_by=c.incident, order_by=(c.began_at, c.number))
    ranked = select(c.number, order.label("place")).where(c.incident.in_(latest), *conditions).subquery()
    firsts = find(connection, c.number.in_(select(ranked.c.number).where(ranked.c.place == 1)))
    return firsts, connection.scalar(select(func.count()).select_from(each.subquery())) or 0


def time_in_alarm(found: list[Alarm], start: datetime, end: datetime) -> timedelta:
    """Alarms that overlap count once."""
    total, reached = timedelta(), start
    for alarm in found:
        began, ended = max(alarm.began_at, reached), min(alarm.ended_at or end, end)
        if ended > began:
            total, reached = total + (ended - began), ended
    return total
