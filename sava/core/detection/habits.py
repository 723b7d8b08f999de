"""What a channel does over days."""

from array import array

from sava.core.detection.learning import DAY_S, Finding

POINT_S = 240
SLOTS = 96
SLOT_S = DAY_S / SLOTS


class Habits:
    __slots__ = ("_day",)

    def __init__(self) -> None:
        self._day = array("d", [float("nan")] * 2 * SLOTS)

    def add(self, time_s: float, value: float) -> Finding | None:
        self._day[int(time_s / SLOT_S) % (2 * SLOTS)] = value
        return None

    def daily(self, began_s: float, time_s: float, change: float) -> bool:
        """Whether the channel made much the same move at about this time yesterday."""
        first, last = int((began_s - DAY_S) / SLOT_S) - 4, int((time_s - DAY_S) / SLOT_S) + 2
        seen = [self._day[slot % (2 * SLOTS)] for slot in range(max(first, last - SLOTS // 2), last + 1)]
        seen = [value for value in seen if value == value]
        return len(seen) > 1 and 0.4 < (seen[-1] - seen[0]) / change < 4

    def adopt(self) -> None:
        pass

    def is_news(self, finding: Finding) -> bool:
        return True
