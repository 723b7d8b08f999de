"""What every analysis begins with: a range, its channels, and what is wrong with their data."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from sava.commands.calls import Call
from sava.commands.history import labelled
from sava.commands.recorded import recorded
from sava.core.catalogue import CATALOGUE
from sava.core.channels import show
from sava.core.facility import FACILITY, About, Orbit
from sava.core.globs import is_pattern, named_by
from sava.core.history import Trace, past_range
from sava.core.history_telling import Teller
from sava.core.policy import POLICY
from sava.core.registry import Args
from sava.core.reply import Block, Reply, Table, say, table
from sava.core.trends import Summary, summarise
from sava.core.values import Refused

MOST_CHANNELS, MOST_COMPARED, MOST_PLOTTED = 50, 2000, 4
MOST_CHANNEL_SECONDS = 200_000_000  # a day of `MOST_COMPARED`
STEPS = 3600
DEADLINE_S = 90


def _sane(time: datetime) -> datetime:
    if not 1971 <= time.year < 9000:
        raise ValueError("the time is out of range")
    return time


Time = Annotated[datetime, AfterValidator(_sane)]


class Ranged(Args):
    start: Time | None = Field(default=None, description="By default, an hour before the end.")
    end: Time | None = Field(default=None, description="By default, now. Times without an offset are the facility's.")


@dataclass(frozen=True)
class Study(Teller):
    call: Call

    @classmethod
    async def of(cls, call: Call, start: datetime | None, end: datetime | None) -> Self:
        about = (await call.site.state(FACILITY))[About]
        return cls(about, call.lang, *past_range(about, call.site.now(), start, end), call)

    @property
    def span(self) -> tuple[float, float]:
        return self.start.timestamp(), self.end.timestamp()

    async def read(self, pv: str) -> tuple[Trace, Summary, list[Block]]:
        """One channel, and the notes on its gaps and invalid samples."""
        (trace,) = await labelled(self.call.site, [pv], self.start, self.end)
        summary = await asyncio.to_thread(summarise, trace, *self.span)
        if not trace.known:
            return trace, summary, self.unknown([pv], ())
        return trace, summary, [f"{pv}: {note}" for note in self.tell(summary, trace).notes]

    async def many(self, named: tuple[str, ...]) -> tuple[list[str], list[Block]]:
        """Those named by names or patterns. By default, all that are likely to have a past."""
        site = self.call.site
        rules, catalogue = await site.state(POLICY), await site.state(CATALOGUE)
        notes: list[Block] = []
        if named:
            listed = catalogue.channels if any(map(is_pattern, named)) else ()
            pvs = await asyncio.to_thread(named_by, named, listed)
        else:
            orbit = [pv for line in (await site.state(FACILITY))[Orbit].lines.values() for pv in line.channels()]
            listed = catalogue.channels if catalogue.size <= MOST_COMPARED else ()
            pvs = list(filter(rules.readable, dict.fromkeys((*await recorded(site), *orbit, *listed))))[:MOST_COMPARED]
            if catalogue.size > MOST_COMPARED:
                en = "The catalogue is large, so only the recorded and orbit channels were tried. Name any others."
                notes.append(self.t(en, "Каталог велик: взяты только записываемые каналы и орбита. Назовите другие."))
        if not pvs:
            raise Refused("no_channels", en="There are no channels to compare.", ru="Нет каналов для сравнения.")
        if len(pvs) > MOST_COMPARED or len(pvs) * (self.span[1] - self.span[0]) > MOST_CHANNEL_SECONDS:
            raise Refused(
                "too_many_samples",
                en=f"That is {len(pvs)} channels. The most is {MOST_COMPARED} over a day, or fewer for longer.",
                ru=f"Каналов: {len(pvs)}. Предел: {MOST_COMPARED} за сутки или меньше за больший срок.",
            )
        return pvs, notes

    def show(self, value: float, units: str = "", digits: int = 4) -> str:
        return show(float(value), units, self.lang, digits)

    def against(self, value: float, scale: float, units: str = "") -> str:
        """With enough digits for a difference of `scale` to show."""
        return self.show(value, units, _digits(value, scale))

    def within(self, value: float, margin: float, units: str = "") -> str:
        return f"{self.against(value, margin)} ± {self.show(margin, units, 2)}"

    def per(self, units: str, of: str) -> str:
        over, under = (show("", one, self.lang).strip() for one in (units, of))
        under = f"({under})" if "/" in under else under
        return f"{over or '1'}/{under}" if under else over

    def table(self, en: str, ru: str, rows: Sequence[tuple[str, ...]]) -> list[Table]:
        return [table(self.t(en, ru).split("|"), rows)] if rows else []

    def reply(self, lead: str, blocks: list[Block], pvs: tuple[str, ...], **data: Any) -> Reply:
        span = {"start": self.start.isoformat(), "end": self.end.isoformat()}
        return say(f"{lead}, {self.title}", *blocks, data=span | data, pvs=pvs)


def _digits(value: float, scale: float) -> int:
    if not (value and scale):
        return 6
    return min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(scale)) + 2, 1), 12)


def whole_step_s(seconds: float) -> int:
    return max(1, math.ceil(seconds / STEPS - 0.01))
