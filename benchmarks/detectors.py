"""The detectors on generated series: how quiet, how sensitive and how fast. Give a number for more seeds."""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from river import drift, stats, utils

from sava.core.detection.detector import Detector
from sava.core.detection.fleet import Fleet
from tests.detectors.series import FAULTS, ONLY_HEALTHY, SHAPES, UNSEEN, after_first_day, is_found
from tests.support.installation import Installation

FIRST_SEED = 1000  # no constant was chosen on seeds from here on


class RiverChannel:
    """The outlier, step, drift and stuck checks at the same time scales, made of River's objects for one channel."""

    def __init__(self):
        self.level, self.noise, self.jumps = stats.EWMean(1 / 80), stats.EWVar(1 / 7200), stats.EWVar(1 / 7200)
        self.block, self.blocks = utils.Rolling(stats.Mean(), 10), stats.EWVar(1 / 7200)
        self.range, self.last = stats.RollingPeakToPeak(30), 0.0
        self.slow = drift.PageHinkley(delta=0.7, threshold=500)

    def add(self, value):
        self.block.update(value)
        self.range.update(value)
        away, shift, jump = value - self.level.get(), self.block.get() - self.level.get(), value - self.last
        variance, self.last = self.noise.get() or 1.0, value
        odd = away**2 > 42 * variance or jump**2 > 36 * self.jumps.get() or shift**2 > 36 * self.blocks.get()
        self.level.update(value)
        self.noise.update(away)
        self.jumps.update(jump)
        self.blocks.update(shift)
        self.slow.update(value)
        return odd or self.slow.drift_detected or self.range.get() == 0


def quality(seeds):
    for title, shapes, healthy in (("usual shapes", SHAPES, ONLY_HEALTHY), ("shapes not tuned to", UNSEEN, {})):
        numbers = range(FIRST_SEED, FIRST_SEED + seeds)
        missed = Counter(
            (fault, name)
            for name, shape in shapes.items()
            for fault in FAULTS
            for n in numbers
            if not is_found(shape, fault, n)
        )
        for fault in FAULTS:
            worst = {name: count for (kind, name), count in missed.items() if kind == fault}
            share = 1 - sum(worst.values()) / seeds / len(shapes)
            print(f"{title}, {fault}: {share:.1%} found (target 95%); missed of {seeds} each: {worst or 'none'}")
        # Each shape has its own seeds, or one unlucky draw would count once in every shape.
        few = numbers[: max(2, seeds // 2)]
        runs = [(name, n + seeds * place) for place, name in enumerate(shapes | healthy) for n in few]
        found = [(name, f) for name, n in runs for f in after_first_day((shapes | healthy)[name], n, days=2)]
        told, days = Counter(name for name, finding in found if finding.notify), 2 * len(runs)
        print(f"{title}, {days} healthy days: told {told.total() / days:.3f} a day (target 0.1) {dict(told)}", end="")
        print(f"; {len(found) / days:.2f} events a day")


def throughput(channels=2000, seconds=400):
    pvs = [f"PV{n}" for n in range(channels)]
    fleet, peers = Fleet({pv: Detector() for pv in pvs}), {pv: RiverChannel() for pv in pvs}
    rng, ours_s, theirs_s = np.random.default_rng(0), 0.0, 0.0
    for second in range(seconds):
        values = dict(zip(pvs, rng.normal(size=channels).tolist(), strict=True))
        began = time.process_time()
        fleet.observe(second, pvs, values)
        fleet.conclude(second)
        between = time.process_time()
        for pv in pvs:
            peers[pv].add(values[pv])
        ours_s, theirs_s = ours_s + between - began, theirs_s + time.process_time() - between
    ours, theirs = channels * seconds / ours_s, channels * seconds / theirs_s
    print(f"{ours:,.0f} samples/s; River objects per channel {theirs:,.0f}: {ours / theirs:.1f} times (target 2)")


def archive(rows=5_000_000):
    values = np.random.default_rng(0).normal(100, 1, rows)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "one.csv").open("w") as stream:
            stream.write("timestamp,value\n")
            for start in range(0, rows, 100_000):
                times = (np.datetime64("2024-01-01T00:00:00") + np.arange(start, start + 100_000)).astype(str)
                stream.writelines(map("{},{:.4f}\n".format, times.tolist(), values[start : start + 100_000].tolist()))
        began = time.perf_counter()
        Installation(folder).run("detect", folder / "one.csv", "--out", folder / "found")
        print(f"`sava detect`, one file of {rows:,} rows: {time.perf_counter() - began:.1f} s (target 60)")


def main(seeds=10):
    throughput()
    archive()
    quality(seeds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
