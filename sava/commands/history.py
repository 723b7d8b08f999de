"""Reading the past for a person, within the policy: from the archiver if it has the channel, else the recorder."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.history import MOST_SAMPLES, Floats, History, Trace, require_few
from sava.core.policy import POLICY
from sava.core.ports import Reader

AT_ONCE = 250
DESCRIBE_S = 0.15  # a dead channel has a past too, so units and labels are not waited for long


class Aligned(NamedTuple):
    time_s: Floats  # the middle of each step
    values: Floats  # a row for each channel; NaN where nothing valid is known


async def history(site: Site, pvs: Sequence[str], start: datetime, end: datetime, step_s: float = 0) -> list[Trace]:
    """Each channel's own samples. With `step_s`, samples closer together than that may be averaged."""
    (await site.state(POLICY)).require_readable(*pvs)
    return await (await site.port(History)).read(pvs, start.timestamp(), end.timestamp(), step_s)


async def labels(site: Site, pvs: Sequence[str]) -> list[tuple[str, tuple[str, ...]]]:
    """Each channel's units and states: the IOC's if it answers at once, else the catalogue's."""
    listed = (await site.state(CATALOGUE)).channels
    described = await (await site.port(Reader)).describe(pvs, DESCRIBE_S)
    return [
        (live.units, live.states) if live else (listed[pv].units if pv in listed else "", ())
        for pv, live in zip(pvs, described, strict=True)
    ]


async def labelled(site: Site, pvs: Sequence[str], start: datetime, end: datetime) -> list[Trace]:
    """`history`, with units and states."""
    traces, known = await asyncio.gather(history(site, pvs, start, end), labels(site, pvs))
    return [
        replace(trace, units=trace.units or units, states=trace.states or states)
        for trace, (units, states) in zip(traces, known, strict=True)
    ]


async def aligned(site: Site, pvs: Sequence[str], start: datetime, end: datetime, step_s: float = 1) -> Aligned:
    """Many channels as means on one time axis, to calculate with. Whole seconds are by far the quickest steps.

    Steps are counted from the Unix epoch, so the first one may begin before `start`.
    """
    first, last = math.floor(start.timestamp() / step_s), math.ceil(min(end, site.now()).timestamp() / step_s)
    steps = max(last - first, 0)
    require_few(steps * len(pvs))
    edges_s, values = (first + np.arange(steps + 1.0)) * step_s, np.empty((len(pvs), steps))
    # In parts, so that only a few channels' own samples are in memory at a time.
    size = int(np.clip(MOST_SAMPLES / 10 / max(steps * step_s, 1), 1, AT_ONCE))

    def fill(row: int, traces: list[Trace]) -> None:
        values[row : row + len(traces)] = [trace.means(edges_s) for trace in traces]

    for row in range(0, len(pvs), size):
        await asyncio.to_thread(fill, row, await history(site, pvs[row : row + size], start, end, step_s))
    return Aligned(edges_s[:-1] + step_s / 2, values)
