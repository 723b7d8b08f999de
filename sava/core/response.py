"""Response matrices: kept with their date and the machine's state, and doubted when that has changed."""

import hashlib
import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from sava.core.channels import Reading, Scalar
from sava.core.events import Event, Fold, Record
from sava.core.facility import Plane
from sava.core.orbit import Vector
from sava.core.values import Value

SAME_STATE = 1e-3  # relative


class Matrix(Value):
    """Pickup units per corrector unit, a column for each corrector. None where a pickup was of no use."""

    pickups: tuple[str, ...] = ()
    columns: dict[str, tuple[float | None, ...]] = {}

    def array(self, pickups: Sequence[str], correctors: Sequence[str]) -> Vector:
        """A row for each pickup; NaN where nothing is known."""
        row_of, blank = {pv: row for row, pv in enumerate(self.pickups)}, (None,) * len(self.pickups)
        padded = np.array([(*self.columns.get(pv, blank), None) for pv in correctors], dtype=float)
        return padded.reshape(len(correctors), len(blank) + 1).T[[row_of.get(pv, -1) for pv in pickups]]

    def updated(self, pickups: Sequence[str], correctors: Sequence[str], values: Vector) -> Self:
        others = [pv for pv in self.columns if pv not in correctors]
        columns = zip((*others, *correctors), np.hstack([self.array(pickups, others), values]).T.tolist(), strict=True)
        tidy = {pv: tuple(None if math.isnan(v) else float(f"{v:.6g}") for v in column) for pv, column in columns}
        return type(self)(pickups=tuple(pickups), columns=tidy)

    @property
    def content(self) -> bytes:
        return self.model_dump_json().encode()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


class ResponseEvent(Event):
    aggregate = "response.{id}"
    id: str
    line: str
    plane: Plane


class ResponseMeasured(ResponseEvent):
    sha256: str  # of its `Matrix` in the object store
    units: str = ""
    state: dict[str, Scalar] = {}  # the setpoints that it depends on
    extends: datetime | None = None  # the date of its oldest columns, if it kept any


class ResponseRefuted(ResponseEvent):
    """The beam did not do what the matrix said."""


class Response(NamedTuple):
    sha256: str
    at: datetime
    by: str
    units: str
    state: dict[str, Scalar]
    refuted: bool = False

    def changes(self, present: Sequence[Reading]) -> list[tuple[Scalar, Reading]]:
        """The old value and the present reading of each setpoint that has moved since."""
        pairs = ((self.state[r.pv], r) for r in present if r.pv in self.state and r.value is not None)
        return [(old, reading) for old, reading in pairs if not _close(old, reading.value)]


def _close(old: Scalar, new: object) -> bool:
    if isinstance(old, str) or not isinstance(new, int | float):
        return old == new
    return math.isclose(old, new, rel_tol=SAME_STATE)


def state_of(readings: Sequence[Reading]) -> dict[str, Scalar]:
    return {r.pv: r.value for r in readings if r.value is not None and not isinstance(r.value, tuple)}


Responses = dict[tuple[str, Plane], Response]  # the latest, by line and plane


def _evolve(known: Responses, record: Record[ResponseEvent]) -> Responses:
    event, key = record.event, (record.event.line, record.event.plane)
    if isinstance(event, ResponseMeasured):
        at = event.extends or record.at
        return known | {key: Response(event.sha256, at, record.actor, event.units, event.state)}
    return known | {key: known[key]._replace(refuted=True)} if key in known else known


RESPONSES: Fold[Responses] = Fold((ResponseEvent,), dict, _evolve)
