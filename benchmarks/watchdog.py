"""From a crossed limit in an EPICS base IOC to the message at a local Telegram; then with 10,000 channels at 1 Hz."""

import asyncio
import pickle
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import installation, spread
from sava.wiring.assembly import discover
from tests.detectors.series import DAY
from tests.detectors.test_live import shelve, trained
from tests.support.installation import eventually
from tests.support.ioc import Ioc
from tests.support.telegram import BotApi

CHANNELS, PEOPLE = 10_000, 25
NOISY = 'record(calc, "N:{}") {{ field(SCAN, "1 second") field(INPA, "LEVEL") field(CALC, "A+RNDM") }}\n'
STEADY = 'record(ao, "{}") {{ field(VAL, "0") field(PINI, "YES") }}\n'


def watchers(sava, telegram, count):
    people = [telegram.person(sava, f"p{n}", "observer") for n in range(count)]
    for n, person in enumerate(people):
        person.asks(f"tell me if T:{n} goes above 1")
    return people


def crossings(ioc, people, value):
    times_ms = []
    for n, person in enumerate(people):
        began_s = time.time()
        ioc.shell(f"dbpf T:{n} {value}")
        times_ms.append(1e3 * (person.sees(f"T:{n}: {value} ")["at_s"] - began_s))
        ioc.shell(f"dbpf T:{n} 0")
        time.sleep(0.7)
    return spread(times_ms)


def _usage(process, action):
    began_s, used_s = time.monotonic(), sum(process.cpu_times()[:2])
    action()
    used_s, family = sum(process.cpu_times()[:2]) - used_s, (process, *process.children(recursive=True))
    resident_mb = sum(part.memory_info().rss for part in family) / 1e6
    return f"{used_s:.1f} s of CPU in {time.monotonic() - began_s:.1f} s; {resident_mb:.0f} MB in all"


def _describe(sava, toml):
    sava.http.put("/api/facility", json={"toml": toml}).raise_for_status()


def main():
    pvs = [f"N:{n}" for n in range(CHANNELS)]
    steady = ["LEVEL", *(f"T:{n}" for n in range(PEOPLE))]
    database = "".join((*map(STEADY.format, steady), *map(NOISY.format, range(CHANNELS))))
    limits = f"[[watchdog.watches]]\nchannels = {pvs}\nabove = 5\nseverity = true\ndisconnection = true\n"
    limits += '[oncall]\nrota = [{ who = ["duty"] }]\n'
    with (
        tempfile.TemporaryDirectory() as folder,
        Ioc(Path(folder), database).running() as ioc,
        BotApi().running() as telegram,
        installation("--epics", ioc.address, settings=telegram.settings) as sava,
    ):
        process, duty = psutil.Process(sava.status["pids"]["sava"]), telegram.person(sava, "duty")
        people = watchers(sava, telegram, PEOPLE)
        print(f"before any alarm: {_usage(process, lambda: time.sleep(2))}")
        print(f"crossing to message: {crossings(ioc, people, 2)} (target 50)")
        _describe(sava, limits)
        eventually(lambda: f"sava_watchdog_channels {CHANNELS + PEOPLE}" in sava.http.get("/metrics").text, 120)
        time.sleep(3)
        print(f"{CHANNELS:,} channels at 1 Hz: {_usage(process, lambda: time.sleep(10))} (target: a core, 500 MB)")
        learned = pickle.dumps(trained(3 * DAY))  # so that each detector is as large as it gets in service
        asyncio.run(shelve(sava, discover(), {pv: pickle.loads(learned) for pv in pvs}))
        _describe(sava, f"{limits}[detection]\nchannels = {pvs}\n")
        eventually(lambda: sava.tool("Anomalies")["data"]["with_value"] == CHANNELS, 120)
        print(f"  with the detectors on them too: {_usage(process, lambda: time.sleep(10))}")
        print(f"  crossing to message meanwhile: {crossings(ioc, people, 3)}")
        ioc.shell("dbpf LEVEL 9")
        print(f"  all of them in alarm: {_usage(process, lambda: duty.sees(f'More channels: {CHANNELS // 10 - 1}'))}")
        print(f"  messages about that: {sum('N:' in m.get('text', '') for m in duty.inbox)}")
