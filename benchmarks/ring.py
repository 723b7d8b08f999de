"""One consent on a storage ring with a stuck pickup, connected as the guide says, on a seed drawn afresh."""

import random
import tempfile
import time
from pathlib import Path

import numpy as np

from sava.core.orbit import rms
from sava.digital_twin.backstage import Backstage
from sava.digital_twin.ring import Layout, Ring
from sava.infra.processes import free_port
from tests.support.installation import Installation


def orbits_um(truth):
    return {plane: 1e3 * np.array(list(orbit.values())) for plane, orbit in truth["orbit_mm"].items()}


def optimum_um(ring, plane):
    """What least squares would leave, with the exact matrix and every pickup free of noise."""
    orbit, columns = orbits_um(ring.truth())[plane], []
    for key in [key for key in ring.setpoints if key[1] == plane]:
        ring.setpoints[key] += 1e-3
        ring.advance()
        columns.append(orbits_um(ring.truth())[plane] - orbit)
        ring.setpoints[key] -= 1e-3
    ring.advance()
    matrix = np.array(columns).T
    return rms(orbit - matrix @ np.linalg.lstsq(matrix, orbit, rcond=None)[0])


def main():
    seed, port, layout = random.randrange(10**6), free_port(), Layout()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sava, twin = Installation(folder / "home", "--epics", f"127.0.0.1:{port}"), Backstage(folder / "home/data")
        served = sava.start("twin", "ring", "--port", port, "--seed", seed, "--files", folder)
        try:
            served.stdout.readline()
            with sava.running():
                sava.run("channels", "import", folder / "ring-channels.csv")
                sava.run("facility", "load", folder / "ring.toml")
                sava.run("policy", "allow", "SR*CM*:I_SP", "--min", -10, "--max", 10)
                stuck, before = twin.inject("stuck-pickup", seed=seed)["device"], orbits_um(twin.truth())
                began = time.monotonic()
                done = sava.json("confirm", sava.ask("correct the orbit")["proposal"]["id"])
                seconds, after, entry = time.monotonic() - began, orbits_um(twin.truth()), sava.json("log", 1)[0]
                assert f"{stuck} (frozen)" in done["text"]
        finally:
            served.terminate()
            served.communicate()
    setpoints = {move["pv"]: move["to"] for move in entry["channels"]}
    ring = Ring(
        layout, seed, {signal.key: setpoints.get(signal.name, 0.0) for signal in layout.signals() if signal.key}
    )
    print(f"seed {seed}, {len(layout.pickups)} pickups, {stuck} stuck: {entry['writes']} writes in {seconds:.0f} s")
    for plane in "xy":
        was, now = rms(before[plane]), rms(after[plane])
        print(
            f"{plane}: true rms {was:.0f} → {now:.2f} µm, {was / now:.0f}× (target 10×); "
            f"{now / optimum_um(ring, plane) - 1:.0%} above the least-squares optimum"
        )
