"""Kill SAVA, NATS and the IOC at random under constant writing, then compare the IOC's puts with the log."""

import itertools
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.installation import eventually
from tests.trust import real_machine, set_to

CHANNELS = ("W_A", "W_B", "W_C")
# Each put is printed by the IOC itself, so the record of it outlives the IOC.
DATABASE = "".join(
    f'record(ao, "{pv}") {{ field(VAL, 0) field(FLNK, "{pv}:P") }}\n'
    f'record(printf, "{pv}:P") {{ field(DTYP, stdio) field(OUT, "@stderr") '
    f'field(FMT, "put %.0f") field(INP0, "{pv}") }}\n'
    for pv in (name.replace("_", ":") for name in CHANNELS)
)


class Operator(threading.Thread):
    """Never asks for the same value twice, so a value put twice is a repeated put."""

    def __init__(self, sava):
        super().__init__(daemon=True)
        self.sava, self.told, self.proposed, self.applied, self.leaving = sava, {}, set(), 0, False
        self._values = itertools.count(1)

    def write(self):
        """Whether it was applied."""
        reply = set_to(self.sava, **{name: next(self._values) for name in CHANNELS})
        if not reply["proposal"]:
            self.sava.tool("ReviewRun")
            return False
        self.proposed.add(run := reply["proposal"]["id"])
        self.told[run] = self.sava.confirm(reply)["data"]["outcome"]
        self.applied += self.told[run] == "applied"
        return self.told[run] == "applied"

    def wait_for_service(self):
        """Two more writes, since the answer to one may have been on its way at the kill."""
        eventually(lambda before=self.applied: self.applied >= before + 2, timeout_s=120)

    def run(self):
        while not self.leaving:
            with suppress(httpx.HTTPError):
                if self.write():
                    continue
            time.sleep(0.05)


def soak(folder, kills, seed):
    chance, killed = random.Random(seed), Counter()
    with real_machine(folder, DATABASE, settings="[control]\nread_timeout_s = 0.5") as (sava, ioc):
        sava.run("policy", "allow", "W:?", "--min", 0, "--max", 1e9)
        (operator := Operator(sava)).start()
        for _ in range(kills):
            operator.wait_for_service()
            time.sleep(chance.uniform(0, 0.05))
            killed[victim := chance.choice(("sava", "nats", "ioc"))] += 1
            if victim == "ioc":
                ioc.kill()
                ioc.start()
            else:
                sava.kill(victim)
                if victim == "sava":
                    sava.up()
        operator.wait_for_service()
        operator.leaving = True
        operator.join()
        counts, faults = tally(sava, ioc, operator)
    return {"kills": dict(killed)} | counts, faults


def tally(sava, ioc, operator):
    """What happened, and how often each thing happened that never may."""
    events, intact = sava.events(), sava.json("audit", "verify")["ok"]
    puts = Counter(float(line.split()[1]) for line in ioc.errors.read_text().splitlines() if line.startswith("put "))

    def facts(*types):
        return [event["data"] for event in events if event["type"] in types]

    confirmed = {consent["id"] for consent in facts("EnvelopeConfirmed")}
    intents = {(intent["run"], intent["number"]): intent["value"] for intent in facts("WriteIntended")}
    endings = {end["run"]: end["outcome"] for end in facts("RunFinished", "RunInterrupted", "EnvelopeVoided")}
    lost = operator.proposed - {proposal["id"] for proposal in facts("EnvelopeProposed")}
    lost |= {run for run, outcome in operator.told.items() if outcome == "applied" and endings.get(run) != outcome}
    counts = {"events": len(events), "intents": len(intents), "puts": puts.total()}
    faults = {
        "repeated puts": sum(count > 1 for count in puts.values()),
        "puts without an intent": len(puts.keys() - intents.values()),
        "intents without consent": sum(run not in confirmed for run, _ in intents),
        "applied without a put": sum(intents[w["run"], w["number"]] not in puts for w in facts("WriteApplied")),
        "acknowledged but lost": len(lost),
        "broken seals": int(not intact),
    }
    return counts | {"outcomes": dict(Counter(endings.values()))}, faults


if __name__ == "__main__":
    print("Working in", scratch := tempfile.mkdtemp(), "which is kept if anything fails.", flush=True)
    counts, faults = soak(Path(scratch), int(sys.argv[1]), seed=random.randrange(10**6))
    print(counts, faults, sep="\n")
    sys.exit(1 if any(faults.values()) else shutil.rmtree(scratch))
