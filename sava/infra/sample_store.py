"""The recorder's samples in SQLite: one writer, and readers in any process.

Samples are appended a batch to a row, and sealed now and then into a block for each channel. So writing costs the same
however many channels there are, and reading a day of one channel touches a few hundred rows.
"""

import fcntl
import math
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from sava.core.channels import Sample
from sava.core.history import GAP, SILENT_S, RecorderSettings, Trace, require_few
from sava.infra.sample_blocks import COARSE_S, LOOSE, PACKED, Block, Samples, by_channel, coarse, pack, unpack

SEAL_S, SEAL_SAMPLES = 600, 400_000
SPARE_BYTES, SMALLEST_BYTES = 1e9, 50e6
SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA journal_size_limit = 16000000;
BEGIN;
-- `level` is the last sample that retention has dropped, which may hold still.
CREATE TABLE IF NOT EXISTS channels (id INTEGER PRIMARY KEY, pv TEXT UNIQUE, away INTEGER DEFAULT 0, level BLOB);
CREATE TABLE IF NOT EXISTS loose (id INTEGER PRIMARY KEY, samples BLOB);
-- A fast channel's block holds its means, and `dense` every sample.
CREATE TABLE IF NOT EXISTS blocks (id INTEGER PRIMARY KEY, channel INTEGER, start_s REAL, end_s REAL, samples BLOB);
CREATE INDEX IF NOT EXISTS blocks_in_time ON blocks (channel, start_s);
CREATE TABLE IF NOT EXISTS dense (id INTEGER PRIMARY KEY, samples BLOB);
CREATE TABLE IF NOT EXISTS seals (last_block INTEGER PRIMARY KEY, until_s REAL);
CREATE TABLE IF NOT EXISTS extent (since_s REAL, until_s REAL);
INSERT INTO extent SELECT 0, 0 WHERE NOT EXISTS (SELECT 1 FROM extent);
COMMIT;
"""
IN_RANGE = """WHERE channel = ?1 AND start_s <= ?3
AND start_s >= coalesce((SELECT max(start_s) FROM blocks WHERE channel = ?1 AND start_s < ?2), 0) ORDER BY start_s"""
MEANS = f"SELECT start_s, end_s, samples FROM blocks {IN_RANGE}"
EVERY = f"SELECT start_s, end_s, coalesce(d.samples, b.samples) FROM blocks b LEFT JOIN dense d USING (id) {IN_RANGE}"


def _loose(db: sqlite3.Connection) -> Samples:
    return np.frombuffer(b"".join(row[0] for row in db.execute("SELECT samples FROM loose ORDER BY id")), LOOSE)


def _gaps(channels: Sequence[int], at_s: float) -> Samples:
    return np.array([(channel, at_s, math.nan, GAP) for channel in channels], LOOSE)


class SampleWriter:
    def __init__(self, path: Path, settings: RecorderSettings) -> None:
        self._path, self._settings, self._held = path, settings, ExitStack()

    def claim(self) -> bool:
        with ExitStack() as held:
            try:
                fcntl.flock(
                    held.enter_context(self._path.with_suffix(".lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB
                )
            except BlockingIOError:
                return False
            self._db = db = held.enter_context(closing(sqlite3.connect(self._path, check_same_thread=False)))
            db.executescript(SCHEMA)
            self._ids: dict[str, int] = dict(db.execute("SELECT pv, id FROM channels"))
            (until_s,) = db.execute("SELECT until_s FROM extent").fetchone()
            with db:  # however the last recorder ended, nothing is known from then on
                self._seal(until_s)
                present = [id for (id,) in db.execute("SELECT id FROM channels WHERE NOT away")]
                db.execute("INSERT INTO loose (samples) VALUES (?)", (_gaps(present, until_s).tobytes(),))
                self._seal(until_s)
            self._held = held.pop_all()
        return True

    def release(self) -> None:
        self._held.close()

    def append(self, samples: Sequence[Sample], until_s: float) -> None:
        db, ids = self._db, self._ids
        if new := {sample.pv for sample in samples} - ids.keys():
            with db:  # by themselves, so that a failed batch leaves no id here that the store has forgotten
                db.executemany("INSERT INTO channels (pv) VALUES (?)", [(pv,) for pv in new])
            ids.update(db.execute("SELECT pv, id FROM channels"))
        with db:
            if samples:
                rows = [(ids[pv], at_s, value, severity if up else GAP) for pv, at_s, value, severity, up in samples]
                db.execute("INSERT INTO loose (samples) VALUES (?)", (np.array(rows, LOOSE).tobytes(),))
            db.execute("UPDATE extent SET until_s = ?", (until_s,))
            self._unsealed += len(samples)
            if self._unsealed < SEAL_SAMPLES and until_s - self._sealed_s < SEAL_S:
                return
            self._seal(until_s)
            self._drop_oldest(until_s)
        if self._bytes("freelist_count") > self._bytes("page_count") / 4:  # a limit has been lowered
            db.executescript("PRAGMA incremental_vacuum")

    def _seal(self, until_s: float) -> None:
        db, block = self._db, None
        for channel, own in by_channel(_loose(db)):
            span = float(own["time_s"][0]), float(own["time_s"][-1])
            dense = len(own) > 2 + 2 * (span[1] - span[0]) / COARSE_S
            row = channel, *span, pack(coarse(own) if dense else own, *span)
            block = db.execute("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            if dense:
                db.execute("INSERT INTO dense VALUES (?, ?)", (block, pack(own, *span)))
            db.execute("UPDATE channels SET away = ?1 WHERE id = ?2", (bool(own["severity"][-1] == GAP), channel))
        if block:
            db.execute("INSERT INTO seals VALUES (?, ?)", (block, until_s))
        db.execute("DELETE FROM loose")
        self._unsealed, self._sealed_s = 0, until_s

    def _bytes(self, pages: str) -> int:
        return int(math.prod(self._db.execute(f"SELECT * FROM pragma_{pages}, pragma_page_size").fetchone()))

    def _drop_oldest(self, now_s: float) -> None:
        db, keep = self._db, self._settings
        # The event log needs the disk more, so the store stops growing when little is left.
        room = self._bytes("page_count") + shutil.disk_usage(self._path).free - SPARE_BYTES
        most_bytes = min(keep.keep_gb * 1e9, max(room, SMALLEST_BYTES))
        for last_block, until_s in db.execute("SELECT * FROM seals ORDER BY last_block").fetchall():
            used = self._bytes("page_count") - self._bytes("freelist_count")
            if until_s > now_s - keep.keep_days * 86400 and used <= most_bytes:
                return
            levels = f"SELECT substr(samples, -{PACKED.itemsize}), channel FROM blocks WHERE id <= ?"
            db.executemany("UPDATE channels SET level = ? WHERE id = ?", db.execute(levels, (last_block,)).fetchall())
            for rows in ("blocks WHERE id", "dense WHERE id", "seals WHERE last_block"):
                db.execute(f"DELETE FROM {rows} <= ?", (last_block,))
            db.execute("UPDATE extent SET since_s = ?", (until_s,))


class SampleReader:
    """Its calls block. Each has its own connection, so they can run in any threads at once."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def until_s(self) -> float:
        """The time up to which the recorder vouches for the store; 0 if it has never run."""
        if not self._path.exists():
            return 0
        with closing(sqlite3.connect(self._path)) as db:
            made = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'extent'").fetchone()
            return float(db.execute("SELECT until_s FROM extent").fetchone()[0]) if made else 0

    def read(self, pvs: Sequence[str], start_s: float, end_s: float, step_s: float = 0) -> list[Trace]:
        if not self.until_s():
            return [Trace(pv, known=False) for pv in pvs]
        with closing(sqlite3.connect(self._path)) as db:
            db.execute("BEGIN")  # one view of the store, whatever is sealed meanwhile
            since_s, until_s = db.execute("SELECT * FROM extent").fetchone()
            found = [db.execute("SELECT id, level FROM channels WHERE pv = ?", (pv,)).fetchone() for pv in pvs]
            ids, loose = [row[0] for row in found if row], _loose(db)
            latest = dict(by_channel(loose.compress(np.isin(loose["channel"], ids))))
            traces, total = [], 0
            for pv, row in zip(pvs, found, strict=True):
                if row is None:
                    traces.append(Trace(pv, known=False))
                    continue
                (id, level), query = row, MEANS if step_s >= COARSE_S else EVERY
                blocks: list[Block] = db.execute(query, (id, start_s, end_s)).fetchall()
                require_few(total := total + sum(len(block[2]) for block in blocks) // PACKED.itemsize)
                own = latest.get(id, loose[:0])
                if level:
                    at_s = min(since_s, blocks[0][0] if blocks else math.inf, *own["time_s"][:1])
                    blocks.insert(0, (at_s, at_s, level))
                if end_s > until_s + SILENT_S:
                    own = np.concatenate((own, _gaps([id], until_s)))
                traces.append(unpack(pv, blocks, own).between(start_s, end_s))
        return traces
