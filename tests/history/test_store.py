import math
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sava.core.channels import Sample
from sava.core.history import GAP, RecorderSettings, Trace
from sava.core.trends import summarise, thinned
from sava.infra.sample_store import SampleReader, SampleWriter
from sava.services.agents.historian.recorder import Intake

T0 = 1_800_000_000.0


@pytest.fixture
def path(tmp_path):
    return tmp_path / "samples.db"


def claimed(path, **settings):
    writer = SampleWriter(path, RecorderSettings(**settings))
    assert writer.claim()
    return writer


def record(writer, minutes, values=math.sin, hertz=10):
    for minute in minutes:
        times = T0 + 60 * minute + np.arange(60 * hertz) / hertz
        writer.append([Sample("fast", at, values(at), 0) for at in times.tolist()], T0 + 60 * minute + 60)


def test_samples_come_back_exactly_whether_sealed_or_not(path):
    writer = claimed(path)
    writer.append([Sample("still", T0, 7.5, 1)], T0)
    record(writer, range(25))
    fast, still, unknown = SampleReader(path).read(["fast", "still", "unknown"], T0 + 100.05, T0 + 1500)
    times = T0 + np.arange(1000, 15_000) / 10
    assert np.abs(fast.time_s - times).max() < 1e-6
    assert fast.value == pytest.approx(np.sin(times), abs=1e-6)
    assert (still.time_s.tolist(), still.value.tolist(), still.severity.tolist()) == ([T0], [7.5], [1])
    assert not unknown.known


def test_means_agree_with_every_sample_and_keep_a_value_that_then_holds(path):
    writer = claimed(path)
    writer.append([Sample("ramp", T0 + step / 100, step, 0) for step in range(50)], T0 + 1)
    record(writer, range(25))
    edges, reader = T0 + np.arange(1400.0), SampleReader(path)
    (every,), (means, ramp) = reader.read(["fast"], T0, T0 + 1400), reader.read(["fast", "ramp"], T0, T0 + 1400, 1)
    assert len(means) < len(every) / 3
    assert means.means(edges) == pytest.approx(every.means(edges), abs=0.5)
    assert np.median(np.abs(means.means(edges) - every.means(edges))) < 1e-9
    assert ramp.means(edges)[-1] == 49


def test_the_time_that_the_recorder_was_dead_is_a_gap(path):
    writer = claimed(path)
    writer.append([Sample("still", T0, 1, 0)], T0 + 10)
    assert not SampleWriter(path, RecorderSettings()).claim()
    writer.release()
    (dead,) = SampleReader(path).read(["still"], T0, T0 + 100)
    claimed(path).append([Sample("still", T0 + 60, 2, 0)], T0 + 100)
    (back,) = SampleReader(path).read(["still"], T0, T0 + 100)
    assert summarise(dead, T0, T0 + 100).gaps == ((T0 + 10, T0 + 100),)
    assert summarise(back, T0, T0 + 100).gaps == ((T0 + 10, T0 + 60),)
    assert summarise(back, T0, T0 + 100).mean == pytest.approx((10 * 1 + 40 * 2) / 50)


@pytest.mark.parametrize("limit", [{"keep_gb": 0.0004}, {"keep_days": 0.02}])
def test_retention_bounds_the_store_and_keeps_a_level_that_never_changed(path, limit):
    writer = claimed(path, **limit)
    writer.append([Sample("still", T0, 7.5, 0)], T0)
    record(writer, range(240))
    writer.release()
    fast, still = SampleReader(path).read(["fast", "still"], T0, T0 + 240 * 60)
    assert path.stat().st_size < 700_000  # of 2 MB recorded
    assert T0 + 180 * 60 < fast.time_s[0] < T0 + 220 * 60
    assert still.value.tolist() == [7.5] and still.time_s[0] > T0 + 180 * 60


def test_a_stale_or_wrong_ioc_clock_does_not_reorder_history():
    began, intake = time.time(), Intake()
    intake.take([Sample("a", began - 1e6, 1, 0), Sample("a", time.time(), math.nan, 3, False)])
    intake.take([Sample("a", began - 1, 2, 0), Sample("a", began + 3600, 3, 0)])
    times = [sample.time_s for sample in intake.drain()[0]]
    assert times == sorted(times) and began <= times[0] and times[-1] <= time.time()


def test_the_time_that_the_computer_slept_is_a_gap():
    intake = Intake(iter([T0, T0 + 1, T0 + 500]).__next__)
    intake.take([Sample("a", T0 + 0.5, 1, 0)])
    assert [(s.time_s - T0, s.connected) for s in intake.drain()[0]] == [(0.5, True), (1, False), (500, True)]


@given(st.integers(1, 60_000), st.integers(0, 2**32))
def test_thinning_keeps_spikes_and_gaps_and_invents_nothing(count, seed):
    random = np.random.default_rng(seed)
    times, values = T0 + np.cumsum(random.exponential(1, count)), random.normal(size=count)
    severity = np.zeros(count, np.uint8)
    up, down, hole, bad = random.integers(count, size=4)
    values[[up, down, bad]], severity[[hole, bad]] = (50, -50, 1e9), (GAP, 3)
    trace = Trace("pv", times, values, severity)
    series, good = thinned(trace, "pv", T0, times[-1]), values[trace.valid]
    drawn = [y for y in series.y if y is not None]
    assert len(series.x) <= 2010 and list(series.x) == sorted(series.x)
    assert set(drawn) <= set(good.tolist())
    if len(good):
        summary = summarise(trace, T0, times[-1])
        assert (min(drawn), max(drawn)) == (good.min(), good.max()) == (summary.min.value, summary.max.value)
        assert None in series.y or not trace.valid[: max(hole, bad)].any()
