import asyncio
import io
import os
import pickle
import time
from types import SimpleNamespace

import numpy as np

from sava.core.detection.detector import Detector
from sava.core.ports import Shelf
from sava.infra.home import Home
from sava.services.agents.detector import memory
from sava.wiring.assembly import load_settings, open_site
from tests.detectors.series import HOUR, SHAPES, findings, series
from tests.support.installation import Installation, eventually
from tests.support.ioc import Ioc

PVS = ["STEPS", "STICKS", "FOLLOWS", "HEALTHY"]
NOISY = 'record(calc, "{}") {{ field(SCAN, ".5 second") field(CALC, "A+RNDM") field(EGU, "mm") {} }}\n'
DATABASE = 'record(ao, "PS:I") { field(VAL, 0) field(PINI, YES) }\n' + "".join(
    NOISY.format(pv, 'field(INPA, "PS:I")' * (pv == "FOLLOWS")) for pv in PVS
)


def trained(seconds):
    detector = Detector()
    findings(np.random.default_rng(0).random(seconds), detector=detector, start=int(time.time()) - seconds)
    return detector


async def shelve(sava, registry, detectors):
    home = Home(sava.home)
    async with open_site(home, registry, load_settings(home), alone=False) as site:
        shelf = await site.port(Shelf)
        await memory.save(shelf, detectors)
        await shelf.put(f"{memory.PREFIX}.damaged", memory._edition() + pickle.dumps(trained(100))[:-30])


def test_live_channels_with_what_was_learned_before(tmp_path, registry):
    (tmp_path / "facility.toml").write_text(f"[detection]\nchannels = {PVS}")
    with (
        Ioc(tmp_path, DATABASE).running() as ioc,
        Installation(tmp_path / "home", "--epics", ioc.address).running() as sava,
    ):

        def status():
            return sava.tool("Anomalies")["data"]

        def lasting():
            found = {event["pv"]: event for event in status()["anomalies"] if event["kind"] != "outlier"}
            return len(found) >= 3 and found

        assert "watch nothing" in sava.ask("any anomalies?")["text"]
        asyncio.run(shelve(sava, registry, {pv: trained(1000) for pv in PVS}))
        sava.run("policy", "allow", "PS:I", "--min", 0, "--max", 100)
        sava.run("facility", "load", tmp_path / "facility.toml")
        eventually(lambda: status()["with_value"] == 4)
        ioc.shell("dbpf STICKS.SCAN Passive")
        assert sava.confirm(sava.ask("set PS:I to 50"))["data"]["outcome"] == "applied"
        time.sleep(6)  # past the run's settling
        ioc.shell("dbpf STEPS.A 20")
        found = eventually(lasting, 120)
        assert {pv: (event["kind"], event["notify"], bool(event["run"])) for pv, event in found.items()} == {
            "STEPS": ("step", True, False),
            "STICKS": ("stuck", True, False),
            "FOLLOWS": ("step", False, True),
        }
        step = found["STEPS"]
        assert (round(step["value"] - step["expected"]), step["units"], round(step["noise"], 1)) == (20, "mm", 0.3)
        assert "скачок с 0." in sava.ask("были аномалии за последний час?")["text"]

        # It comes back knowing the new level, and sees the next jump at once.
        sava.down()
        before = sava.up().tool("Anomalies")["data"]["count"]
        ioc.shell("dbpf HEALTHY.A 20")
        eventually(lambda: status()["count"] > before)
        assert status()["anomalies"][before]["pv"] == "HEALTHY"


def test_a_restored_detector_goes_on_as_if_it_had_never_stopped():
    values, whole = series(SHAPES["white"], 1, 5 * HOUR, "drift", trip=True), Detector()
    expected, found, detector = findings(values, detector=whole), [], Detector()
    for start in range(0, len(values), 17):
        found += findings(values[start : start + 17], detector=detector, start=start)
        detector = memory._Loader(io.BytesIO(pickle.dumps(detector))).load()
    assert found == expected != []


def test_saved_state_builds_detectors_and_calls_nothing_else(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    saved = {
        "call": pickle.dumps((time.time(), [("A", MakesAFolder())])),
        "through an allowed module": b"\x80\x04csava.core.detection.detector\nDetector.__init__\n.",
        "no detector": pickle.dumps((time.time(), [("B", 1)])),
        "another shape": pickle.dumps(("soon", 5)),
        "sound": pickle.dumps((time.time(), [("C", trained(100))])),
    }

    class Items:
        async def keys(self, prefix):
            return list(saved)

        async def get(self, key):
            return SimpleNamespace(value=memory._edition() + saved[key])

    assert list(asyncio.run(memory.load(Items()))) == ["C"]
    assert not (tmp_path / "made").exists()
