"""A value that has stopped changing on a channel that used to change."""

import math

from sava.core.detection.learning import Average, Largest

SHORTEST = 30  # samples
CHANCE = 1e-9  # that a healthy channel repeats itself so long


class Repeats:
    """Learns how much a channel repeats itself when healthy: a coarse ADC, a deadband or a slow scan all do."""

    __slots__ = ("_longest", "_share", "_smallest_change", "_varied")

    def __init__(self) -> None:
        self._share = Average(memory=2000)
        self._longest = Largest()
        self._smallest_change = math.inf
        self._varied = 0

    def learn(self, block: list[float], repeats: int) -> None:
        self._share.update(repeats / len(block))
        self._varied += repeats < len(block)
        if 0 < repeats < len(block) and len(values := sorted(set(block))) > 1:
            self._smallest_change = min(self._smallest_change, *map(float.__sub__, values[1:], values))

    def ended(self, run: int, sample: int) -> None:
        self._longest.add(run, sample)

    def limit(self, sample: int) -> float:
        """The run of equal samples that means "stuck". A setpoint has none."""
        share = self._share.get()
        if self._varied < 6 or share > 0.98:
            return math.inf
        by_chance = math.log(CHANCE) / math.log(max(share, CHANCE))
        # The third longest, so that one or two earlier faults don't raise the limit.
        return max(by_chance, SHORTEST + 4 * self._longest.get(3, sample))

    @property
    def liveliness(self) -> float:
        """A channel that changes in one sample of ten makes its changes larger than their mean square says."""
        return math.sqrt(max(1 - self._share.get(), 1e-3))

    @property
    def resolution(self) -> float:
        """One step of the ADC, if it is coarse enough to matter."""
        return self._smallest_change if self._smallest_change < math.inf and self._share.get() > 0.3 else 0.0
