"""10,000 channels at 1 Hz from an EPICS base IOC: SAVA's processor time and memory, and a read meanwhile."""

import asyncio
import pickle
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import installation, spread, timed_ms
from sava.wiring.assembly import discover
from tests.detectors.series import DAY
from tests.detectors.test_live import shelve, trained
from tests.support.installation import eventually
from tests.support.ioc import Ioc

CHANNELS = 10_000
RECORD = 'record(calc, "N:{}") {{ field(SCAN, "1 second") field(CALC, "A+RNDM") }}\n'


def reads_ms(sava):
    """Spaced so as to fall in every part of the IOC's second."""
    return [timed_ms(lambda: sava.value("N:0")) + (time.sleep(0.07) or 0) for _ in range(100)]


def main():
    with tempfile.TemporaryDirectory() as name:
        facility, pvs = Path(name) / "facility.toml", [f"N:{n}" for n in range(CHANNELS)]
        facility.write_text(f"[detection]\nchannels = {pvs}\n")
        database = "".join(map(RECORD.format, range(CHANNELS)))
        with Ioc(Path(name), database).running() as ioc, installation("--epics", ioc.address) as sava:
            learned = pickle.dumps(trained(3 * DAY))  # so that each detector is as large as it gets in service
            asyncio.run(shelve(sava, discover(), {pv: pickle.loads(learned) for pv in pvs}))
            print(f"a read with no detectors: {spread(reads_ms(sava))}")
            sava.run("facility", "load", facility)
            eventually(lambda: sava.tool("Anomalies")["data"]["with_value"] == CHANNELS, 60)
            process = psutil.Process(sava.status["pids"]["sava"])
            began_s, used_s = time.monotonic(), sum(process.cpu_times()[:2])
            time.sleep(10)
            share = (sum(process.cpu_times()[:2]) - used_s) / (time.monotonic() - began_s)
            reads = reads_ms(sava)
            ioc.shell("dbpf N:7777.A 1.2")
            found = eventually(lambda: [e for e in sava.events("AnomalyDetected") if e["data"]["kind"] == "step"], 90)
            resident_mb = sum(part.memory_info().rss for part in (process, *process.children(recursive=True))) / 1e6
            print(f"{CHANNELS:,} channels at 1 Hz: {share:.0%} of one core; {resident_mb:.0f} MB in all (target 500)")
            print(f"a read meanwhile: {spread(reads)}; a 4σ step on one channel gave {len(found)} step event")
            print(f"`sava down`, which saves what was learned: {timed_ms(sava.down):.0f} ms")
