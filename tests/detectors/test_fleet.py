"""All the twin's channels at once, with its time run fast."""

import pytest

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.detection.detector import Detector
from sava.core.detection.fleet import MOST_TOLD, Fleet, moved_by, watched
from sava.digital_twin import facility as twin
from sava.digital_twin.channels import SIGNALS, linac
from sava.digital_twin.signals import Instruments

CATALOGUE = Catalogue.of(Channel(**channel) for channel in twin.catalogue())


class Machine:
    def __init__(self, seed=1):
        self.plant, self.facility = linac(seed), Facility(twin.description())
        self.instruments = Instruments(self.plant, seed)
        self.fleet = Fleet({pv: Detector() for pv in watched(self.facility, CATALOGUE)})
        self.signals = [signal for signal in SIGNALS if signal.name in self.fleet.detectors]

    def wait(self, seconds):
        alerts = []
        for _ in range(seconds):
            self.plant.advance(1)
            readings = {signal.name: self.instruments.read(signal) for signal in self.signals}
            values = {pv: float(reading[0]) for pv, reading in readings.items() if reading[1] < 3}
            self.fleet.observe(self.plant.time_s, self.fleet.detectors, values)
            alerts += self.fleet.conclude(self.plant.time_s)
        return alerts

    def run(self, pv, value):
        self.fleet.run_started("run", moved_by([pv], self.facility, CATALOGUE), self.plant.time_s)
        self.plant.write(next(signal.key for signal in SIGNALS if signal.name == pv), value)
        self.fleet.run_ended(self.plant.time_s + 0.5)


@pytest.fixture
def machine():
    machine = Machine()
    assert machine.wait(120) == []
    return machine


def lasting(alerts):
    return {(alert.pv, alert.finding.kind) for alert in alerts if alert.finding.kind != "outlier"}


@pytest.mark.parametrize(
    ("fault", "device", "pv", "kind"),
    [
        ("corrector-drift", "CL3", "MG-LA1:CL3-kickH:Mea", "drift"),
        ("stuck-pickup", "PK5", "BI-LA3:PK5-fastAvX:Mea", "stuck"),
        ("klystron-trip", "KL2", "RF-LA2:KL2-power:Mea", "step"),
        ("vacuum-leak", "VG5", "VA-LA3:VG5-pressure:Mea", "drift"),
        ("cooling-drift", "CW2", "CW-LA2:CW2-temp:Mea", "drift"),
    ],
)
def test_two_minutes_are_enough_to_find_a_fault_without_a_flood(machine, fault, device, pv, kind):
    machine.plant.inject(fault, device, seed=0, plane="x" if fault == "corrector-drift" else None)
    first, later = machine.wait(45), machine.wait(400)
    assert (pv, kind) in lasting(first)
    assert 1 <= sum(alert.finding.notify for alert in first + later) <= 2 * MOST_TOLD
    assert [alert for alert in later if alert.pv == pv] == []
    machine.plant.clear()
    assert [alert for alert in machine.wait(200) if alert.finding.notify] == []


def test_a_run_is_no_anomaly_and_leaves_nothing_blind(machine):
    machine.run("MG-LA1:CL2:HKICK", 0.2)
    assert machine.wait(20) == []
    machine.plant.inject("corrector-drift", "CL2", plane="x", size=0.02, over_s=0)
    assert {("MG-LA1:CL2-kickH:Mea", "step"), ("BI-LA5:PK7-fastAvX:Mea", "step")} <= lasting(machine.wait(45))


@pytest.mark.parametrize(
    ("pv", "value"), [("RF-LA2:KL2-enable:Set", 0), ("GN-LA1:GUN-beam:Set", 0), ("CW-LA2:CW2-temp:Set", 30.1)]
)
def test_nobody_is_told_of_the_far_effects_of_a_run(machine, pv, value):
    machine.run(pv, value)
    alerts = machine.wait(400)
    assert alerts and [alert for alert in alerts if alert.finding.notify or alert.run != "run"] == []


def test_channels_are_chosen_by_name_and_by_pattern():
    facility = Facility('[detection]\nchannels = ["NOT:LISTED", "*:PK3-*"]\nignore = ["*sum*"]')
    assert watched(facility, CATALOGUE) == ["NOT:LISTED", "BI-LA1:PK3-fastAvX:Mea", "BI-LA1:PK3-fastAvY:Mea"]
