"""What is particular to a facility. All of it is data."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from sava.core.channels import Pv
from sava.core.config import Facility, Trait
from sava.core.events import Event, Fold
from sava.core.values import Text, Value

Plane = Literal["x", "y"]
PLANES: tuple[Plane, ...] = ("x", "y")


class About(Trait):
    key = "facility"
    name: str = Field(default="", description="Shown beside the mark of twin or real.")
    timezone: ZoneInfo = Field(default=ZoneInfo("UTC"), description="Times are said and understood in this zone.")
    prefix: str = Field(default="", description="May be typed before a channel's name, and is dropped.")

    def clock(self, at: datetime, form: str = "%Y-%m-%d %H:%M %Z") -> str:
        return at.astimezone(self.timezone).strftime(form)


class Optics(Value):
    """One plane's channels, in order along the beam."""

    pickups: tuple[Pv, ...] = Field(min_length=1)
    correctors: tuple[Pv, ...] = ()


class Line(Value):
    """A stretch of the machine whose orbit is read and corrected as one."""

    title: Text
    words: tuple[str, ...] = Field(default=(), description="What people call it, in either language.")
    x: Optics
    y: Optics
    probe: float = Field(default=0.05, gt=0, description="The kick that measures a response, in corrector units.")
    reach: float = Field(default=1.0, gt=0, description="How far one correction may move a corrector.")
    settle_s: float = Field(default=1.0, ge=0, description="From a write until the pickups show all of it.")
    period_s: float = Field(default=1.0, gt=0, description="Between two fresh pickup values.")
    beam: Pv | None = Field(default=None, description="Its charge or current; a fall by half is a lost beam.")
    depends_on: tuple[Pv, ...] = Field(
        default=(), description="Names or patterns of the setpoints that shape the response matrix."
    )
    ring: bool = Field(default=False, description="The first pickup follows the last.")
    continues: str = Field(default="", description="The line that follows, in which a bump may be closed.")

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        if twice := [pv for pv, count in Counter(self.channels()).items() if count > 1]:
            raise ValueError(f"{twice[0]} is listed twice")
        return self

    def optics(self, plane: Plane) -> Optics:
        return self.x if plane == "x" else self.y

    def channels(self, planes: Sequence[Plane] = PLANES) -> list[str]:
        return [pv for optics in map(self.optics, planes) for pv in (*optics.pickups, *optics.correctors)]


class Orbit(Trait):
    key = "orbit"
    lines: dict[str, Line] = Field(default={}, description="By name. The first is meant when none is named.")

    @model_validator(mode="after")
    def _continued(self) -> Self:
        for name, line in self.lines.items():
            if line.continues and (line.continues == name or line.continues not in self.lines):
                raise ValueError(f"{name} continues in {line.continues}, which is no other line")
        return self


class FacilityDescribed(Event):
    aggregate = "facility"
    toml: str


FACILITY: Fold[Facility] = Fold((FacilityDescribed,), Facility, lambda _, record: Facility(record.event.toml))
