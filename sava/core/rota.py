"""Who is told of an incident, and who next when nobody answers."""

from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from sava.core.config import Facility, Trait
from sava.core.events import Event, Fold, Record
from sava.core.facility import About
from sava.core.incidents import Incident, Sign
from sava.core.people import People, Role
from sava.core.values import Value

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
EVERYTHING = "*"


class Duty(Value):
    who: tuple[str, ...] = Field(min_length=1, description="Names of registered people.")
    level: int = Field(default=1, ge=1, description="1 is told at once; each further level when nobody has answered.")
    subsystems: tuple[str, ...] = Field(default=(), description="By default, all.")
    days: tuple[Day, ...] = Field(default=(), description="The days on which it starts; by default, all.")
    start: time = Field(default=time(), description="In the facility's zone.")
    end: time = Field(default=time(), description="If not after `start`, it is on the next day.")
    first_day: date = date.min
    last_day: date = date.max

    def holds(self, local: datetime) -> bool:
        clock = local.time()
        if not (self.start <= clock < self.end if self.start < self.end else not self.end <= clock < self.start):
            return False
        day = local.date() - timedelta(days=clock < self.start)
        return self.first_day <= day <= self.last_day and (not self.days or get_args(Day)[day.weekday()] in self.days)


class Rota(Trait):
    key = "oncall"
    rota: tuple[Duty, ...] = Field(default=(), description="With nobody on duty, every operator is told.")
    escalate_after_s: float = Field(default=300, gt=0, description="How long each level has to acknowledge.")


class SubscriptionChanged(Event):
    aggregate = "subscriptions"
    name: str
    subsystems: tuple[str, ...]  # all that the person now follows


def _evolve(followed: dict[str, tuple[str, ...]], record: Record[SubscriptionChanged]) -> dict[str, tuple[str, ...]]:
    return followed | {record.event.name: record.event.subsystems}


SUBSCRIPTIONS: Fold[dict[str, tuple[str, ...]]] = Fold((SubscriptionChanged,), dict, _evolve)


class Staff(NamedTuple):
    facility: Facility
    people: People
    subscriptions: dict[str, tuple[str, ...]]
    now: datetime

    def able(self, names: Iterable[str], role: Role) -> list[str]:
        return [name for name in dict.fromkeys(names) if self.people.get(name, Role.KNOWLEDGE).includes(role)]

    @property
    def on_duty(self) -> list[Duty]:
        local = self.now.astimezone(self.facility[About].timezone)
        return sorted((duty for duty in self.facility[Rota].rota if duty.holds(local)), key=lambda duty: duty.level)

    def ladder(self, subsystem: str) -> list[list[str]]:
        """Who is asked, step by step. Only those who can acknowledge count, and all operators come last."""
        levels: dict[int, list[str]] = {}
        for duty in self.on_duty:
            if not duty.subsystems or subsystem in duty.subsystems:
                levels.setdefault(duty.level, []).extend(duty.who)
        steps: list[list[str]] = []
        for names in (*levels.values(), self.people):
            if new := [name for name in self.able(names, Role.OPERATOR) if not any(name in step for step in steps)]:
                steps.append(new)
        return steps

    def to_tell(self, signs: Collection[Sign], told: Collection[str]) -> tuple[str, ...]:
        news = [sign for sign in signs if sign.notify]
        names = [owner for sign in news for owner in sign.owners]
        for subsystem in sorted({sign.subsystem for sign in news if not sign.personal}):
            names += next(iter(self.ladder(subsystem)), [])
            names += (name for name, followed in self.subscriptions.items() if {subsystem, EVERYTHING} & set(followed))
        return tuple(name for name in self.able(names, Role.OBSERVER) if name not in told)

    def to_escalate(self, incident: Incident) -> tuple[str, ...]:
        """The next people to ask, if it is time to."""
        since = incident.waiting_since
        if not since or (self.now - since).total_seconds() < self.facility[Rota].escalate_after_s:
            return ()
        names: list[str] = []
        for subsystem in sorted({s.subsystem for s in incident.active.values() if s.notify and not s.personal}):
            untold = ([name for name in step if name not in incident.told] for step in self.ladder(subsystem))
            names += next(filter(None, untold), [])
        return tuple(dict.fromkeys(names))
