"""A plot in text. Braille characters give two by four dots in each cell."""

import math
from datetime import datetime
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

Span = tuple[str, str]  # a colour or other look, and its text
ROWS, LABEL = 9, 10
DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
MARKERS, COLOURS = "●○◆◇■□", ("cyan", "yellow", "green", "magenta", "blue", "red")
FEW = 40  # up to this many points are marked one by one


def sketch(plot: dict[str, Any], width: int) -> list[list[Span]]:
    """Lines of spans, with a panel for each of the series' units."""
    columns, lines = max(20, min(width, 110) - LABEL - 3), [[("bold", plot["title"])]]
    xs = [x for series in plot["series"] for x in series["x"]]
    if not xs:
        return lines
    margin = 0.4 if plot["x_ticks"] else 0 if min(xs) < max(xs) else 1
    x_range = min(xs) - margin, max(xs) + margin
    for units in dict.fromkeys(series["units"] for series in plot["series"]):
        numbered = {n: series for n, series in enumerate(plot["series"]) if series["units"] == units}
        lines += _panel(numbered, units, x_range, columns, about_zero=bool(plot["x_ticks"]))
    return [*lines, [("", " " * (LABEL + 2) + _x_axis(plot, x_range, columns))]]


def _place(value: float, low: float, high: float, steps: int) -> int:
    return min(steps - 1, int((value - low) / (high - low) * steps))


def _panel(
    numbered: dict[int, Any], units: str, x_range: tuple[float, float], columns: int, about_zero: bool
) -> list[list[Span]]:
    ys = [y for series in numbered.values() for y in series["y"] if y is not None] or [0]
    low, high = min(ys), max(ys)
    if about_zero:  # an orbit is judged by its distance from the axis
        low, high = -(reach := max(-low, high)), reach
    if low == high:
        low, high = low - (abs(low) or 1), high + (abs(high) or 1)
    cells: dict[tuple[int, int], Span] = {(ROWS // 2, n): ("dim", "─") for n in range(columns)} if about_zero else {}
    legend: list[Span] = [("", f"{units:>{LABEL}}")]
    for number, series in numbered.items():
        colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
        points = [
            None if y is None else (_place(x, *x_range, 2 * columns), _place(-y, -high, -low, 4 * ROWS))
            for x, y in zip(series["x"], series["y"], strict=True)
        ]
        dots: dict[tuple[int, int], int] = {}
        for x, y in _joined(points, series["style"]):
            dots[y // 4, x // 2] = dots.get((y // 4, x // 2), 0) | DOTS[y % 4][x % 2]
        marked = {cell: span for cell, span in cells.items() if span[1] in MARKERS}
        cells |= {cell: (colour, chr(0x2800 + bits)) for cell, bits in dots.items()} | marked
        cells |= {(y // 4, x // 2): (colour, marker) for x, y in filter(None, points if len(points) <= FEW else ())}
        legend.append((colour, f"  {marker} {series['label']}"))
    digits = min(9, 3 + max(0, int(math.log10(max(-low, high) / (high - low)))))
    labels = {row: f"{y:.{digits}g}" for row, y in ((0, high), (ROWS // 2, (low + high) / 2), (ROWS - 1, low))}
    edges = (f"{labels[row]:>{LABEL}} ┤" if row in labels else f"{'':{LABEL}} │" for row in range(ROWS))
    rows = (
        [("dim", edge), *(cells.get((row, n), ("", " ")) for n in range(columns))] for row, edge in enumerate(edges)
    )
    return [legend, *rows]


def _joined(points: list[tuple[int, int] | None], style: str) -> set[tuple[int, int]]:
    dots = set(filter(None, points))
    for start, end in pairwise(points if style != "points" else ()):
        if start and end:
            for (x0, y0), (x1, y1) in pairwise((start, (end[0], start[1]), end) if style == "step" else (start, end)):
                count = max(abs(x1 - x0), abs(y1 - y0))
                dots |= {(x0 + round((x1 - x0) * n / count), y0 + round((y1 - y0) * n / count)) for n in range(count)}
    return dots


def _x_axis(plot: dict[str, Any], x_range: tuple[float, float], columns: int) -> str:
    low, high = x_range
    ticks: list[tuple[float, str]] = [(x, name) for x, name in enumerate(plot["x_ticks"]) if low <= x <= high]
    for x in () if ticks else (low + (high - low) * share for share in (0, 0.5, 1)):
        if zone := plot["timezone"]:
            form = "%H:%M:%S" if high - low < 600 else "%m-%d %H:%M"
            ticks.append((x, datetime.fromtimestamp(x, ZoneInfo(zone)).strftime(form + " %Z" * (x == low))))
        else:
            ticks.append((x, f"{x:.6g}"))
    axis = ""
    for x, name in ticks:
        start = max(0, min(columns - len(name), _place(x, low, high, columns) - len(name) // 2))
        if start > len(axis) or not axis:
            axis = axis.ljust(start) + name
    return f"{axis}\n{plot['x_label']:>{LABEL + 2 + columns}}" if plot["x_label"] else axis
