"""The statistics, trend and spectrum of single channels."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import Field

from sava.commands.calls import Call
from sava.core.analysis.correlation import FALSE_ALARM, LEAST_POINTS, varies
from sava.core.analysis.estimates import LEAST_INDEPENDENT, evenly, fit_line, held, usual_step_s
from sava.core.analysis.spectrum import SHORTEST, spectrum
from sava.core.channels import Pv
from sava.core.history import Trace
from sava.core.people import Role
from sava.core.reply import Block, Plot, Reply, Series
from sava.core.trends import Summary, thinned
from sava.core.values import Text
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.study import DEADLINE_S, MOST_CHANNELS, MOST_PLOTTED, STEPS, Ranged, Study

SPECTRUM_POINTS, BARS, UNEVEN_SHARE = 2**20, 40, 0.1


class OfChannels(Ranged):
    pvs: tuple[Pv, ...] = Field(min_length=1, max_length=MOST_CHANNELS)


class GetStatistics(OfChannels):
    """Statistics of channels over a range: mean, standard deviation, median, percentiles and a histogram."""


class FitTrend(OfChannels):
    """How fast channels drift: the slope over a range, its uncertainty, and whether it is more than noise."""


class GetSpectrum(OfChannels):
    """The frequency spectrum of channels over a range, and the oscillations that stand above the noise."""


@dataclass
class Finding:
    rows: list[tuple[str, ...]] = field(default_factory=list)
    note: str = ""
    plot: Plot | None = None
    data: dict[str, Any] = field(default_factory=dict)


Analysis = Callable[[Study, Trace, Summary], Finding]


async def _each(args: OfChannels, call: Call, analyse: Analysis, lead: Text, header: Text, method: Text) -> Reply:
    study, pvs = await Study.of(call, args.start, args.end), tuple(dict.fromkeys(args.pvs))
    rows, notes, plots, data = list[tuple[str, ...]](), list[Block](), list[Block](), []
    for pv in pvs:  # one at a time, since a long range of each may be large
        trace, summary, flaws = await study.read(pv)
        found = Finding()
        if trace.states and summary.mean is not None:
            found.note = study.t("it has states, not numbers.", "это состояния, а не числа.")
        elif summary.mean is not None:
            found = await asyncio.to_thread(analyse, study, trace, summary)
        rows += [(pv, *row) for row in found.rows]
        notes += [f"{pv}: {found.note}"] * bool(found.note) + flaws
        plots += [found.plot] if found.plot and len(plots) < MOST_PLOTTED else []
        data.append(summary.model_dump(mode="json") | found.data)
    blocks = [*study.table(header.en, header.ru, rows), *notes, *[method(call.lang)] * bool(rows), *plots]
    return study.reply(lead(call.lang), blocks, pvs, channels=data)


def _statistics(study: Study, trace: Trace, summary: Summary) -> Finding:
    (values, held_s), units = held(trace, *study.span), trace.units
    if not (len(values) and summary.mean is not None and summary.deviation is not None and summary.min and summary.max):
        return Finding()
    low, median, high = np.quantile(values, (0.05, 0.5, 0.95), weights=held_s, method="inverted_cdf").tolist()
    covered, spread = float(held_s.sum() / (study.span[1] - study.span[0])), summary.deviation * bool(varies(values))

    def between(least: float, most: float) -> str:
        return f"{study.against(least, spread)} … {study.against(most, spread, units)}"

    row = study.against(summary.mean, spread, units), study.show(spread, units, 3), study.against(median, spread, units)
    ranges = between(low, high), between(summary.min.value, summary.max.value)
    found = Finding([(*row, *ranges, str(summary.samples - summary.invalid), f"{100 * covered:.3g}%")])
    found.data = {"median": median, "p5": low, "p95": high, "covered": covered}
    if summary.samples - summary.invalid < LEAST_POINTS:
        found.note = study.t("so few samples say little of its scatter.", "отсчётов мало, чтобы судить о разбросе.")
    elif spread:
        shares, edges = np.histogram(values, min(BARS, int(len(values) ** 0.5)), weights=100 * held_s / held_s.sum())
        x, y = (edges[0], *edges), (0, *shares, 0)
        bars = Series(label=trace.pv, x=x, y=y, units=study.t("% of the time", "% времени"), style="step")
        found.plot = Plot(title=study.t("Histogram", "Гистограмма"), series=(bars,), x_label=study.per(units, ""))
    return found


@agent.tool(
    Role.OBSERVER,
    Text(en="Statistics of PK3 x for the last hour", ru="Статистика PK3 по x за последний час"),
    deadline_s=DEADLINE_S,
)
async def get_statistics(args: GetStatistics, call: Call) -> Reply:
    header = Text(
        en="Channel|Mean|σ|Median|5–95%|Range|Samples|Time covered",
        ru="Канал|Среднее|σ|Медиана|5–95%|Размах|Отсчётов|Охват",
    )
    method = Text(en="Each value counts for as long as it held.", ru="Вес значения — время, пока оно держалось.")
    return await _each(args, call, _statistics, Text(en="Statistics", ru="Статистика"), header, method)


def _too_short(study: Study, count: int, least: int) -> Finding:
    en = f"too short: {count} valid points, and at least {least} are needed."
    return Finding(note=study.t(en, f"мало данных: достоверных точек {count}, нужно не меньше {least}."))


def _constant(study: Study) -> Finding:
    return Finding(note=study.t("it did not change.", "значение не менялось."))


def _trend(study: Study, trace: Trace, summary: Summary) -> Finding:
    time_s, values = evenly(trace, *study.span, STEPS)
    known = np.flatnonzero(~np.isnan(values))
    if (count := min(len(known), summary.samples - summary.invalid)) < LEAST_POINTS:
        return _too_short(study, count, LEAST_POINTS)
    if not varies(values):
        return _constant(study)
    line, ends = fit_line(time_s, values), known[[0, -1]]
    lasted_s = float(np.ptp(time_s[ends]))
    unit_s, unit = (3600, study.t("h", "ч")) if lasted_s > 1800 else (60, study.t("min", "мин"))
    straight = line.independent >= LEAST_INDEPENDENT and line.independent >= len(known) / 100
    verdict = "uneven" if not straight else "none" if line.chance > FALSE_ALARM else "up" if line.slope > 0 else "down"
    words = {
        "up": study.t("rising", "растёт"),
        "down": study.t("falling", "снижается"),
        "none": study.t("no trend beyond the noise", "тренд не отличим от шума"),
        "uneven": study.t("uneven: the rate is only an average", "неравномерно: скорость лишь средняя"),
    }
    per, slope = study.per(trace.units, unit), line.slope * unit_s
    rate = study.within(slope, line.margin * unit_s, per) if straight else study.show(slope, per, 2)
    sizes = study.show(line.slope * lasted_s, trace.units, 3), study.show(line.scatter, trace.units, 2)
    fit = Series(label=study.t("fit", "прямая"), x=time_s[ends], y=line.fitted[ends], units=trace.units)
    series = thinned(trace, trace.pv, *study.span), fit
    plot = Plot(title=f"{trace.pv}: {rate}", series=series, timezone=study.about.timezone.key)
    data = {"trend": verdict, "slope_per_s": line.slope, "margin_per_s": line.margin if straight else None}
    return Finding([(rate, *sizes, words[verdict])], plot=plot, data=data | {"independent": line.independent})


@agent.tool(
    Role.OBSERVER, Text(en="Drift rate of PK3 x today", ru="Скорость дрейфа PK3 по x сегодня"), deadline_s=DEADLINE_S
)
async def fit_trend(args: FitTrend, call: Call) -> Reply:
    header = Text(en="Channel|Rate|In all|Scatter|Verdict", ru="Канал|Скорость|Всего|Разброс|Вывод")
    method = Text(
        en="A straight line by least squares; ± is the 95% interval.",
        ru="Прямая по методу наименьших квадратов; ± означает 95% интервал.",
    )
    return await _each(args, call, _trend, Text(en="Trend", ru="Тренд"), header, method)


def _spectrum(study: Study, trace: Trace, summary: Summary) -> Finding:
    if (count := summary.samples - summary.invalid) < 2 * SHORTEST or not usual_step_s(trace, study.span[0]):
        return _too_short(study, count, 2 * SHORTEST)
    time_s, values = evenly(trace, *study.span, SPECTRUM_POINTS)
    if not varies(values):
        return _constant(study)
    if not (found := spectrum(values, step_s := float(np.ptp(time_s)) / (len(time_s) - 1))):
        return Finding(
            note=study.t("the stretches between gaps are too short.", "отрезки без пропусков слишком коротки.")
        )
    hz, seconds = study.t("Hz", "Гц"), study.t("s", "с")
    rows = [
        (study.show(at_hz, hz), study.show(1 / at_hz, seconds), study.show(size, trace.units, 3))
        for at_hz, size in found.peaks
    ]
    low, high = study.show(found.frequency_hz[0], digits=2), study.show(0.5 / step_s, hz, 3)
    note = study.t("no oscillation stands above the noise. ", "колебаний выше шума нет. ") * (not rows) + study.t(
        f"{low}–{high} can be seen; anything faster is folded into that. "
        f"Segments without gaps: {found.segments}, with {found.used:.0%} of the valid data.",
        f"Виден диапазон {low}–{high}; более быстрые колебания отражаются в него. "
        f"Отрезков без пропусков: {found.segments}, в них {found.used:.0%} достоверных данных.",
    )
    steps = np.diff(trace.time_s[trace.valid]) / (usual_step_s(trace, study.span[0]) or 1)
    if np.mean(abs(steps - 1) > 0.5) > UNEVEN_SHARE:
        en = " The samples come unevenly, so high frequencies read low."
        note += study.t(en, " Отсчёты идут неравномерно, и высокие частоты занижены.")
    curve = Series(label=trace.pv, x=found.frequency_hz, y=found.density, units=study.per(trace.units, f"√{hz}"))
    data = {"peaks": [peak._asdict() for peak in found.peaks], "step_s": step_s, "segments": found.segments}
    return Finding(list(rows), note, Plot(title=study.t("Spectrum", "Спектр"), series=(curve,), x_label=hz), data)


@agent.tool(Role.OBSERVER, Text(en="Spectrum of PK5 x", ru="Спектр PK5 по x"), deadline_s=DEADLINE_S)
async def get_spectrum(args: GetSpectrum, call: Call) -> Reply:
    header = Text(en="Channel|Frequency|Period|Amplitude", ru="Канал|Частота|Период|Амплитуда")
    method = Text(en="Welch's method, with a Hann window.", ru="Метод Уэлча, окно Ханна.")
    return await _each(args, call, _spectrum, Text(en="Spectrum", ru="Спектр"), header, method)
