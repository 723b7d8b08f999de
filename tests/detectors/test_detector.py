import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sava.core.detection.detector import Detector
from tests.detectors.series import DAY, FAULTS, HOUR, ONLY_HEALTHY, SHAPES, after_first_day, findings, is_found, series

WHITE = SHAPES["white"]


def kinds(found):
    return [(finding.kind, finding.notify) for _, finding in found]


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_found_in_time_on_every_kind_of_noise(fault):
    assert np.mean([is_found(shape, fault, seed) for shape in SHAPES.values() for seed in range(4)]) >= 0.95


def test_people_hear_little_of_healthy_channels():
    shapes = (SHAPES | ONLY_HEALTHY).values()
    told = sum(f.notify for seed, shape in enumerate(shapes) for f in after_first_day(shape, seed, days=1))
    assert told / len(shapes) <= 0.1


@pytest.mark.parametrize(
    ("fault", "expected", "late_s"),
    [
        ("spike", ("outlier", False), 0),
        ("step", ("step", True), 10),
        ("stuck", ("stuck", True), 1),
        ("drift", ("drift", True), 900),
    ],
)
def test_a_fault_is_reported_once_with_its_kind_and_its_start(fault, expected, late_s):
    found = findings(series(WHITE, 3, 6 * HOUR, fault))
    found = [(n, finding) for n, finding in found if finding.kind != "outlier" or fault == "spike"]
    assert kinds(found) == [expected]
    assert abs(found[0][1].began_s - 4 * HOUR) <= late_s
    assert found[0][1].noise == pytest.approx(1, rel=0.1)


def test_later_samples_change_nothing_that_was_found():
    values = series(WHITE, 1, 5 * HOUR, "step", trip=True)
    whole = findings(values)
    assert len(whole) >= 2
    for number, _ in whole:
        assert findings(values[: number + 1]) == [pair for pair in whole if pair[0] <= number]


@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_units_do_not_matter(unit):
    values = series(WHITE, 1, 5 * HOUR, "drift", trip=True)
    assert [n for n, _ in findings(values * unit)] == [n for n, _ in findings(values)] != []


def test_trips_become_a_habit_and_hide_no_small_step():
    values = series(WHITE, 0, 4 * HOUR + 300, "step")
    for start in range(1000, 14_000, 1500):
        values[start : start + 260] *= np.clip(np.arange(-200, 60) / 60, 0, 1)
    told = [(number, finding) for number, finding in findings(values) if finding.notify]
    assert [round(finding.value / 100) for _, finding in told] == [0, 0, 1]
    assert told[-1][0] > 4 * HOUR


def test_a_drift_shows_on_a_daily_cycle_that_has_been_seen():
    at = 2 * DAY + 5 * HOUR
    told = [n for n, f in findings(series(SHAPES["daily 10σ"], 0, at + HOUR, "drift", at)) if f.notify and n > DAY]
    assert len(told) == 1 and told[0] > at


def test_a_missing_daily_peak_is_unusual_in_slow_data():
    hours = np.arange(12 * 288) / 12
    values = 20 + 60 * (hours % 24 > 14) * (hours // 24 != 10) + np.random.default_rng(0).normal(size=len(hours))
    late = [(hours[n], finding.kind) for n, finding in findings(values, period_s=300) if hours[n] > 72]
    assert late[0][1] == "unusual" and 254 <= late[0][0] < 256


def test_a_setpoint_is_never_stuck_but_can_step():
    assert kinds(findings([5.0] * HOUR + [6.0] * HOUR)) == [("outlier", False), ("step", True)]


NUMBERS = st.floats() | st.sampled_from([0.0, 1.0, -1.0, 5e-324, 1e99, 1e-170])


@given(
    st.lists(st.tuples(NUMBERS, st.integers(1, 400), st.sampled_from([0, 1e-3, 1])), max_size=8),
    st.sampled_from([0, -1, 1, 300, 1e7]),
)
def test_any_numbers_at_any_times_give_finite_evidence(stretches, period_s):
    rng, detector = np.random.default_rng(0), Detector()
    values = [
        level * (1 + noise * draw) for level, count, noise in stretches for draw in rng.normal(size=count).tolist()
    ]
    for _, finding in findings(values, period_s, detector):
        assert all(map(math.isfinite, finding[1:5]))


def test_the_end_of_a_short_trip_is_no_step():
    told = []
    for start in range(300, 310):
        for lasts in (3, 8, 12, 15, 18, 23, 27):
            values = series(WHITE, start, 600)
            values[start : start + lasts] += 1000
            told += [(start, lasts) for _, f in findings(values) if f.notify and abs(f.value - 100) < 10]
    assert told == []
