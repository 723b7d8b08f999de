"""A channel's past, and the ports that keep and give it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sava.core.channels import Pv, Sample, Severity
from sava.core.config import Setting
from sava.core.facility import About
from sava.core.values import Refused

Floats = NDArray[np.float64]
GAP = 4  # the severity of a marker: from here to the next sample the channel was away, or nobody was recording
MOST_SAMPLES = 20_000_000  # in one answer
USUAL_RANGE = timedelta(hours=1)
SILENT_S = 10  # a recorder that has not written for this long is taken for dead
FLUSH = "recorder.flush"  # the signal that asks the recorder to store what it has now


class ArchiverSettings(Setting):
    key = "archiver"
    url: str = Field(default="", pattern="^(https?://.+)?$", description="The Archiver Appliance's retrieval server.")
    timeout_s: float = Field(default=15, gt=0, le=50, description="How long it may stay silent.")


class RecorderSettings(Setting):
    key = "recorder"
    enabled: bool = Field(default=True, description="False records nothing.")
    channels: tuple[Pv, ...] = Field(default=(), description="Names, or patterns of catalogued names, to record too.")
    most_channels: int = Field(default=2000, ge=1, description="No more than this many are subscribed to.")
    keep_days: float = Field(default=30, gt=0, description="Older samples are dropped.")
    keep_gb: float = Field(default=2, gt=0, description="Past this size, the oldest samples are dropped.")


@dataclass(frozen=True, eq=False)
class Trace:
    """One channel's samples in order of time. Each holds until the next.

    The first may be from before the range that was asked for, even long before: it is the level at its start.
    """

    pv: str
    time_s: Floats = field(default_factory=lambda: np.empty(0))  # Unix time
    value: Floats = field(default_factory=lambda: np.empty(0))
    severity: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))  # a `Severity`, or `GAP`
    units: str = ""  # if the source knows them
    states: tuple[str, ...] = ()  # of an enum or a text, whose values are indices into them
    bins: Floats | None = None  # where each value is the mean of a bin: rows of its minimum, maximum and count
    known: bool = True  # false if no source has ever kept this channel

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def valid(self) -> NDArray[np.bool_]:
        return (self.severity < Severity.INVALID) & np.isfinite(self.value)

    def between(self, start_s: float, end_s: float) -> "Trace":
        """The samples in the range, after the one that gives the level at its start."""
        first, last = np.searchsorted(self.time_s, (start_s, end_s), side="right")
        span = slice(max(first - 1, 0), last)
        bins = None if self.bins is None else self.bins[span]
        return replace(self, time_s=self.time_s[span], value=self.value[span], severity=self.severity[span], bins=bins)

    def means(self, edges_s: Floats) -> Floats:
        """The mean of the valid samples between each two edges; where there are no samples, the level or NaN."""
        valid = self.valid
        cuts = np.searchsorted(self.time_s, edges_s)
        levels = np.concatenate(([np.nan], np.where(valid, self.value, np.nan)))[cuts[:-1]]
        filled = np.flatnonzero(np.diff(cuts))
        if len(filled):
            sums = np.add.reduceat(np.where(valid, self.value, 0)[: cuts[-1]], cuts[filled])
            counts = np.add.reduceat(valid[: cuts[-1]], cuts[filled], dtype=np.int64)
            levels[filled] = np.where(counts, sums, np.nan) / np.maximum(counts, 1)
        return levels


def past_range(
    about: About, now: datetime, start: datetime | None, end: datetime | None, at: datetime | None = None
) -> tuple[datetime, datetime]:
    """In UTC, and no later than now. By default it is the hour before its end; a moment `at` is both its ends."""

    def zoned(time: datetime) -> datetime:
        return (time if time.tzinfo else time.replace(tzinfo=about.timezone)).astimezone(UTC)

    end = zoned(at or end or now)
    start = end if at else zoned(start) if start else min(end, now) - USUAL_RANGE
    if start > now:
        when = about.clock(start)
        raise Refused("future", en=f"{when} has not come yet.", ru=f"{when} ещё не наступило.")
    if start >= end and not at:
        raise Refused(
            "bad_range", en="The range must end after it starts.", ru="Конец отрезка должен быть позже начала."
        )
    return start, min(end, now)


def require_few(samples: int) -> None:
    if samples > MOST_SAMPLES:
        raise Refused(
            "too_many_samples",
            en=f"That is over {MOST_SAMPLES:,} samples. Ask for fewer channels or a shorter time.",
            ru=f"Это больше {MOST_SAMPLES // 10**6} млн отсчётов. Возьмите меньше каналов или отрезок короче.",
        )


class History(Protocol):
    """Agents use it through `commands.history`, which applies the read policy."""

    async def read(self, pvs: Sequence[str], start_s: float, end_s: float, step_s: float = 0) -> list[Trace]:
        """One trace for each channel. With `step_s`, samples closer together than that may be averaged."""


class Archive(History, Protocol):
    """The archiver alone."""


class Recording(Protocol):
    """The recorder's end of its store. Calls block, and must come one at a time."""

    def claim(self) -> bool:
        """Become the store's only writer, unless another process is."""

    def append(self, samples: Sequence[Sample], until_s: float) -> None:
        """Store samples, in order of time within each channel, and vouch that nothing is missing up to `until_s`."""

    def release(self) -> None: ...
