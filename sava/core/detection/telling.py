"""Which of one channel's findings are news, and which of those a person is told of."""

from typing import NamedTuple

from sava.core.detection.learning import DAY_S, Finding

QUIET = 50  # samples after a finding, in which an outlier is part of it
HOUR_S = 3600
GOES_ON = {"drift": 3600, "step": 120}  # samples in which more of the same is the same change
HABIT = 2  # earlier findings that make the next one usual


class Past(NamedTuple):
    began_s: float
    check: str
    change: float
    told: bool

    def is_like(self, check: str, change: float) -> bool:
        """Size matters: a machine that trips every hour has no excuse for a small step."""
        return check == self.check and abs(change) / 2 <= abs(self.change) <= abs(change) * 2


class Telling:
    __slots__ = ("_moving", "_past", "_quiet_until")

    def __init__(self) -> None:
        self._past: list[Past] = []
        self._moving = (0.0, 0)  # the last lasting change, and the sample at which it was seen
        self._quiet_until = 0

    def came_back(self) -> None:
        self._moving = (0.0, 0)

    def forget_last(self) -> None:
        self.came_back()
        del self._past[-1:]

    @property
    def _just_told(self) -> bool:
        return bool(self._past) and self._past[-1].told

    def judge(self, finding: Finding, check: str, sample: int) -> Finding | None:
        """`check` names the test that found it; an outlier may be the start of a step, so they share one."""
        began_s, change = finding.began_s, finding.change
        self._past = [past for past in self._past[-100:] if abs(began_s - past.began_s) < 1.5 * DAY_S]
        alike = [past for past in self._past if past.is_like(check, change)]
        daily = any(abs(began_s - DAY_S - past.began_s) < HOUR_S and past.change * change >= 0 for past in alike)
        if finding.kind == "outlier":
            if daily or sample < self._quiet_until:
                return None
        else:
            (last, seen), self._moving = self._moving, (change, sample)
            # A sharp bend is news even on a channel that was already on the move.
            goes_on = 1200 * self._just_told if check == "bend" else GOES_ON.get(finding.kind, 0)
            if last * change > 0 and sample - seen < goes_on:
                return None
            self._past.append(Past(began_s, check, change, len(alike) < HABIT and not daily))
            if daily:
                return None
        self._quiet_until = sample + QUIET
        return finding._replace(notify=finding.kind != "outlier" and len(alike) < HABIT)
