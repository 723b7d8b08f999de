"""Each feature that takes a size, at a usual one and at ten times that: processor time and the rise in memory."""

import asyncio
import os
import random
import tempfile
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import psutil

from benchmarks import catalogue, long_log
from benchmarks.history import fill
from sava.infra.home import Home
from tests.support.installation import Installation, eventually
from tests.support.ioc import Ioc

SETPOINT = 'record(ao, "S:{}") {{ field(VAL, 0) field(PINI, YES) field(EGU, A) }}\n'
GAUGE = 'record(ai, "G:{}") {{ field(VAL, 1e-9) field(PINI, YES) field(EGU, mbar) }}\n'
DATABASE = "".join((*map(SETPOINT.format, range(2000)), *map(GAUGE.format, range(10_000))))
LONG_AGO = "2000-01-01T00:00"


def named(prefix, count):
    return [f"{prefix}:{number}" for number in range(count)]


class Meter:
    """Counts SAVA with its servers and workers, and the commands that this process starts."""

    def __init__(self, sava, ioc):
        self._sava, self._ioc, self.figures = sava, ioc, {}

    def _usage(self):
        main = psutil.Process(self._sava.status["pids"]["sava"])
        cpu_s, resident_mb = sum(os.times()[2:4]), 0
        for process in {main, *main.children(recursive=True), *psutil.Process().children()}:
            with suppress(psutil.Error):
                if process.pid != self._ioc.process.pid:
                    cpu_s += sum(process.cpu_times()[:4])
                    resident_mb += process.memory_info().rss / 1e6
        return cpu_s, resident_mb

    def __call__(self, name, size, action):
        (before_s, before_mb), peaks, done = self._usage(), [], threading.Event()

        def watch():
            while not done.wait(0.05):
                peaks.append(self._usage()[1])

        (watcher := threading.Thread(target=watch)).start()
        try:
            result = action()
        finally:
            done.set()
            watcher.join()
        after_s, after_mb = self._usage()
        self.figures[name] = size, after_s - before_s, max([after_mb, *peaks]) - before_mb
        return result


def tool(sava, name, /, **args):
    reply = sava.tool(name, **args)
    assert not reply["problem"], reply["text"]
    return reply


def machine(sava, measure, times):
    def applied(reply):
        assert (done := sava.confirm(reply))["data"]["outcome"] == "applied", done["text"]

    gauges, setpoints = named("G", 1000 * times), named("S", 200 * times)
    writes, few = [{"pv": pv, "to": times} for pv in setpoints], gauges[: 500 * times]
    scan = {"pv": "S:0", "start": 0, "stop": 9, "readings": ["G:0"], "samples": 1, "settle_s": 0}
    measure("read channels", len(gauges), lambda: tool(sava, "GetPV", pvs=gauges))
    measure("check gauges", len(few), lambda: tool(sava, "CheckVacuum", pvs=few))
    measure("save a snapshot", len(setpoints), lambda: tool(sava, "SaveSnapshot", name="golden", pvs=setpoints))
    proposed = measure("propose writes", len(writes), lambda: tool(sava, "SetPV", writes=writes))
    measure("perform them", len(writes), lambda: applied(proposed))
    measure("compare a snapshot", len(setpoints), lambda: tool(sava, "CompareSnapshot", name="golden"))
    measure("restore it", len(setpoints), lambda: applied(tool(sava, "RestoreSnapshot", name="golden")))
    measure("scan points", 10 * times, lambda: applied(tool(sava, "Scan", points=10 * times, **scan)))
    measure("watch channels", 50 * times, lambda: tool(sava, "Watch", pvs=gauges[: 50 * times], above=1))
    until = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    measure("shelve channels", len(few), lambda: tool(sava, "ShelveAlarms", pvs=few, until=until))


def past(sava, measure, times):
    span = {"start": (datetime.now(UTC) - timedelta(hours=times)).isoformat()}
    pvs, seconds = named("H", 100 * times), 3600 * times
    measure("history of channels", 50 * times, lambda: tool(sava, "GetHistory", pvs=pvs[: 50 * times]))
    measure("correlate channels", len(pvs), lambda: tool(sava, "Correlate", pv="LONG", against=pvs))
    for name in ("GetHistory", "GetStatistics", "FitTrend", "GetSpectrum", "StudyReport"):
        measure(f"{name}, samples", 10 * seconds, lambda name=name: tool(sava, name, pvs=["LONG"], **span))


def files(sava, measure, times, folder):
    def load(name, size, command, file, lines):
        (folder / file).write_text("\n".join(lines))
        measure(name, size, lambda: sava.run(*command.split(), folder / file))

    chance, size = random.Random(1), 2000 * times
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(5000)]
    note = " ".join(chance.choices(words, k=size))[:size]
    measure("log a note, letters", size, lambda: tool(sava, "ActionRecord", text=note))
    measure("understand one, letters", size // 10, lambda: sava.ask(f"log: {note}"[: size // 10]))
    burt = "--- Start BURT header", "--- End BURT header", *(f"{pv} 1 1.5" for pv in named("S", size))
    load("import a BURT file", size, "snapshots import", "old.snap", burt)
    sections = (f"# Part {n}\n\n{' '.join(chance.choices(words, k=100))}.\n" for n in range(10 * times))
    load("add a document, sections", 10 * times, "docs add", "manual.md", sections)
    series = (f"{1_700_000_000 + n},{chance.gauss(0, 1):.4f}" for n in range(200_000 * times))
    load("detect, rows", 200_000 * times, f"detect --out {folder}/found", "series.csv", ("timestamp,value", *series))
    channels = "name,description", *islice(catalogue.rows(), 19_000 * times)
    load("import channels", 19_000 * times, "channels import", "channels.csv", channels)
    measure("find among them", 19_000 * times, lambda: tool(sava, "FindChannels", query="ion pumps in sector 1"))
    tree = "<config name='site'>", *(f"<pv name='{pv}'/>" for pv in named("G", 1000 * times)), "</config>"
    load("import an alarm tree", 1000 * times, "alarms import", "tree.xml", tree)
    sava.run("alarms", "remove", "site")


def log(sava, measure, times, folder):
    span, size = long_log.one_of_each(sava), 5000 * times
    sava.down()
    asyncio.run(long_log.repeat(sava, *span, size))
    sava.up()
    eventually(lambda: long_log.caught_up(sava), 600)
    tool(sava, "PrepareExport", start=f"{LONG_AGO}Z", end=f"{LONG_AGO}Z")  # sealed, as a log in use is
    commands = {
        "rebuild": (),
        "audit verify": (),
        "audit export": ("--from", LONG_AGO, folder / "audit.jsonl"),
        "replay": ("--from", LONG_AGO),
        "export entries": (folder / "entries.csv",),
        "backup": (folder / "backup.zip",),
    }
    for name, options in commands.items():
        measure(f"{name}, events", size, lambda n=name, o=options: sava.run(*n.split(), *o))


def at_size(times):
    with tempfile.TemporaryDirectory() as name, Ioc(folder := Path(name), DATABASE).running() as ioc:
        store = Home(folder / "home").folder("data") / "samples.db"
        fill(store, ["LONG"], 3600 * times, 10, 600)
        fill(store, named("H", 100 * times), 3600, 1, 600)
        with Installation(folder / "home", "--epics", ioc.address).running() as sava:
            sava.run("policy", "allow", "S:*", "--min", 0, "--max", 100)
            past(sava, first := Meter(sava, ioc), 1)  # the libraries are loaded once
            for part in (past, machine):
                part(sava, first, times)
            files(sava, first, times, folder)
        with Installation(folder / "twin").running() as sava:
            log(sava, second := Meter(sava, ioc), times, folder)
    return first.figures | second.figures


def main():
    usual, large = at_size(1), at_size(10)
    print(f"{'':28}{'size':>9}{'CPU, s':>16}{'times':>7}{'memory, MB':>14}")
    for name, (size, cpu_s, rise_mb) in large.items():
        _, usual_s, usual_mb = usual[name]
        growth = cpu_s / max(usual_s, 0.01)  # the system counts in hundredths
        print(f"{name:28}{size:9,}{usual_s:8.2f}{cpu_s:8.2f}{growth:7.1f}{usual_mb:7.0f}{rise_mb:7.0f}")
