"""Correction and bumps, against the twins' physics in this process."""

import numpy as np
import pytest

from sava.core.bump import MakeBump, nearest
from sava.core.correction import CorrectOrbit
from sava.core.facility import Orbit
from sava.core.orbit import rms, solve
from sava.core.pickups import Pickups
from sava.core.probing import MeasureMatrix
from sava.core.reply import plain
from sava.core.response import ResponseRefuted
from sava.core.values import Failed
from tests.support.rehearsal import Rehearsal

PK5_X = "BI-LA3:PK5-fastAvX:Mea"


def orbit(twin, plane="x", prefix="PK"):
    return np.array(list(twin.true_orbit(plane, prefix).values()))


def kicks(twin):
    return np.array([value for (_, quantity), value in twin.plant.setpoints.items() if quantity in ("x", "y")])


def correct(twin, planes="xy", **options):
    return twin.steer(CorrectOrbit, planes, **{"iterations": 6} | options)


@pytest.mark.parametrize("seed", range(100, 112))
def test_tenfold_even_with_a_matrix_from_other_optics(seed):
    twin, random = Rehearsal.linac(seed), np.random.default_rng(seed)
    twin.steer(MeasureMatrix)
    for number in range(1, 9):
        twin.plant.setpoints[f"QL{number}", "k1"] *= 1 + random.normal(0, (0, 0.03, 0.3)[seed % 3])
    before = [rms(orbit(twin, plane)) for plane in "xy"]
    report = correct(twin)
    assert report.achieved and all(rms(orbit(twin, p)) < was / 10 for p, was in zip("xy", before, strict=True))
    if seed % 3 != 1:
        assert ("measured again" in plain(report.blocks)) == (seed % 3 == 2)


def test_half_the_step_leaves_half_the_orbit():
    twin = Rehearsal.linac(1)
    before = orbit(twin)
    correct(twin, "x", fraction=0.5, iterations=1)
    assert orbit(twin) == pytest.approx(before / 2, abs=0.006)


def test_at_a_limit_the_others_make_up_which_clamping_would_not():
    matrix, error, limit = np.array([[1.0, 0.5], [0.0, 0.2]]), np.array([-2.0, 0.0]), np.ones(2)
    change = solve(matrix, error, -limit, limit, blur=0)
    assert change == pytest.approx([1, 1])
    assert rms(error + matrix @ change) < 0.6 * rms(error + matrix @ np.clip(np.linalg.solve(matrix, -error), -1, 1))


def test_narrow_limits_and_small_steps_are_kept():
    twin = Rehearsal.linac(2)
    before = rms(orbit(twin))
    report = correct(twin, "x", reach=0.015, max_step=0.004)  # the rehearsal checks every write
    assert rms(orbit(twin)) < 0.8 * before and "end of its confirmed range" in plain(report.blocks)


@pytest.mark.parametrize(
    ("fault", "device", "why"), [("stuck-pickup", "PK5", "frozen"), ("ioc-dropout", "BI-LA3", "dead")]
)
@pytest.mark.parametrize("after_writes", [0, 8, 20])
def test_a_pickup_that_fails_is_left_out_and_named(fault, device, why, after_writes):
    twin = Rehearsal.linac(3)
    twin.on_write = lambda _: len(twin.writes) == after_writes and twin.plant.inject(fault, device)
    twin.on_write(None)
    report = correct(twin, "x")
    assert report.data["orbit"]["x"]["left_out"] == {PK5_X: why} and "Left out in x: PK5" in plain(report.blocks)
    assert report.achieved and rms(np.delete(orbit(twin), 2)) < 0.005


def test_a_quiet_pickup_behind_a_coarse_adc_is_not_frozen():
    random = np.random.default_rng(0)
    for _ in range(50):
        assert Pickups(list(random.normal(0, 0.5, (4, 100)).round()), np.zeros(100, dtype=bool)).usable.all()


def test_if_the_orbit_gets_worse_the_start_is_restored():
    twin = Rehearsal.linac(4, CL2_x=0.01)
    start = kicks(twin)

    def reverse_the_supplies(_):
        if len(twin.writes) == 19:  # the first write after the measurement
            for calibration in twin.plant.beamline.calibration.values():
                calibration *= -1

    twin.on_write = reverse_the_supplies
    report = correct(twin, "x")
    assert not report.achieved and "got worse" in plain(report.blocks) and (kicks(twin) == start).all()
    assert isinstance(twin.events[-1], ResponseRefuted)


@pytest.mark.parametrize("after_writes", [2, 40])
@pytest.mark.parametrize("beam", [None, "BI-LA5:FC2-charge:Mea"])
def test_if_the_beam_is_lost_the_start_is_restored(after_writes, beam):
    twin = Rehearsal.linac(5, CL3_y=0.02)
    start = kicks(twin)
    twin.on_write = lambda _: len(twin.writes) == after_writes and twin.plant.write(("VV5", "open"), 0)
    report = correct(twin, beam=beam)
    assert not report.achieved and "beam was lost" in plain(report.blocks) and (kicks(twin) == start).all()


def test_without_beam_nothing_is_written():
    twin = Rehearsal.linac(1, GUN_beam=0)
    with pytest.raises(Failed, match="is there a beam"):
        correct(twin)
    assert not twin.writes


def test_a_corrector_that_no_pickup_sees_stays():
    twin = Rehearsal.linac(6)
    report = correct(twin, "x", correctors=["MG-TL1:CT2:HKICK"])
    assert "No pickup responds" in plain(report.blocks) and not kicks(twin).any()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("top", [0, 1, 2])
def test_a_bump_leaves_the_rest_of_the_machine_alone(seed, top):
    twin = Rehearsal.linac(seed)
    before = orbit(twin, prefix="P")
    report = twin.steer(
        MakeBump, "x", pickup=twin.facility[Orbit].lines["linac"].x.pickups[top], height=0.5, iterations=6
    )
    moved = orbit(twin, prefix="P") - before
    assert report.achieved and np.count_nonzero(kicks(twin)) in (3, 4)
    assert moved[top] == pytest.approx(0.5, abs=0.01) and rms(np.delete(moved, top)) < 0.025


def test_a_bump_beyond_the_limits_is_not_attempted():
    twin = Rehearsal.linac(1)
    report = twin.steer(MakeBump, "x", pickup=PK5_X, height=8, iterations=6)
    assert not report.achieved and not kicks(twin).any() and max(abs(write.value) for write in twin.writes) == 0.05


def test_the_ring_is_corrected_around_a_stuck_pickup_and_takes_a_bump():
    twin = Rehearsal.ring(11)
    stuck = twin.plant.inject("stuck-pickup", seed=11).device
    report = correct(twin)
    assert len(orbit(twin, prefix="")) >= 100 and f"{stuck} (frozen)" in plain(report.blocks)
    assert all(rms(orbit(twin, plane, "")) < 0.3 / 10 for plane in "xy")

    before, optics = orbit(twin, "y", ""), twin.facility[Orbit].lines["ring"].y
    around = [optics.correctors[index] for index in nearest(0, 8, len(optics.correctors), ring=True)]
    twin.steer(MakeBump, "y", correctors=around, pickup=optics.pickups[0], height=200, ring=True, iterations=6)
    moved = orbit(twin, "y", "") - before
    assert moved[0] == pytest.approx(0.2, abs=0.002) and rms(moved[7:-7]) < 0.004
