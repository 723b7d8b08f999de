"""Drawing a `Plot` as a picture, for wherever there is no browser to draw it."""

import asyncio
import io
import textwrap
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np

from sava.core.reply import Plot, Series

Form = Literal["png", "svg"]
# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", ":", "-.")
STYLE: dict[Any, Any] = {
    "font.size": 11,
    "text.parse_math": False,  # a $ in a name is a $
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "svg.hashsalt": "sava",
}
WIDTH_IN, AXES_HEIGHT_IN, LINE_IN, DPI = 8.0, 3.3, 0.23, 140
MOST_IN_LEGEND, MOST_TICKS, DAY_S = 24, 40, 86400
# One thread, since matplotlib's settings are global, and it keeps fonts for each thread that draws.
_drawing = ThreadPoolExecutor(1, "plots")


async def picture(plot: Plot, form: Form = "png") -> bytes:
    """`render`, off the event loop."""
    return await asyncio.wrap_future(_drawing.submit(_render, plot, form))


def render(plot: Plot, form: Form = "png") -> bytes:
    return _drawing.submit(_render, plot, form).result()


@lru_cache(maxsize=8)  # a notice's plot goes to many people
def _render(plot: Plot, form: Form) -> bytes:
    import matplotlib

    content = io.BytesIO()
    options: Any = {"pil_kwargs": {"compress_level": 2}} if form == "png" else {"metadata": {"Date": None}}
    with matplotlib.rc_context(STYLE):
        (page := figure(plot)).savefig(content, format=form, dpi=DPI, **options)
    # Its parts refer to each other, and would hold megabytes of pixels until a full collection.
    for part in page.findobj():
        vars(part).clear()
    return content.getvalue()


def figure(plot: Plot) -> Any:
    """Margins are reckoned here, since matplotlib's own layout draws everything twice."""
    from matplotlib.figure import Figure

    units = list(dict.fromkeys(series.units for series in plot.series)) or [""]
    title = textwrap.wrap(plot.title, 70, max_lines=3)
    labels = [_cut(series.label, 60) for series in plot.series[:MOST_IN_LEGEND]]
    columns = max(1, min(len(labels), 84 // (max(map(len, labels), default=0) + 8)))
    ticks = [_cut(tick, 24) for tick in plot.x_ticks]
    upright = sum(len(tick) + 2 for tick in ticks) > 64
    top_in, legend_in = 0.3 + LINE_IN * len(title), 0.15 + LINE_IN * -(-len(labels) // columns)
    bottom_in = (
        legend_in + 0.35 + 0.3 * bool(plot.x_label or plot.timezone) + 0.1 * upright * max(map(len, ticks or [""]))
    )
    # Two units share a panel, one on each side.
    panels = -(-len(units) // 2)
    height_in = top_in + AXES_HEIGHT_IN * (1 + 0.5 * (panels - 1)) + bottom_in
    page = Figure(figsize=(WIDTH_IN, height_in))
    right = 0.87 if len(units) > 1 else 0.96
    page.subplots_adjust(left=0.13, right=right, top=1 - top_in / height_in, bottom=bottom_in / height_in, hspace=0.12)
    lefts = page.subplots(panels, sharex=True, squeeze=False)[:, 0]
    axes = {unit: lefts[n // 2].twinx() if n % 2 else lefts[n // 2] for n, unit in enumerate(units)}
    lines = [_draw(axes[series.units], series, n, plot) for n, series in enumerate(plot.series)]
    for unit, axis in axes.items():
        own = [line for line in lines if line.axes is axis]
        axis.set_ylabel(_cut(unit, 30), color=own[0].get_color() if len(own) == 1 and len(units) > 1 else "black")
    for axis in lefts:
        axis.grid(color="#dddddd", linewidth=0.6)
        axis.spines.right.set_visible(False)
    page.suptitle("\n".join(title), y=1 - 0.1 / height_in, fontsize=12, fontweight="bold")
    lefts[-1].set_xlabel(plot.x_label)
    if plot.timezone:
        _show_time(lefts[-1], plot)
    elif ticks:
        step = -(-len(ticks) // MOST_TICKS)
        lefts[-1].set_xticks(range(0, len(ticks), step), ticks[::step], rotation=90 * upright)
        lefts[0].axhline(0, color="#888888", linewidth=0.8, zorder=1)
    if lines:
        page.legend(lines[: len(labels)], labels, loc="lower center", ncols=columns, frameon=False, fontsize=10)
    return page


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _draw(axis: Any, series: Series, number: int, plot: Plot) -> Any:
    x, y = np.array(series.x) / (DAY_S if plot.timezone else 1), np.array(series.y, dtype=float)
    look = {"color": COLOURS[number % len(COLOURS)], "marker": "o", "markersize": 5 if len(x) <= 60 else 2.5}
    if series.style == "points":
        return axis.plot(x, y, linestyle="none", **look)[0]
    # A sample between two gaps has no line to be seen by.
    known = np.pad(~np.isnan(y), 1)
    marked = np.flatnonzero(known[1:-1] & ((len(x) <= 60) | ~(known[:-2] | known[2:])))
    return axis.plot(
        x,
        y,
        drawstyle="steps-post" if series.style == "step" else "default",
        linestyle=DASHES[number // len(COLOURS) % len(DASHES)],
        linewidth=1.6 if len(x) <= 60 else 0.9,
        markevery=marked.tolist(),
        **look,
    )[0]


def _show_time(axis: Any, plot: Plot) -> None:
    """Dates are in numbers, which read the same in both languages."""
    from matplotlib import dates

    zone, times = ZoneInfo(plot.timezone), [x for series in plot.series for x in series.x]
    if not times:
        return
    first, last = min(times), max(times)
    margin_s = max(0.01 * (last - first), 1)
    axis.set_xlim((first - margin_s) / DAY_S, (last + margin_s) / DAY_S)
    forms = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%H:%M:%S"]
    locator = dates.AutoDateLocator(zone, minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    at_zero = [*forms[:3], "%m-%d", *forms[4:]]
    formatter = dates.ConciseDateFormatter(locator, zone, forms, zero_formats=at_zero, show_offset=False)  # type: ignore[no-untyped-call]
    axis.xaxis.set(major_locator=locator, major_formatter=formatter)
    days = dict.fromkeys(str(datetime.fromtimestamp(at, zone).date()) for at in (first, last))
    axis.set_xlabel(", ".join(filter(None, (plot.x_label, " – ".join(days), plot.timezone))))
