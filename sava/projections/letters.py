"""Dead letters: events that a handler gave up on."""

from datetime import datetime

from sqlalchemy import BigInteger, Boolean, Column, Connection, Integer, Table, select

from sava.core.events import Record
from sava.core.letters import HandlerGaveUp, LetterRetried
from sava.core.values import Value
from sava.projections.tables import Moment, Rows, Words, folds, key, metadata

letters = Table(
    "letters",
    metadata,
    key("number"),
    Column("seq", BigInteger),
    Column("at", Moment),
    Column("letter", BigInteger),
    *(Column(name, Words) for name in ("agent", "handling", "error")),
    Column("attempts", Integer),
    Column("retried", Boolean),
)


class Letter(Value):
    number: int
    seq: int
    at: datetime
    letter: int
    agent: str
    handling: str
    error: str
    attempts: int
    retried: bool


@folds(HandlerGaveUp)
def _gave_up(record: Record[HandlerGaveUp], rows: Rows) -> None:
    rows.insert(
        letters, number=rows.count("letters"), seq=record.seq, at=record.at, retried=False, **dict(record.event)
    )


@folds(LetterRetried)
def _retried(record: Record[LetterRetried], rows: Rows) -> None:
    rows.update(letters, {"seq": record.event.gave_up}, retried=True)


def waiting(connection: Connection) -> list[Letter]:
    found = connection.execute(select(letters).filter_by(retried=False).order_by(letters.c.number))
    return [Letter.model_validate(dict(row)) for row in found.mappings()]
