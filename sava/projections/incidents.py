"""Every incident that there has been, kept as its events."""

from datetime import datetime

from sqlalchemy import BigInteger, Boolean, Column, Connection, Table, select

from sava.core.events import Origin, Record, Stored, decode, encode
from sava.core.incidents import Incident, IncidentEvent, IncidentOpened
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

events = Table(
    "incident_events",
    metadata,
    key("seq"),
    Column("number", BigInteger, index=True),
    Column("at", Moment, index=True),
    Column("opens", Boolean),
    Column("body", Words),
)


@folds(IncidentEvent)
def _happened(record: Record[IncidentEvent], rows: Rows) -> None:
    event, origin = record.event, Origin(record.actor, record.correlation, record.causation)
    body, opens = encode(event, origin, record.id, record.at).decode(), isinstance(event, IncidentOpened)
    rows.insert(events, seq=record.seq, number=event.number, at=record.at, opens=opens, body=body)


def numbered(connection: Connection, numbers: list[int]) -> list[Incident]:
    found: dict[int, Incident] = {}
    for row in connection.execute(select(events).where(events.c.number.in_(numbers)).order_by(events.c.seq)):
        record = decode(Stored(row.seq, "", row.body.encode()))
        found.setdefault(row.number, Incident(row.number, record.at)).apply(record)
    return list(found.values())


def between(connection: Connection, start: datetime, end: datetime, limit: int) -> list[Incident]:
    """The last `limit` incidents that were opened in this time, oldest first."""
    opened = select(events.c.number).where(events.c.opens, events.c.at.between(start, end))
    return numbered(connection, list(connection.scalars(opened.order_by(events.c.seq.desc()).limit(limit))))
