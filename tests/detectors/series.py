"""Healthy and faulty 1 Hz series, and what the detector makes of them."""

import numpy as np
from scipy.signal import lfilter

from sava.core.detection.detector import Detector

HOUR, DAY = 3600, 86_400


def correlated(rng, n, phi):
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.normal(size=n + 5000))[5000:]


def cycle(rng, n, amplitude):
    return amplitude * np.sin(2 * np.pi * (np.arange(n) / DAY + rng.random()))


def adc(step, phi=0.0):
    return lambda rng, n: (100 + rng.random() * step + correlated(rng, n, phi), 1.0, step)


def vacuum(spread, phi=0.0):
    sigma = 1e-9 * np.sqrt(np.expm1(spread**2) * np.exp(spread**2))
    return lambda rng, n: (1e-9 * np.exp(spread * correlated(rng, n, phi)), sigma, 0)


def plain(noise, level=100.0):
    return lambda rng, n: (level + noise(rng, n), 1.0, 0)


# Each gives the values, their noise, and the step of the ADC that reads them.
SHAPES = {
    "white": plain(lambda rng, n: rng.normal(size=n)),
    "near zero": plain(lambda rng, n: rng.normal(size=n), level=5),
    "correlated 0.9": plain(lambda rng, n: correlated(rng, n, 0.9)),
    "correlated 0.99": plain(lambda rng, n: correlated(rng, n, 0.99)),
    "ADC 1σ": adc(1),
    "ADC 2σ": adc(2),
    "vacuum 0.3": vacuum(0.3),
    "vacuum 0.3, correlated": vacuum(0.3, 0.95),
    "daily 3σ": plain(lambda rng, n: rng.normal(size=n) + cycle(rng, n, 3)),
    "daily 10σ": plain(lambda rng, n: rng.normal(size=n) + cycle(rng, n, 10)),
}
# Faults of the stated sizes can't be told from these channels' own noise, but they must be quiet.
ONLY_HEALTHY = {
    "constant": lambda rng, n: (np.full(n, 12.3), 0.0, 0),
    "staircase": lambda rng, n: (100 + rng.normal(size=n) + cycle(rng, n, 10), 1.0, 6),
    "working hours": plain(lambda rng, n: rng.normal(size=n) + 5 * np.tanh(cycle(rng, n, 5))),
    "switched daily": plain(lambda rng, n: rng.normal(size=n) + 5 * np.sign(cycle(rng, n, 1))),
    "heavy tails": plain(lambda rng, n: rng.standard_t(3, n)),
    "slow scan": plain(lambda rng, n: np.repeat(rng.normal(size=n // 10 + 1), 10)[:n]),
    "scan once a minute": plain(lambda rng, n: np.repeat(rng.normal(size=n // 61 + 1), 61)[:n]),
    "correlated 0.999": plain(lambda rng, n: correlated(rng, n, 0.999)),
    "vacuum 0.4, slow": vacuum(0.4, 0.99),
    "vacuum 1": vacuum(1.0),
    "vacuum 0.7, correlated": vacuum(0.7, 0.99),
}
# No constant was chosen on these.
UNSEEN = {
    "uniform": plain(lambda rng, n: rng.uniform(-(3**0.5), 3**0.5, n)),
    "Laplace": plain(lambda rng, n: rng.laplace(0, 0.5**0.5, n)),
    "correlated 0.7": plain(lambda rng, n: correlated(rng, n, 0.7), level=-40),
    "correlated 0.97": plain(lambda rng, n: correlated(rng, n, 0.97), level=1e4),
    "white and slow": plain(lambda rng, n: 0.8 * rng.normal(size=n) + 0.6 * correlated(rng, n, 0.98)),
    "ADC 0.5σ, correlated": adc(0.5, 0.9),
    "vacuum 0.15, correlated": vacuum(0.15, 0.8),
    "daily 6σ, correlated": plain(lambda rng, n: correlated(rng, n, 0.8) + cycle(rng, n, 6)),
}
FAULTS = {"spike": 1, "step": 300, "stuck": 300, "drift": HOUR}  # and the samples allowed for finding each


def series(shape, seed, length, fault=None, at=4 * HOUR, trip=False):
    rng = np.random.default_rng(seed)
    values, sigma, step = shape(rng, length)
    # A pressure can only rise by so much.
    size = sigma * (1 if sigma < 1e-6 else rng.choice([-1, 1]))
    if fault == "spike":
        values[at] += 10 * size
    elif fault == "step":
        values[at:] += 4 * size
    elif fault == "drift":
        values[at:] += 3 * size * np.arange(length - at) / HOUR
    elif fault == "stuck":
        values[at:] = values[at]
    if trip:
        start, lasts = rng.integers(at - 2400), rng.integers(30, 1800)
        values[start : start + lasts] = rng.choice([0, 0.05]) * sigma * rng.normal(size=lasts)
    return np.round(values / step) * step if step else values


def findings(values, period_s=1.0, detector=None, start=0):
    """Pairs of a sample's number and what it revealed."""
    add = (detector or Detector()).add
    numbered = enumerate(np.asarray(values, float).tolist(), start)
    return [(number, finding) for number, value in numbered for finding in add(number * period_s, value) or ()]


def is_found(shape, fault, seed):
    """Whether it is found in time, and a person is told if it lasts. Every other history includes a trip."""
    at = 4 * HOUR + seed % 60
    found = findings(series(shape, seed, at + FAULTS[fault], fault, at, trip=seed % 2))
    return any(number >= at and (finding.notify or fault == "spike") for number, finding in found)


def after_first_day(shape, seed, days):
    found = findings(series(shape, seed, (days + 1) * DAY, trip=seed % 2))
    return [finding for number, finding in found if number >= DAY]
