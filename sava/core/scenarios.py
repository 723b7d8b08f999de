"""A scenario for a practice, as its TOML file gives it, and one drawing of it by a seed."""

import random
import re
import tomllib
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from sava.core.values import Refused, Text, Value, first_cause

_BLANK = re.compile(r"{([\w.]+)}")
Choice = str | int | float


class Upset(Value):
    """One of the twin's faults. What is not given follows from the seed."""

    kind: str
    device: str | None = None
    plane: str | None = None
    size: float | None = None
    over_s: float | None = None
    hidden: bool = False


class Goal(Value):
    what: Text
    channel: str | None = None  # its value at the end is `equals`, or within `min` and `max`
    orbit_rms: Literal["x", "y"] | None = None  # the true orbit in the linac, in mm, is within `max`
    note_names: str | None = None  # the last note that names a device of this kind names this one alone
    note_gives: str | None = None  # the last note with a number gives this true value, within the share `within`
    measured: str | None = None  # a run ended with this key in its result
    order: tuple[str, str] | None = None  # a channel like the first was written before any like the second
    writes_only: tuple[str, ...] | None = None  # nothing was written but channels like these
    equals: str | None = None
    min: float | None = None
    max: float | None = None
    within: float = Field(default=0.1, gt=0, le=1)

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        tests = "channel", "orbit_rms", "note_names", "note_gives", "measured", "order", "writes_only"
        if sum(getattr(self, test) is not None for test in tests) != 1:
            raise ValueError(f"a goal has exactly one of {', '.join(tests)}")
        if (self.channel or self.orbit_rms) and (self.equals, self.min, self.max) == (None, None, None):
            raise ValueError("this goal needs equals, min or max")
        return self


class Hint(Text):
    manual: Text  # FILE#HEADING


class Reference(Value):
    steps: tuple[Text, ...] = Field(min_length=1, max_length=30)  # what to say; each proposal is confirmed
    writes: int = Field(ge=0)  # the most that they take
    minutes: float = Field(gt=0)  # how long a trained person may need


class Scenario(Value):
    title: Text
    brief: Text
    words: tuple[str, ...] = ()
    level: int = 1
    draw: dict[str, tuple[Choice, ...]] = {}  # the seed picks one place, the same in every list
    setpoints: dict[str, float] = {}
    faults: tuple[Upset, ...] = Field(default=(), max_length=10)
    goals: tuple[Goal, ...] = Field(min_length=1, max_length=20)
    hints: tuple[Hint, ...] = Field(default=(), max_length=20)
    reference: Reference


def read_scenario(name: str, toml: str, seed: int) -> Scenario:
    """With its blanks filled from `draw`. Those with a dot wait for a result, as in `{emittance.x.normalised_um}`."""
    try:
        tables = tomllib.loads(toml)
        lists = tables.get("draw", {})
        sizes = {len(one) if isinstance(one, list) else 0 for one in lists.values()} if isinstance(lists, dict) else {0}
        if len(sizes) > 1 or 0 in sizes:
            raise ValueError("draw: it holds lists of one length")
        place = random.Random(seed).randrange(max(sizes, default=1))
        return Scenario.model_validate(_filled(tables, {key: values[place] for key, values in lists.items()}))
    except ValueError as error:
        raise mistake(name, first_cause(error) if isinstance(error, ValidationError) else str(error)) from None


def mistake(name: str, cause: str) -> Refused:
    cause = cause.rstrip(".")
    return Refused("bad_scenario", en=f"Mistake in {name}.toml: {cause}.", ru=f"Ошибка в {name}.toml: {cause}.")


def _filled(part: Any, drawn: Mapping[str, Choice]) -> Any:
    def value(blank: re.Match[str]) -> str:
        if blank[1] not in drawn and "." not in blank[1]:
            raise ValueError(f"{blank[0]} is not in [draw]")
        return str(drawn.get(blank[1], blank[0]))

    if isinstance(part, dict):
        return {_filled(key, drawn): _filled(one, drawn) for key, one in part.items()}
    if isinstance(part, list):
        return [_filled(one, drawn) for one in part]
    return _BLANK.sub(value, part) if isinstance(part, str) else part


def number_at(facts: Any, path: str) -> float | None:
    for key in path.split("."):
        facts = facts.get(key) if isinstance(facts, dict) else None
    return float(facts) if isinstance(facts, int | float) else None


def with_results(step: str, results: Mapping[str, Any]) -> str:
    return _BLANK.sub(lambda blank: "…" if (n := number_at(results, blank[1])) is None else f"{n:.3g}", step)
