"""What every view is built from: tables, and folds that turn events into rows."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from pydantic_core import to_json
from sqlalchemy import JSON, BigInteger, Column, Connection, DateTime, Dialect, MetaData, Table, Text, TypeDecorator

from sava.core.events import Event, Record

metadata = MetaData()


class Moment(TypeDecorator[datetime]):
    """SQLite forgets time zones, so everything is stored in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Words(TypeDecorator[str]):
    """Use for all text. PostgreSQL refuses NUL, and one such row would stop the projector for good."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


def key(name: str) -> Column[int]:
    """A primary key that the fold gives, since a serial id would differ between rebuilds."""
    return Column(name, BigInteger, primary_key=True, autoincrement=False)


checkpoint = Table("checkpoint", metadata, key("seq"), Column("shape", Words), Column("memory", JSON))


class Rows:
    """What a batch of events does to the tables. Inserts are applied first, then updates in their order."""

    def __init__(self, memory: dict[str, Any]) -> None:
        self.memory = memory  # small JSON state that folds share, saved with the checkpoint
        self._inserts: dict[Table, list[dict[str, Any]]] = defaultdict(list)
        self._updates: list[tuple[Table, dict[str, Any], dict[str, Any]]] = []

    def count(self, counter: str) -> int:
        """1, 2, 3, the same on every rebuild."""
        self.memory[counter] = number = self.memory.get(counter, 0) + 1
        return int(number)

    def insert(self, table: Table, **row: Any) -> None:
        self._inserts[table].append(row)

    def update(self, table: Table, where: dict[str, Any], **values: Any) -> None:
        self._updates.append((table, where, values))

    def apply(self, connection: Connection) -> None:
        for table, rows in self._inserts.items():
            if connection.dialect.name == "postgresql":
                _copy(connection, table, rows)
            else:
                blank = dict.fromkeys(table.columns.keys())
                connection.execute(table.insert(), [blank | row for row in rows])
        for table, where, values in self._updates:
            connection.execute(table.update().filter_by(**where).values(values))


def _copy(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Column by column, since most need no conversion at all."""
    columns = [_bound(column, [row.get(column.name) for row in rows], connection.dialect) for column in table.columns]
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f'COPY "{table.name}" FROM STDIN') as copy:
        for row in zip(*columns, strict=True):
            copy.write_row(row)


def _bound(column: Column[Any], values: list[Any], dialect: Dialect) -> list[Any]:
    if isinstance(column.type, JSON):
        return [to_json(value).decode() for value in values]
    if isinstance(column.type, Moment) or (
        isinstance(column.type, Words) and "\0" not in "".join(filter(None, values))
    ):
        return values
    bind = column.type.dialect_impl(dialect).bind_processor(dialect)
    return list(map(bind, values)) if bind else values


Projection = Callable[[Record[Any], Rows], None]
P = TypeVar("P", bound=Projection)
PROJECTIONS: list[tuple[tuple[type[Event], ...], Projection]] = []


def folds(*kinds: type[Event]) -> Callable[[P], P]:
    """Declare a fold. It must use no clock, network or randomness."""

    def declare(projection: P) -> P:
        PROJECTIONS.append((kinds, projection))
        projections_of.cache_clear()
        return projection

    return declare


@cache
def projections_of(kind: type[Event]) -> list[Projection]:
    return [projection for kinds, projection in PROJECTIONS if issubclass(kind, kinds)]
