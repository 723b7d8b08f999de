"""Telling what channels did over a range, or held at a moment."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from pydantic import Field, model_validator

from sava.commands.calls import Call
from sava.commands.history import labelled
from sava.commands.recorded import start_recording
from sava.commands.site import Site
from sava.core.channels import Pv
from sava.core.facility import FACILITY, About
from sava.core.history import RecorderSettings, Trace, past_range
from sava.core.history_telling import Teller, Told, reading_at
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.ports import Reader
from sava.core.registry import Args
from sava.core.reply import Reply, Series, say
from sava.core.settings import ControlSettings
from sava.core.trends import POINTS, POINTS_IN_ALL, summarise, thinned, time_plots
from sava.core.values import Text
from sava.services.agents.historian import agent

MOST_CHANNELS, MOST_PLOTTED = 500, 12
DAYS_AT_ONCE = 1  # of one channel, or less of several


class GetHistory(Args):
    """The past of channels: a plot with minimum, mean and maximum over a range, or the values at one moment.

    Times without an offset are the facility's.
    """

    pvs: tuple[Pv, ...] = Field(min_length=1, max_length=MOST_CHANNELS)
    start: datetime | None = Field(default=None, description="By default, an hour before the end.")
    end: datetime | None = Field(default=None, description="By default, now.")
    at: datetime | None = Field(default=None, description="A moment, in place of a range.")

    @model_validator(mode="after")
    def _one_of(self) -> Self:
        if self.at and (self.start or self.end):
            raise ValueError("give either `at` or a range")
        if any(not 1971 <= time.year < 9000 for time in (self.start, self.end, self.at) if time):
            raise ValueError("a time is out of range")
        return self


@dataclass
class Past:
    site: Site
    start: datetime
    end: datetime

    async def read(self, pvs: tuple[str, ...]) -> list[Trace]:
        return await labelled(self.site, pvs, self.start, self.end)


@agent.tool(
    Role.OBSERVER, Text(en="Plot PK3 x for the last 10 minutes", ru="График PK3 по x за 10 минут"), deadline_s=60
)
async def get_history(args: GetHistory, call: Call) -> Reply:
    site, pvs = call.site, tuple(dict.fromkeys(args.pvs))
    (await site.state(POLICY)).require_readable(*pvs)
    about = (await site.state(FACILITY))[About]
    start, end = past_range(about, site.now(), args.start, args.end, args.at)
    past, teller = Past(site, start, end), Teller(about, call.lang, start, end)
    reply, unknown = await (_moment if args.at else _over_range)(past, pvs, teller)
    notes = teller.unknown(unknown, await _begin_recording(site, unknown))
    return reply.model_copy(update={"blocks": (*reply.blocks, *notes), "pvs": pvs})


async def _begin_recording(site: Site, pvs: list[str]) -> list[str]:
    """Of channels that nothing keeps, record those that answer with a number."""
    if not pvs or not site.settings[RecorderSettings].enabled:
        return []
    described = await (await site.port(Reader)).describe(pvs, site.settings[ControlSettings].read_timeout_s)
    live = [pv for pv, one in zip(pvs, described, strict=True) if one and one.type != "string" and one.count == 1]
    if live:
        await start_recording(site, live)
    return live


async def _moment(past: Past, pvs: tuple[str, ...], teller: Teller) -> tuple[Reply, list[str]]:
    traces = await past.read(pvs)
    known = [trace for trace in traces if trace.known]
    reply = say(*teller.moment(known), readings=tuple(map(reading_at, traces)), data={"at": past.end.isoformat()})
    return reply, [trace.pv for trace in traces if not trace.known]


async def _over_range(past: Past, pvs: tuple[str, ...], teller: Teller) -> tuple[Reply, list[str]]:
    span, plotted = (past.start.timestamp(), past.end.timestamp()), pvs[:MOST_PLOTTED]
    told, series, unknown = list[Told](), list[Series](), list[str]()

    def digest(traces: list[Trace]) -> None:
        for trace in traces:
            if not trace.known:
                unknown.append(trace.pv)
                continue
            told.append(teller.tell(summarise(trace, *span), trace))
            if trace.pv in plotted:
                series.append(thinned(trace, trace.pv, *span, min(POINTS, POINTS_IN_ALL // len(plotted))))

    size = max(1, min(50, int(DAYS_AT_ONCE * 86400 / (span[1] - span[0] or 1))))
    for first in range(0, len(pvs), size):
        await asyncio.to_thread(digest, await past.read(pvs[first : first + size]))
    blocks = teller.over_range(told, MOST_PLOTTED) if told else []
    data: dict[str, Any] = {"start": past.start.isoformat(), "end": past.end.isoformat()}
    data["channels"] = [one.summary.model_dump(mode="json") for one in told]
    return say(*blocks, *time_plots(teller.title, series, teller.about.timezone.key), data=data), unknown
