"""How much a request may hold, and how often it may come."""

import math
import time
from typing import Any

from litestar.connection import ASGIConnection
from litestar.exceptions import HTTPException, TooManyRequestsException

LARGEST_BODY_BYTES = 2**20  # routes that take files raise it for themselves
LONGEST_PART, MOST_PARAMETERS = 1000, 1000


async def require_short_address(connection: ASGIConnection[Any, Any, Any, Any], _: Any) -> None:
    """For every route at once, since refusals quote what they were given, and are logged."""
    parameters = list(connection.query_params.multi_items())
    if len(parameters) > MOST_PARAMETERS:
        raise HTTPException(f"An address has at most {MOST_PARAMETERS} parameters.", status_code=414)
    for name, value in (("path", connection.scope["path"]), *parameters):
        if max(len(name), len(value)) > LONGEST_PART:
            raise HTTPException(f"{name[:50]}: over {LONGEST_PART} characters.", status_code=414)


class Allowance:
    """A token bucket for each key. Each process counts for itself."""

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
