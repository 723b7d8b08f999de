"""A large site: the twin's linac as a real machine, beside 10,000 watched channels, with a long past.

SCALE=0.1 makes it a tenth of the size. Embedding 100,000 chunks takes hours, so their vectors are random.
"""

import asyncio
import json
import os
import random
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

import psutil

from benchmarks import catalogue, documents, installation, long_log
from benchmarks.detectors_live import RECORD
from benchmarks.watchdog import STEADY
from sava.core.catalogue import Channel
from sava.core.documents import Content, Document, DocumentsChanged, Section
from sava.core.events import SYSTEM
from sava.core.ports import Blobs, Shelf
from sava.core.values import digest
from sava.corpus import meaning
from sava.digital_twin import facility as twin
from sava.infra.home import Home
from sava.wiring.assembly import discover, load_settings, open_site
from tests.support.installation import eventually
from tests.support.ioc import Ioc
from tests.support.people import add_person

SCALE = float(os.environ.get("SCALE", "1"))
CHANNELS, WATCHED, EVENTS, CHUNKS = (round(SCALE * size) for size in (190_000, 10_000, 1_000_000, 100_000))
PEOPLE, PAUSE_S, CROSSINGS = 50, 10, 40
# What people say most, as often as they say it.
EVERYDAY = (
    *["read PK{pickup} x", "сколько сейчас на PK{pickup} по y?", "read N:{n}", "check the orbit"] * 3,
    *["plot PK{pickup} x for the last 10 minutes", "which channels measure ion pump pressure in sector {pickup}?"] * 2,
    "How do I measure the emittance?",
    "log: pump {n} hums",
    "what happened this shift?",
    "search the logbook for pump {n}",
    "set CL{corrector} VKICK to 0.00{pickup}",
)


async def _add_documents(sava):
    home, signature = Home(sava.home), sava.http.get("/api/documents").json()["progress"]["signature"]
    async with open_site(home, discover(), load_settings(home), alone=False) as site:
        blobs, shelf, added = await site.port(Blobs), await site.port(Shelf), []
        for shard in islice(documents.shards(), CHUNKS // documents.PER_DOCUMENT):
            sections = tuple(Section(page=page, text=c.text) for page, c in enumerate(shard.chunks, start=1))
            content = await blobs.put(Content(sections=sections).model_dump_json().encode())
            vectors = await blobs.put(meaning.join(chunk.meaning for chunk in shard.chunks))
            await shelf.put(f"vectors.{digest(content, signature)}", vectors.encode())
            added.append(Document(source=f"{shard.version}.pdf", title=shard.version, base="site", content=content))
        last = await site.log.last(DocumentsChanged.aggregate)
        await site.log.append(DocumentsChanged(added=tuple(added)), SYSTEM, after=last.seq)


def _indexed(sava):
    time.sleep(1)
    sava.tool("FindPassages", question="emittance")
    progress = sava.http.get("/api/documents").json()["progress"]
    return progress["seq"] and progress["done"] == progress["total"]


def _describe(sava, small, folder):
    def load(command, name, text):
        (folder / name).write_text(text)
        sava.run(*command.split(), folder / name)

    load("channels import", "site.csv", "\n".join(("name,description", *islice(catalogue.rows(), CHANNELS))))
    load("channels import", "watched.txt", "\n".join(f"N:{n}" for n in range(WATCHED)))
    linac = "\n".join(json.dumps(Channel(**fields)) for fields in twin.catalogue())
    sava.http.post("/api/channels?source=linac", content=linac).raise_for_status()
    described = small.run("facility", "show").stdout.replace('channels = ["*:Mea"]', 'channels = ["*:Mea", "N:*"]')
    described = described.replace('"*:Sts"', '"??-???:*:Sts"')  # no IOC serves the rest of the catalogue
    load("facility load", "site.toml", described + '[[watchdog.watches]]\nchannels = ["N:*"]\nabove = 5\n')
    load("policy load", "policy.toml", small.run("policy", "show").stdout)
    sava.run("docs", "add", documents.MANUAL_FOLDER)


@contextmanager
def large_site(settings=""):
    with ExitStack() as stack:
        folder, began = Path(stack.enter_context(tempfile.TemporaryDirectory())), time.monotonic()
        # It lends its twin, and must not take the processor by watching it too.
        small = stack.enter_context(installation(settings="[recorder]\nenabled = false"))
        records = *map(RECORD.format, range(WATCHED)), *(STEADY.format(f"T:{n}") for n in range(CROSSINGS))
        ioc = stack.enter_context(Ioc(folder, "".join(records)).running())
        sava = stack.enter_context(installation("--epics", f"{small.status['epics']},{ioc.address}", settings=settings))
        sava.ioc, sava.small = ioc, small
        _describe(sava, small, folder)
        (folder / "nothing.toml").write_text("")
        small.run("facility", "load", folder / "nothing.toml")
        span = long_log.one_of_each(sava)
        sava.down()
        asyncio.run(long_log.repeat(sava, *span, EVENTS))
        sava.up()
        eventually(lambda: _indexed(sava), 600)
        asyncio.run(_add_documents(sava))
        eventually(lambda: long_log.caught_up(sava) and _indexed(sava), 3600)
        print(f"built at scale {SCALE:g} in {time.monotonic() - began:.0f} s", flush=True)
        yield sava


@contextmanager
def crowd(sava):
    """Fifty people, each with the page's live stream open, asking something every ten seconds. Yields their times."""
    times_ms, done = defaultdict(list), threading.Event()

    def listen(client):
        while not done.is_set():
            client.get("/api/live", params={"for_s": 5})

    def talk(client, chance):
        while not done.wait(chance.expovariate(1 / PAUSE_S)):
            words, began = chance.choice(EVERYDAY), time.perf_counter()
            said = words.format(
                pickup=chance.randint(3, 7), corrector=chance.randint(1, 6), n=chance.randrange(WATCHED)
            )
            client.post("/api/ask", json={"text": said}).raise_for_status()
            times_ms[words].append(1e3 * (time.perf_counter() - began))

    clients = [add_person(sava, f"person {os.urandom(4).hex()}") for _ in range(PEOPLE)]
    threads = [threading.Thread(target=listen, args=[client]) for client in clients]
    threads += [threading.Thread(target=talk, args=[client, random.Random(n)]) for n, client in enumerate(clients)]
    for thread in threads:
        thread.start()
    try:
        yield times_ms
    finally:
        done.set()
        for thread in threads:
            thread.join()


def resident_mb(sava):
    """By process. Mapped files, such as the index and the model, count as far as they are resident."""
    main, sizes = psutil.Process(sava.status["pids"]["sava"]), defaultdict(float)
    names = {pid: name for name, pid in sava.status["pids"].items()}
    for process in (main, *main.children(recursive=True)):
        sizes[names.get(process.pid, "workers")] += process.memory_info().rss / 1e6
    return {name: round(size) for name, size in sizes.items()}
