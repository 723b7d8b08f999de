"""One channel against a thousand, how often chance fools it, and exporting 200,000 entries from each database."""

import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks import installation, spread, timed_ms
from benchmarks.history import PVS, fill
from benchmarks.long_log import caught_up, peak_mb, repeat
from sava.core.analysis.correlation import correlate
from sava.infra.home import Home
from tests.research.test_correlation import UNRELATED
from tests.support.installation import Installation, eventually
from tests.support.postgres import Postgres

ENTRIES, TRIALS = 200_000, 20


def cpu_ms(sava):
    return 1e3 * sum(psutil.Process(sava.status["pids"]["sava"]).cpu_times()[:2])


def correlation():
    with tempfile.TemporaryDirectory() as folder:
        fill(Home(Path(folder)).folder("data") / "samples.db", ["B:TARGET", *PVS], 3600, 1, 600)
        with Installation(Path(folder), settings="[recorder]\nenabled = false").running() as sava:

            def ask():
                assert sava.tool("Correlate", pv="B:TARGET", against=PVS)["data"]["compared"] == len(PVS)

            time.sleep(5)
            first_ms, before_ms = timed_ms(ask), cpu_ms(sava)
            times_ms = [timed_ms(ask) for _ in range(10)]
            print(f"one against 1,000 over an hour, ±60 lags, from request to reply: {spread(times_ms)} (target 1 s)")
            print(f"  the first: {first_ms:.0f} ms; CPU: {(cpu_ms(sava) - before_ms) / 10:.0f} ms each")


def false_alarms():
    fooled = plain = 0
    for make in UNRELATED.values():
        for seed in range(1000, 1000 + TRIALS):
            rows = make(np.random.default_rng(seed), (1001, 3600))
            found = correlate(rows[0], rows[1:], 60).found
            fooled += any(link.verdict == "clear" for link in found)
            plain += any(abs(link.r) >= 0.7 for link in found)
    print(f"of {len(UNRELATED) * TRIALS} sets of unrelated channels, {fooled} had a link called beyond chance", end="")
    print(f"; {plain} had one with |r| >= 0.7")


def export(sava, form, **query):
    with sava.http.stream("GET", "/api/export/entries", params={"format": form, **query}) as response:
        return sum(map(len, response.raise_for_status().iter_bytes()))


def exports(name, url):
    with installation(settings=f'[database]\nurl = "{url}"') as sava:
        sava.ask("log: the pump of the second cooling loop hums louder than yesterday, and its flow is a little down")
        (note,) = sava.events("NoteRecorded")
        sava.down()
        asyncio.run(repeat(sava, note["seq"] - 1, note["seq"], ENTRIES))
        sava.up()
        eventually(lambda: time.sleep(2) or caught_up(sava), timeout_s=900)
        for form in ("csv", "parquet"):
            export(sava, form, id=1)  # the libraries are loaded once
            with peak_mb(sava.status["pids"]["sava"]) as memory:
                time.sleep(0.3)
                began_s, size = time.perf_counter(), export(sava, form)
            quarter, took_s = max(2, len(memory) // 4), time.perf_counter() - began_s
            print(
                f"{ENTRIES:,} entries from {name} as {form}: {size / 1e6:.1f} MB in {took_s:.1f} s; "
                f"memory {memory[0]:.0f} MB before, {max(memory[:quarter]):.0f} by a quarter, {max(memory):.0f} at most"
            )


def main():
    correlation()
    false_alarms()
    exports("SQLite", "")
    with Postgres().running() as postgres:
        exports("PostgreSQL", postgres.new_database())
