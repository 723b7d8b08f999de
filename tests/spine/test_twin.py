import at
import numpy as np
import pytest

from sava.digital_twin import optics
from sava.digital_twin.beam import Beamline, nominal_hardware
from sava.digital_twin.channels import SIGNALS
from sava.digital_twin.lattice import SECTIONS
from sava.digital_twin.plant import Plant

PICKUPS = [f"PK{number}" for number in range(3, 8)]


def plant(seed=1, **changes):
    setpoints = {signal.key: signal.initial for signal in SIGNALS if signal.key}
    return Plant(seed, setpoints | {tuple(name.split("_")): value for name, value in changes.items()})


def test_the_transfer_line_agrees_with_pyat():
    """pyAT holds the energy fixed, so it can check everything but the accelerating structures."""
    kinds = {
        "quadrupole": lambda e: at.Quadrupole(e.name, e.length_m, e.strength, NumIntSteps=100),
        "dipole": lambda e: at.Dipole(e.name, e.length_m, e.strength, NumIntSteps=100),
        "corrector": lambda e: at.Corrector(e.name, 0, [1e-6, 1e-6] if e.name == "CT1" else [0, 0]),
    }
    line = [kinds.get(e.kind, lambda e: at.Drift(e.name, e.length_m))(e) for e in SECTIONS["TL1"]]
    tracked = at.Lattice(line, energy=200e6, periodicity=1).track(np.zeros(6))[0].ravel()

    beamline = Beamline(seed=3)
    beamline.calibration["CT1"] = np.ones(2)
    kicked = beamline.track(nominal_hardware() | {("CT1", "x"): 1e-3, ("CT1", "y"): 1e-3})["FC3"]
    response = kicked.position_m - beamline.track(nominal_hardware())["FC3"].position_m
    assert response == pytest.approx(tracked[[0, 2]], rel=1e-4)


def test_acceleration_damps_phase_space_by_the_ratio_of_energies():
    assert np.linalg.det(optics.structure(3, 20, 65)) == pytest.approx(20 / 65)
    assert plant().energy("SP1") == pytest.approx(200)
    assert plant(KL2_phase=10).energy("SP1") == pytest.approx(200 - 45 * (1 - np.cos(np.radians(10))))


@pytest.mark.parametrize("seed", range(30))
def test_every_seed_has_a_whole_beam_about_200_microns_off(seed):
    twin = plant(seed)
    for axis in (0, 1):
        assert 0.18 < max(abs(twin.position(name, axis)) for name in PICKUPS) < 0.23
    assert twin.charge("FC3") > 0.99


def test_a_klystron_off_loses_the_beam_in_the_bend():
    twin = plant(KL3_enable=0)
    assert twin.charge("FC2") > 0.9 and twin.position("PT4", 0) is None and twin.dose_rate("RM6") > 100


def test_there_are_a_few_hundred_distinct_channels():
    assert 200 < len({signal.name for signal in SIGNALS}) == len(SIGNALS)
