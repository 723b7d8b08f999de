"""Rate limits. Each process counts for itself."""

import math
import time

from litestar.exceptions import TooManyRequestsException


class Allowance:
    """A token bucket for each key."""

    def __init__(self, per_s: float, burst: float, what: str) -> None:
        self._per_s, self._burst, self._what = per_s, burst, what
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, key: str, amount: float = 1) -> None:
        """A negative amount gives back."""
        now_s = time.monotonic()
        left, then_s = self._buckets.get(key, (self._burst, now_s))
        left = min(self._burst, left + (now_s - then_s) * self._per_s) - amount
        if left < 0:
            wait_s = math.ceil(-left / self._per_s)
            raise TooManyRequestsException(
                f"Too many {self._what}: try again in {wait_s} s.", headers={"Retry-After": str(wait_s)}
            )
        if key not in self._buckets and len(self._buckets) >= 10_000:
            del self._buckets[next(iter(self._buckets))]
        self._buckets[key] = left, now_s
