"""Who may do what."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import StringConstraints

from sava.core.events import Event, Fold, Record
from sava.core.values import Problem, Refused, Value

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^[^\x00-\x1f]+$")]
Via = Literal["terminal", "web", "telegram", "script", "agent"]


class Role(StrEnum):
    """Each role includes those above it."""

    KNOWLEDGE = "knowledge"
    OBSERVER = "observer"
    OPERATOR = "operator"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        return _RANK[self] >= _RANK[other]


_RANK = {role: rank for rank, role in enumerate(Role)}
People = dict[str, Role]


class Identity(Value):
    """Who is asking, as an interface established it. It never comes from a payload."""

    name: str
    via: Via
    personal: bool = True  # false for whoever merely owns the installation's folder


class RoleGranted(Event):
    aggregate = "people"
    name: Name
    role: Role


class PersonRemoved(Event):
    aggregate = "people"
    name: str


class RequestRefused(Event):
    """A refusal at the gateway, before any tool or run."""

    aggregate = "refusal.{id}"
    id: str
    action: str
    problem: Problem


def _evolve(people: People, record: Record[RoleGranted | PersonRemoved]) -> People:
    if isinstance(record.event, RoleGranted):
        return people | {record.event.name: record.event.role}
    return {name: role for name, role in people.items() if name != record.event.name}


PEOPLE: Fold[People] = Fold((RoleGranted, PersonRemoved), dict, _evolve)


def require_role(people: People, name: str, needed: Role) -> Role:
    """The one check of roles: the gateway, the dispatcher and the start of a run all ask here."""
    role = people.get(name)
    if role is None:
        raise Refused("role", en=f"{name} is not registered here.", ru=f"Пользователь {name} здесь не зарегистрирован.")
    if not role.includes(needed):
        raise Refused(
            "role",
            en=f"That takes the {needed} role, and {name} has {role}.",
            ru=f"Для этого нужна роль {needed}, а у {name} роль {role}.",
        )
    return role
