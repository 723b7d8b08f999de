"""One channel's detector: outliers and steps here, and the other checks beside it."""

import math
from dataclasses import dataclass, field
from functools import partial
from operator import sub
from statistics import median

from sava.core.anomalies import Kind
from sava.core.detection.drift import KEPT_MINUTES, MINUTE, Drift
from sava.core.detection.habits import POINT_S, Habits
from sava.core.detection.learning import Finding, Largest
from sava.core.detection.regime import BLOCK, WARM_BLOCKS, Noise, Regime
from sava.core.detection.stuck import Repeats
from sava.core.detection.telling import Telling

# In standard deviations of what each one tests.
OUTLIER, JUMP, SHIFT, STAYS = 6.0, 6.0, 6.0, 3.5
LEAST_STEP = 2.5  # in the noise of one sample
CONFIRM_BLOCKS = 3
GROWN_BLOCKS = 2000  # a level held this long is the channel's own, whatever came before
HUGE = 1e100  # larger values are codes for "no data", and their squares overflow


@dataclass(slots=True)
class Suspicion:
    """Something has moved. Whether it stays decides between an outlier and a step."""

    began_s: float
    blocks: int = 0
    peak: float = 0.0
    leap: float = 0.0  # from the sample before, if that alone was past belief
    shifted: bool = False  # a whole block was past belief
    reported: bool = False


@dataclass(slots=True, eq=False)
class Detector:
    """Give it a channel's samples in order. Windows count samples, so it serves any rate.

    A sample costs a few comparisons. All else is done once in a block, a minute of blocks, or a point.
    """

    returned_s: float = -math.inf  # when it last came back from a step
    _regime: Regime = field(default_factory=lambda: Regime(Noise()))
    _home: Regime | None = None  # where the channel was before a step, and may come back to
    _suspicion: Suspicion | None = None
    _unrest: int = 0  # rises with each suspect block, and falls with each calm one
    _adopting: bool = False
    _peaks: Largest = field(default_factory=Largest)
    _repeats: Repeats = field(default_factory=Repeats)
    _drift: Drift = field(default_factory=Drift)
    _habits: Habits = field(default_factory=Habits)
    _telling: Telling = field(default_factory=Telling)
    _found: list[Finding] = field(default_factory=list)
    # The limits for a sample.
    _low: float = -HUGE
    _high: float = HUGE
    _jump: float = math.inf
    _stuck_at: float = math.inf
    _resolution: float = 0.0
    _liveliness: float = 1.0
    # The present run of equal samples.
    _last: float = 0.0
    _run: int = 0
    _run_s: float = 0.0
    _frozen: bool = False  # it is a fault, not to be learned from
    # The block, the minute and the point that are being filled.
    _count: int = 0  # of samples in all finished blocks
    _block: list[float] = field(default_factory=list)
    _before: float = 0.0  # the sample before the block
    _repeated: int = 0
    _block_s: float = 0.0
    _period_s: float = 1.0
    _means: list[float] = field(default_factory=list)  # of the last few blocks
    _minute: list[float] = field(default_factory=list)
    _point_s: float = -math.inf
    _point_sum: float = 0.0
    _point_count: int = 0
    _troubled: bool = False  # the point includes a step

    @property
    def ready(self) -> bool:
        return self._count >= WARM_BLOCKS * BLOCK

    def adopt(self) -> None:
        """The channel has been moved on purpose: take the level of the next samples as the right one."""
        self._block, self._repeated, self._suspicion, self._home, self._adopting = [], 0, None, None, True
        self._low, self._high, self._jump = -HUGE, HUGE, math.inf
        self._habits.rest()

    def accept(self) -> None:
        """The change just found was meant, so it is no habit, and the old level is no place to come back to."""
        self._home = None
        self._telling.forget_last()

    def add(self, time_s: float, value: float) -> list[Finding] | None:
        """What this sample reveals. One that is not a number is skipped."""
        change = value - self._last
        if not (self._low <= value <= self._high and -self._jump <= change <= self._jump):
            if not -HUGE <= value <= HUGE:
                return None
            self._suspect(time_s, value)
        if change:
            if self._run:
                self._end_run()
            self._last, self._run_s = value, time_s
        else:
            self._run += 1
            self._repeated += 1
            if self._run >= self._stuck_at and not self._frozen:
                self._frozen = True
                self._tell(Finding("stuck", self._run_s, value, value, self._regime.noise.sample), "stuck")
        block = self._block
        block.append(value)
        if len(block) == BLOCK:
            self._end_block(time_s)
        self._point_sum += value
        self._point_count += 1
        if not -POINT_S < time_s - self._point_s < POINT_S:
            self._end_point(time_s)
        if self._found:
            found, self._found = self._found, []
            return found
        return None

    def _suspect(self, time_s: float, value: float) -> None:
        if not self._suspicion:
            leap = math.sqrt(abs(value - self._last) * self._drift.departure(value, self._last))
            self._suspicion = Suspicion(time_s, leap=value - self._last if leap > self._jump else 0.0)
        suspicion, regime = self._suspicion, self._regime
        distance = abs(value - regime.level)
        suspicion.peak = max(suspicion.peak, distance)
        if suspicion.reported or self._low <= value <= self._high:
            return
        # On a channel with a long tail, it must also stand out among the earlier outliers.
        rank = min(3, 1 + self._count // 5000)
        if distance > 1.1 * self._peaks.get(rank, self._count) and not self._homeward(value):
            suspicion.reported = True
            self._tell(Finding("outlier", time_s, value, regime.level, regime.noise.sample))

    def _end_run(self) -> None:
        if self._run > 2 and not (self._frozen and self._home):
            self._repeats.ended(self._run, self._count)
        self._run, self._frozen = 0, False

    def _end_point(self, time_s: float) -> None:
        mean = self._point_sum / self._point_count
        # The means of fast samples are so steady that a change far smaller than their noise would look new.
        noise = self._regime.noise.sample if self._point_count >= BLOCK else 0.0
        if self._point_count >= BLOCK and (self._troubled or self._suspicion):
            self._habits.rest()  # the fast checks have dealt with it, and it is no habit
        elif finding := self._habits.add(time_s, mean, noise):
            self._found.append(finding)
        self._point_s, self._point_sum, self._point_count = time_s, 0.0, 0
        self._troubled = self._home is not None

    def _end_block(self, time_s: float) -> None:
        block, regime, repeated = self._block, self._regime, self._repeated
        before, self._before, self._block, self._repeated = self._before if self._count else block[0], block[-1], [], 0
        self._count += BLOCK
        if self._count > BLOCK and time_s > self._block_s:
            self._period_s = (time_s - self._block_s) / BLOCK
        self._block_s = time_s
        mean = sum(block) / BLOCK
        self._means = [*self._means[-7:], mean]
        if self._adopting:
            regime.move_to(mean)
            self._means, self._minute, self._adopting = [mean], [], False
            self._frozen |= not any(block)  # switched off
        if self._home and self._came_home(self._home, time_s):
            return
        if not self._suspicion and regime.blocks >= WARM_BLOCKS and self._departs(mean, SHIFT * regime.doubt):
            self._suspicion = Suspicion(time_s - BLOCK * self._period_s)
        # An episode is no measure of the noise, unless episodes have become the rule.
        self._unrest = min(self._unrest + 1, 20) if self._suspicion else max(self._unrest - 1, 0)
        typical = not (self._frozen and not self._home) and (not self._suspicion or self._unrest > 6)
        if typical and regime.measure(block, mean, before):
            self._stuck_at, self._resolution = self._repeats.limit(self._count), self._repeats.resolution
            self._liveliness = self._repeats.liveliness
        if self._suspicion:
            if self._settle(self._suspicion, block):
                return
            if not self._suspicion and not self._low <= mean <= self._high:
                mean = regime.level  # the tail of an episode that has just ended says nothing of the level
        if not self._frozen:
            self._repeats.learn(block, repeated)
        if self._suspicion:
            mean = regime.level
        else:
            regime.follow(mean)
            self._set_limits()
        self._minute.append(mean)
        if len(self._minute) == MINUTE // BLOCK:
            self._end_minute(time_s)

    def _departs(self, value: float, deviations: float) -> bool:
        level, least = self._regime.level, deviations * self._regime.noise.block
        distance = abs(value - level)
        return distance > least and self._drift.departure(value, level) > least and distance > self._least_step()

    def _least_step(self) -> float:
        return max(LEAST_STEP * self._regime.noise.sample, 1.2 * self._resolution, 1e-9 * abs(self._regime.level))

    def _set_limits(self) -> None:
        regime = self._regime
        if regime.blocks < WARM_BLOCKS:
            self._low, self._high, self._jump = -HUGE, HUGE, math.inf
            return
        least, doubt = 2.5 * self._resolution + 1e-9 * abs(regime.level), regime.doubt
        reach = max(OUTLIER * doubt * regime.noise.sample, least)
        self._low, self._high = regime.level - reach, regime.level + reach
        self._jump = max(JUMP * doubt * regime.noise.jump / self._liveliness, least)

    def _settle(self, suspicion: Suspicion, block: list[float]) -> bool:
        """Return whether it has proved to be a step."""
        suspicion.blocks += 1
        regime, now = self._regime, median(block)
        # Slow noise wanders far but never leaps, so after a leap it is enough that most of it remains.
        remains = suspicion.leap and (now - regime.level) / suspicion.leap > 0.55
        suspicion.shifted |= self._departs(self._means[-1], SHIFT * regime.doubt)
        stays = suspicion.shifted and self._departs(now, STAYS * regime.doubt)
        stays = stays or bool(remains and abs(now - regime.level) > self._least_step())
        same_side = suspicion.blocks < CONFIRM_BLOCKS or (now > regime.level) == (self._means[-2] > regime.level)
        if suspicion.blocks > 1 and not (stays and same_side):
            self._peaks.add(suspicion.peak, self._count)
            self._suspicion = None
        if not self._suspicion or suspicion.blocks < CONFIRM_BLOCKS:
            return False
        size = abs(now - regime.level)
        away = [math.copysign(1, now - regime.level) * mean for mean in self._means]
        if away[-2] - away[-1] > 4 * regime.noise.block and suspicion.blocks < 4 * CONFIRM_BLOCKS:
            return False  # it is on its way back
        if self._homeward(now) and suspicion.blocks < 2 * CONFIRM_BLOCKS:
            return False  # it may prove to be home
        still_going = away[-1] - away[-2] > max(size / 6, 3 * regime.noise.block)
        kind: Kind = "drift" if still_going or max(map(sub, away[2:], away)) < 0.7 * size else "step"
        if self._run >= BLOCK and self._stuck_at < 10 * BLOCK:
            # It went and froze there: at zero that is a trip, and anywhere else a dead reading.
            self._frozen, kind = True, "stuck" if now else "step"
        self._move(Finding(kind, suspicion.began_s, now, regime.level, regime.noise.sample))
        return True

    def _end_minute(self, time_s: float) -> None:
        regime, minute = self._regime, self._minute
        self._minute = []
        if self._frozen or self._run >= MINUTE > self._stuck_at:
            return
        regime.minutes.append(sum(minute) / len(minute))
        # Noise lets a mean see between an ADC's codes. With too little of it, a slow change comes in whole codes.
        least = 1.2 * self._resolution if regime.noise.sample < 0.35 * self._resolution else 0.0
        minute_s, count = MINUTE * self._period_s, min(len(regime.minutes), KEPT_MINUTES)
        yesterday = partial(self._habits.day.yesterday, time_s, minute_s, count)
        if shift := self._drift.check(regime.minutes, self._last, regime.noise.sample, least, yesterday):
            began_s = time_s - shift.minutes_ago * minute_s
            finding = Finding("drift", began_s, shift.value, shift.expected, regime.noise.sample)
            if shift.abrupt:
                self._move(finding._replace(kind="step", value=regime.minutes[-1]))
            else:
                self._tell(finding, "bend" if shift.bent else "drift")

    def _move(self, finding: Finding) -> None:
        """Start learning the new level, and keep the old one in case the channel comes back."""
        if self._home and self._homeward(finding.value):
            self._telling.came_back()
        else:
            self._tell(finding)
        home, left = self._home, self._regime
        left.left_at = self._count
        if home is None or left.blocks > home.blocks:
            home = left
        back = abs(finding.value - home.level) < abs(left.level - home.level) / 10
        self._enter(Regime(home.noise), None if back else home)

    def _enter(self, regime: Regime, home: Regime | None) -> None:
        self._regime, self._home, self._suspicion, self._minute = regime, home, None, []
        self._troubled = True
        self._drift.restart()
        self._set_limits()

    def _came_home(self, home: Regime, time_s: float) -> bool:
        if self._regime.blocks > GROWN_BLOCKS:
            self._home = None
        reach = min(max(6 * home.noise.block, 3 * home.noise.sample), abs(self._regime.level - home.level) / 3)
        if not (self._regime.blocks and all(abs(mean - home.level) <= reach for mean in self._means[-3:])):
            return False
        home.resume(sum(self._means[-3:]) / 3, (self._count - home.left_at) // MINUTE)
        self._enter(home, None)
        self._telling.came_back()
        self.returned_s = time_s
        return True

    def _homeward(self, value: float) -> bool:
        """Coming back from a trip is no new trouble."""
        if not self._home:
            return False
        here, home = self._regime.level, self._home.level
        tripped = abs(here) < 0.1 * abs(home)
        return abs(value - home) < (1 if tripped else 0.8) * abs(here - home)

    def _tell(self, finding: Finding, check: str = "move") -> None:
        self._habits.rest()
        if news := self._telling.judge(finding, check, self._count):
            self._found.append(news)
