"""The `History` port on the recorder's store, alone or behind an archiver."""

import asyncio
import sqlite3
import time
from collections.abc import Sequence

from sava.core.history import FLUSH, SILENT_S, History, Trace
from sava.core.ports import Signals
from sava.core.values import Failed
from sava.infra.sample_store import SampleReader

PATIENCE_S = 1.0


class Recorded:
    def __init__(self, store: SampleReader, signals: Signals) -> None:
        self._store, self._signals = store, signals

    async def read(self, pvs: Sequence[str], start_s: float, end_s: float, step_s: float = 0) -> list[Trace]:
        now_s = time.time()
        end_s = min(end_s, now_s)
        try:
            if now_s - SILENT_S < await asyncio.to_thread(self._store.until_s) < end_s:
                await self._signals.send(FLUSH, b"")
                while await asyncio.to_thread(self._store.until_s) < end_s and time.time() < now_s + PATIENCE_S:
                    await asyncio.sleep(0.003)
            return await asyncio.to_thread(self._store.read, pvs, start_s, end_s, step_s)
        except sqlite3.Error as error:
            raise Failed(
                "recorder_unreadable",
                en=f"The recorder's store, data/samples.db, can't be read: {error}. Remove it to start afresh.",
                ru=f"Хранилище самописца, data/samples.db, не читается: {error}. Удалите его, чтобы начать заново.",
            ) from error


class FirstThatKnows:
    def __init__(self, first: History, second: History) -> None:
        self._first, self._second = first, second

    async def read(self, pvs: Sequence[str], start_s: float, end_s: float, step_s: float = 0) -> list[Trace]:
        traces = await self._first.read(pvs, start_s, end_s, step_s)
        if unknown := [trace.pv for trace in traces if not trace.known]:
            others = iter(await self._second.read(unknown, start_s, end_s, step_s))
            traces = [trace if trace.known else next(others) for trace in traces]
        return traces
