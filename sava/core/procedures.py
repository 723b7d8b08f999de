"""Procedures are generators of steps, so the same code runs, previews and is tested without I/O."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from sava.core.channels import Scalar
from sava.core.envelope import Envelope
from sava.core.events import Event
from sava.core.reply import Block
from sava.core.values import Text, Value


class Read(NamedTuple):
    """Gives one `Reading` per channel: the mean of `samples`, invalid if any of them was. They are recorded."""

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


@dataclass(frozen=True)
class Report:
    blocks: tuple[Block, ...] = ()  # in the envelope's language
    summary: Text | None = None  # one measured line for the logbook
    achieved: bool = True  # false if it ended in order, but without reaching its purpose


T = TypeVar("T")
Procedure = Generator[Read | Write | Progress | Keep, Any, T]
PLANS: dict[str, type["Plan"]] = {}


class Plan(Value):
    """A procedure's parameters, fixed in the envelope. The class's name is stored with them."""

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
    count = ramp_writes(abs(to - start), bound.rule.max_step)
    for step in range(1, count):
        value = start + (to - start) * step / count
        yield Write(pv, value if bound.precision else round(value))
    yield Write(pv, to)


def ramp_writes(distance: float, max_step: float | None) -> int:
    return max(1, int(-(-distance // max_step))) if max_step else 1
