"""Every known value of every writable channel, and who gave it."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Column, Connection, Index, Integer, Table, case, func, select, text

from sava.core.channels import Scalar
from sava.core.deciders import same
from sava.core.events import Record
from sava.core.outside import FLOAT_PRECISION, ChangedOutside, SetpointsSeen, settled_value
from sava.core.reply import Move
from sava.core.runs import WriteIntended, WriteSettled
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

_OUTSIDE = text("source = 'outside'")

setpoints = Table(
    "setpoints",
    metadata,
    key("number"),
    Column("seq", BigInteger),
    Column("at", Moment, index=True),
    Column("pv", Words),
    Column("source", Words),  # "sava", "outside", or "seen" for a first value
    Column("operator", Words),
    Column("run", Words),
    Column("times", Integer),
    # [old, new], in an array because SQLite would turn a bare JSON number into a number. Either may be null.
    Column("change", JSON),
    Column("units", Words),
    Index("setpoints_by_pv", "pv", "at"),
    Index("setpoints_outside", "at", sqlite_where=_OUTSIDE, postgresql_where=_OUTSIDE),
)


class Changed(Move):
    """By a run, or outside SAVA: Channel Access does not say by whom."""

    at: datetime
    times: int
    outside: bool = False
    entry: int | None = None
    asked_by: str | None = None
    confirmed_by: tuple[str, ...] = ()


class NetChange(Move):
    writes: int
    outside: int


def _insert(record: Record[Any], rows: Rows, pv: str, source: str, *change: Scalar | None, **rest: Any) -> None:
    facts = {"seq": record.seq, "at": record.at, "pv": pv, "source": source, "change": change, "times": 1}
    rows.insert(setpoints, number=rows.count("setpoints"), **facts | rest)


@folds(WriteIntended)
def _intent(record: Record[WriteIntended], rows: Rows) -> None:
    rows.memory["old"] = record.event.old  # there is never more than one unsettled write


@folds(WriteSettled)
def _write(record: Record[WriteSettled], rows: Rows) -> None:
    event = record.event
    _insert(
        record,
        rows,
        event.pv,
        "sava",
        rows.memory.get("old"),
        settled_value(event),
        operator=record.actor,
        run=event.run,
        units=event.readings[0].units,
    )


@folds(SetpointsSeen)
def _seen(record: Record[SetpointsSeen], rows: Rows) -> None:
    for pv, value in record.event.values.items():
        _insert(record, rows, pv, "seen", None, value)


@folds(ChangedOutside)
def _outside(record: Record[ChangedOutside], rows: Rows) -> None:
    for change in record.event.changes:
        _insert(record, rows, change.pv, "outside", change.start, change.to, times=change.times, units=change.units)


def setpoints_at(connection: Connection, moment: datetime) -> dict[str, Scalar | None]:
    """None where the last write's outcome is unknown."""
    c = setpoints.c
    latest = select(func.max(c.number)).where(c.at <= moment).group_by(c.pv)
    return {pv: change[1] for pv, change in connection.execute(select(c.pv, c.change).where(c.number.in_(latest)))}


def outside(connection: Connection, *conditions: Any, limit: int) -> list[Changed]:
    """The latest changes that SAVA did not make, oldest first."""
    c = setpoints.c
    latest = select(c.at, c.pv, c.change, c.units, c.times).where(_OUTSIDE, *conditions).order_by(c.at.desc())
    return [
        Changed(pv=pv, start=old, to=new, units=units, at=at, times=times, outside=True)
        for at, pv, (old, new), units, times in reversed(connection.execute(latest.limit(limit)).all())
    ]


def net_changes(connection: Connection, start: datetime, end: datetime) -> list[NetChange]:
    """The channels that ended elsewhere than they began, or at an unknown value."""
    c, first, last = setpoints.c, setpoints.alias("earliest"), setpoints.alias("latest")
    counts = (func.sum(case((c.source == source, c.times), else_=0)).label(source) for source in ("sava", "outside"))
    ends = select(c.pv, func.min(c.number).label("low"), func.max(c.number).label("high"), *counts)
    each = ends.where(c.at.between(start, end), c.source != "seen").group_by(c.pv).subquery()
    both = select(each.c.pv, first.c.change, last.c.change, last.c.units, each.c.sava, each.c.outside)
    both = both.join(first, first.c.number == each.c.low).join(last, last.c.number == each.c.high).order_by(each.c.pv)
    return [
        NetChange(pv=pv, start=old, to=new, units=units, writes=writes, outside=others)
        for pv, (old, _), (_, new), units, writes, others in connection.execute(both)
        if not same(old, new, FLOAT_PRECISION)
    ]
