"""Judging gauges, readbacks and pickups."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from sava.core.catalogue import Channel
from sava.core.channels import Reading

MBAR = {"mbar": 1, "мбар": 1, "hpa": 1, "pa": 0.01, "па": 0.01, "torr": 1.333224, "торр": 1.333224}
_NOT_A_GAUGE = re.compile(
    r"set ?point|limit|threshold|trip|interlock|water|\bair\b|\bgas\b|helium|nitrogen|sf6|уставк|порог|вод[аы]\b|возду",
    re.IGNORECASE,
)
_GAUGE = re.compile(r"(?=.*(vacuum|gauge|ion pump|вакуум))(?=.*(pressure|давлени))", re.IGNORECASE)


def gauges(channels: Iterable[Channel]) -> list[str]:
    """The channels whose units, or failing those whose description, is a vacuum's."""
    likely = (c for c in channels if (c.units.casefold() in MBAR if c.units else _GAUGE.match(c.description)))
    return [channel.name for channel in likely if not _NOT_A_GAUGE.search(channel.description)]


def worst_first(readings: Sequence[Reading]) -> list[Reading]:
    """The readings that can be compared, by falling pressure. A gauge that reads zero or less is switched off."""
    live = [reading for reading in readings if (reading.number or 0) > 0]
    if len({reading.units for reading in live}) > 1:
        live = [reading for reading in live if reading.units.casefold() in MBAR]
    return sorted(live, key=lambda reading: -(reading.number or 0) * MBAR.get(reading.units.casefold(), 1))


class Health(NamedTuple):
    pv: str
    state: Literal["ok", "dead", "frozen", "noisy"]
    scatter: float | None
    usual: float | None  # the median scatter of the others


def judge_pickups(rounds: Sequence[Sequence[Reading]], noisy_factor: float) -> list[Health]:
    """From repeated readings of one plane's pickups."""
    values = np.array([[reading.number for reading in readings] for readings in rounds], dtype=float)
    # From differences, so that a drift of the orbit is not taken for noise.
    scatter = np.sqrt(np.mean(np.square(np.diff(values, axis=0)), axis=0) / 2)
    verdicts = []
    for index, reading in enumerate(rounds[-1]):
        others = np.delete(scatter, index)
        own, usual = float(scatter[index]), float(np.median(others[others > 0])) if (others > 0).any() else None
        if np.isnan(own):
            verdicts.append(Health(reading.pv, "dead", None, usual))
        else:
            noisy = usual and own > noisy_factor * usual
            verdicts.append(Health(reading.pv, "noisy" if noisy else "ok" if own else "frozen", own, usual))
    return verdicts
