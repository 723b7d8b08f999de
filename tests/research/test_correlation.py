import numpy as np
import pytest
from scipy.signal import lfilter

from sava.core.analysis.correlation import correlate, shifted

N = 1800


def slow(random, shape, steps=30):
    return lfilter([1], [1, -np.exp(-1 / steps)], random.normal(size=shape))


def gappy(random, shape):
    values = slow(random, shape, 5)
    for row in values:
        row[(first := random.integers(shape[1])) : first + random.integers(shape[1] // 2)] = np.nan
    return values


UNRELATED = {
    "white": lambda random, shape: random.normal(size=shape),
    "slow": slow,
    "wandering": lambda random, shape: random.normal(size=shape).cumsum(axis=1),
    "drifting": lambda random, shape: random.normal(size=shape) + random.normal(size=(shape[0], 1)) * range(shape[1]),
    "heavy tails": lambda random, shape: random.standard_t(2, size=shape),
    "spikes": lambda random, shape: random.normal(size=shape) + 500 * (random.random(shape) < 0.001),
    "setpoints": lambda random, shape: (random.normal(size=shape) * (random.random(shape) < 0.002)).cumsum(axis=1),
    "scanned together": lambda random, shape: random.normal(size=(shape[0], shape[1] // 10)).repeat(10, axis=1),
    "gappy": gappy,
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_chance_among_many_channels_is_not_called_clear(kind):
    alarms = 0
    for seed in range(8):
        target, *rows = UNRELATED[kind](np.random.default_rng(seed), (301, N))
        alarms += any(link.verdict == "clear" for link in correlate(target, np.array(rows), 30).found)
    assert alarms <= 1


@pytest.mark.parametrize("lag", [-12, 0, 7])
def test_a_link_is_found_with_its_lag_and_slope_across_gaps(lag):
    random = np.random.default_rng(1)
    rows = 1e-9 * slow(random, (300, N)) + 1e-6
    target = -2e9 * shifted(rows[42], lag) + random.normal(size=N)
    target[200:300] = rows[42, 900:1100] = np.nan
    (link,) = [link for link in correlate(target, rows, 30).found if link.verdict == "clear"]
    assert (link.row, link.lag) == (42, lag)
    assert link.slope == pytest.approx(-2e9, rel=0.02)
    both = ~np.isnan(target + shifted(rows[42], lag))
    assert link.r == pytest.approx(np.corrcoef(target[both], shifted(rows[42], lag)[both])[0, 1])


def test_one_shared_step_is_a_coincidence_and_a_shared_drift_is_doubtful():
    random, step = np.random.default_rng(2), (np.arange(N) > 1000).astype(float)
    rows = np.array([step, np.arange(N, dtype=float), np.full(N, 0.1), np.full(N, np.nan), random.normal(size=N)])
    links = correlate(3 * step + random.normal(0, 0.01, N), rows, 30)
    assert [(link.row, link.verdict) for link in links.found] == [(0, "coincident"), (1, "doubtful")]
    assert (links.found[0].events, links.compared, links.constant, links.short) == (1, 3, [2], [3])


def test_one_shared_ramp_is_a_coincidence_too():
    random, ramp = np.random.default_rng(4), np.clip(np.arange(200.0) - 150, 0, 20)
    rows = np.array([ramp, *random.normal(size=(170, 200))])
    (link,) = correlate(ramp + random.normal(0, 0.15, 200), rows, 45).found
    assert (link.row, link.verdict, link.lag) == (0, "coincident", 0)


@pytest.mark.parametrize("target", [np.empty(0), np.arange(5.0), np.full(50, np.nan), np.ones(50)])
def test_a_short_empty_or_constant_target_has_no_links(target):
    links = correlate(target, np.random.default_rng(3).normal(size=(4, len(target))), 10)
    assert (links.found, links.compared) == ([], 0)
