"""A read and a verified write through the API, beside the raw appends and Channel Access calls that they need."""

import asyncio
import http.client
import json
import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor

import nats

from benchmarks import installation, spread, timed_ms

PICKUP, CORRECTOR = "BI-LA1:PK3-fastAvX:Mea", "MG-LA1:CL1:HKICK"
ROUNDS = 500


def api(sava):
    """The lightest client there is, so that the time is SAVA's."""
    connection = http.client.HTTPConnection(sava.status["web"].removeprefix("http://"))

    def post(path, body):
        headers = {"Authorization": sava.http.headers["Authorization"], "Content-Type": "application/json"}
        connection.request("POST", path, json.dumps(body).encode(), headers)
        return json.load(connection.getresponse())

    return post


def measure():
    with installation() as sava:
        os.environ.update(EPICS_CA_AUTO_ADDR_LIST="NO", EPICS_CA_ADDR_LIST=sava.status["epics"])
        import epics

        port = json.loads((sava.home / "installation.json").read_text())["ports"]["nats"]
        wait, post = asyncio.new_event_loop().run_until_complete, api(sava)
        password = (sava.home / "secrets/nats-admin").read_text()
        client = wait(nats.connect(f"nats://127.0.0.1:{port}", user="admin", password=password))
        stream = client.jetstream()
        wait(stream.add_stream(name="FLOOR", subjects=["floor"]))
        pickup, spare = (epics.PV(pv, auto_monitor=False) for pv in (PICKUP, "MG-LA1:CL2:HKICK"))

        async def append(count):
            for _ in range(count):
                await stream.publish("floor", b"x" * 400)

        def raw_read():
            wait(append(4))
            assert pickup.get(use_monitor=False) is not None

        def raw_write():
            wait(append(5))
            spare.put(0.0, wait=True)
            assert spare.get(use_monitor=False) == 0

        def read():
            assert post("/api/ask", {"text": "read PK3 x"})["readings"][0]["valid"]

        def write_ms(value):
            id = post("/api/ask", {"text": f"set {CORRECTOR} to {value}"})["proposal"]["id"]
            replies = []
            time_ms = timed_ms(lambda: replies.append(post(f"/api/proposals/{id}/confirm", {})))
            assert replies[0]["data"]["outcome"] == "applied"
            return time_ms

        # In turns, so that whatever disturbs the computer disturbs both.
        reads = [(timed_ms(read), timed_ms(raw_read)) for _ in range(ROUNDS)]
        writes = [(write_ms(n % 2 / 100), timed_ms(raw_write)) for n in range(ROUNDS)]
        wait(client.close())
    return {"read": reads, "write": writes}


def main():
    # libca reads its address list once per process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        for name, pairs in apart.submit(measure).result().items():
            ours, floor = zip(*pairs[20:], strict=True)
            ratio = statistics.median(ours) / statistics.median(floor)
            print(f"{name}: {spread(ours)}; floor {spread(floor)}; {ratio:.2f}× the floor (target 2×)")
