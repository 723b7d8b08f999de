"""Welch's spectrum of the stretches that have no gap, and the lines that stand above its noise."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sava.core.analysis.correlation import FALSE_ALARM
from sava.core.history import Floats

SHORTEST, LONGEST = 32, 4096  # points in a segment
LEAST_SEGMENTS, MOST_PEAKS = 3, 5
LOBE, NEIGHBOURS = 2, 20  # bins each side: that one line covers, and that tell the noise under it


class Peak(NamedTuple):
    frequency_hz: float
    amplitude: float  # of the sine, from zero to its crest


class Spectrum(NamedTuple):
    frequency_hz: Floats
    density: Floats  # one-sided, in units per root hertz
    segments: int
    used: float  # the share of the valid points that were in a segment
    peaks: list[Peak]  # the largest first


def _segments(values: Floats) -> tuple[int, list[int]]:
    """Their length and their starts: the longest that cover most of what the shortest would."""
    bounds = np.flatnonzero(np.diff(np.isnan(values), prepend=True, append=True)).reshape(-1, 2)
    lengths = np.diff(bounds).ravel()
    size, usable = LONGEST, lengths[lengths >= SHORTEST].sum()
    while size > SHORTEST and (size > usable / 4 or lengths[lengths >= size].sum() < 0.7 * usable):
        size //= 2
    return size, [start for first, end in bounds.tolist() for start in range(first, end - size + 1, size // 2)]


def spectrum(values: Floats, step_s: float) -> Spectrum | None:
    """None if the stretches are too short. Nothing is made up to fill a gap."""
    size, starts = _segments(values)
    if len(starts) < LEAST_SEGMENTS:
        return None
    segments, ramp, window = sliding_window_view(values, size)[starts], np.arange(size) - (size - 1) / 2, _hann(size)
    segments -= segments.mean(axis=1, keepdims=True)
    segments -= np.outer(segments @ ramp / (ramp @ ramp), ramp)
    power = np.square(abs(np.fft.rfft(segments * window))).mean(axis=0)[1:-1] * 2 * step_s / (window @ window)
    frequency_hz = np.arange(1, size // 2, dtype=float) / (size * step_s)
    used = np.diff(starts, append=np.inf).clip(max=size).sum() / (~np.isnan(values)).sum()
    return Spectrum(frequency_hz, np.sqrt(power), len(starts), float(used), _peaks(frequency_hz, power, len(starts)))


def _hann(size: int) -> Floats:
    return np.asarray(np.hanning(size + 1)[:-1], float)


def _peaks(frequency_hz: Floats, power: Floats, segments: int) -> list[Peak]:
    from scipy.special import fdtri

    peaks, freedom = [], 1.8 * segments  # half-overlapping segments are not quite independent
    for at in range(2 * LOBE, len(power)):
        lobe = slice(at - LOBE, at + LOBE + 1)
        if power[at] < power[lobe].max() or power[at] < 1e-9 * power.max():
            continue
        # As many bins below as above, or a falling spectrum would look like a line at its low end.
        around = power[at - (reach := min(at, NEIGHBOURS)) : at + reach + 1]
        noise = float(np.median(around))
        # The median is itself uncertain, and a little below the mean.
        least = fdtri(freedom, freedom * len(around) / 3, 1 - FALSE_ALARM / len(power)) / (1 - 2 / 9 / freedom) ** 3
        if power[at] > max(least, 2) * noise:
            excess = (power[lobe] - noise).clip(min=0)
            centre_hz = frequency_hz[lobe] @ excess / excess.sum()
            peaks.append(Peak(float(centre_hz), float(np.sqrt(2 * excess.sum() * frequency_hz[0]))))
    return sorted(peaks, key=lambda peak: -peak.amplitude)[:MOST_PEAKS]
