"""Kill parts of a cluster in turn under load, time its return, and compare the IOC's puts with the log."""

import itertools
import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx

from tests.support.installation import eventually
from tests.trust import soak

ALARMS = [f"A:N{number}" for number in range(40)]
DATABASE = soak.DATABASE + "".join(f'record(ao, "{pv}") {{ field(PINI, YES) field(VAL, 0) }}\n' for pv in ALARMS)
PATIENCE_S = 180


class Load(threading.Thread):
    """Repeats an action, and keeps what was acknowledged."""

    def __init__(self, action, pause_s):
        super().__init__(daemon=True)
        self._action, self._pause_s, self.acknowledged, self.leaving = action, pause_s, [], False
        self.good_since = 0  # when the last action that succeeded was begun

    def run(self):
        for number in itertools.count():
            if self.leaving:
                return
            began = time.monotonic()
            with suppress(httpx.HTTPError):
                if result := self._action(number):
                    self.acknowledged.append(result)
                    self.good_since = began
            time.sleep(self._pause_s)


class Chaos:
    def __init__(self, sava, postgres, ioc):
        self._sava, self._postgres, self._ioc, self._alarms = sava, postgres, ioc, iter(ALARMS)
        self._operator, self._seen = soak.Operator(sava), 0
        self._loads = {
            "read": Load(self._read, 0.05),
            "write": Load(lambda _: self._operator.write(), 0.2),
            "note": Load(self._note, 0.5),
            "views": Load(lambda _: sava.http.get("/api/logbook", params={"limit": 1}).is_success, 0.5),
        }

    def _read(self, number):
        reply = self._sava.ask("read W:A", aside=True)
        return reply["readings"] and reply["readings"][0]["value"] is not None

    def _note(self, number):
        text = f"chaos note {number}."
        return not self._sava.tool("ActionRecord", text=text)["problem"] and text

    @contextmanager
    def under_load(self):
        self._sava.run("policy", "allow", "W:?", "--min", 0, "--max", 1e9)
        assert not self._sava.tool("Watch", pvs=ALARMS, above=5)["problem"]
        for load in self._loads.values():
            load.start()
        try:
            self._time_return(self._loads)
            yield self
        finally:
            for load in self._loads.values():
                load.leaving = True
            for load in self._loads.values():
                load.join()

    def _time_return(self, loads, **more):
        """Seconds until something begun from now on has succeeded, of each kind."""
        began, pv = time.monotonic(), next(self._alarms)
        self._ioc.shell(f"dbpf {pv} 10")
        waits = {name: lambda name=name: self._loads[name].good_since > began for name in loads}

        def wait(condition):
            eventually(condition, PATIENCE_S)
            return round(time.monotonic() - began, 1)

        waits |= {"alarm": lambda: self._raised(pv)} | more
        with ThreadPoolExecutor(len(waits)) as pool:
            return dict(zip(waits, pool.map(wait, waits.values()), strict=True))

    def _raised(self, pv):
        time.sleep(0.2)
        with suppress(httpx.HTTPError):
            for line in (
                self._sava.http.get("/api/events", params={"after": self._seen}).raise_for_status().iter_lines()
            ):
                self._seen = (event := json.loads(line))["seq"]
                if any(sign["pv"] == pv for sign in event["data"].get("signs", ())):
                    return True
        return False

    def kill_node(self, name, how=signal.SIGKILL):
        """It stays down until SAVA works without it."""
        self._sava.kill(name, restart=False, how=how)
        took = self._time_return(self._loads)
        self._sava.kill(name, restart=False)
        self._sava.begin(name)
        self._sava.wait_for_copies(3)
        return took

    def kill_service(self, service):
        """With two replicas, the leading one stays down until the other has taken over. A lone one is restarted."""
        sava = self._sava
        names = [name for name, replica in sava.replicas.items() if replica["service"] == service]
        victim = (leader := sava.leader(service)) or names[0]
        sava.kill(victim, restart=len(names) == 1)

        def serves():
            time.sleep(0.2)
            return sava.leader(service) if leader else any(map(sava.is_ready, names))

        took = self._time_return(self._loads, itself=serves)
        sava.begin(victim)
        sava.wait_ready(victim)
        return took

    def kill_database(self):
        """The first times are with the database still down."""
        self._postgres.stop()
        try:
            took = self._time_return(["read", "write"])
            assert self._sava.http.get("/api/logbook").json()["code"] == "database_down"
        finally:
            self._postgres.start()
        return took | {"views": self._time_return(["views"])["views"]}

    def tally(self):
        counts, faults = soak.tally(self._sava, self._ioc, self._operator)
        notes = [event["data"]["text"] for event in self._sava.events("NoteRecorded")]
        acknowledged = self._loads["note"].acknowledged
        faults |= {"lost notes": len(set(acknowledged) - set(notes)), "repeated notes": len(notes) - len(set(notes))}
        faults |= {"dead letters": len(self._sava.events("HandlerGaveUp"))}
        faults |= {"stopped views": len(self._sava.events("ProjectionStopped"))}
        return counts | {name: len(load.acknowledged) for name, load in self._loads.items()}, faults
