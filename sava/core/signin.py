"""Signing in. The log holds that access was given or taken away; the secrets themselves stay out of it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from sava.core.config import Setting
from sava.core.events import Event, Fold, Record
from sava.core.people import Identity, PersonRemoved, RoleGranted, Via
from sava.core.values import Value

PassKind = Literal["session", "token"]


class SignInSettings(Setting):
    key = "signin"
    url: str = Field(
        default="", pattern=r"^(https?://[^/\s]+/?)?$", description="Where people reach SAVA, if behind a proxy."
    )
    code_minutes: float = Field(default=10, gt=0, le=24 * 60, description="How long a one-time code works.")
    session_hours: float = Field(default=24, gt=0, le=24 * 366, description="How long a sign-in lasts.")
    requests_per_s: float = Field(
        default=50, gt=0, description="For a person in one interface, after a burst of 20 seconds' worth."
    )


class Grant(Value):
    """Whom a code, a session or a token stands for."""

    name: str
    joined: int  # which registration of that name, so that adding it again revives nothing
    personal: bool
    issued_by: str
    expires_at: datetime | None


class Pass(Grant):
    """A session or a script's token."""

    id: str
    kind: PassKind
    via: Via
    label: str
    issued_at: datetime

    @property
    def identity(self) -> Identity:
        return Identity(name=self.name, via=self.via, personal=self.personal)


class AccessGranted(Event):
    aggregate = "access.{id}"
    id: str  # public, and of no use for signing in
    name: str
    kind: PassKind
    via: Via
    label: str
    issued_by: str


class AccessRevoked(Event):
    aggregate = "revocation.{id}"
    id: str
    name: str


def _evolve(joined: dict[str, int], record: Record[RoleGranted | PersonRemoved]) -> dict[str, int]:
    if isinstance(record.event, RoleGranted):
        return {record.event.name: record.seq} | joined
    return {name: seq for name, seq in joined.items() if name != record.event.name}


JOINED: Fold[dict[str, int]] = Fold((RoleGranted, PersonRemoved), dict, _evolve)
