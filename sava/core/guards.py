"""From samples to alarms: limits, severities and connections, with their delays and hysteresis."""

import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sava.core.catalogue import Catalogue
from sava.core.channels import Description, Sample, Severity
from sava.core.incidents import AlarmKind, Board, Sign
from sava.core.policy import Rules
from sava.core.values import LANGS, Lang, Text
from sava.core.watches import Standing, comparisons, named

CLEAR_S = 2  # an alarm ends after this long without its condition, so that noise at a limit is one alarm
CHATTER, CHATTER_S, CHATTER_CLEAR_S = 3, 120, 120  # raised so often within so long, it takes so long to end
RECONNECT_S = 2  # a shorter loss of connection is not an alarm


class Guard:
    """One condition on one channel."""

    __slots__ = ("_begins_s", "key", "kind", "level", "only_if", "pv", "raised_s", "sample", "since_s", "watch")

    def __init__(self, watch: Standing, pv: str, kind: AlarmKind) -> None:
        self.watch, self.pv, self.kind = watch, pv, kind
        # However many rules list a channel, it has one severity and one connection.
        self.key = f"{kind} {pv} {watch.id if kind == 'limit' or watch.owner else ''}".rstrip()
        self.only_if = comparisons(watch.rule.only_if) or []
        self.level: int | None = None  # None while nothing is known: that neither raises nor clears
        self.since_s = 0.0
        self.raised_s: tuple[float, ...] = ()  # the last few times
        self.sample = Sample(pv, 0, math.nan, 0)  # the one that brought it to this level
        self._begins_s: deque[float] | None = deque(maxlen=watch.rule.count) if watch.rule.count else None

    def _judge(self, sample: Sample, raised: bool) -> int | None:
        rule, (_, _, value, severity, connected) = self.watch.rule, sample
        if self.kind == "disconnected":
            return 0 if connected else Severity.INVALID
        if not connected:
            return None
        if self.kind == "severity":
            if severity == Severity.INVALID:
                return severity if rule.invalid else None
            return severity if rule.severity else 0
        if severity == Severity.INVALID or math.isnan(value):
            return None
        slack = rule.hysteresis if self.level or (raised and self.level is None) else 0
        high, low = (
            rule.above is not None and value > rule.above - slack,
            rule.below is not None and value < rule.below + slack,
        )
        return (Severity.MAJOR if rule.major else Severity.MINOR) if high or low or value == rule.equals else 0

    def see(self, sample: Sample, now_s: float, raised: bool) -> bool:
        """Whether its level changed."""
        if (level := self._judge(sample, raised)) == self.level:
            return False
        if not (level and self.level):
            self.since_s = now_s
            if level and self._begins_s is not None:
                self._begins_s.append(now_s)
        self.level, self.sample = level, sample
        return True

    @property
    def due_s(self) -> float:
        """When the present level counts."""
        rule, begins_s = self.watch.rule, self._begins_s
        if not self.level:
            chatters = len(self.raised_s) == CHATTER and self.raised_s[-1] - self.raised_s[0] < CHATTER_S
            return self.since_s + (CHATTER_CLEAR_S if chatters else CLEAR_S)
        if self.kind == "disconnected":
            return self.since_s + max(rule.delay_s, RECONNECT_S)
        often = begins_s and len(begins_s) == rule.count and begins_s[-1] - begins_s[0] <= rule.delay_s
        return self.since_s + (0 if often else rule.delay_s)


class Alarm(NamedTuple):
    """A guard as it was when it fired, since the value may be back before the alarm is stored."""

    guard: Guard
    level: int
    sample: Sample
    since_s: float

    def _text(self, channel: Description, lang: Lang) -> str:
        rule, kind = self.guard.watch.rule, self.guard.kind
        if kind == "disconnected":
            return Text(en="no connection", ru="нет связи")(lang)
        value = (
            named(self.sample.value, channel.units, channel.states, lang) if math.isfinite(self.sample.value) else ""
        )
        cause = rule.describe(lang, channel.units, channel.states) if kind == "limit" else Severity(self.level).name
        if kind == "limit" and channel.states:
            cause = ""
        fact = f"{value} ({cause})" if value and cause else value or cause
        return f"{rule.title(lang)}: {fact}" if rule.title else fact

    def sign(self, channel: Description, **where: Any) -> Sign:
        (id, rule, owner, _), value = self.guard.watch, self.sample.value
        limits = [limit for limit in (rule.above, rule.below) if limit is not None and self.guard.kind == "limit"]
        return Sign(
            key=self.guard.key,
            kind=self.guard.kind,
            began_at=datetime.fromtimestamp(self.since_s, UTC),
            text=Text(**{lang: self._text(channel, lang) for lang in LANGS}),
            severity=Severity(self.level),
            value=value if math.isfinite(value) else None,
            expected=min(limits, key=lambda limit: abs(limit - value), default=None),
            units=channel.units,
            watch=id,
            owners=(owner,) if owner else (),
            personal=bool(owner),
            latching=rule.latching,
            guidance=rule.guidance[:1000],
            **where,
        )


def guards_of(watch: Standing, pvs: Iterable[str]) -> Iterator[Guard]:
    rule = watch.rule
    kinds: dict[AlarmKind, bool] = {
        "limit": rule.has_limit,
        "severity": rule.severity or rule.invalid,
        "disconnected": rule.disconnection,
    }
    return (Guard(watch, pv, kind) for pv in pvs for kind, wanted in kinds.items() if wanted)


def all_guards(watches: Iterable[Standing], catalogue: Catalogue, policy: Rules) -> list[Guard]:
    """Where several rules give a channel's severity or connection, the last one counts."""
    return [
        guard
        for watch in watches
        for guard in guards_of(watch, filter(policy.readable, catalogue.meant_by(watch.rule.channels)))
    ]


class Verdict(NamedTuple):
    raised: list[Alarm]
    normal: list[str]  # keys
    unwatched: list[str]
    next_s: float  # when to look again, if no sample comes


class Guards:
    """All guards. What has been raised is the log's to say, so a restart repeats nothing."""

    def __init__(self) -> None:
        self.by_key: dict[str, Guard] = {}
        self.by_pv: dict[str, list[Guard]] = {}
        self.latest: dict[str, Sample] = {}
        self.raised: Mapping[str, int] = {}  # the severity of each active alarm
        self.shelved: Collection[str | int] = ()
        self.running = False
        self._troubled: set[Guard] = set()
        self._fired: dict[str, Alarm] = {}

    def follow(self, board: Board) -> None:
        self.raised = {key: s.severity for one in board.open.values() for key, s in one.active.items() if s.is_alarm}
        self._fired = {key: alarm for key, alarm in self._fired.items() if self.raised.get(key) != alarm.level}

    def replace(self, guards: Iterable[Guard], now_s: float) -> None:
        """Those that have not changed keep their place in a delay."""
        before, self.by_key, self.by_pv = self.by_key, {guard.key: guard for guard in guards}, {}
        for key, guard in self.by_key.items():
            if key in before and before[key].watch == guard.watch:
                self.by_key[key] = guard = before[key]
            elif guard.pv in self.latest:
                guard.see(self.latest[guard.pv], now_s, key in self.raised)
            self.by_pv.setdefault(guard.pv, []).append(guard)
            for comparison in guard.only_if:
                self.by_pv.setdefault(comparison.pv, [])
        self._troubled = {guard for guard in self.by_key.values() if guard.level}

    def forget_all_but(self, pvs: Collection[str]) -> None:
        self.latest = {pv: sample for pv, sample in self.latest.items() if pv in pvs}

    def see(self, samples: Iterable[Sample], now_s: float) -> bool:
        """Whether there is something to judge."""
        changed = False
        for sample in samples:
            self.latest[sample.pv] = sample
            for guard in self.by_pv.get(sample.pv, ()):
                if guard.see(sample, now_s, guard.key in self.raised):
                    changed = True
                    (self._troubled.add if guard.level else self._troubled.discard)(guard)
                    self._fire(guard, now_s)
        return changed

    def _is_off(self, guard: Guard) -> bool:
        if guard.pv in self.shelved or guard.watch.number in self.shelved:
            return True
        if guard.kind == "disconnected":
            return False
        # A condition that can't be read leaves the watch on.
        known = ((c, self.latest[c.pv]) for c in guard.only_if if c.pv in self.latest)
        unmet = any(sample.severity < Severity.INVALID and not c.holds(sample.value, c.number) for c, sample in known)
        return unmet or (self.running and not guard.watch.rule.during_runs)

    def _fire(self, guard: Guard, now_s: float) -> None:
        earlier = self._fired.get(guard.key)
        level, known = guard.level or 0, max(self.raised.get(guard.key, 0), earlier.level if earlier else 0)
        # INVALID outranks the others, but a channel that comes back from it in alarm is news.
        news = level > known or (0 < level < known == Severity.INVALID)
        if (
            news
            and guard.due_s <= now_s
            and all(c.pv in self.latest for c in guard.only_if)
            and not self._is_off(guard)
        ):
            self._fired[guard.key] = Alarm(guard, level, guard.sample, guard.since_s)
            if not known:
                guard.raised_s = (*guard.raised_s, now_s)[-CHATTER:]

    def judge(self, now_s: float) -> Verdict:
        """What to record. An alarm comes again in each verdict until `raised` has it."""
        self._fired = {key: alarm for key, alarm in self._fired.items() if key in self.by_key}
        for guard in self._troubled:
            self._fire(guard, now_s)
        standing = {key: self.by_key.get(key) for key in self.raised}
        unwatched = [key for key, guard in standing.items() if guard is None or self._is_off(guard)]
        ending = [guard for guard in standing.values() if guard and guard.level == 0]
        next_s = min((g.due_s for g in (*self._troubled, *ending) if g.due_s > now_s), default=math.inf)
        return Verdict(list(self._fired.values()), [g.key for g in ending if g.due_s <= now_s], unwatched, next_s)
