"""Importing and searching 200,000 channels, and reading 1,000 beside raw pyepics."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import installation, spread, timed_ms
from tests.support.installation import LOOPBACK
from tests.support.ioc import Ioc

MACHINES = {"SR": "Storage ring", "BR": "Booster", "LI": "Linac", "TL": "Transfer line"}
MAGNET = {"Cur-SP": "current setpoint", "Cur-RB": "current readback", "Temp": "coil temperature", "Flt": "fault"}
FAMILIES = {
    "QF": ("focusing quadrupole", MAGNET),
    "QD": ("defocusing quadrupole", MAGNET),
    "CH": ("horizontal corrector", MAGNET),
    "CV": ("vertical corrector", MAGNET),
    "BPM": ("beam position monitor", {"X": "horizontal position", "Y": "vertical position", "Sum": "sum signal"}),
    "IP": ("ion pump", {"P": "pressure", "V": "voltage", "Sts": "status"}),
}
REQUESTS = (
    "current setpoint of focusing quadrupole {n} in sector {s}",
    "horizontal BPM positions in booster sector {s}",
    "the last three vertical correctors in sector {s} of the linac",
    "ion pump pressures in sectors {n} to {s} except pump 2",
    "температура квадруполей в секторе {s}",
    "x and y at BPM {n} in sector {s} and the first ion pump voltage",
    "all channels of SR{s:02}:QD{n:02}",
    "quadrupole faults",
)
TIMED = """
import asyncio, sys, time
names = [f"B:{n}" for n in range(1000)]

async def main():
    if sys.argv[1] == "pyepics":
        import epics
        epics.ca.initialize_libca()
    else:
        from sava.infra.channel_access import ChannelAccess
        reader = ChannelAccess([sys.argv[2]])
    for _ in range(8):
        began = time.perf_counter()
        values = epics.caget_many(names) if sys.argv[1] == "pyepics" else [r.value for r in await reader.read(names, 9)]
        print(1e3 * (time.perf_counter() - began))
        assert values == list(range(1000))

asyncio.run(main())
"""


def rows():
    """Regular families, and 24,000 one-off channels with 10,000 different names."""
    for machine, title in MACHINES.items():
        for sector in range(1, 51):
            for family, (kind, signals) in FAMILIES.items():
                for number in range(1, 41):
                    for signal, what in signals.items():
                        name = f"{machine}{sector:02}:{family}{number:02}:{signal}"
                        yield f"{name},{title} sector {sector} {kind} {number} {what}"
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfgklmnprst", k=2) + chance.choices("aeiou", k=1)) * 2 for _ in range(3000)]
    kinds = [chance.sample(words, 3) for _ in range(10_000)]
    for number in range(24_000):
        kind = kinds[number % len(kinds)]
        yield f"AUX{number}:{''.join(map(str.title, kind))},Auxiliary {' '.join(kind)}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "channels.csv")
        listing.write_text("\n".join(("name,description", *rows())))
        with (
            Ioc(
                Path(folder), "".join(f'record(ai,"B:{n}"){{field(VAL,"{n}")}}\n' for n in range(1000))
            ).running() as ioc,
            installation("--epics", ioc.address) as sava,
        ):
            reading(sava, ioc)
            finding(sava, listing)


def reading(sava, ioc):
    def timed(client):
        env = os.environ | LOOPBACK | {"EPICS_CA_ADDR_LIST": ioc.address}
        done = subprocess.run(
            [sys.executable, "-c", TIMED, client, ioc.address], env=env, capture_output=True, check=True
        )
        return list(map(float, done.stdout.split()))

    names = [f"B:{n}" for n in range(1000)]
    sava.value("B:0")
    times = {"raw pyepics": timed("pyepics"), "SAVA's reader": timed("sava")}
    times["a whole request, logged"] = [timed_ms(lambda: sava.tool("GetPV", pvs=names)) for _ in range(8)]
    assert [reading["value"] for reading in sava.tool("GetPV", pvs=names)["readings"]] == list(range(1000))
    for title, (first, *again) in times.items():
        print(f"read 1,000, {title}: first {first:.0f} ms, again {statistics.median(again):.0f} ms (target 2× pyepics)")
    dead = timed_ms(lambda: sava.tool("GetPV", pvs=[f"DEAD:{n}" for n in range(1000)]))
    print(f"read 1,000 dead: {dead / 1e3:.1f} s (one timeout of 2 s)")


def finding(sava, listing):
    def restart_s():
        sava.down()
        return timed_ms(sava.up) / 1e3

    def find(text):
        return sava.http.post("/api/channels/find", json={"text": text}).raise_for_status().json()["channels"]

    def memory():
        processes = map(psutil.Process, sava.json("status")["pids"].values())
        return f"{sum(process.memory_info().rss for process in processes) / 2**20:.0f} MB"

    empty_s, empty, began = restart_s(), memory(), time.perf_counter()
    total = sava.json("channels", "import", listing)["total"]
    print(f"import and index {total:,}: {time.perf_counter() - began:.1f} s (target 30 s)")
    texts = [text.format(n=random.randint(1, 9), s=random.randint(10, 50)) for text in REQUESTS * 15]
    print(
        f"find: {spread([timed_ms(lambda text=text: find(text) or sys.exit(text)) for text in texts])} (target 50 ms)"
    )
    print(f"memory: {memory()}, from {empty} (target 500 MB)")
    full_s, first_s = restart_s(), timed_ms(lambda: find(texts[0])) / 1e3
    print(f"start-up: {full_s:.1f} s, from {empty_s:.1f} s; first find {first_s:.1f} s later")
