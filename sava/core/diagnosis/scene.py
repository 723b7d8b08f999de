"""Everything that is known around an incident, and what can move what in an accelerator."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sava.core.channels import Scalar
from sava.core.diagnosis.courses import Window, follow
from sava.core.diagnosis.knowledge import Analysis
from sava.core.diagnosis.layout import Layout
from sava.core.facility import PLANES, Orbit, Plane
from sava.core.globs import matches
from sava.core.history import Trace
from sava.core.incidents import Board, Incident, Sign, SignsAdded
from sava.core.response import Matrix
from sava.core.values import Text

LONGEST_TAIL_S = 300
OF_THE_BEAM = ("diagnostics", "orbit", "safety")  # these show the beam, and move nothing
SHAPE_THE_BEAM = ("magnets", "rf", "gun", "cooling")
COOLED = ("rf", "gun", "magnets")


class Write(NamedTuple):
    pv: str
    at_s: float
    old: Scalar | None
    new: Scalar | None
    by: str = ""  # the operator, if it went through SAVA
    run: str = ""


class KnownResponse(NamedTuple):
    matrix: Matrix
    doubt: Text | None = None


def window_of(incident: Incident, board: Board, now_s: float, runs_s: Iterable[float] = ()) -> Window:
    """It ends before the first of SAVA's runs since the opening, which may have been the cure."""
    opened_s = incident.opened_at.timestamp()
    grown = (r.at for r in incident.records if isinstance(r.event, SignsAdded) and any(s.notify for s in r.event.signs))
    ends_s = now_s, max(grown, default=incident.opened_at).timestamp() + LONGEST_TAIL_S
    onset_s = min(sign.began_at for sign in incident.signs if sign.notify).timestamp()
    window = Window.around(onset_s, opened_s, min(*ends_s, *(at_s - 1 for at_s in runs_s if at_s > opened_s)))
    return window._replace(start_s=_calm_from_s(incident, board, window))


def _calm_from_s(incident: Incident, board: Board, window: Window) -> float:
    """When a trouble comes again, its last time must not be taken for how the channels were."""
    pvs, start_s = set(incident.pvs), window.start_s
    for other in (*board.open.values(), *board.closed.values()):
        ended_s = other.ended_at.timestamp() if other.ended_at and other.passed_at else start_s
        if start_s < ended_s <= window.onset_s and not pvs.isdisjoint(other.pvs):
            start_s = ended_s
    return start_s


class Scene:
    def __init__(
        self,
        layout: Layout,
        signs: Sequence[Sign],
        window: Window,
        traces: Sequence[Trace],
        writes: Sequence[Write] = (),
        responses: Mapping[tuple[str, Plane], KnownResponse] = {},
    ) -> None:
        self.layout, self.window, self.responses = layout, window, responses
        signs = [sign for sign in signs if sign.began_at.timestamp() <= window.end_s]
        units = {trace.pv: layout.channel(trace.pv).units for trace in traces} | {
            s.pv: s.units for s in signs if s.units
        }
        self.courses = follow(traces, signs, window, units)
        self.troubled = {pv: course for pv, course in self.courses.items() if course.troubled}
        self.moved = {pv: course for pv, course in self.troubled.items() if course.state == "moved"}
        self.symptoms = [pv for pv in dict.fromkeys(sign.pv for sign in signs) if pv in self.troubled]
        self.tripped = [pv for pv in self.moved if layout.is_interlock(pv) and self._went_bad(pv, signs)]
        # Only the history shows a change of a setpoint that the policy gives SAVA no reason to witness.
        logged = {write.pv for write in writes}
        seen = (c for pv, c in self.moved.items() if layout.is_setpoint(pv) and pv not in logged)
        self.writes = sorted(
            (*writes, *(Write(c.pv, c.began_s, c.before, c.after) for c in seen)), key=lambda w: w.at_s
        )
        falls = (self.moved[pv].after < 0.9 * self.moved[pv].before for pv in layout.beams if pv in self.moved)
        self.beam_lost = any(falls) or any(layout.part(pv).subsystem == "safety" for pv in self.moved)
        self._effects: dict[str, set[str]] = {}

    @property
    def orbit_calm(self) -> bool:
        states = {course.state for pv, course in self.courses.items() if pv in self.layout.pickups}
        return "calm" in states and states.isdisjoint(("moved", "invalid"))

    @property
    def unmeasured(self) -> list[tuple[str, Plane]]:
        """The lines and planes in which the orbit moved, and no response matrix can be believed."""
        lines = self.layout.facility[Orbit].lines
        moved = ((n, p) for n in lines for p in PLANES if not self.moved.keys().isdisjoint(lines[n].optics(p).pickups))
        return [key for key in moved if key not in self.responses or self.responses[key].doubt]

    def _went_bad(self, pv: str, signs: Sequence[Sign]) -> bool:
        return any(sign.pv == pv and sign.is_alarm for sign in signs) or self.moved[pv].change > 0

    def can_move(self, cause: str, effect: str) -> bool:
        layout, state = self.layout, self.troubled[effect].state
        source, target = layout.part(cause), layout.part(effect)
        if state == "away" or layout.is_setpoint(effect):
            return False
        if source.device == target.device or (cause in layout.pairs and layout.pairs[cause].readback == effect):
            return True
        for link in layout.facility[Analysis].links:
            if any(matches(cause, glob) for glob in link.cause) and any(matches(effect, glob) for glob in link.moves):
                return True
        if state == "frozen":
            return False
        if target.subsystem in OF_THE_BEAM:
            if effect in layout.pickups and state == "moved":  # gas does not steer, and a corrector has one plane
                return source.subsystem in SHAPE_THE_BEAM and layout.correctors.get(cause) in (
                    None,
                    layout.pickups[effect],
                )
            return source.subsystem in (*SHAPE_THE_BEAM, "vacuum")
        if target.subsystem == "vacuum":  # a lost beam drives gas off the walls
            return source.subsystem == "vacuum" or (source.subsystem in SHAPE_THE_BEAM and self.beam_lost)
        if not source.is_near(target):
            return False
        if effect in self.tripped:
            return source.subsystem in ("cooling", "vacuum")
        # Water detunes a cavity and warms a coil, but a magnet's supply holds its current.
        regulated = target.subsystem == "magnets" and effect in layout.readbacks
        return source.subsystem == "cooling" and target.subsystem in COOLED and not regulated

    def effects(self, cause: str) -> set[str]:
        if cause not in self._effects:
            timed = self.troubled.get(cause)
            later = (pv for pv, course in self.troubled.items() if not timed or timed.may_precede(course))
            self._effects[cause] = {pv for pv in later if self.can_move(cause, pv)}
        return self._effects[cause]

    def reach(self, causes: Iterable[str]) -> frozenset[str]:
        """The troubled channels that these could have moved, at first hand or through other hardware."""
        found, waiting = set(causes), list(causes)
        while waiting:
            fresh = self.effects(waiting.pop()) - found
            found |= fresh
            passing = (pv for pv in fresh if self.layout.part(pv).subsystem not in (*OF_THE_BEAM, "vacuum"))
            waiting += (pv for pv in passing if pv not in self.layout.correctors)
        return frozenset(found)
