"""Counting and exporting what the views hold."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime, time, timedelta
from typing import Literal

from pydantic import Field

from sava.commands import samples
from sava.commands.calls import Call
from sava.commands.files import store
from sava.core.analysis.correlation import FALSE_ALARM
from sava.core.analysis.estimates import rates_differ
from sava.core.channels import Pv
from sava.core.datasets import MEDIA_TYPES, Batch, Dataset, Format, encoded
from sava.core.history import past_range
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, File, Plot, Reply, Series, say, table
from sava.core.values import Refused, Text
from sava.projections.selection import Selection
from sava.projections.views import Views
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.study import DEADLINE_S, Study, Time

MOST_GROUPS, MOST_PERIODS, LARGEST_BYTES = 31, 400, 20 * 2**20
USUAL_RANGE = timedelta(days=7)
PERIODS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}
TITLES: dict[str, Text] = {
    "entries": Text(en="Logbook entries", ru="Записи журнала"),
    "setpoints": Text(en="Setpoint changes", ru="Изменения уставок"),
    "refusals": Text(en="Refusals", ru="Отказы"),
    "alarms": Text(en="Alarms and anomalies", ru="Тревоги и аномалии"),
    "incidents": Text(en="Incidents", ru="Инциденты"),
    "scans": Text(en="Scan points", ru="Точки сканов"),
    "samples": Text(en="Samples", ru="Отсчёты"),
}


class CountRecords(Args):
    """Count logbook entries, setpoint changes, refusals, alarms or incidents: by a column, over time, or compared."""

    dataset: Dataset
    by: str = Field(
        default="day",
        max_length=50,
        description="hour, day, week, or a column: operator, subsystem, pv, kind, outcome.",
    )
    pvs: tuple[Pv, ...] = Field(default=(), max_length=90, description="Only these channels.")
    start: Time | None = Field(default=None, description="By default, a week before the end.")
    end: Time | None = Field(default=None, description="By default, now.")
    split: Time | None = Field(default=None, description="Compare the rates before and after this moment.")


class ExportData(Args):
    """Make a CSV or Parquet file of the logbook, other records, or the samples of channels."""

    dataset: Literal[Dataset, "samples"]
    format: Format = "csv"
    pvs: tuple[Pv, ...] = Field(default=(), max_length=90, description="Only these channels; needed for samples.")
    start: Time | None = Field(default=None, description="By default, the beginning; for samples, an hour ago.")
    end: Time | None = None


def _about(dataset: str, pvs: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    if dataset == "entries" and pvs:
        return {"pvs": tuple(pattern for pv in pvs for pattern in (pv, f"{pv}, *", f"*, {pv}", f"*, {pv}, *"))}
    return {"pv": pvs} if pvs else {}


def _edges(study: Study, by: str) -> list[datetime]:
    """Days and weeks follow the clock on the wall."""
    if (study.end - study.start) / PERIODS[by] > MOST_PERIODS:
        en = f"That is over {MOST_PERIODS} periods. Take longer ones, or a shorter range."
        raise Refused(
            "too_many_steps", en=en, ru=f"Периодов больше {MOST_PERIODS}. Укрупните их или сократите отрезок."
        )
    first = study.start.astimezone(study.about.timezone)
    if by == "hour":
        first = first.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
    else:
        first = datetime.combine(first.date() - timedelta(first.weekday() * (by == "week")), time(), first.tzinfo)
    later = ((first + number * PERIODS[by]).astimezone(UTC) for number in range(1, MOST_PERIODS + 2))
    return [study.start, *(edge for edge in later if edge < study.end), study.end]


def _rates(study: Study, split: datetime, before: int, after: int) -> list[Block]:
    lengths_s = (split - study.start).total_seconds(), (study.end - split).total_seconds()
    sides = zip(study.t("Before|After", "До|После").split("|"), (before, after), lengths_s, strict=True)
    rows = [
        (f"{side} {study.clock(split.timestamp())}", str(n), study.show(3600 * n / s, digits=3)) for side, n, s in sides
    ]
    verdict = study.t("The rates differ no more than chance would make them.", "Разница частот не больше случайной.")
    if rates_differ(before, after, *lengths_s) < FALSE_ALARM:
        verdict = study.t(
            "The rates differ beyond chance, unless these come in bursts.",
            "Разница частот не случайна, если только события не идут сериями.",
        )
    return [*study.table("|Count|Per hour", "|Число|В час", list(rows)), verdict]


@agent.tool(Role.OBSERVER, Text(en="Alarms per day this week", ru="Число тревог по дням за неделю"))
async def count_records(args: CountRecords, call: Call) -> Reply:
    site, by, study = call.site, args.by, await Study.of(call, args.start, args.end)
    split = args.split and past_range(study.about, site.now(), None, None, args.split)[0]
    if not args.start:
        start = split - abs(study.end - split) if split else study.end - USUAL_RANGE
        study = await Study.of(call, start, study.end)
    if split and not study.start < split < study.end:
        raise Refused("bad_range", en="That moment is outside the range.", ru="Этот момент вне отрезка.")
    changes = {"source": ("sava", "outside")} if args.dataset == "setpoints" else {}  # a first value is no change
    chosen = Selection(args.dataset, study.start, study.end, _about(args.dataset, args.pvs) | changes)
    views, title, blocks = await site.port(Views), TITLES[args.dataset](call.lang), list[Block]()
    if split or by in PERIODS:
        edges = [study.start, split, study.end] if split else _edges(study, by)
        counts = await views.query(lambda connection: chosen.counts_between(connection, edges))
        form = "%Y-%m-%d %H:%M %Z" if split or by == "hour" else "%Y-%m-%d"
        groups = [(study.about.clock(edge, form), count) for edge, count in zip(edges, counts, strict=False)]
    else:
        groups = await views.query(lambda connection: chosen.counts_by(connection, by))
    total = sum(count for _, count in groups)
    if split:
        blocks += _rates(study, split, *counts)
    elif total and by in PERIODS:
        series = Series(label=title, x=[edge.timestamp() for edge in edges], y=[*counts, counts[-1]], style="step")
        blocks += [table((), ((name, str(count)) for name, count in groups))] * (len(groups) <= MOST_GROUPS)
        blocks.append(study.t("The first and last periods may be partial.", "Крайние периоды могут быть неполными."))
        blocks.append(Plot(title=title, series=(series,), timezone=study.about.timezone.key))
    elif total:
        blocks.append(
            table((), ((str(name or "—")[:100], str(n), f"{n / total:.0%}") for name, n in groups[:MOST_GROUPS]))
        )
        if rest := sum(count for _, count in groups[MOST_GROUPS:]):
            blocks.append(study.t(f"Others: {rest}.", f"Прочие: {rest}."))
    data = [{"group": name, "count": count} for name, count in groups[: MOST_PERIODS + 2]]
    return study.reply(f"{title}: {total}", blocks, args.pvs, dataset=args.dataset, total=total, counts=data)


@agent.tool(Role.OBSERVER, Text(en="Export the logbook to CSV", ru="Выгрузи журнал в CSV"), deadline_s=DEADLINE_S)
async def export_data(args: ExportData, call: Call) -> Reply:
    site, study, rows = call.site, await Study.of(call, args.start, args.end), 0
    if args.dataset == "samples":
        columns, batches = samples.COLUMNS, await samples.samples(site, args.pvs, study.start, study.end)
    else:
        chosen = Selection(args.dataset, args.start and study.start, study.end, _about(args.dataset, args.pvs))
        columns, batches = chosen.columns, await chosen.batches(await site.port(Views))

    async def counted() -> AsyncIterator[Batch]:
        nonlocal rows
        async for batch in batches:
            rows += len(batch)
            yield batch

    content = bytearray()
    async for piece in encoded(args.format, columns, counted()):
        content += piece
        if len(content) > LARGEST_BYTES:
            raise Refused(
                "too_large",
                en="That is over 20 MB. Take a shorter range, or use `sava export` or the Research page.",
                ru="Это больше 20 МБ. Сократите отрезок или возьмите `sava export` либо страницу «Исследования».",
            )
    name = f"{args.dataset}-{study.about.clock(study.end, '%Y%m%d-%H%M%S')}.{args.format}"
    file = File(name=name, media_type=MEDIA_TYPES[args.format], sha256=await store(site, bytes(content), call.actor))
    span = f", {study.title}" * bool(args.start or args.dataset == "samples")
    lead = f"{TITLES[args.dataset](call.lang)}{span}. " + study.t(f"Rows: {rows}.", f"Строк: {rows}.")
    return say(lead, file, data={"rows": rows, "file": file.model_dump()}, pvs=args.pvs)
