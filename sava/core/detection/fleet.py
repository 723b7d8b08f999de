"""All of a machine's detectors together: SAVA's own runs, corroboration, and keeping a flood from people."""

import math
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import NamedTuple

from sava.core.anomalies import Detection
from sava.core.catalogue import Catalogue
from sava.core.config import Facility
from sava.core.detection.detector import Detector
from sava.core.detection.learning import Finding
from sava.core.facility import Orbit
from sava.core.globs import any_of

SETTLE_S = 3  # after a run, until its channels are looked at again
TOGETHER_S = 20  # anomalies that begin so close are taken for one trouble
MOST_TOLD = 3  # of one trouble
MOST_OUTLIERS = 50  # in one second; the channels that stay away are all reported as steps
CORROBORATION = 3  # channels
SMALL = 4  # standard deviations


class Alert(NamedTuple):
    pv: str
    fired_s: float
    finding: Finding
    corroborated: int = 0
    run: str | None = None


@dataclass
class OwnRun:
    id: str
    moves: Collection[str]
    began_s: float
    ended_s: float = math.inf


def watched(facility: Facility, catalogue: Catalogue) -> list[str]:
    chosen = facility[Detection]
    return list(filterfalse(any_of(chosen.ignore), dict.fromkeys(catalogue.meant_by(chosen.channels))))


def moved_by(touches: Collection[str], facility: Facility, catalogue: Catalogue) -> set[str]:
    """What a run touches, the other channels of those devices, and the pickups if it steers the beam."""
    devices = {channel.device.casefold() for pv in touches if (channel := catalogue.channels.get(pv))}
    moved = {*touches, *(channel.name for device in devices for channel in catalogue.by_device.get(device, ()))}
    planes = [optics for line in facility[Orbit].lines.values() for optics in (line.x, line.y)]
    if any(pv in touches for optics in planes for pv in optics.correctors):
        moved.update(pv for optics in planes for pv in optics.pickups)
    return moved


@dataclass
class Fleet:
    detectors: dict[str, Detector] = field(default_factory=dict)
    _runs: deque[OwnRun] = field(default_factory=lambda: deque(maxlen=50))
    _resting: set[str] = field(default_factory=set)
    _fresh: list[Alert] = field(default_factory=list)
    _told: deque[tuple[float, bool]] = field(default_factory=lambda: deque(maxlen=200))

    def run_started(self, run: str, moves: Collection[str], time_s: float) -> None:
        self._runs.append(OwnRun(run, moves, time_s))
        self._resting.update(moves)

    def run_ended(self, time_s: float) -> None:
        for run in self._runs:
            run.ended_s = min(run.ended_s, time_s)

    def observe(self, time_s: float, pvs: Iterable[str], values: Mapping[str, float]) -> None:
        """Give each of these channels its sample for this second. One with no value is passed over."""
        detectors, resting = self.detectors, self._resting
        for pv in pvs:
            if pv in values and pv not in resting and (found := detectors[pv].add(time_s, values[pv])):
                self._fresh += (Alert(pv, time_s, finding) for finding in found)

    def conclude(self, time_s: float) -> list[Alert]:
        """What was found in this second, the largest first."""
        if self._resting and time_s > self._runs[-1].ended_s + SETTLE_S:
            for pv in self._resting & self.detectors.keys():
                self.detectors[pv].adopt()
            self._resting = set()
        fresh, self._fresh = sorted(self._fresh, key=_size, reverse=True), []
        outliers = [alert for alert in fresh if alert.finding.kind == "outlier"]
        others = len(outliers) - 1
        alerts = [alert._replace(corroborated=others) for alert in outliers[:MOST_OUTLIERS]]
        if len(outliers) >= CORROBORATION:
            alerts[0] = _told(alerts[0], True)
        return [self._weigh(alert) for alert in (*alerts, *(a for a in fresh if a.finding.kind != "outlier"))]

    def _weigh(self, alert: Alert) -> Alert:
        kind, began_s = alert.finding.kind, alert.finding.began_s
        # Nothing says what else a run moves, so that is recorded with the run's id and not told.
        doubt_s = (alert.fired_s - began_s) / 2 if alert.fired_s - began_s >= 60 else 0
        for run in self._runs if kind != "stuck" else ():
            if (
                run.began_s - 10 - doubt_s <= began_s <= run.ended_s + SETTLE_S + doubt_s
                and run.began_s <= alert.fired_s
            ):
                if kind in ("step", "drift"):
                    self.detectors[alert.pv].accept()
                return _told(alert, False)._replace(run=run.id)
        # A frozen reading is a trouble of its own, even amid channels that move.
        alike = (abs(began_s - told_s) <= TOGETHER_S and stuck == (kind == "stuck") for told_s, stuck in self._told)
        if not alert.finding.notify or sum(alike) >= MOST_TOLD:
            return _told(alert, False)
        # When a fault is mended, channels that it had moved too little to notice step back with the rest.
        returned = (abs(detector.returned_s - began_s) < 3 * TOGETHER_S for detector in self.detectors.values())
        if kind != "stuck" and _size(alert) < SMALL and sum(returned) >= CORROBORATION:
            return _told(alert, False)
        self._told.append((began_s, kind == "stuck"))
        return alert


def _told(alert: Alert, notify: bool) -> Alert:
    return alert._replace(finding=alert.finding._replace(notify=notify))


def _size(alert: Alert) -> float:
    return abs(alert.finding.change) / alert.finding.noise if alert.finding.noise else math.inf
