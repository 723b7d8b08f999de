"""A million events: rebuilding on PostgreSQL beside `eventsourcing`, and whether anything else slows down."""

import asyncio
import os
import re
import threading
import time
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import psutil
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from eventsourcing.postgres import PostgresTrackingRecorder
from eventsourcing.projection import Projection, ProjectionRunner
from sqlalchemy import make_url

from benchmarks import installation, spread, timed_ms
from sava.infra.home import Home
from sava.infra.nats_reading import read_stream
from sava.infra.nats_server import find_server
from sava.infra.nats_stream import PREFIX, SETTLED, SHELF, STREAM
from sava.infra.processes import Child
from sava.wiring.local_nats import as_admin
from tests.support.installation import eventually
from tests.support.postgres import Postgres

EVENTS = int(os.environ.get("EVENTS", "1000000"))
PEER_EVENTS, COPIES_A_DAY = 5000, 500
OPAQUE_ID = re.compile(rb"\b[0-9a-f]{12}(?=[0-9a-f]{12}\b|\b)")


def one_of_each(sava):
    """What an operator's few minutes leave in the log, as the pattern to repeat."""
    first = sava.json("status")["events"]
    sava.ask("read PK3 x")
    sava.ask("check the orbit in x")
    sava.confirm(sava.ask("set CL1 HKICK to 0.1"))
    sava.ask("log: the pump hums")
    sava.ask("set CL1 HKICK to 50")
    return first, sava.json("status")["events"]


@asynccontextmanager
async def filling(sava):
    """A client of a stopped installation's stream, unsynced."""
    home = Home(sava.home)
    port, configuration = home.load(home.installation)["ports"]["nats"], home.folder("secrets") / "nats.conf"
    configuration.write_text(configuration.read_text().replace('"always"', '"2m"'))
    async with Child("nats", [find_server(), "-c", configuration], home.folder("logs")).kept_alive() as server:
        await server.listening(port)
        async with as_admin(home, port) as client:
            for consumer in await client.jetstream().consumers_info(STREAM):  # what is added is history, not work
                await client.jetstream().delete_consumer(STREAM, consumer.name)
                await (await client.jetstream().key_value(SHELF)).delete(f"{SETTLED}.{consumer.name}")
            yield client
            await asyncio.sleep(2)


async def repeat(sava, first, last, count):
    """Fill the stream with copies under new ids, dated over the days before today."""
    async with filling(sava) as client:
        kinds = ("turn.*", "call.>", "envelope.*", "consent.*", "machine", "note.*")
        pattern = [stored async for batch in read_stream(client, first, last, kinds) for stored in batch]
        pieces = [OPAQUE_ID.split(s.subject.encode() + b" " + s.body) for s in pattern]
        ids = [[int(id, 16) for id in OPAQUE_ID.findall(s.subject.encode() + b" " + s.body)] for s in pattern]
        today, copies = b'"%s' % datetime.now(UTC).date().isoformat().encode(), count // len(pattern)
        for copy in range(1, copies + 1):
            day = datetime.now(UTC).date() - timedelta(days=1 + (copies - copy) // COPIES_A_DAY)
            for parts, own in zip(pieces, ids, strict=True):
                joined = b"".join(b"%s%012x" % (part, id ^ copy) for part, id in zip(parts, own, strict=False))
                subject, body = (joined + parts[-1]).replace(today, b'"%s' % day.isoformat().encode()).split(b" ", 1)
                await client.publish(PREFIX + subject.decode(), body)
            if copy % 100 == 0:
                await client.jetstream().publish(PREFIX + subject.decode(), body, timeout=60)


@contextmanager
def peak_mb(pid):
    samples, done = [], threading.Event()

    def watch():
        while not done.wait(0.2):
            samples.append(psutil.Process(pid).memory_info().rss / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    yield samples
    done.set()


def everyday(sava, label):
    starts, proposals, confirmations = [], [], []
    for _ in range(3):
        sava.down()
        starts.append(timed_ms(sava.up))
    time.sleep(5)
    for number in range(200):
        replies = []
        proposals.append(timed_ms(lambda n=number, into=replies: into.append(sava.ask(f"set CL2 HKICK to {n / 1000}"))))
        confirmations.append(timed_ms(lambda reply=replies[0]: sava.confirm(reply)))
    print(f"{label}: start {spread(starts)}; propose {spread(proposals)}; confirm {spread(confirmations)}")


class Channel(Aggregate):
    @event("Written")
    def write(self, text: str):
        pass


class Notes(PostgresTrackingRecorder):
    def __init__(self, datastore, **options):
        super().__init__(datastore, **options)
        with datastore.transaction(commit=True) as cursor:
            cursor.execute("CREATE TABLE IF NOT EXISTS notes (id uuid, text text)")


class Fill(Projection[Notes]):
    name = "fill"

    def process_event(self, domain_event, tracking):
        with self.view.datastore.transaction(commit=True) as cursor:
            self.view._insert_tracking(cursor, tracking)
            cursor.execute("INSERT INTO notes VALUES (%s, %s)", (uuid4(), getattr(domain_event, "text", "")))


def peer_rate(url):
    url = make_url(url)
    env = {"PERSISTENCE_MODULE": "eventsourcing.postgres", "POSTGRES_DBNAME": url.database, "POSTGRES_PASSWORD": "-"}
    env |= {"POSTGRES_HOST": url.host, "POSTGRES_PORT": str(url.port), "POSTGRES_USER": url.username}
    application, channel = Application(env), Channel()
    for _ in range(PEER_EVENTS - 1):
        channel.write("x" * 500)
    last = application.save(channel)[-1].notification.id
    began = time.perf_counter()
    with ProjectionRunner(application_class=Application, projection_class=Fill, view_class=Notes, env=env) as runner:
        runner.wait(last, timeout=600)
        return PEER_EVENTS / (time.perf_counter() - began)


def caught_up(sava):
    return sava.http.get("/api/logbook?limit=1").is_success


def main():
    with (
        Postgres().running() as postgres,
        installation(settings=f'[database]\nurl = "{postgres.new_database()}"') as sava,
    ):
        span = one_of_each(sava)
        everyday(sava, "short log")
        sava.down()
        asyncio.run(repeat(sava, *span, EVENTS))
        sava.up()
        eventually(lambda: time.sleep(2) or caught_up(sava), timeout_s=EVENTS / 2000)
        with peak_mb(sava.status["pids"]["sava"]) as memory:
            process = psutil.Process(sava.status["pids"]["sava"])
            began, cpu_s = time.perf_counter(), sum(process.cpu_times()[:2])
            events = sava.http.post("/api/rebuild", timeout=900).raise_for_status().json()["events"]
            rate = events / (time.perf_counter() - began)
        print(f"SAVA's own CPU: {(sum(process.cpu_times()[:2]) - cpu_s) / events * 1e6:.0f} µs an event")
        peer = peer_rate(postgres.new_database())
        print(
            f"rebuild of {events:,} events: {rate:,.0f}/s; eventsourcing {peer:,.0f}/s; {rate / peer:.1f}× (target 10×)"
        )
        tenth = max(1, len(memory) // 10)
        print(f"memory: {max(memory[:tenth]):.0f} MB in the first tenth, {max(memory[-tenth:]):.0f} MB in the last")
        everyday(sava, "long log")
