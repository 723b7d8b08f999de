"""The arithmetic of orbits, and how they are shown."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sava.core.channels import Reading, show
from sava.core.reply import Plot, Series
from sava.core.units import convert
from sava.core.values import Lang

Vector = NDArray[np.float64]
Mask = NDArray[np.bool_]


def rms(orbit: Vector) -> float:
    return float(np.sqrt(np.mean(np.square(orbit)))) if orbit.size else 0.0


def numbers(readings: Sequence[Reading]) -> Vector:
    """NaN for whatever is not a valid number."""
    return np.array([reading.number for reading in readings], dtype=float)


def gapped(values: Sequence[float | None] | Vector) -> tuple[float | None, ...]:
    return tuple(None if value is None or math.isnan(value) else float(value) for value in values)


def small(position: float, units: str, lang: Lang) -> str:
    """A beam position in µm, if its units are a length."""
    if math.isnan(position):
        return "—"
    microns = convert(float(position), units, "µm")
    return show(float(position), units, lang, digits=3) if microns is None else show(round(microns, 1), "µm", lang)


def orbit_plot(
    title: str, labels: Sequence[str], units: str, orbits: Mapping[str, Sequence[float | None] | Vector]
) -> Plot:
    x = tuple(range(len(labels)))
    series = tuple(Series(label=name, x=x, y=gapped(orbit), units=units) for name, orbit in orbits.items())
    return Plot(title=title, series=series, x_ticks=tuple(labels))


def solve(matrix: Vector, error: Vector, least: Vector, most: Vector, *, blur: float, cutoff: float = 0) -> Vector:
    """The change of the correctors, between `least` and `most`, that best cancels `error`.

    Singular values below `cutoff` of the largest are ignored, and those near the noise of the matrix's own elements,
    `blur`, are damped. The limits are constraints of the fit, so other correctors make up for one that is at its end.
    """
    change, free = np.zeros(matrix.shape[1]), most > least
    if not (matrix := matrix[:, free]).any():
        return change
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    kept = singular >= cutoff * singular[0]
    left, singular, right = left[:, kept], singular[kept], right[kept]
    damping = max(blur * math.sqrt(len(error)), 1e-4 * singular[0])
    wanted = -left.T @ error
    change[free] = right.T @ (wanted * singular / (singular**2 + damping**2))
    if ((change < least) | (change > most)).any():
        from scipy.optimize import lsq_linear

        damped = np.vstack([singular[:, None] * right, damping * np.eye(matrix.shape[1])]) / singular[0]
        goal = np.concatenate([wanted / singular[0], np.zeros(matrix.shape[1])])
        scale = float(np.linalg.norm(goal))  # the solver's tolerances are absolute
        bounds = least[free] / scale, most[free] / scale
        change[free] = scale * lsq_linear(damped, goal / scale, bounds, method="bvls", tol=1e-12).x
    return change
