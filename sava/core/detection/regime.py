"""How a channel behaves between two steps: its level, and its noise at three time scales."""

import math
from array import array
from statistics import median_high
from typing import NamedTuple

BLOCK = 10  # samples
WARM_BLOCKS = 6
BATCH_BLOCKS, BATCHES = 30, 24
FOLLOW = 1 / 8  # of a block's departure from the level


class Noise(NamedTuple):
    """Standard deviations. Each is measured, so none assumes that samples are independent."""

    sample: float = 0.0  # of a sample about the level
    jump: float = 0.0  # of the difference between neighbours
    block: float = 0.0  # of a block's mean about the level


class Regime:
    __slots__ = ("_batches", "_count", "_squares", "blocks", "inherited", "left_at", "level", "minutes", "noise")

    def __init__(self, inherited: Noise) -> None:
        self.level, self.blocks, self.left_at = math.nan, 0, 0
        self.noise = self.inherited = inherited
        self.minutes = array("d")  # the means of six blocks, for the drift checks
        self._squares, self._count = (0.0, 0.0, 0.0), 0
        self._batches = array("d")

    @property
    def doubt(self) -> float:
        """Widens the limits while the noise is known from little data."""
        return 1 + 6 / self.blocks

    def follow(self, mean: float) -> None:
        self.blocks += 1
        self.level = mean if self.blocks == 1 else self.level + (mean - self.level) * max(FOLLOW, 1 / self.blocks)

    def move_to(self, mean: float) -> None:
        """Carry the past along, so that a slow drift is still seen. With slow noise, one block is too poor a guide."""
        keeps = self.noise.block < self.noise.sample / 2
        self.minutes = array("d", [minute + mean - self.level for minute in self.minutes if keeps])
        self.level = mean

    def resume(self, level: float, missed_minutes: int) -> None:
        """Bridge a trip with a straight line, so that the drift checks keep their base."""
        missed = min(missed_minutes, 240)
        self.minutes.extend(self.level + (level - self.level) * n / missed for n in range(missed))
        self.level = level

    def measure(self, block: list[float], mean: float, before: float) -> bool:
        """Return whether the noise has been estimated anew: the median of batches, which ignores a bad few."""
        level = self.level if self.blocks else mean
        sample, jump, departure = self._squares
        scatter, roughness = math.dist(block, (level,) * BLOCK), math.dist(block, [before, *block[:-1]])
        self._squares = sample + scatter**2, jump + roughness**2, departure + (mean - level) ** 2
        self._count += 1
        if self._count < min(BATCH_BLOCKS, max(WARM_BLOCKS, self.blocks // 4)):
            return False
        sizes = (BLOCK, BLOCK, 1)
        self._batches.extend(
            math.sqrt(total / size / self._count) for total, size in zip(self._squares, sizes, strict=True)
        )
        del self._batches[: -3 * BATCHES]
        self._squares, self._count = (0.0, 0.0, 0.0), 0
        sample, jump, departure = (median_high(self._batches[scale::3]) for scale in range(3))
        measured = Noise(sample, jump, max(departure, sample / math.sqrt(BLOCK)))
        # A few minutes say little about slow noise, so what was known before the step stands for a while.
        floor = (min(old, 2 * new) if new else old for old, new in zip(self.inherited, measured, strict=True))
        self.noise = Noise(*map(max, measured, floor)) if len(self._batches) < 3 * BATCHES else measured
        return True
