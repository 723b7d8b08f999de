"""What a channel holds, and what the IOC says about it."""

from datetime import datetime
from enum import IntEnum
from typing import Annotated, Literal, NamedTuple

from pydantic import StringConstraints

from sava.core.values import Lang, Text, Value

Pv = Annotated[str, StringConstraints(pattern=r"^[!-~]{1,120}$")]
Scalar = int | float | str


class Severity(IntEnum):
    NONE = 0
    MINOR = 1
    MAJOR = 2
    INVALID = 3


Flaw = Literal["no_answer", "invalid", "not_finite", "busy"]
FLAWS: dict[Flaw, Text] = {
    "no_answer": Text(en="no answer", ru="нет ответа"),
    "invalid": Text(en="invalid", ru="недостоверно"),
    "not_finite": Text(en="not a number", ru="не число"),
    "busy": Text(en="equipment busy", ru="оборудование занято"),
}
UNITS_RU = {"mm": "мм", "mrad": "мрад", "µm": "мкм", "µrad": "мкрад"}


class Reading(Value):
    pv: str
    value: Scalar | tuple[float | str | None, ...] | None = None  # an enum reads as its label
    units: str = ""
    at: datetime | None = None  # the IOC's own timestamp
    severity: Severity | None = None
    valid: bool = False
    flaw: Flaw | None = None

    @property
    def number(self) -> float | None:
        """The value, if it can be calculated with."""
        return float(self.value) if self.valid and isinstance(self.value, int | float) else None

    def show(self, lang: Lang) -> str:
        """The value with its units and whatever is wrong with it."""
        remark = FLAWS[self.flaw](lang) if self.flaw else self.severity.name if self.severity else ""
        if self.value is None:
            return remark
        return show(self.value, self.units, lang) + (f" ({remark})" if remark else "")


class Sample(NamedTuple):
    """A monitor update. A disconnection is NaN with `connected` false."""

    pv: str
    time_s: float  # Unix time by the IOC's clock; by this computer's for a disconnection
    value: float
    severity: int
    connected: bool = True


class Description(Value):
    type: Literal["string", "short", "float", "enum", "char", "long", "double"]
    count: int = 1
    units: str = ""
    drive_limits: tuple[float, float] | None = None
    states: tuple[str, ...] = ()
    writable: bool = False


def show(value: object, units: str = "", lang: Lang = "en", digits: int = 6) -> str:
    if isinstance(value, tuple):
        shown = ", ".join(show(item, digits=digits) for item in value[:8])
        figure = f"[{shown}, … ({len(value)})]" if len(value) > 8 else f"[{shown}]"
    else:
        figure = f"{value + 0.0:.{digits}g}" if isinstance(value, float) else "?" if value is None else str(value)
    return f"{figure} {UNITS_RU.get(units, units) if lang == 'ru' else units}".rstrip()
