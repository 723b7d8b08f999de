"""Procedures performed on a simulated machine in this process, with the envelope's own limits enforced."""

import hashlib
from datetime import UTC, datetime

from sava.core.channels import Reading
from sava.core.config import Facility
from sava.core.drafts import step_allowed
from sava.core.envelope import Bound, Envelope
from sava.core.facility import Orbit
from sava.core.policy import WriteRule
from sava.core.procedures import Keep, Load, Read, Write
from sava.core.reply import ToolCall
from sava.core.response import ResponseMeasured
from sava.core.side import PlanePlan
from sava.core.values import Text
from sava.digital_twin import facility as twin
from sava.digital_twin.channels import SIGNALS, linac
from sava.digital_twin.signals import Instruments


class Rehearsal:
    def __init__(self, plant, signals, toml, seed):
        self.plant, self.signals, self.facility = plant, {s.name: s for s in signals}, Facility(toml)
        self.instruments = Instruments(plant, seed)
        self.blobs, self.events, self.writes = {}, [], []
        self.on_write = lambda write: None
        for signal in signals:
            self.instruments.read(signal)

    @classmethod
    def linac(cls, seed, **setpoints):
        plant = linac(seed, {tuple(name.split("_")): value for name, value in setpoints.items()})
        return cls(plant, SIGNALS, twin.description(), seed)

    @classmethod
    def ring(cls, seed):
        from sava.digital_twin import ring

        layout = ring.Layout()
        signals = list(layout.signals())
        plant = ring.Ring(layout, seed, {s.key: 0.0 for s in signals if s.key})
        from sava.digital_twin.ring_files import description

        return cls(plant, signals, description(signals), seed)

    def read(self, pv):
        signal = self.signals[pv]
        if (measured := self.instruments.read(signal)) is None:
            return Reading(pv=pv, flaw="no_answer")
        valid = measured.severity < 3
        return Reading(pv=pv, value=measured.value, units=signal.units, valid=valid, flaw=None if valid else "invalid")

    def bound(self, pv, reach, max_step=None):
        signal, start = self.signals[pv], self.read(pv).value
        low, high = max(start - reach, signal.limits[0]), min(start + reach, signal.limits[1])
        rule = WriteRule(channels=pv, min=signal.limits[0], max=signal.limits[1], max_step=max_step)
        return Bound(pv=pv, start=start, low=low, high=high, units=signal.units, rule=rule, precision=1e-12)

    def steer(self, kind, planes="xy", *, reach=None, max_step=None, correctors=None, line=None, **fields):
        """Run a plan of the orbit's on the first line, with whatever matrices earlier runs kept."""
        name, first = next(iter(self.facility[Orbit].lines.items()))
        line, plans = line or first, []
        kept = {event.plane: event.sha256 if isinstance(event, ResponseMeasured) else "" for event in self.events}
        for plane in planes:
            pickups, own = line.optics(plane).pickups, correctors or line.optics(plane).correctors
            labels, units = [self.signals[pv].device for pv in pickups], self.signals[pickups[0]].units
            facts = {"pickups": pickups, "labels": labels, "units": units, "matrix": kept.get(plane, "")}
            plans.append(PlanePlan(plane=plane, correctors=own, **facts))
        plan = kind(
            line=name, planes=plans, **line.model_dump(include={"probe", "settle_s", "period_s", "beam"}) | fields
        )
        bounds = [self.bound(pv, reach or line.reach, max_step) for one in plans for pv in one.correctors]
        return self.perform(plan, bounds, sum(map(plan.most_writes, bounds)))

    def perform(self, plan, bounds, max_writes):
        facts = {"machine": "twin", "purpose": Text.same("test"), "subsystem": "", "expires_at": datetime.now(UTC)}
        facts |= {"procedure": "", "plan": {}, "call": ToolCall(tool=""), "lang": "en"}
        envelope = Envelope(id=str(len(self.events)), bounds=bounds, max_writes=max_writes, **facts)
        steps, result, self.writes = plan.steps(envelope), None, []
        while True:
            try:
                step, result = steps.send(result), None
            except StopIteration as end:
                return end.value
            if isinstance(step, Read):
                self.plant.advance(step.settle_s)
                result = [self.read(pv) for pv in step.pvs]
            elif isinstance(step, Write):
                bound = envelope.bound_of[step.pv]
                self.writes.append(step)
                assert bound.low <= step.value <= bound.high and len(self.writes) <= max_writes
                assert step_allowed(bound.rule, self.read(step.pv).value, step.value)
                self.plant.write(self.signals[step.pv].key, step.value)
                self.on_write(step)
            elif isinstance(step, Keep):
                self.events.append(step.event)
                self.blobs[hashlib.sha256(step.content).hexdigest()] = step.content
            elif isinstance(step, Load):
                result = self.blobs.get(step.sha256)

    def true_orbit(self, plane, prefix=""):
        self.plant.advance()
        return {name: mm for name, mm in self.plant.truth()["orbit_mm"][plane].items() if name.startswith(prefix)}
