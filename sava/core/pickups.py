"""Which of a plane's pickups can be believed, judged from the samples that they give."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from sava.core.orbit import Mask, Vector
from sava.core.values import Text

SURVEY = 4  # samples; so many equal values in a row make a pickup suspect
REASONS = {
    "excluded": Text(en="as requested", ru="по запросу"),
    "dead": Text(en="no valid reading", ru="нет достоверных показаний"),
    "frozen": Text(en="frozen", ru="показания застыли"),
}


class Pickups:
    def __init__(self, samples: Sequence[Vector], excluded: Mask) -> None:
        self.excluded, self._first = excluded, samples[0]
        self.dead, self._moved, self._stuck = np.zeros((3, len(excluded)), dtype=bool)
        self._recent, self._kicked = deque[Vector](maxlen=SURVEY), False
        for orbit in samples:
            self.see(orbit, kicked=False)
        scatter = np.array(samples)[:, self.usable].std(axis=0, ddof=1)
        # Between the median, which four samples bias low, and the mean, which one noisy pickup would decide.
        self.noise = 1.15 * float(np.median(scatter)) if scatter.size else 0.0

    def see(self, orbit: Vector, *, kicked: bool = True) -> None:
        self._kicked |= kicked
        self.dead |= np.isnan(orbit)
        self._moved |= orbit != self._first
        self._recent.append(orbit)
        repeats = np.diff(np.array(self._recent), axis=0) == 0
        still, live = repeats.all(axis=0), ~self.dead
        if len(self._recent) == SURVEY and 2 * (others := live & ~still).sum() >= live.sum() > 0:
            # Behind a coarse ADC, repeats are common and prove nothing.
            chance = repeats[:, others].mean() ** (SURVEY - 1) * live.sum()
            self._stuck |= still & (chance < 0.002)

    @property
    def frozen(self) -> Mask:
        """It repeats itself while the others scatter, or has ignored the kicks that moved the others."""
        live = ~self.dead
        ignored_kicks = self._kicked and 2 * (self._moved & live).sum() >= live.sum()
        return np.asarray(live & (self._stuck | (~self._moved & ignored_kicks)))

    @property
    def working(self) -> Mask:
        return np.asarray(~self.dead & ~self.frozen)

    @property
    def usable(self) -> Mask:
        return self.working & ~self.excluded

    @property
    def mostly_dead(self) -> bool:
        return bool(2 * (self.dead & ~self.excluded).sum() > (~self.excluded).sum())

    def left_out(self) -> dict[int, str]:
        """A key of `REASONS` for each."""
        masks = {"frozen": self.frozen, "dead": self.dead, "excluded": self.excluded}
        return dict(sorted({int(i): why for why, mask in masks.items() for i in np.flatnonzero(mask)}.items()))
