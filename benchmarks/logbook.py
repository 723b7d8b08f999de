"""Search and the shift summary over 200,000 entries, through the API, on each database (target: 100 ms at p95)."""

import asyncio
import itertools
import os
import random
import time
from datetime import UTC, datetime, timedelta

import psutil

from benchmarks import installation, spread, timed_ms
from benchmarks.long_log import caught_up, filling, one_of_each, repeat
from sava.core.channels import Reading
from sava.core.events import Origin, encode
from sava.core.notes import NoteRecorded
from sava.core.outside import ChangedOutside, OutsideChange
from sava.core.reply import Reply
from sava.core.runs import Change, RunFinished, WriteApplied, WriteIntended
from sava.core.values import Text
from sava.infra.nats_stream import PREFIX
from tests.support.installation import eventually
from tests.support.postgres import Postgres

ENTRIES, DAYS = int(os.environ.get("ENTRIES", "200000")), int(os.environ.get("DAYS", "730"))
ROUNDS = 8
PEOPLE = ["anna", "boris", "vera", "gleb", "daria", "egor", "zoya", "ivan"]
CORRECTORS = [f"MG-LA1:CL{n}:{plane}KICK" for n in range(1, 7) for plane in "HV"]
HAPPENED = {
    "rf": ("klystron {} tripped, and was reset", "отключился клистрон {}, сбросили"),
    "vacuum": ("vacuum burst at pump {}", "всплеск давления, насос {} шумит"),
    "cooling": ("water leak at chiller {} #todo", "заменили фильтр, чиллер {}"),
    "diagnostics": ("pickup SR:C01:BPM{}:X is noisy", "завис пикап SR:C01:BPM{}:Y"),
}
ASKS = (
    "find logbook entries about vacuum",
    "найди в журнале записи про отключение клистрона",
    "search the log for klystron leak",  # two common words that never meet
    "search the log for word19000",
    "find entries about SR:C01:BPM10:X",
    "entries by vera about water since {day}",
    "entries tagged todo from {year_ago} to {day}",
    "who changed CL1 today, and who confirmed it?",
    "кто менял CL2 HKICK?",
    "has the klystron tripped before?",
    "has this happened before?",
    "show entry 1000",
)
SUMMARIES = ("shift summary", "сводка за прошлую смену", "handover summary for the last 24 hours")


def history(chance):
    """Two notes of a dozen words to each run, with an outside change now and then."""
    words, weights = [f"word{n}" for n in range(20_000)], list(itertools.accumulate(1 / n for n in range(1, 20_001)))
    began = datetime.now(UTC) - timedelta(DAYS)
    for number in range(ENTRIES):
        id, at, who = f"{number:012x}", began + timedelta(DAYS * number / ENTRIES), chance.choice(PEOPLE)
        pv, values = chance.choice(CORRECTORS), {"start": chance.random(), "to": chance.random(), "units": "mrad"}
        if number % 3:
            subsystem = chance.choice(list(HAPPENED))
            text = chance.choice(HAPPENED[subsystem]).format(chance.randint(1, 40))
            text += " " + " ".join(chance.choices(words, cum_weights=weights, k=7))
            late = at - timedelta(minutes=chance.randint(1, 300)) if number % 10 == 1 else None
            tags = ["todo"] * ("#todo" in text)
            events = [NoteRecorded(id=id, text=text, subsystem=subsystem, tags=tags, happened_at=late)]
        else:
            write, purpose = {"run": id, "number": 1, "pv": pv}, Text(en=f"Set {pv}", ru=f"Установить {pv}")
            facts = {"outcome": "applied", "subsystem": "magnets", "confirmed_by": [who], "reply": Reply()}
            events = [
                WriteIntended(**write, old=values["start"], value=values["to"], units="mrad"),
                WriteApplied(**write, readings=[Reading(pv=pv, value=values["to"], units="mrad")]),
                RunFinished(run=id, purpose=purpose, changes=[Change(pv=pv, writes=1, **values)], **facts),
            ]
        if number % 20 == 0:
            events.append(ChangedOutside(id=id, changes=[OutsideChange(pv=pv, since=at, **values)]))
        yield from ((event.subject, encode(event, Origin(who), id, at)) for event in events)


async def fill(sava):
    async with filling(sava) as client:
        for count, (subject, body) in enumerate(history(random.Random(1))):
            await (client.publish if count % 2000 else client.jetstream(timeout=60).publish)(PREFIX + subject, body)


def measure(sava, label):
    eventually(lambda: time.sleep(1) or caught_up(sava), timeout_s=900)
    days = {"day": datetime.now(UTC) - timedelta(DAYS // 2), "year_ago": datetime.now(UTC) - timedelta(DAYS)}
    process = psutil.Process(sava.status["pids"]["sava"])

    def ask(text):
        reply = sava.ask(text.format(**{name: f"{day:%Y-%m-%d}" for name, day in days.items()}))
        assert reply["calls"][0]["tool"] in ("LogSearch", "ShiftSummary") and not reply["problem"], reply["text"]

    for name, texts in (("search", ASKS), ("shift summary", SUMMARIES)):
        every = []
        for text in texts:
            ask(text)
            cpu_s = sum(process.cpu_times()[:2])
            every += (times := [timed_ms(lambda text=text: ask(text)) for _ in range(ROUNDS)])
            cpu_ms = 1e3 * (sum(process.cpu_times()[:2]) - cpu_s) / ROUNDS
            print(f"  fastest {min(times):5.1f} ms, SAVA's CPU {cpu_ms:3.0f} ms: {text}")
        print(f"{label}, {name}: {spread(every)}")


def main():
    with Postgres().running() as postgres, installation() as sava:
        span = one_of_each(sava)
        sava.down()
        asyncio.run(fill(sava))
        asyncio.run(repeat(sava, *span, 100))  # a start looks for the last run's proposal
        measure(sava.up(), "SQLite")
        sava.down()
        (sava.home / "settings.toml").write_text(f'[database]\nurl = "{postgres.new_database()}"')
        measure(sava.up(), "PostgreSQL")
