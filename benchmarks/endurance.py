"""An hour on the large site, with fifty people and a write a minute: is memory flat? MINUTES sets another time."""

import os
import time

from benchmarks._large import crowd, large_site, resident_mb
from tests.support.people import add_person

MINUTES = int(os.environ.get("MINUTES", "60"))


def main():
    with large_site() as sava, crowd(sava) as times_ms:
        operator = add_person(sava, "operator")
        for minute in range(1, MINUTES + 1):
            time.sleep(60)
            reply = operator.post("/api/ask", json={"text": f"set CL1 VKICK to 0.00{minute % 2}"}).json()
            outcome = operator.post(f"/api/proposals/{reply['proposal']['id']}/confirm", json={}).json()["data"]
            assert outcome["outcome"] == "applied", outcome
            if minute % 5 == 0:
                requests = sum(map(len, times_ms.values()))
                print(f"minute {minute}: {requests:,} requests; resident, MB: {resident_mb(sava)}", flush=True)
