"""A possible cause, with what speaks for it and what might mend it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sava.core.channels import Scalar
from sava.core.values import Text

Kind = Literal["write", "trip", "off_setpoint", "kick", "pressure", "frozen", "connection", "instrument", "unexplained"]


class Nudge(NamedTuple):
    """Move a setpoint against what other channels show at the time of asking, since a drift may have gone on."""

    pv: str
    shown_by: Mapping[str, tuple[float, float]]  # each one's old level, and the setpoint's units per unit of it

    def by(self, present: Mapping[str, float]) -> float:
        return float(f"{sum((old - present[pv]) * weight for pv, (old, weight) in self.shown_by.items()):.3g}")


class Remedy(NamedTuple):
    title: Text
    writes: Mapping[str, Scalar] = {}
    nudge: Nudge | None = None

    @property
    def pvs(self) -> tuple[str, ...]:
        return (self.nudge.pv,) if self.nudge else tuple(self.writes)


@dataclass(frozen=True, eq=False)
class Hypothesis:
    kind: Kind
    device: str
    pvs: tuple[str, ...]  # where the cause itself shows
    claim: Text
    evidence: tuple[Text, ...]
    strength: float  # from 0 to 1: how well its own evidence shows that this happened
    explains: frozenset[str]
    topic: Text  # what to look up in the manual
    remedy: Remedy | None = None
    numbers: dict[str, float] = field(default_factory=dict)
    score: float = 0  # its strength, times the share of the incident that it explains
    follows: str = ""  # the device of another hypothesis, of which this may be a consequence
