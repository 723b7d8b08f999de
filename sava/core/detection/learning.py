"""What the checks have in common: a finding, and ways to remember that one bad episode can't spoil."""

from typing import Any, NamedTuple

from sava.core.anomalies import Kind

DAY_S = 86_400


class Finding(NamedTuple):
    kind: Kind
    began_s: float
    value: float
    expected: float
    noise: float
    notify: bool = False

    @property
    def change(self) -> float:
        return self.value - self.expected


def river_stats() -> Any:
    """Imported at first use. `river.drift` would bring in scipy.stats, which is ten times the size."""
    from river import stats

    return stats


class Average:
    """River's fading mean, without the undue weight that it gives to its first value."""

    __slots__ = ("_fading", "_keep", "_missing", "count")

    def __init__(self, memory: int) -> None:
        self._fading = river_stats().EWMean(1 / memory)
        self._fading.update(1e-300)  # River takes an exact zero for "no value yet"
        self._keep, self._missing, self.count = 1 - 1 / memory, 1.0, 0

    def update(self, value: float) -> None:
        self._fading.update(value)
        self._missing *= self._keep
        self.count += 1

    def get(self) -> float:
        return self._fading.get() / (1 - self._missing) if self.count else 0.0


class Largest:
    """The few largest values among the last day's worth of samples."""

    __slots__ = ("_kept",)
    MEMORY = 100_000

    def __init__(self) -> None:
        self._kept: list[tuple[float, int]] = []

    def add(self, value: float, sample: int) -> None:
        fresh = [kept for kept in self._kept if sample - kept[1] < self.MEMORY]
        self._kept = sorted([*fresh, (value, sample)], reverse=True)[:6]

    def get(self, rank: int, sample: int) -> float:
        """The largest for rank 1; zero if there have not been so many."""
        fresh = [value for value, seen in self._kept if sample - seen < self.MEMORY]
        return fresh[rank - 1] if len(fresh) >= rank else 0.0
