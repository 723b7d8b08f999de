"""How much one confirmed correction cuts the linac's rms orbit, on seeds drawn afresh."""

import random

from benchmarks import installation


def rms(sava, plane):
    values = [reading["value"] for reading in sava.ask(f"check the linac orbit in {plane}")["readings"]]
    return (sum(value**2 for value in values) / len(values)) ** 0.5


def main():
    cuts = {}
    for seed in random.sample(range(10**6), 10):
        with installation("--seed", seed) as sava:
            before = {plane: rms(sava, plane) for plane in "xy"}
            sava.confirm(sava.ask("correct the orbit in both planes"))
            cuts |= {(seed, plane): was / rms(sava, plane) for plane, was in before.items()}
    worst = min(cuts, key=cuts.get)
    print(
        f"10 seeds, both planes: {cuts[worst]:.0f}× (seed and plane {worst}) to {max(cuts.values()):.0f}× (target 10×)"
    )
