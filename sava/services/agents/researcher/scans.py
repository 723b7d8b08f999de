"""What a scan shows: each reading's slope and peak, and how they differ from another scan's."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field
from sqlalchemy import Connection, select

from sava.commands.calls import Call
from sava.core.analysis.correlation import FALSE_ALARM, pearson, varies
from sava.core.analysis.estimates import Line, fit_line, turning_point
from sava.core.history import Floats
from sava.core.orbit import gapped
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, Plot, Reply, Series, say
from sava.core.values import Refused, Text
from sava.projections.published import PUBLISHED
from sava.projections.views import Views
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.study import MOST_PLOTTED, Study

LEAST_POINTS = 4


class AnalyseScan(Args):
    """Fit a finished scan: the slope, correlation and peak of each reading. It can compare two scans."""

    entry: int | None = Field(default=None, ge=1, le=2**62, description="Its logbook entry; by default, the last scan.")
    other: int | None = Field(default=None, ge=1, le=2**62, description="The entry of a scan to compare it with.")


class Curve(NamedTuple):
    x: Floats
    y: Floats
    units: str

    @property
    def line(self) -> Line | None:
        known = ~np.isnan(self.y)
        if known.sum() < LEAST_POINTS or not varies(self.x[known]):
            return None
        return fit_line(self.x, self.y, in_time=False)

    def points(self, entry: int) -> Series:
        return Series(label=f"#{entry}", x=self.x, y=gapped(self.y), units=self.units, style="points")


class Scanned(NamedTuple):
    entry: int
    seq: int
    pv: str
    units: str
    curves: dict[str, Curve]


def _load(connection: Connection, entry: int | None) -> Scanned:
    points, entries = PUBLISHED["scans"].subquery(), PUBLISHED["entries"].subquery()
    last = select(points.c.run).order_by(points.c.id.desc()).limit(1)
    run = connection.scalar(select(entries.c.run).where(entries.c.id == entry) if entry else last)
    if not (rows := connection.execute(select(points).where(points.c.run == run).order_by(points.c.id)).all()):
        raise Refused(
            "no_scan",
            en=f"Logbook entry {entry} is not a finished scan." if entry else "No scan has been made yet.",
            ru=f"Запись {entry} не является завершённым сканом." if entry else "Сканов ещё не было.",
        )
    curves = {}
    for pv, units in {row.pv: row.units for row in rows}.items():
        x, y = np.array([(row.setting, row.mean) for row in rows if row.pv == pv], float).T
        curves[pv] = Curve(x, y, units)
    return Scanned(rows[0].entry, rows[0].seq, rows[0].scanned, rows[0].setting_units, curves)


def _shape(study: Study, scan: Scanned, curve: Curve, line: Line) -> tuple[str, Floats, dict[str, Any]]:
    least, turn = FALSE_ALARM / len(scan.curves), turning_point(curve.x, curve.y)
    if not turn or turn[2] >= least:
        linear, flat = study.t("linear", "линейная"), study.t("no dependence beyond the noise", "не отличима от шума")
        shape = "linear" if line.chance < least else "flat"
        return linear if shape == "linear" else flat, line.fitted, {"shape": shape}
    x, y, _, parabola = turn
    if not curve.x.min() <= x <= curve.x.max():
        words = study.t("curved: the slope is only an average", "нелинейная: наклон лишь средний")
        return words, parabola, {"shape": "curved"}
    peak, at, size = y > parabola.mean(), study.against(x, np.ptp(curve.x) / 50, scan.units), study.show(y, curve.units)
    words = study.t(
        f"{'peak' if peak else 'minimum'} of {size} at {at}, by a parabola",
        f"{'максимум' if peak else 'минимум'} {size} при {at}, по параболе",
    )
    return words, parabola, {"shape": "peak" if peak else "minimum", "at": x, "value": y}


def _flaws(study: Study, curve: Curve, line: Line | None) -> Iterator[str]:
    if invalid := int(np.isnan(curve.y).sum()):
        share = f"{invalid}/{len(curve.y)}"
        yield study.t(f"invalid points left out: {share}.", f"исключено недостоверных точек: {share}.")
    if not line:
        yield study.t(
            f"a fit needs {LEAST_POINTS} valid points.", f"для подгонки нужно {LEAST_POINTS} достоверных точки."
        )


@agent.tool(Role.OBSERVER, Text(en="Fit the last scan", ru="Обработай последний скан"))
async def analyse_scan(args: AnalyseScan, call: Call) -> Reply:
    views, study = await call.site.port(Views), await Study.of(call, None, None)
    scan = await views.query(lambda connection: _load(connection, args.entry))
    other = await views.query(lambda connection: _load(connection, args.other)) if args.other else None
    if other and (other.pv != scan.pv or not other.curves.keys() & scan.curves):
        en = "Those scans have no setpoint and reading in common."
        raise Refused("unlike_scans", en=en, ru="У этих сканов нет общих уставки и показания.")
    rows, changes, notes, plots, data = [], [], list[Block](), list[Block](), {}
    x_label = f"{scan.pv}, {study.per(scan.units, '')}".rstrip(", ")
    for pv, curve in scan.curves.items():
        line = curve.line
        notes += [f"{pv}: {flaw}" for flaw in _flaws(study, curve, line)]
        if not line:
            continue
        (words, fitted, facts), r = _shape(study, scan, curve, line), pearson(curve.x, curve.y)[0]
        per = study.per(curve.units, scan.units)
        rows.append((pv, study.within(line.slope, line.margin, per), f"{r:+.3f}", words))
        data[pv] = {"slope": line.slope, "margin": line.margin, "r": r} | facts
        fit = Series(label=study.t("fit", "подгонка"), x=curve.x, y=fitted, units=curve.units)
        series = [curve.points(scan.entry), fit]
        if other and (theirs := other.curves.get(pv)) and (then := theirs.line):
            by, margin = line.slope - then.slope, math.hypot(line.margin, then.margin)
            changes.append((pv, study.within(then.slope, then.margin, per), study.within(by, margin, per)))
            series.append(theirs.points(other.entry))
            data[pv] |= {"difference": by, "difference_margin": margin}
        plots.append(Plot(title=pv, series=tuple(series), x_label=x_label))
    blocks: list[Block] = [*study.table("Reading|Slope|r|Dependence", "Показание|Наклон|r|Зависимость", rows)]
    if other:
        last = f"#{other.entry}|#{scan.entry} − #{other.entry}"
        blocks += study.table(f"Reading|Slope in {last}", f"Показание|Наклон в {last}", changes)
    lead = study.t(f"Scan of {scan.pv}, entry #{scan.entry}", f"Скан {scan.pv}, запись #{scan.entry}")
    notes += [study.t("± is the 95% interval.", "± означает 95% интервал.")] * bool(rows)
    facts = {"entry": scan.entry, "events": [one.seq for one in (scan, other) if one], "readings": data}
    return say(lead, *blocks, *notes, *plots[:MOST_PLOTTED], data=facts, pvs=tuple(scan.curves))
