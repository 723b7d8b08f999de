"""A simulated machine in this process, second by second, under the real watchdog, detectors, grouping and analyst."""

import math
from datetime import UTC, datetime

import numpy as np

from sava.core.anomalies import AnomalyDetected
from sava.core.catalogue import Catalogue, Channel
from sava.core.channels import Description, Sample
from sava.core.config import Facility
from sava.core.detection.detector import Detector
from sava.core.detection.fleet import Fleet, watched
from sava.core.diagnosis.layout import Layout
from sava.core.diagnosis.ranking import rank
from sava.core.diagnosis.scene import KnownResponse, Scene, window_of
from sava.core.events import Record
from sava.core.facility import Orbit
from sava.core.grouping import decide_report, located, sign_of
from sava.core.guards import Guards, all_guards
from sava.core.history import GAP, Trace
from sava.core.incidents import INCIDENTS, Board, decide_close
from sava.core.policy import Rules
from sava.core.probing import MeasureMatrix
from sava.core.response import Matrix
from sava.core.rota import Staff
from sava.core.upkeep import Returns, decide_clear
from sava.core.watches import Watches
from sava.digital_twin import facility as twin
from tests.support.rehearsal import Rehearsal

START_S = 1_800_000_000.5


def at(time_s):
    return datetime.fromtimestamp(time_s, UTC)


class Shift:
    def __init__(self, seed, more_toml="", machine=None):
        self.machine = machine or Rehearsal.linac(seed)
        self.plant, self.signals = self.machine.plant, self.machine.signals
        self.facility = Facility(self.machine.facility.toml + more_toml)
        self.catalogue = Catalogue.of(Channel(s.name, s.description, s.units, s.device) for s in self.signals.values())
        self.rules = Rules() if machine else Rules.model_validate({"policy": twin.policy()})
        self.now_s, self.board, self.responses = START_S, Board(), {}
        self.samples = {pv: [] for pv in self.signals}
        self.fleet = Fleet({pv: Detector() for pv in watched(self.facility, self.catalogue)})
        self.guards, self.returns = Guards(), Returns()
        standing = Watches().standing(self.facility, at(START_S))
        self.guards.replace(all_guards(standing, self.catalogue, self.rules), START_S)

    def measure_responses(self):
        """By SAVA's own procedure, noise and all."""
        for name, line in self.facility[Orbit].lines.items():
            self.machine.events.clear()
            self.machine.steer(MeasureMatrix, line=line)
            for event in self.machine.events:
                matrix = Matrix.model_validate_json(self.machine.blobs[event.sha256])
                self.responses[name, event.plane] = KnownResponse(matrix)
        return self

    def inject(self, kind, device=None, seed=0, **options):
        """With a seed always, since the twin draws whatever is not given."""
        return self.plant.inject(kind, device, seed=seed, **options)

    def write(self, ending, value):
        self.plant.write(next(s.key for pv, s in self.signals.items() if pv.endswith(ending)), value)

    def _settle(self, decider):
        while event := decider():
            self.board = INCIDENTS.evolve(self.board, Record(0, "", at(self.now_s), "watchdog", "", "", event))

    def _sample(self, signal):
        if (measured := self.machine.instruments.read(signal)) is None:
            return Sample(signal.name, self.now_s, math.nan, 3, connected=False)
        return Sample(signal.name, self.now_s, float(measured.value), measured.severity)

    def _anomaly(self, alert):
        facts = alert.finding._asdict()
        times = {"began_at": at(facts.pop("began_s")), "fired_at": at(alert.fired_s)}
        units, id = self.signals[alert.pv].units, f"{alert.pv} {self.now_s} {facts['kind']}"
        event = AnomalyDetected(id=id, pv=alert.pv, units=units, **facts, **times)
        return sign_of(event, self.facility, self.catalogue)

    def _alarm(self, alarm):
        signal = self.signals[alarm.guard.pv]
        channel = Description(type="double", units=signal.units, states=signal.states)
        return alarm.sign(channel, **located(signal.name, self.facility, self.catalogue))

    def record(self):
        """A second in which only the recorder runs."""
        self.now_s += 1
        self.plant.advance(1)
        samples = [self._sample(signal) for signal in self.signals.values()]
        for sample in samples:
            self.samples[sample.pv].append((self.now_s, sample.value, sample.severity if sample.connected else GAP))
        return samples

    def tick(self):
        samples = self.record()
        self.guards.see(samples, self.now_s)
        self.guards.follow(self.board)
        raised, normal, *_ = self.guards.judge(self.now_s)
        self.fleet.observe(self.now_s, self.fleet.detectors, {s.pv: s.value for s in samples if s.severity < 3})
        staff = Staff(self.facility, {}, {}, at(self.now_s))
        # Alarms come together, and anomalies one by one.
        for signs in (list(map(self._alarm, raised)), *([self._anomaly(a)] for a in self.fleet.conclude(self.now_s))):
            self._settle(lambda signs=signs: decide_report(self.board, signs, staff))
        normal += self.returns.passed(self.board, {s.pv: s for s in samples}, self.now_s)
        self._settle(lambda: decide_clear(self.board, normal, "normal"))

    def wait(self, seconds):
        for _ in range(seconds):
            self.tick()
        return self

    def until_incident(self, seconds=150):
        known, end_s = self.board.last_number, self.now_s + seconds
        while self.board.last_number == known and self.now_s < end_s:
            self.tick()
        return self.board.get(known + 1)

    def close(self, number):
        self._settle(lambda: number in self.board.open and decide_close(self.board, number, ""))

    def trace(self, pv):
        time_s, value, severity = np.array(self.samples[pv]).T
        return Trace(pv, time_s, value, severity.astype(np.uint8), states=self.signals[pv].states)

    def scene(self, incident, writes=(), unrecorded=()):
        layout = Layout(self.facility, self.catalogue, self.rules)
        pvs = layout.worth_reading(incident.pvs)
        traces = [Trace(pv, known=False) if pv in unrecorded else self.trace(pv) for pv in pvs]
        window = window_of(incident, self.board, self.now_s)
        return Scene(layout, incident.signs, window, traces, writes, self.responses)

    def explain(self, incident, **options):
        return rank(self.scene(incident, **options))


# The analyst's own words for what each of the twin's faults should be taken for.
RIGHT = {
    "corrector-drift": ("off_setpoint", "kick"),
    "stuck-pickup": ("frozen",),
    "klystron-trip": ("trip",),
    "vacuum-leak": ("pressure",),
    "cooling-drift": ("off_setpoint",),
    "ioc-dropout": ("connection",),
}


def is_right(cause, fault):
    return bool(cause) and cause.kind in RIGHT[fault.kind] and cause.device == fault.device
