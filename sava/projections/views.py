"""Filling the views from the log, rebuilding them, and querying them."""

import asyncio
import hashlib
import inspect
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Engine, exc, select
from sqlalchemy import inspect as inspect_database

from sava.core.events import BrokenLog, Event, Record, Stored, decode_if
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


def _require_whole(after: int, until: int, seqs: Iterable[int], lost: Set[int]) -> None:
    if missing := set(range(after + 1, until + 1)).difference(seqs, lost):
        raise BrokenLog(f"event {min(missing)} is missing from the log")  # NATS skips a corrupt message silently


def _memory(engine: Engine, after: int) -> dict[str, Any]:
    with engine.connect() as connection:
        memory: dict[str, Any] | None = connection.scalar(select(checkpoint.c.memory).filter_by(seq=after))
    if memory is None:
        raise Conflict("checkpoint")
    return memory


def _fold(memory: dict[str, Any], records: Iterable[Record[Event]]) -> Rows:
    rows = Rows(from_json(to_json(memory)))  # as it would come from the checkpoint
    for record in records:
        for projection in projections_of(type(record.event)):
            projection(record, rows)
    return rows


def _store(engine: Engine, after: int, until: int, rows: Rows) -> None:
    """The rows and the checkpoint go in together, and only if no other projector got there first."""
    with engine.begin() as connection:
        claim = checkpoint.update().filter_by(seq=after).values(seq=until, memory=rows.memory)
        if not connection.execute(claim).rowcount:
            raise Conflict("checkpoint")
        rows.apply(connection)


def commit(engine: Engine, after: int, until: int, records: Sequence[Record[Event]]) -> int:
    _require_whole(after, until, (record.seq for record in records), frozenset())
    _store(engine, after, until, _fold(_memory(engine, after), records))
    return until


async def replay(engine: Engine, log: Log, after: int, until: int) -> int:
    """One batch is fetched, one folded and one stored at a time, so that no server waits for another."""
    if after >= until:
        return after
    accepted = await log.last(LossAccepted.aggregate)
    lost = frozenset(accepted.event.seqs if accepted and isinstance(accepted.event, LossAccepted) else ())
    rows = Rows(await asyncio.to_thread(_memory, engine, after))
    storing = asyncio.ensure_future(asyncio.sleep(0))

    async def take(batch: list[Stored], end: int) -> None:
        nonlocal after, rows, storing
        _require_whole(after, end, (one.seq for one in batch), lost)
        # Decoded one by one, since a batch of live objects would keep the garbage collector busy.
        records = filter(None, (decode_if(one, projections_of) for one in batch if one.seq not in lost))
        rows = await asyncio.to_thread(_fold, rows.memory, records)
        await storing
        storing, after = asyncio.ensure_future(asyncio.to_thread(_store, engine, after, end, rows)), end

    try:
        async for batch in log.read(after, until):
            await take(batch, batch[-1].seq)
        if after < until:
            await take([], until)
    finally:
        await storing
    return after


def _create(engine: Engine) -> None:
    with engine.begin() as connection:
        metadata.create_all(connection)
        connection.execute(checkpoint.insert().values(seq=0, shape=shape(), memory={}))


def _analyse(engine: Engine) -> None:
    """PostgreSQL would otherwise plan its first minute of queries as if the tables were empty."""
    if engine.dialect.name == "postgresql":
        with engine.begin() as connection:
            connection.exec_driver_sql("SET LOCAL default_statistics_target = 20")
            connection.exec_driver_sql("ANALYZE " + ", ".join(f'"{name}"' for name in metadata.tables))


class Views:
    def __init__(self, database: Database, log: Log, signals: Signals) -> None:
        self.database, self._log, self._signals = database, log, signals

    async def rebuild(self) -> int:
        """The old views answer until the new ones are whole, and stay if the log turns out broken."""
        with ExitStack() as stack:
            staged = await asyncio.to_thread(stack.enter_context, self.database.staging())
            await asyncio.to_thread(_create, staged)
            end = await replay(staged, self._log, 0, await self._log.catch_up())
            await asyncio.to_thread(_analyse, staged)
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
