"""Every incident that there has been, kept as its events."""

from datetime import datetime

from sqlalchemy import BigInteger, Column, Connection, Table, select

from sava.core.events import Origin, Record, Stored, decode, encode
from sava.core.incidents import Incident, IncidentClosed, IncidentEvent, IncidentOpened, onset
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

events = Table(
    "incident_events",
    metadata,
    key("seq"),
    Column("number", BigInteger, index=True),
    Column("at", Moment),
    Column("body", Words),
)
incidents = Table(
    "incidents",
    metadata,
    key("number"),
    Column("opened_at", Moment, index=True),
    Column("closed_at", Moment),
    Column("first_pv", Words),
    Column("title", Words),
    Column("subsystem", Words),
)


@folds(IncidentOpened)
def _opened(record: Record[IncidentOpened], rows: Rows) -> None:
    first = min(record.event.signs, key=onset)
    facts = {"first_pv": first.pv, "title": f"{first.pv}: {first.text.en}", "subsystem": first.subsystem}
    rows.insert(incidents, number=record.event.number, opened_at=record.at, **facts)


@folds(IncidentClosed)
def _closed(record: Record[IncidentClosed], rows: Rows) -> None:
    rows.update(incidents, {"number": record.event.number}, closed_at=record.at)


@folds(IncidentEvent)
def _happened(record: Record[IncidentEvent], rows: Rows) -> None:
    event, origin = record.event, Origin(record.actor, record.correlation, record.causation)
    body = encode(event, origin, record.id, record.at).decode()
    rows.insert(events, seq=record.seq, number=event.number, at=record.at, body=body)


def numbered(connection: Connection, numbers: list[int]) -> list[Incident]:
    found: dict[int, Incident] = {}
    for row in connection.execute(select(events).where(events.c.number.in_(numbers)).order_by(events.c.seq)):
        record = decode(Stored(row.seq, "", row.body.encode()))
        found.setdefault(row.number, Incident(row.number, record.at)).apply(record)
    return list(found.values())


def between(connection: Connection, start: datetime, end: datetime, limit: int) -> list[Incident]:
    """The last `limit` incidents that were opened in this time, oldest first."""
    opened = select(incidents.c.number).where(incidents.c.opened_at.between(start, end))
    return numbered(connection, list(connection.scalars(opened.order_by(incidents.c.number.desc()).limit(limit))))
