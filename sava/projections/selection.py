"""Filtering and paging the published data."""

import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Connection, Double, Select, func, literal, or_, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from sava.core.datasets import BATCH_ROWS, Batch, Columns, Dataset
from sava.core.values import Refused
from sava.projections.published import PUBLISHED
from sava.projections.tables import Words
from sava.projections.views import Views

MOST_FILTERS, LONGEST_FILTER = 400, 500


class _Matches(FunctionElement[bool]):
    """A column, and one pattern for GLOB and for LIKE: SQLite's LIKE ignores case, but only in Latin letters."""

    inherit_cache = True


@compiles(_Matches)
def _spell(element: _Matches, compiler: SQLCompiler, **options: Any) -> str:
    column, glob, like = element.clauses
    word, pattern = ("GLOB", glob) if compiler.dialect.name == "sqlite" else ("LIKE", like)
    return f"({compiler.process(column, **options)} {word} {compiler.process(pattern, **options)})"


def columns_of(dataset: Dataset) -> Columns:
    columns = PUBLISHED[dataset].selected_columns
    return {column.name: getattr(column.type, "impl", column.type).python_type for column in columns}


class Selection:
    """The rows with `start <= at < end`, in which each filtered column has one of its values."""

    def __init__(
        self, dataset: Dataset, start: datetime | None, end: datetime | None, filters: Mapping[str, Sequence[str]]
    ) -> None:
        self.columns, self._rows = columns_of(dataset), PUBLISHED[dataset].subquery()
        given = [value for values in filters.values() for value in values]
        if len(given) > MOST_FILTERS or any(len(value) > LONGEST_FILTER for value in given):
            raise Refused(
                "bad_filter",
                en=f"The most is {MOST_FILTERS} filters of {LONGEST_FILTER} characters.",
                ru=f"Предел: {MOST_FILTERS} условий по {LONGEST_FILTER} знаков.",
            )
        at = self._rows.c.at
        self._conditions = [or_(*(self._is(name, value) for value in filters[name])) for name in filters]
        self._conditions += [*([at >= start] if start else ()), *([at < end] if end else ())]

    def column(self, name: str) -> ColumnElement[Any]:
        """One to filter or group by."""
        usable = [known for known, kind in self.columns.items() if kind is not datetime]
        if name not in usable:
            raise Refused(
                "bad_filter",
                en=f"{name[:50]} is none of these columns: {', '.join(usable)}.",
                ru=f"{name[:50]} нет среди столбцов: {', '.join(usable)}.",
            )
        return self._rows.c[name]

    def _is(self, name: str, value: str) -> ColumnElement[bool]:
        column, kind = self.column(name), self.columns[name]
        if kind is str:
            if "*" in value:
                glob, like = re.sub(r"[\[?]", r"[\g<0>]", value), re.sub(r"[%_\\]", r"\\\g<0>", value)
                return _Matches(column, literal(glob, Words), literal(like.replace("*", "%"), Words))
            return column == value if value else func.coalesce(column, "") == ""
        with suppress(ValueError):
            if abs(number := kind(value)) < 2**63:
                return column == literal(number, BigInteger if kind is int else Double)
        raise Refused("bad_filter", en=f"{name} takes a number.", ru=f"В столбце {name} нужно число.")

    def page(self, connection: Connection, after: int, limit: int, until: int = 2**62) -> Batch:
        """In the order of `id`, which is the first column."""
        id = self._rows.c.id
        query = select(self._rows).where(*self._conditions, id > after, id <= until).order_by(id).limit(limit)
        return connection.execute(query).all()

    async def batches(self, views: Views) -> AsyncIterator[Batch]:
        """The rows that there are now. Each batch is its own query, so a slow reader holds nothing up."""
        until = await views.query(lambda connection: connection.scalar(select(func.max(self._rows.c.id)))) or 0

        async def each(after: int = 0) -> AsyncIterator[Batch]:
            while batch := await views.query(partial(self.page, after=after, limit=BATCH_ROWS, until=until)):
                yield batch
                after = batch[-1][0]

        return each()

    def _counted(self, *columns: ColumnElement[Any]) -> Select[Any]:
        return select(*columns, func.count()).select_from(self._rows).where(*self._conditions)

    def counts_by(self, connection: Connection, name: str) -> list[tuple[Any, int]]:
        """The most frequent first."""
        found = connection.execute(self._counted(self.column(name)).group_by(self.column(name)))
        return sorted(map(tuple, found), key=lambda row: (-row[1], str(row[0])))

    def counts_between(self, connection: Connection, edges: Iterable[datetime]) -> list[int]:
        at = self._rows.c.at
        return [connection.scalar(self._counted().where(at >= a, at < b)) or 0 for a, b in pairwise(edges)]
