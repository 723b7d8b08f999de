"""Named sets of saved values: setpoints to restore, and the orbit to compare with."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import StringConstraints

from sava.core.channels import Pv, Reading
from sava.core.deciders import same
from sava.core.events import Event, Fold, Record
from sava.core.values import Refused, Value

MOST_SAVED = 20_000
Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f\"«»]{1,80}$")]
SAME_WITHIN = 1e-6  # relative; a BURT file has seven digits of a float


class Saved(Value):
    pv: Pv
    value: int | float | str | tuple[float | str | None, ...] | None = None  # None: it had no valid value
    units: str = ""
    kind: Literal["setpoint", "read_only", "pickup"] = "setpoint"

    @classmethod
    def of(cls, reading: Reading, *, pickup: bool = False) -> "Saved":
        value = reading.value if reading.valid else None
        return cls(pv=reading.pv, value=value, units=reading.units, kind="pickup" if pickup else "setpoint")


class Contents(Value):
    channels: tuple[Saved, ...]


class SnapshotSaved(Event):
    aggregate = "snapshot.{id}"
    id: str
    name: Name
    sha256: str  # of its `Contents` in the object store
    setpoints: int
    pickups: int = 0
    source: str = ""  # the file that it was imported from
    comment: str = ""


Snapshots = tuple[Record[SnapshotSaved], ...]  # numbered from 1 in this order
SNAPSHOTS: Fold[Snapshots] = Fold((SnapshotSaved,), tuple, lambda known, record: (*known, record))


def find_snapshot(known: Snapshots, name: str | None, *, with_orbit: bool = False) -> Record[SnapshotSaved]:
    """The latest of that name, or the one with that number. With no name, the latest of all."""
    for record in reversed(known):
        if record.event.name.casefold() == name.casefold() if name else record.event.pickups or not with_orbit:
            return record
    number = (name or "").lstrip("#№")
    if number.isdecimal() and 1 <= int(number) <= len(known):
        return known[int(number) - 1]
    if not name or not known:
        raise Refused(
            "no_snapshot",
            en="Nothing is saved yet. Say: save a snapshot as golden.",
            ru="Пока ничего не сохранено. Скажите: сохрани снимок как эталон.",
        )
    latest = ", ".join(list(dict.fromkeys(record.event.name for record in reversed(known)))[:10])
    raise Refused(
        "no_snapshot",
        en=f"There is no snapshot “{name}”. The latest are: {latest}.",
        ru=f"Снимка «{name}» нет. Последние: {latest}.",
    )


def as_number(value: object) -> object:
    """An imported value is text until a channel says what it holds."""
    if isinstance(value, str) and "_" not in value:
        with suppress(ValueError):
            return float(value)
    return value


def alike(one: object, other: object) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        one, other = _unpadded(one), _unpadded(other)
        return len(one) == len(other) and all(map(alike, one, other))
    if isinstance(one, str) and isinstance(other, str) and one == other:
        return True
    precision = SAME_WITHIN if isinstance(one, str) or isinstance(other, str) else 1e-12
    whole = isinstance(one, int) or isinstance(other, int)
    return same(as_number(one), as_number(other), 0 if whole else precision)


def _unpadded(array: Sequence[object]) -> Sequence[object]:
    return array[: max((index + 1 for index, item in enumerate(array) if item != ""), default=0)]
