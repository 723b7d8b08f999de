"""Emittance against the twin's true value, and SAVA's own time per write of a procedure."""

import asyncio
import random
import statistics
import tempfile
import time
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from benchmarks import installation, spread
from sava.digital_twin.backstage import Backstage
from sava.infra.channel_access import ChannelAccess, ChannelWriter
from tests.support.ioc import Ioc

WRITES = 500


def emittance():
    errors = []
    for seed in random.sample(range(10**6), 3):
        with installation("--seed", seed) as sava:
            found = sava.confirm(sava.ask("measure the emittance"))["data"]["emittance"]
            true = Backstage(sava.home / "data").truth()["emittance_um"]
            errors += [abs(found[plane]["normalised_um"] / true[plane] - 1) for plane in "xy"]
    print(f"emittance, 3 seeds and both planes: at most {max(errors):.2%} from the true value (target 5%)")


async def bare_puts_ms(address):
    channels, times_ms = ChannelAccess([address]), []
    await channels.read(["KNOB"], 5)
    for _ in range(WRITES):
        began = time.perf_counter()
        assert await ChannelWriter(channels).put("KNOB", 0.0, 5) == "completed"
        times_ms.append(1e3 * (time.perf_counter() - began))
    channels.close()
    return times_ms


def overhead():
    """A scan's ramp to its first point is nothing but writes, so the time between two intents is one whole write."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Ioc(Path(folder), 'record(ao, "KNOB") { field(VAL, "0") field(PINI, "YES") }').running() as ioc,
        installation("--epics", ioc.address) as sava,
    ):
        sava.run("policy", "allow", "KNOB", "--min", 0, "--max", 1000, "--max-step", 1)
        scan = sava.tool("Scan", pv="KNOB", start=WRITES, stop=WRITES + 1, points=2, readings=["KNOB"])
        assert sava.confirm(scan)["data"]["outcome"] == "applied"
        times = [datetime.fromisoformat(event["at"]) for event in sava.events("WriteIntended")][:WRITES]
        bare_ms = statistics.median(asyncio.run(bare_puts_ms(ioc.address)))
    own_ms = [1e3 * (later - earlier).total_seconds() - bare_ms for earlier, later in pairwise(times)]
    print(f"overhead per write, beyond a bare caput of {bare_ms:.2f} ms: {spread(own_ms)} (target 10 ms)")


def main():
    emittance()
    overhead()
