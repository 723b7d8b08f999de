"""What each channel did around an incident: where it was, where it went, and when."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from sava.core.analysis.correlation import pearson
from sava.core.diagnosis.wording import amount, said
from sava.core.history import GAP, Floats, Trace
from sava.core.incidents import Sign
from sava.core.values import Text
from sava.core.watches import named

State = Literal["calm", "moved", "frozen", "invalid", "away", "unknown"]
MOST_STEPS = 900
BASELINE_S, WORST_STEPS, LOOK_BACK_S = 60, 5, 900
CALM_STEPS = 12  # fewer tell the noise so badly that, of hundreds of channels, some seem to have moved


class Window(NamedTuple):
    start_s: float
    calm_until_s: float  # what comes before shows the channels as they were
    onset_s: float
    end_s: float

    @classmethod
    def around(cls, onset_s: float, noticed_s: float, end_s: float) -> "Window":
        """The longer a trouble took to be noticed, the less certain its beginning is."""
        late_s = max(noticed_s - onset_s, 0)
        calm_until_s = onset_s - 5 - late_s / 4
        return cls(calm_until_s - max(BASELINE_S, late_s), calm_until_s, onset_s, max(end_s, onset_s + 1))

    @property
    def writes_from_s(self) -> float:
        return min(self.onset_s - LOOK_BACK_S, self.start_s)

    @property
    def step_s(self) -> int:
        return math.ceil((self.end_s - self.start_s) / MOST_STEPS)

    @property
    def edges_s(self) -> Floats:
        step_s = self.step_s
        return np.arange(self.start_s // step_s, math.ceil(self.end_s / step_s) + 1.0) * step_s


@dataclass(frozen=True, eq=False)
class Course:
    pv: str
    values: Floats  # one for each step of the window
    state: State = "unknown"
    before: float = math.nan
    after: float = math.nan  # at the incident's worst
    noise: float = 0
    began_s: float = math.nan
    rise_s: float = 0
    units: str = ""
    states: tuple[str, ...] = ()

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def sigmas(self) -> float:
        return abs(self.change) / self.noise if self.noise and math.isfinite(self.change) else math.inf

    @property
    def blind(self) -> bool:
        return math.isnan(self.before)

    @property
    def troubled(self) -> bool:
        return self.state not in ("calm", "unknown")

    def is_going(self, at_s: float) -> bool:
        """It had not levelled off by then."""
        return self.rise_s > 8 and self.began_s + 1.3 * self.rise_s + 4 > at_s

    def may_precede(self, effect: "Course") -> bool:
        """The beginning of a slow or a faint change is known only roughly."""
        doubt_s = 4 + self.rise_s / 2 + (effect.rise_s if effect.sigmas < 20 else 0)
        return not self.began_s > effect.began_s + doubt_s

    def show(self, value: float) -> Text:
        if not math.isfinite(value):
            return Text.same("?")
        if self.states:
            return Text.same(named(value, "", self.states, "en"))
        # Enough digits for the change to show, and none that are only noise.
        value = round(value, -math.floor(math.log10(self.noise))) if self.noise else value
        share = abs(value / self.change) if self.change and math.isfinite(self.change) else 1
        return amount(float(value), self.units, 3 + int(math.log10(min(max(share, 1), 1e5))))

    @property
    def text(self) -> Text:
        match self.state:
            case "away":
                return Text(en="no connection", ru="нет связи")
            case "invalid":
                return Text(en="became invalid", ru="стал недостоверным")
            case "frozen":
                return said("frozen at {at}", "застыл на {at}", at=self.show(self.after))
        return joined_change(self.show(self.before), self.show(self.after))

    @property
    def told(self) -> Text:
        return said("{pv}: {text}", "{pv}: {text}", pv=self.pv, text=self.text)


def joined_change(before: Text, after: Text) -> Text:
    return said("{a} → {b}", "{a} → {b}", a=before, b=after)


def level(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else math.nan


def correlation(one: Course, other: Course) -> float | None:
    r, _, points = pearson(one.values, other.values)
    return r if r and points > 5 else None


def _at_rest(trace: Trace, window: Window, edges_s: Floats) -> Course:
    values = trace.means(edges_s)
    enough = max(3, CALM_STEPS // window.step_s)  # a long window has few steps before the onset
    for until_s in (window.calm_until_s, window.onset_s - 1):  # the record may have only just begun
        calm = values[(edges_s[1:] <= until_s) & np.isfinite(values)]
        if len(calm) >= enough:
            low, middle, high = np.quantile(calm, (0.25, 0.5, 0.75)).tolist()
            noise = (high - low) / 1.35 or (float(calm.std()) if np.ptp(calm) else 0.0)
            return Course(trace.pv, values, "calm", middle, noise=noise, states=trace.states)
    return Course(trace.pv, values, states=trace.states)


def _worst(courses: Sequence[Course], first: int, steps: int) -> slice:
    """The last steps at which these channels were about as far out as they ever got."""
    trouble = np.zeros(steps - first)
    for course in courses:
        if course.state == "calm":
            away = np.abs(course.values[first:] - course.before)
            begun = np.logical_or.accumulate(np.isfinite(course.values))[first:]  # only then is a gap a trouble
            trouble += begun * np.nan_to_num(away / max(np.nan_to_num(away).max(), 6 * course.noise, 1e-300), nan=1)
    last = start = int(np.flatnonzero(trouble >= 0.8 * trouble.max())[-1])
    while start > max(last - WORST_STEPS + 1, 0) and trouble[start - 1] >= 0.7 * trouble.max():
        start -= 1
    return slice(first + start, first + last + 1)


def _timed(course: Course, time_s: Floats, worst: slice) -> Course:
    """When the change began, by following its rise back to the old level."""
    done = (course.values[: worst.stop] - course.before) / course.change
    visible = min(max(0.1, 3 / course.sigmas), 0.6)
    first = min(int(np.flatnonzero(done < visible).max(initial=-1)) + 1, len(done) - 1)
    rise_s = float(time_s[first + int(np.argmax(done[first:] >= 0.9))] - time_s[first])
    began_s = float(time_s[first]) - rise_s * visible / (0.9 - visible)
    return replace(course, state="moved", began_s=began_s, rise_s=rise_s)


def _judged(course: Course, trace: Trace, sign: Sign | None, time_s: Floats, worst: slice) -> Course:
    course = replace(course, after=level(course.values[worst]))
    if sign and sign.kind in ("disconnected", "stuck"):
        state: State = "frozen" if sign.kind == "stuck" else "away"
        after = math.nan if sign.value is None else sign.value
        return replace(course, state=state, after=after, began_s=sign.began_at.timestamp())
    if course.state == "calm" and math.isnan(course.after) and np.isfinite(course.values[: worst.stop]).any():
        last_valid = int(np.flatnonzero(np.isfinite(course.values[: worst.stop]))[-1])
        severity = trace.between(time_s[worst.stop - 1], time_s[worst.stop - 1]).severity
        return replace(course, state="away" if GAP in severity else "invalid", began_s=float(time_s[last_valid]))
    # A channel that a watch or a detector has already blamed needs less proof.
    least = 2 if sign and sign.kind != "outlier" else 3 + 3 / math.sqrt(worst.stop - worst.start)
    if abs(course.change) > max(least * course.noise, 1e-9 * abs(course.before)):
        return _timed(course, time_s, worst)
    if sign and (sign.is_alarm or (course.state == "unknown" and sign.notify)):
        # The record does not show it, so the sign's own figures stand in.
        before = course.before if sign.is_alarm or sign.expected is None else sign.expected
        after, noise = math.nan if sign.value is None else sign.value, course.noise or sign.noise
        return replace(
            course, state="moved", before=before, after=after, noise=noise, began_s=sign.began_at.timestamp()
        )
    return course


def follow(
    traces: Sequence[Trace], signs: Sequence[Sign], window: Window, units: Mapping[str, str]
) -> dict[str, Course]:
    edges_s = window.edges_s
    time_s = edges_s[:-1] + window.step_s / 2
    # A channel's weightiest sign speaks for it, and of equals the first.
    weighed = sorted(signs, key=lambda s: (s.is_alarm, s.kind != "outlier", s.notify, -s.began_at.timestamp()))
    sign_of = {sign.pv: sign for sign in weighed}
    rested = [replace(_at_rest(t, window, edges_s), units=units.get(t.pv) or t.units) for t in traces]
    first = int(np.searchsorted(edges_s, window.calm_until_s)) - 1
    worst = _worst([course for course in rested if course.pv in sign_of], max(first, 0), len(time_s))
    return {t.pv: _judged(c, t, sign_of.get(t.pv), time_s, worst) for c, t in zip(rested, traces, strict=True)}
