"""What moves with a channel."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from pydantic import Field

from sava.commands.calls import Call
from sava.commands.history import aligned, labels
from sava.core.analysis.correlation import LEAST_POINTS, Link, Links, correlate, pearson, shifted, varies
from sava.core.analysis.estimates import known_from_s
from sava.core.channels import Pv
from sava.core.history import Floats
from sava.core.listing import some_of
from sava.core.orbit import gapped
from sava.core.people import Role
from sava.core.reply import Block, Plot, Reply, Series
from sava.core.values import Refused, Text
from sava.services.agents.researcher import agent
from sava.services.agents.researcher.study import DEADLINE_S, MOST_COMPARED, Ranged, Study, whole_step_s

MOST_SHOWN, MOST_DOUBTFUL, MOST_IN_DATA = 12, 4, 100
EXTREMES = np.argmin, np.argmax
MOST_LAG_STEPS, USUAL_LAG_STEPS, MOST_STEPS = 600, 60, 10_000


class Correlate(Ranged):
    """Find which channels move with one channel, at what lag, and whether the correlation may be chance."""

    pv: Pv
    against: tuple[Pv, ...] = Field(
        default=(), max_length=MOST_COMPARED, description="Names or patterns; by default, all that have a history."
    )
    lag_s: float | None = Field(default=None, ge=0, le=1e7, description="The longest lag to try; by default 60 steps.")
    step_s: float | None = Field(default=None, ge=0.01, le=1e6, description="By default 1 s, or more for over an hour.")


@agent.tool(
    Role.OBSERVER, Text(en="What moves with PK5 x?", ru="Что меняется вместе с PK5 по x?"), deadline_s=DEADLINE_S
)
async def find_links(args: Correlate, call: Call) -> Reply:
    study, pv = await Study.of(call, args.start, args.end), args.pv
    (trace, _, flaws), (named, notes) = await study.read(pv), await study.many(args.against)
    since_s, pvs = known_from_s(trace, study.span[0]), [other for other in named if other != pv]
    step_s = args.step_s or whole_step_s(study.span[1] - since_s)
    most_lag = USUAL_LAG_STEPS if args.lag_s is None else round(args.lag_s / step_s)
    if most_lag > MOST_LAG_STEPS or (study.span[1] - since_s) / step_s > MOST_STEPS:
        raise Refused(
            "too_many_steps",
            en=f"The most is {MOST_STEPS} steps, and lags of {MOST_LAG_STEPS}. Take a step longer than {step_s:g} s.",
            ru=f"Предел: {MOST_STEPS} шагов и сдвиг на {MOST_LAG_STEPS}. Возьмите шаг больше {step_s:g} с.",
        )
    lead, since = study.t(f"What moves with {pv}", f"Что меняется вместе с {pv}"), datetime.fromtimestamp(since_s, UTC)
    time_s, (target,) = await aligned(call.site, [pv], since, study.end, step_s)
    if (points := int((~np.isnan(target)).sum())) < LEAST_POINTS or not varies(target):
        why = study.t("It did not change, so nothing can move with it.", "Значение не менялось: сравнивать не с чем.")
        short = study.t(
            f"Too short: {points} valid steps of {step_s:g} s, and at least {LEAST_POINTS} are needed.",
            f"Мало данных: достоверных шагов по {step_s:g} с всего {points}, нужно не меньше {LEAST_POINTS}.",
        )
        return study.reply(lead, [short if points < LEAST_POINTS else why, *flaws], (pv,), links=[], compared=0)
    rows = (await aligned(call.site, pvs, since, study.end, step_s)).values
    most_lag = min(most_lag, points // 4)
    links = await asyncio.to_thread(correlate, target, rows, most_lag)
    doubtful = [link for link in links.found if link.verdict == "doubtful"]
    shown = [link for link in links.found if link.verdict != "doubtful"][:MOST_SHOWN] + doubtful[:MOST_DOUBTFUL]
    units = [one for one, _ in await labels(call.site, [pvs[link.row] for link in shown])]
    told = [_row(study, link, pvs[link.row], step_s, trace.units, own) for link, own in zip(shown, units, strict=True)]
    if len(pvs) <= MOST_SHOWN:  # whoever names a few wants a figure for each
        unlinked = set(range(len(pvs))) - {link.row for link in shown} - {*links.constant, *links.short}
        told += [_unlinked_row(study, pvs[row], rows[row], target) for row in sorted(unlinked)]
    header = "Channel|r|r of changes|Timing|Slope|Verdict", "Канал|r|r приращений|Сдвиг|Наклон|Связь"
    blocks = [*study.table(*header, told), *_caveats(study, links, pvs, len(shown), step_s, most_lag), *notes, *flaws]
    if shown:
        best = Series(label=pvs[shown[0].row], x=time_s, y=gapped(rows[shown[0].row]), units=units[0])
        own = Series(label=pv, x=time_s, y=gapped(target), units=trace.units)
        blocks += _plots(study, own, best, target, shifted(rows[shown[0].row], shown[0].lag))
    data = [
        {"pv": pvs[link.row], "lag_s": link.lag * step_s}
        | {key: value for key, value in link._asdict().items() if key not in ("row", "lag")}
        for link in links.found[:MOST_IN_DATA]
    ]
    return study.reply(lead, blocks, (pv,), links=data, compared=links.compared, step_s=step_s)


def _row(study: Study, link: Link, pv: str, step_s: float, units: str, own_units: str) -> tuple[str, ...]:
    lag = f"{abs(link.lag) * step_s:g}"
    leads, follows = study.t(f"{lag} s earlier", f"на {lag} с раньше"), study.t(f"{lag} s later", f"на {lag} с позже")
    timing = leads if link.lag > 0 else follows if link.lag else study.t("together", "одновременно")
    verdict = {
        "clear": study.t("beyond chance", "не случайна"),
        "coincident": study.t(f"shared moves: only {link.events}", f"общих изменений: лишь {link.events}"),
        "doubtful": study.t("may be chance", "может быть случайной"),
    }[link.verdict]
    slope = study.show(link.slope, study.per(units, own_units), 3)
    return pv, f"{link.r:+.2f}", f"{link.r_changes:+.2f}", "" if link.verdict == "doubtful" else timing, slope, verdict


def _unlinked_row(study: Study, pv: str, values: Floats, target: Floats) -> tuple[str, ...]:
    r, r_changes = pearson(values, target)[0], pearson(np.diff(values), np.diff(target))[0]
    return pv, f"{r:+.2f}", f"{r_changes:+.2f}", "", "", study.t("no link beyond chance", "не больше случайной")


def _caveats(study: Study, links: Links, pvs: Sequence[str], shown: int, step_s: float, most_lag: int) -> list[Block]:
    verdicts, lag_s, notes = {link.verdict for link in links.found}, most_lag * step_s, list[Block]()
    if links.compared and verdicts <= {"doubtful"}:
        notes.append(study.t("Nothing moves with it more than chance would.", "Связей сильнее случайных нет."))
    if more := len(links.found) - shown:
        notes.append(study.t(f"Weaker ones not shown: {more}.", f"Более слабых не показано: {more}."))
    if "coincident" in verdicts:
        en = "A few shared moves are a lead, not proof: unrelated channels can change at one moment too."
        notes.append(study.t(en, "Несколько общих изменений — лишь зацепка: совпасть могут и несвязанные каналы."))
    if "doubtful" in verdicts:
        en = "Slow signals, short ranges and many tries all give a high r by chance."
        notes.append(study.t(en, "Медленные сигналы, короткий отрезок и множество проб дают высокий r случайно."))
    notes.append(
        study.t(
            f"Channels compared: {links.compared}, as means over {step_s:g} s, at lags up to {lag_s:g} s. "
            "The verdicts allow for that many tries. Moving together does not show a cause.",
            f"Сравнено каналов: {links.compared}, по средним за {step_s:g} с, со сдвигом до {lag_s:g} с. "
            "Выводы учитывают число проб. Совместное изменение не доказывает причину.",
        )
    )
    for rows, en, ru in (
        (links.constant, "Did not change", "Не менялись"),
        (links.short, "Too little valid data", "Мало достоверных данных"),
    ):
        notes += [f"{study.t(en, ru)}: {some_of([pvs[row] for row in rows], 3)}."] * bool(rows)
    return notes


def _plots(study: Study, own: Series, best: Series, y: Floats, x: Floats) -> list[Block]:
    both = np.flatnonzero(~np.isnan(x + y))
    both = np.unique([*both[:: len(both) // 1000 + 1], *(both[pick(one[both])] for pick in EXTREMES for one in (x, y))])
    cloud = Series(label=own.label, x=x[both], y=y[both], units=own.units, style="points")
    x_label = ", ".join(filter(None, (best.label, study.per(best.units, ""))))
    if best.units == own.units:  # on one axis, the larger would flatten the other
        best = best.model_copy(update={"units": f"{best.units} (2)", "label": f"{best.label} (2)"})
    return [
        Plot(
            title=study.t("The best match", "Лучшее совпадение"), series=(own, best), timezone=study.about.timezone.key
        ),
        Plot(title=study.t("One against the other", "Один против другого"), series=(cloud,), x_label=x_label),
    ]
