"""Which entries Olog is known to hold."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import BigInteger, Column, Connection, Table, func, select

from sava.core.events import Record
from sava.core.olog import OlogEvent, OlogFailed, OlogPublished
from sava.core.values import Text, Value
from sava.projections.tables import Rows, Words, folds, key, metadata

mirrored = Table(
    "mirrored",
    metadata,
    key("entry"),
    Column("olog_id", BigInteger, index=True),
    *(Column(name, Words) for name in ("problem", "problem_ru")),
)


class Mirrored(Value):
    state: Literal["sending", "failed", "published"]
    id: int | None
    problem: Text | None


@folds(OlogEvent)
def _mirrored(record: Record[OlogEvent], rows: Rows) -> None:
    match event := record.event:
        case OlogPublished():
            rows.update(mirrored, {"entry": event.entry}, olog_id=event.olog_id, problem=None, problem_ru=None)
        case OlogFailed():
            rows.update(mirrored, {"entry": event.entry}, problem=event.problem.en, problem_ru=event.problem.ru)
        case _:
            rows.insert(mirrored, entry=event.entry)


def states(connection: Connection, numbers: Collection[int]) -> dict[int, Mirrored]:
    return {
        entry: Mirrored(
            state="published" if id is not None else "failed" if en else "sending",
            id=id,
            problem=en and Text(en=en, ru=ru),
        )
        for entry, id, en, ru in connection.execute(select(mirrored).where(mirrored.c.entry.in_(numbers)))
    }


def unconfirmed(connection: Connection, *, failed: bool = False) -> list[int]:
    waiting = select(mirrored.c.entry).where(mirrored.c.olog_id.is_(None))
    return sorted(connection.scalars(waiting.where(mirrored.c.problem.is_not(None)) if failed else waiting))


def last_tried(connection: Connection) -> int:
    return connection.scalar(select(func.max(mirrored.c.entry))) or 0
