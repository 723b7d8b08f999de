import numpy as np
import pytest

from sava.core.emittance import Emittance, QuadrupoleScan
from sava.core.reply import plain
from sava.core.scan import ScanSetpoint
from tests.support.rehearsal import Rehearsal

TIMING = {"samples": 3, "settle_s": 0, "period_s": 0.1}


def emittance(twin, max_step=None, **changes):
    station = twin.facility[Emittance].stations["linac"].model_copy(update=changes)
    sizes = station.size_x, station.size_y
    plan = QuadrupoleScan(pv=station.quadrupole, readings=sizes, planes=("x", "y"), station=station, **TIMING)
    bound = twin.bound(station.quadrupole, 4, max_step)
    return twin.perform(plan, [bound], plan.writes(bound, 23, 2))


def test_emittance_is_right_and_so_is_its_uncertainty():
    pulls = []
    for seed in range(200, 220):
        twin = Rehearsal.linac(seed, KL4_power=(20, 19.5)[seed % 2], QL8_k1=-3 + seed % 3 / 4)
        found = emittance(twin, max_step=(None, 0.3)[seed % 2]).data["emittance"]
        assert twin.plant.setpoints["QL9", "k1"] == 0.5
        for plane, true in twin.plant.truth()["emittance_um"].items():
            assert found[plane]["normalised_um"] == pytest.approx(true, rel=0.05)
            pulls.append((found[plane]["normalised_um"] - true) / found[plane]["uncertainty_um"])
    assert 0.6 < np.sqrt(np.mean(np.square(pulls))) < 1.6


def test_a_scan_that_misses_the_waist_gives_no_figure():
    report = emittance(Rehearsal.linac(1), low=0.0)
    assert (
        not report.achieved and list(report.data["emittance"]) == ["x"] and "No emittance in y" in plain(report.blocks)
    )


def test_a_scan_leaves_gaps_where_there_was_no_beam_and_returns():
    twin, pv, pickup = Rehearsal.linac(1), "MG-TL1:BT1-current:Set", "BI-TL1:PT3-fastAvX:Mea"
    plan, bound = ScanSetpoint(pv=pv, readings=[pickup], settings=[90, 99.9, 100.1], **TIMING), twin.bound(pv, 10, 1)
    report = twin.perform(plan, [bound], plan.writes(bound, 3))
    lost, below, above = report.blocks[-1].series[0].y
    assert lost is None and below - above > 0.5 and twin.plant.setpoints["BT1", "current"] == 100
    assert "invalid readings: 1" in report.summary.en
