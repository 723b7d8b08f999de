"""The recorder's intake from a real IOC, a day's plot, and a thousand channels on one axis."""

import asyncio
import sqlite3
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil

from benchmarks import installation, spread, timed_ms
from sava.commands.history import aligned
from sava.core.channels import Sample
from sava.core.history import RecorderSettings
from sava.infra.home import Home
from sava.infra.sample_store import SampleWriter
from sava.wiring.assembly import discover, load_settings, open_site
from tests.support.installation import Installation, eventually
from tests.support.ioc import Ioc

DAY = "BI-LA1:PK3-fastAvX:Mea"  # the twin carries on where the stored day ends
PVS = [f"B:N{number}" for number in range(1000)]


def intake(folder):
    counters = "".join(
        f'record(calc, "{pv}") {{ field(SCAN, ".1 second") field(INPA, "{pv}") field(CALC, "A+1") }}\n' for pv in PVS
    )
    settings = f"[recorder]\nchannels = {PVS}"
    with Ioc(folder, counters).running() as ioc, installation("--epics", ioc.address, settings=settings) as sava:
        eventually(lambda: any(c["samples"] for c in sava.tool("GetHistory", pvs=PVS[-1:])["data"]["channels"]))
        process, start = psutil.Process(sava.status["pids"]["sava"]), datetime.now(UTC)
        before_s = sum(process.cpu_times()[:2])
        time.sleep(10)
        cpu_s, span = sum(process.cpu_times()[:2]) - before_s, {"start": start, "end": datetime.now(UTC)}
        span = {key: at.isoformat() for key, at in span.items()}
        seen = [c for i in (0, 500) for c in sava.tool("GetHistory", pvs=PVS[i : i + 500], **span)["data"]["channels"]]
        stored = sum(c["samples"] for c in seen)
        lost = sum(c["last"]["value"] - c["first"]["value"] - c["samples"] for c in seen)
        print(
            f"intake: {stored / 10:,.0f} samples/s, {lost:.0f} lost, on {cpu_s * 10:.0f}% of a core (target 10,000/s)"
        )


def fill(path, pvs, seconds, hertz, batch_s):
    writer, began_s = SampleWriter(path, RecorderSettings()), time.time() - seconds
    writer.claim()
    for first_s in np.arange(began_s, began_s + seconds, batch_s).tolist():
        times = (first_s + np.arange(batch_s * hertz) / hertz).tolist()
        values = np.random.default_rng().normal(size=len(times)).tolist()
        samples = [Sample(pv, at, value, 0) for at, value in zip(times, values, strict=True) for pv in pvs]
        writer.append(samples, times[-1])
    writer.release()


def row_per_sample_ms(folder):
    """The usual way, for scale: only fetching a day from a table with a row for each sample."""
    db = sqlite3.connect(folder / "rows.db")
    db.execute("CREATE TABLE samples (channel, at, value, severity, PRIMARY KEY (channel, at)) WITHOUT ROWID")
    db.executemany("INSERT INTO samples VALUES (1, ?, 0.1, 0)", ((at / 10,) for at in range(864_000)))
    return timed_ms(
        lambda: np.array(db.execute("SELECT at, value, severity FROM samples WHERE channel = 1").fetchall())
    )


async def align(home, pvs):
    registry, end = discover(), datetime.now(UTC)
    async with open_site(home, registry, load_settings(home), alone=False) as site:
        began_s = time.perf_counter()
        values = (await aligned(site, pvs, end - timedelta(hours=1), end)).values
        return f"{values.shape[0]} × {values.shape[1]} in {1e3 * (time.perf_counter() - began_s):.0f} ms"


def main(hertz=1):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        intake(folder)
        day, many = Home(folder / "day"), Home(folder / "many")
        fill(day.folder("data") / "samples.db", [DAY], 86_400, 10, 60)
        with Installation(day.path).running() as sava:
            times_ms = [timed_ms(lambda: sava.ask(f"plot {DAY} for the last 24 hours")) for _ in range(10)]
            count = sava.ask(f"plot {DAY} for the last 24 hours")["data"]["channels"][0]["samples"]
        print(f"a day's plot of {count:,} samples: {spread(times_ms)} (target 500 ms)")
        print(f"  fetching them from a row each: {row_per_sample_ms(folder):.0f} ms")
        fill(many.folder("data") / "samples.db", PVS, 3600, hertz, 10)
        with Installation(many.path, settings="[recorder]\nenabled = false").running():
            print(f"an hour at {hertz} Hz on one axis, from another process: {asyncio.run(align(many, PVS))}")
