"""Channels' own samples as rows, for export."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime, timedelta

from sava.commands.history import history, labels
from sava.commands.site import Site
from sava.core.datasets import BATCH_ROWS, Batch, Columns
from sava.core.facility import FACILITY, About
from sava.core.history import Trace, past_range
from sava.core.listing import some_of
from sava.core.values import Refused

COLUMNS: Columns = {"pv": str, "at": datetime, "value": float, "state": str, "units": str, "severity": str}
SEVERITIES = "none", "minor", "major", "invalid", "gap"
MOST_CHANNELS, LONGEST = 500, timedelta(days=366)
AT_ONCE = timedelta(hours=6)  # an archiver gives so short a range unbinned


async def samples(site: Site, pvs: Sequence[str], start: datetime | None, end: datetime | None) -> AsyncIterator[Batch]:
    """Channel after channel, each from the sample that gives its level at the start. It refuses before any row."""
    since, until = past_range((await site.state(FACILITY))[About], site.now(), start, end)
    if not 0 < len(pvs := list(dict.fromkeys(pvs))) <= MOST_CHANNELS or until - since > LONGEST:
        raise Refused(
            "bad_export",
            en=f"Name from 1 to {MOST_CHANNELS} channels, and a range of at most a year.",
            ru=f"Назовите от 1 до {MOST_CHANNELS} каналов и отрезок не длиннее года.",
        )
    if unknown := some_of([trace.pv for trace in await history(site, pvs, until, until) if not trace.known]):
        en, ru = f"Nothing archives or records {unknown}.", f"{unknown} не архивируется и не записывается."
        raise Refused("no_history", en=en, ru=ru)

    async def each() -> AsyncIterator[Batch]:
        for pv, (units, states) in zip(pvs, await labels(site, pvs), strict=True):
            for part in range(math.ceil((until - since) / AT_ONCE)):
                begin = since + part * AT_ONCE
                (trace,) = await history(site, [pv], begin, min(begin + AT_ONCE, until))
                seen = int(trace.time_s.searchsorted(begin.timestamp(), "right")) if part else 0
                for first in range(seen, len(trace), BATCH_ROWS):
                    yield await asyncio.to_thread(_rows, trace, first, trace.units or units, trace.states or states)

    return each()


def _rows(trace: Trace, first: int, units: str, states: tuple[str, ...]) -> Batch:
    own = (array[first : first + BATCH_ROWS].tolist() for array in (trace.time_s, trace.value, trace.severity))
    named = dict(enumerate(states))
    return [
        (
            trace.pv,
            datetime.fromtimestamp(at_s, UTC),
            None if math.isnan(y) else y,
            named.get(y),
            units,
            SEVERITIES[level],
        )
        for at_s, y, level in zip(*own, strict=True)
    ]
