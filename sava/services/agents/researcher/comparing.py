"""Channels before and after a moment or a logbook entry, or in two ranges."""

import asyncio
from datetime import datetime, timedelta
from typing import Any, Self

from pydantic import Field, model_validator
from sqlalchemy import Connection

from sava.commands.calls import Call
from sava.commands.history import aligned, labelled, labels
from sava.core.analysis.estimates import LEAST_EACH_SIDE, Change, Difference, Side, difference
from sava.core.channels import Pv
from sava.core.facility import FACILITY, About
from sava.core.history import Floats, past_range
from sava.core.listing import some_of
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, Plot, Reply, say
from sava.core.runs import RunStarted
from sava.core.trends import thinned, time_plots
from sava.core.values import Refused, Text
from sava.projections import logbook
from sava.projections.views import Views
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.study import DEADLINE_S, MOST_COMPARED, MOST_PLOTTED, Study, Time, whole_step_s

MOST_SHOWN, MOST_IN_DATA, USUAL_WINDOW_S = 20, 200, 600
CHANGES: dict[Change, Text] = {
    "shifted": Text(en="shifted", ru="сдвиг"),
    "lost": Text(en="no valid data after", ru="после нет достоверных данных"),
    "back": Text(en="no valid data before", ru="до нет достоверных данных"),
    "noisier": Text(en="varies more", ru="разброс вырос"),
    "calmer": Text(en="varies less", ru="разброс снизился"),
    "same": Text(en="no difference beyond chance", ru="разница не больше случайной"),
    "unknown": Text(en="too little valid data", ru="мало достоверных данных"),
}


class CompareBeforeAfter(Args):
    """Compare channels before and after a moment or a logbook entry, or in two ranges: what changed, by how much."""

    pvs: tuple[Pv, ...] = Field(
        default=(), max_length=MOST_COMPARED, description="Names or patterns; by default, all that have a history."
    )
    at: Time | None = Field(default=None, description="The moment; by default, that of the latest run.")
    entry: int | None = Field(default=None, ge=1, le=2**62, description="A logbook entry, in place of the moment.")
    window_s: float = Field(default=USUAL_WINDOW_S, gt=0, le=366 * 86400, description="How long, on each side.")
    ranges: tuple[Time, ...] = Field(default=(), description="In place of those: start, end, start, end.")

    @model_validator(mode="after")
    def _one_of(self) -> Self:
        if sum(map(bool, (self.at, self.entry, self.ranges))) > 1 or len(self.ranges) not in (0, 4):
            raise ValueError("give one of `at`, `entry`, or four times as `ranges`")
        return self


def _entry(connection: Connection, number: int | None) -> logbook.Entry:
    """By default, the latest that wrote something."""
    if number:
        return logbook.numbered(connection, number)
    if not (found := logbook.find(connection, logbook.entries.c.writes > 0, limit=1)):
        raise Refused("no_entry", en="There has been no run. Name a time.", ru="Запусков не было. Назовите время.")
    return found[0]


async def _around(args: CompareBeforeAfter, call: Call) -> tuple[datetime, datetime, list[Block]]:
    """When it began and ended: the time that a run took belongs to neither side."""
    site = call.site
    if args.at:
        return *past_range((await site.state(FACILITY))[About], site.now(), None, None, args.at), []
    entry = await (await site.port(Views)).query(lambda connection: _entry(connection, args.entry))
    began = entry.happened_at
    if entry.run and (proposed := await site.log.next(f"envelope.{entry.run}")):
        started = await site.log.next(RunStarted.aggregate, proposed.seq)
        while started and started.seq < entry.seq and getattr(started.event, "run", "") != entry.run:
            started = await site.log.next(RunStarted.aggregate, started.seq)
        began = started.at if started else began
    return began, entry.happened_at, [f"#{entry.number}: {entry.text[:200]}"]


async def _means(study: Study, pvs: list[str], step_s: int) -> Floats:
    """Only the steps that lie wholly inside, so that none mixes the two sides."""
    time_s, values = await aligned(study.call.site, pvs, study.start, study.end, step_s)
    return values[:, (time_s - step_s / 2 >= study.span[0]) & (time_s + step_s / 2 <= study.span[1])]


@agent.tool(
    Role.OBSERVER,
    Text(en="Compare the orbit before and after the last run", ru="Сравни орбиту до и после последнего запуска"),
    deadline_s=DEADLINE_S,
)
async def compare_before_after(args: CompareBeforeAfter, call: Call) -> Reply:
    times, window, blocks = args.ranges, timedelta(seconds=args.window_s), list[Block]()
    if not times:
        began, ended, blocks = await _around(args, call)
        times = began - window, began, ended, ended + window
    before, after = await Study.of(call, *times[:2]), await Study.of(call, *times[2:])
    study = max(before, after, key=lambda side: side.end - side.start)
    (pvs, notes), step_s = await study.many(args.pvs), whole_step_s(study.span[1] - study.span[0])
    sides = zip(await _means(before, pvs, step_s), await _means(after, pvs, step_s), strict=True)
    differences = await asyncio.to_thread(lambda: [difference(a, b, len(pvs)) for a, b in sides])
    found, order = dict(zip(pvs, differences, strict=True)), list(CHANGES)
    ranked = sorted(pvs, key=lambda pv: (order.index(found[pv].change), _unsteady(found[pv]), -found[pv].sigmas))
    changed = [pv for pv in ranked if found[pv].change not in ("same", "unknown")]
    shown = ranked if len(pvs) <= MOST_SHOWN else changed[:MOST_SHOWN]
    rows = [_row(study, pv, found[pv], *own) for pv, own in zip(shown, await labels(call.site, shown), strict=True)]
    lead = study.t(f"Before: {before.title}. After: {after.title}.", f"До: {before.title}. После: {after.title}.")
    blocks += study.table("Channel|Before|After|Difference|Verdict", "Канал|До|После|Разница|Вывод", rows)
    blocks += [*_caveats(study, found, len(changed), len(shown), step_s), *notes]
    blocks += await _plots(before, after, shown[:MOST_PLOTTED])
    spans = {
        name: [side.start.isoformat(), side.end.isoformat()] for name, side in (("before", before), ("after", after))
    }
    data = spans | {"channels": [_data(pv, found[pv]) for pv in ranked[:MOST_IN_DATA]]}
    return say(lead, *blocks, data=data, pvs=tuple(shown))


async def _plots(before: Study, after: Study, pvs: list[str]) -> list[Plot]:
    """Both sides on one time axis, unless they are too far apart to be seen on it."""
    whole = await Study.of(before.call, min(before.start, after.start), max(before.end, after.end))
    if whole.end - whole.start > 4 * max(side.end - side.start for side in (before, after)):
        return []
    traces = await labelled(whole.call.site, pvs, whole.start, whole.end)
    series = await asyncio.to_thread(lambda: [thinned(trace, trace.pv, *whole.span) for trace in traces])
    return time_plots(whole.title, series, whole.about.timezone.key)


def _unsteady(found: Difference) -> bool:
    return bool(found.before and found.after and found.before.wanders)


def _row(study: Study, pv: str, found: Difference, units: str, states: tuple[str, ...]) -> tuple[str, ...]:
    def level(side: Side | None) -> str:
        if not side:
            return "—"
        if not side.deviation:
            return states[int(side.mean)] if side.mean in range(len(states)) else study.show(side.mean, units, 6)
        return f"{study.against(side.mean, side.deviation, units)} (σ {study.show(side.deviation, digits=2)})"

    shift = "—"
    if found.before and found.after and not states:
        by = found.after.mean - found.before.mean
        shift = "+" * (by > 0) + (study.within(by, found.margin, units) if found.margin else study.show(by, units))
    remark = study.t("; it was already moving", "; менялся и до того") * _unsteady(found)
    return pv, level(found.before), level(found.after), shift, CHANGES[found.change](study.lang) + remark


def _caveats(study: Study, found: dict[str, Difference], changed: int, shown: int, step_s: int) -> list[Block]:
    unknown = [pv for pv, one in found.items() if one.change == "unknown"]
    notes: list[Block] = [
        study.t(
            f"Changed: {changed} of {len(found) - len(unknown)} channels, allowing for chance among that many. "
            f"σ is of means over {step_s} s; ± is the 95% interval.",
            f"Изменилось каналов: {changed} из {len(found) - len(unknown)}, с учётом случайности при таком их числе. "
            f"σ дана для средних за {step_s} с; ± означает 95% интервал.",
        )
    ]
    if changed > shown:
        notes.append(study.t(f"The {shown} clearest are shown.", f"Показаны {shown} самых явных."))
    if unknown:
        notes.append(study.t("Too little valid data: ", "Мало достоверных данных: ") + some_of(unknown, 3) + ".")
    sides = [(one.before.points if one.before else 0, one.after.points if one.after else 0) for one in found.values()]
    a, b = (max(points) * step_s for points in zip(*sides, strict=True))
    if min(a, b) < 0.9 * (study.span[1] - study.span[0]):
        least = LEAST_EACH_SIDE * step_s
        a_s, b_s = (f"{one}" if one else f"< {least}" for one in (a, b))
        en = f"Valid data cover {a_s} s before and {b_s} s after; each side needs {least} s."
        notes.append(study.t(en, f"Достоверных данных: {a_s} с до и {b_s} с после; нужно по {least} с."))
    return notes


def _data(pv: str, found: Difference) -> dict[str, Any]:
    sides = {"before": found.before and found.before._asdict(), "after": found.after and found.after._asdict()}
    return {"pv": pv, "change": found.change, "margin": found.margin, **sides}
