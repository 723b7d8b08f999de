"""Filling the views from the log, rebuilding them, and querying them."""

import asyncio
import hashlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar

from sqlalchemy import Connection, Engine, exc, select
from sqlalchemy import inspect as inspect_database

from sava.core.events import BrokenLog, Event, Record, decode
from sava.core.ports import Conflict, Log, Signals
from sava.core.values import Failed
from sava.projections.tables import PROJECTIONS, Rows, checkpoint, metadata, projections_of

T = TypeVar("T")
HURRY = "views"  # the signal that someone is waiting for the projector
PATIENCE_S = 10


class Database(Protocol):
    engine: Engine

    def staging(self) -> AbstractContextManager[Engine]:
        """An empty place beside the views."""

    def promote(self, staged: Engine) -> None:
        """Replace the views in one step."""


@cache
def shape() -> str:
    """Changes with the folds' code, so that an upgrade rebuilds the views by itself and they need no migrations."""
    files = sorted({inspect.getfile(Rows), *(inspect.getfile(projection) for _, projection in PROJECTIONS)})
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()


def position(engine: Engine) -> int | None:
    """The last event in the views; None if there are none of the present shape."""
    with engine.connect() as connection:
        try:
            seq: int | None = connection.scalar(select(checkpoint.c.seq).filter_by(shape=shape()))
            return seq
        except exc.DBAPIError:
            connection.rollback()
            if inspect_database(connection).has_table(checkpoint.name):
                raise
            return None


def commit(engine: Engine, after: int, records: Sequence[Record[Event]]) -> int:
    """The rows and the checkpoint go in together, and only if no other projector got there first."""
    with engine.begin() as connection:
        claim = checkpoint.update().filter_by(seq=after).values(seq=records[-1].seq).returning(checkpoint.c.memory)
        if (memory := connection.scalar(claim)) is None:
            raise Conflict("checkpoint")
        rows = Rows(memory)
        for seq, record in enumerate(records, start=after + 1):
            if record.seq != seq:  # NATS skips a corrupt message silently
                raise BrokenLog(f"event {seq} is missing from the log")
            for projection in projections_of(type(record.event)):
                projection(record, rows)
        rows.apply(connection)
        connection.execute(checkpoint.update().values(memory=rows.memory))
    return records[-1].seq


async def replay(engine: Engine, log: Log, after: int, until: int) -> int:
    async for batch in log.read(after, until):
        after = await asyncio.to_thread(commit, engine, after, [decode(stored) for stored in batch])
    if after < until:
        raise BrokenLog(f"event {after + 1} is missing from the log")
    return after


def _create(engine: Engine) -> None:
    with engine.begin() as connection:
        metadata.create_all(connection)
        connection.execute(checkpoint.insert().values(seq=0, shape=shape(), memory={}))


class Views:
    def __init__(self, database: Database, log: Log, signals: Signals) -> None:
        self.database, self._log, self._signals = database, log, signals

    async def rebuild(self) -> int:
        """The old views answer until the new ones are whole, and stay if the log turns out broken."""
        with ExitStack() as stack:
            staged = await asyncio.to_thread(stack.enter_context, self.database.staging())
            await asyncio.to_thread(_create, staged)
            end = await replay(staged, self._log, 0, await self._log.catch_up())
            await asyncio.to_thread(self.database.promote, staged)
        return end

    async def query(self, question: Callable[[Connection], T]) -> T:
        """Answer from views that hold everything this process has seen, so that people see their own writes."""
        wanted, engine = self._log.position, self.database.engine

        def ask() -> tuple[T] | None:
            if (position(engine) or 0) < wanted:
                return None
            with engine.connect() as connection:
                return (question(connection),)

        try:
            pause_s = 0.002
            while (answer := await asyncio.to_thread(ask)) is None:
                if pause_s > PATIENCE_S / 5:
                    raise Failed(
                        "views_behind",
                        en="The views are behind the log; `sava status` says why. Nothing is lost.",
                        ru="Представления отстают от журнала; причину покажет `sava status`. Ничего не потеряно.",
                    )
                await self._signals.send(HURRY, b"")
                await asyncio.sleep(pause_s)
                pause_s *= 1.25
        except exc.OperationalError as error:
            raise Failed(
                "database_down",
                en="The database is not answering. Reads and writes still work, and nothing is lost.",
                ru="База данных не отвечает. Чтение и запись каналов работают, ничего не потеряно.",
            ) from error
        return answer[0]
