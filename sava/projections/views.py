"""Filling the views from the log, rebuilding them, and querying them."""

import asyncio
import hashlib
import inspect
from collections.abc import Callable, Sequence, Set
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar

from sqlalchemy import Connection, Engine, exc, select
from sqlalchemy import inspect as inspect_database

from sava.core.events import BrokenLog, Event, Record, Stored, decode
from sava.core.health import LossAccepted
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
    own = map(str, Path(__file__).parent.glob("*.py"))
    files = sorted({*own, *(inspect.getfile(projection) for _, projection in PROJECTIONS)})
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()


def position(engine: Engine) -> int | None:
    """The last event in the views; None if there are none of the present shape."""
    with engine.connect() as connection:
        if not inspect_database(connection).has_table(checkpoint.name):
            return None
        seq: int | None = connection.scalar(select(checkpoint.c.seq).filter_by(shape=shape()))
        return seq


def commit(
    engine: Engine, after: int, until: int, records: Sequence[Record[Event]], lost: Set[int] = frozenset()
) -> int:
    """The rows and the checkpoint go in together, and only if no other projector got there first."""
    if missing := set(range(after + 1, until + 1)).difference((record.seq for record in records), lost):
        raise BrokenLog(f"event {min(missing)} is missing from the log")  # NATS skips a corrupt message silently
    with engine.begin() as connection:
        claim = checkpoint.update().filter_by(seq=after).values(seq=until).returning(checkpoint.c.memory)
        if (memory := connection.scalar(claim)) is None:
            raise Conflict("checkpoint")
        rows = Rows(memory)
        for record in records:
            for projection in projections_of(type(record.event)):
                projection(record, rows)
        rows.apply(connection)
        connection.execute(checkpoint.update().values(memory=rows.memory))
    return until


async def replay(engine: Engine, log: Log, after: int, until: int) -> int:
    accepted = await log.last(LossAccepted.aggregate)
    lost = frozenset(accepted.event.seqs if accepted and isinstance(accepted.event, LossAccepted) else ())

    def take(after: int, batch: list[Stored]) -> int:
        return commit(engine, after, batch[-1].seq, [decode(one) for one in batch if one.seq not in lost], lost)

    async for batch in log.read(after, until):
        after = await asyncio.to_thread(take, after, batch)
    return await asyncio.to_thread(commit, engine, after, until, [], lost) if after < until else after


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
