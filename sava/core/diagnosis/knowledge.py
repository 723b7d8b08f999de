"""What a facility may tell the analyst beyond general physics."""

from pydantic import Field

from sava.core.channels import Pv, Scalar
from sava.core.config import Trait
from sava.core.values import Text, Value


class Link(Value):
    cause: tuple[Pv, ...] = Field(min_length=1, description="Names or patterns.")
    moves: tuple[Pv, ...] = Field(min_length=1, description="Names or patterns of what those can move.")


class StandingRemedy(Value):
    cause: tuple[Pv, ...] = Field(min_length=1, description="Offered when the cause is found on one of these.")
    title: Text
    writes: dict[Pv, Scalar] = Field(min_length=1, max_length=100, description="In this order.")


class Analysis(Trait):
    key = "analysis"
    links: tuple[Link, ...] = Field(default=(), description="Couplings that general physics does not suggest.")
    remedies: tuple[StandingRemedy, ...] = Field(default=(), description="What the staff do about a cause.")
