import numpy as np
import pytest
from scipy import signal, stats

from sava.core.analysis.estimates import difference, evenly, fit_line, rates_differ, turning_point
from sava.core.analysis.spectrum import spectrum
from sava.core.history import GAP, Trace

TIME = np.arange(2000.0)


def slow(seed, count=2000, steps=10):
    return signal.lfilter([1], [1, -np.exp(-1 / steps)], np.random.default_rng(seed).normal(size=count + 200))[200:]


def test_a_line_agrees_with_scipy_and_skips_gaps():
    y = 3 + 0.01 * TIME + np.random.default_rng(0).normal(size=2000)
    y[100:700] = np.nan
    line, theirs = fit_line(TIME, y, in_time=False), stats.linregress(TIME[~np.isnan(y)], y[~np.isnan(y)])
    assert (line.slope, line.margin) == pytest.approx((theirs.slope, 1.96 * theirs.stderr), rel=1e-3)


def test_intervals_hold_the_truth_even_in_slow_noise():
    lines = [fit_line(TIME, slow(seed)) for seed in range(200)]
    assert 0.9 <= np.mean([abs(line.slope) < line.margin for line in lines]) <= 0.99
    pairs = [difference(slow(seed, 600), slow(seed + 1000, 600)) for seed in range(200)]
    assert 0.9 <= np.mean([abs(one.after.mean - one.before.mean) < one.margin for one in pairs]) <= 0.99


def test_among_many_unchanged_channels_none_is_called_changed():
    assert {difference(slow(seed, 600), slow(seed + 1000, 600), 500).change for seed in range(500)} == {"same"}


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        (slow(1), slow(2) + 3, "shifted"),
        (slow(1), 5 * slow(2), "noisier"),
        (slow(1), np.full(600, slow(1).mean()), "calmer"),
        (np.full(20, 0.1), np.full(30, 0.1), "same"),
        (np.full(20, 0.1), np.full(30, 0.1001), "shifted"),
        (slow(1), np.full(600, np.nan), "lost"),
        (np.ones(3), slow(1), "back"),
        (np.ones(3), np.empty(0), "unknown"),
    ],
)
def test_a_change_is_named(before, after, change):
    assert difference(before, after, 100).change == change


def test_a_parabola_finds_its_vertex_and_a_line_has_none():
    x, noise = np.linspace(2855, 2857, 11), np.random.default_rng(0).normal(0, 0.01, 11)
    at, top, chance, _ = turning_point(x, 5 - (x - 2856.3) ** 2 + noise)
    assert (at, top, chance) == pytest.approx((2856.3, 5, 0), abs=0.02)
    assert turning_point(x, 2 * x + noise)[2] > 0.05
    assert turning_point(x, 2 * x) is None


@pytest.mark.parametrize("counts", [(0, 12), (5, 6), (30, 2), (0, 0)])
def test_rates_are_compared_as_the_binomial_test_does(counts):
    expected = stats.binomtest(counts[0], sum(counts)).pvalue if sum(counts) else 1
    assert rates_differ(*counts, 60, 60) == pytest.approx(expected)


def test_the_density_agrees_with_scipy():
    found = spectrum(values := slow(0, 4096), 0.1)
    _, theirs = signal.welch(values, 10, nperseg=2 * len(found.density) + 2, detrend="linear")
    assert found.density == pytest.approx(np.sqrt(theirs[1:-1]))


def test_a_weak_line_is_measured_through_jitter_and_gaps():
    random = np.random.default_rng(0)
    time_s = 1e9 + np.arange(20_000) / 10 + random.normal(0, 0.005, 20_000)
    values, severity = 0.3 * np.sin(2 * np.pi * 1.37 * time_s) + random.normal(size=20_000), np.zeros(20_000, "u1")
    values[5000:6000], severity[5000:6000], severity[12_000] = 1e6, 3, GAP
    at_s, even = evenly(Trace("A", time_s, values, severity), 1e9 - 500, time_s[-1], 2**20)
    (peak,) = spectrum(even, at_s[1] - at_s[0]).peaks
    assert peak.frequency_hz == pytest.approx(1.37, abs=0.003)
    assert peak.amplitude == pytest.approx(0.3, rel=0.15)


@pytest.mark.parametrize("steps", [0.01, 10, 1000])
def test_noise_of_any_colour_has_no_lines(steps):
    assert sum(bool(spectrum(slow(seed, 1500, steps), 1).peaks) for seed in range(60)) <= 2


def test_stretches_that_are_too_short_give_no_spectrum():
    assert spectrum(np.where(TIME % 25, slow(0), np.nan), 1) is None
    assert spectrum(slow(0, 50), 1) is None
