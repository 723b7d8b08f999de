"""Procedures are generators of steps, so the same code runs, previews and is tested without I/O."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sava.core.channels import Reading, Scalar
from sava.core.digits import digits_for
from sava.core.envelope import Bound, Envelope
from sava.core.events import Event
from sava.core.reply import Block, Reply
from sava.core.values import Text, Value

MOST_READ, MOST_SAMPLES, LONGEST_WAIT_S = 10_000, 1000, 3600


class Read(NamedTuple):
    """Gives one `Reading` per channel: the mean of `samples`, invalid if any of them was. Every sample is recorded.

    With a `period_s`, each sample also waits until the IOC has stamped a new value.
    """

    pvs: tuple[str, ...]
    settle_s: float = 0
    samples: int = 1
    period_s: float = 0


class Write(NamedTuple):
    """Goes through the envelope's decider. Unless it is applied, the procedure is not resumed."""

    pv: str
    value: Scalar


class Progress(NamedTuple):
    text: Text
    fraction: float


class Keep(NamedTuple):
    """Append a result, such as a response matrix, as the first event of its subject."""

    event: Event
    content: bytes = b""  # goes to the object store first; the event holds its hash


class Load(NamedTuple):
    """Gives the bytes that an earlier `Keep` stored, or None if they are gone."""

    sha256: str


@dataclass(frozen=True)
class Report:
    blocks: tuple[Block, ...] = ()  # in the envelope's language
    summary: Text | None = None  # one measured line for the logbook
    achieved: bool = True  # false if it ended in order, but without reaching its purpose
    data: dict[str, Any] = field(default_factory=dict)  # for scripts, with numbers unrounded


T = TypeVar("T")
Step = Read | Write | Progress | Keep | Load
Procedure = Generator[Step, Any, T]
PLANS: dict[str, type["Plan"]] = {}


def checked(given: Any, kind: Any) -> Any:
    """A step or report as the controller needs it, since a site's own procedure may yield anything."""
    if not isinstance(given, kind):
        raise TypeError(f"{given!r} is no {'Report' if kind is Report else 'step'}")
    if isinstance(given, Write) and isinstance(given.value, np.generic):
        return given._replace(value=given.value.item())
    if isinstance(given, Write) and not isinstance(given.value, Scalar):
        raise TypeError(f"{given.value!r} can't be written")
    if isinstance(given, Keep) and not isinstance(given.event, Event):
        raise TypeError("only an event can be kept")
    if isinstance(given, Read):
        _check_read(given)
    if isinstance(given, Progress):
        return Progress(Text.model_validate(given.text), min(1.0, max(0.0, given.fraction)))
    if isinstance(given, Report):
        Reply(blocks=given.blocks, data=given.data).model_dump_json()
        return replace(given, summary=given.summary and Text.model_validate(given.summary))
    return given


def _check_read(read: Read) -> None:
    if isinstance(read.pvs, str) or len(read.pvs) > MOST_READ or not all(isinstance(pv, str) for pv in read.pvs):
        raise ValueError(f"a Read takes a tuple of at most {MOST_READ} names")
    if not 1 <= read.samples <= MOST_SAMPLES:
        raise ValueError(f"a Read takes 1 to {MOST_SAMPLES} samples")
    if not all(0 <= wait_s <= LONGEST_WAIT_S for wait_s in (read.settle_s, read.period_s)):
        raise ValueError(f"a Read waits from 0 to {LONGEST_WAIT_S} s")


class Plan(Value):
    """A procedure's parameters, fixed in the envelope. The class's name is stored with them."""

    duration_s: float = 0  # expected; it does not begin if its envelope would expire sooner

    def __init_subclass__(cls) -> None:
        PLANS[cls.__name__] = cls

    def steps(self, envelope: Envelope) -> Procedure[Report]:
        """Never write in a `finally`: after a failure, moving a magnet needs new consent."""
        raise NotImplementedError


class WriteEach(Plan):
    """Take each channel to its confirmed value."""

    def steps(self, envelope: Envelope) -> Procedure[Report]:
        for bound in envelope.bounds:
            if bound.low != bound.high:
                yield from ramp(envelope, bound.pv, float(bound.start), float(bound.to or 0))
            elif bound.to is not None:
                yield Write(bound.pv, bound.to)
        return Report()


def ramp(envelope: Envelope, pv: str, start: float, to: float) -> Procedure[None]:
    """Move in as few writes as the policy's largest step allows."""
    bound = envelope.bound_of[pv]
    count = ramp_writes(abs(to - start), bound)
    for step in range(1, count):
        value = start + (to - start) * step / count
        yield Write(pv, value if bound.precision else round(value))
    yield Write(pv, to)


def ramp_writes(distance: float, bound: Bound) -> int:
    if not (step := bound.rule.max_step):
        return 1
    step = step if bound.precision else max(1, int(step))  # a whole number can't use a step's fraction
    return max(1, int(-(-distance // step)))


def sample(pvs: Sequence[str], count: int, settle_s: float, period_s: float) -> Procedure[list[list[Reading]]]:
    """Separate samples, for when their scatter matters. A silent channel is waited for only once."""
    samples, silent = [], dict[str, Reading]()
    for number in range(count):
        asked = tuple(pv for pv in pvs if pv not in silent)
        readings = yield Read(asked, period_s if number else settle_s, 1, period_s)
        by_pv = silent | dict(zip(asked, readings, strict=True))
        silent = {pv: reading for pv, reading in by_pv.items() if reading.flaw == "no_answer"}
        samples.append([by_pv[pv] for pv in pvs])
    return samples


def span_of(bound: Bound) -> tuple[float, float, float]:
    """The start, low and high of a number's bound."""
    assert bound.low is not None and bound.high is not None
    return float(bound.start), bound.low, bound.high


class Knobs:
    """The envelope's setpoints, and where the procedure has put them."""

    def __init__(self, envelope: Envelope) -> None:
        self._envelope, self._start = envelope, {bound.pv: float(bound.start) for bound in envelope.bounds}
        self.at = dict(self._start)

    def move(self, targets: Mapping[str, float], passes: int = 1) -> Procedure[None]:
        """In several passes, magnets whose effects cancel never stand far apart."""
        origins = dict(self.at)
        passes = passes if sum(target != origins[pv] for pv, target in targets.items()) > 1 else 1
        for done in range(1, passes + 1):
            for pv, target in targets.items():
                value = self._tidy(
                    pv, target if done == passes else origins[pv] + (target - origins[pv]) * done / passes
                )
                if value != self.at[pv] and target != origins[pv]:
                    yield from ramp(self._envelope, pv, self.at[pv], value)
                    self.at[pv] = value

    def go_back(self, passes: int = 1) -> Procedure[None]:
        yield from self.move(self._start, passes)

    def _tidy(self, pv: str, value: float) -> float:
        bound = self._envelope.bound_of[pv]
        start, low, high = span_of(bound)
        tidy = float(f"{value:.{digits_for(low, high, of_spread=7)}g}") if bound.precision else round(value)
        return tidy if low <= tidy <= high and (value != start or not bound.precision) else value
