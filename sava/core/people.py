"""Who may do what."""

from collections.abc import Iterable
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


def decide_add(people: People, name: str, role: Role, reserved: Iterable[str]) -> RoleGranted:
    """A name signs logbook entries, so it must not pass for another person's or for one of SAVA's own."""
    if taken := next((other for other in (*people, *reserved) if other.casefold() == name.casefold()), None):
        raise Refused("name_taken", en=f"The name {taken} is already in use.", ru=f"Имя {taken} уже занято.")
    return RoleGranted(name=name, role=role)


def decide_role(people: People, name: str, role: Role, owner: str) -> RoleGranted:
    _require_changeable(people, name, owner)
    return RoleGranted(name=name, role=role)


def decide_remove(people: People, name: str, owner: str) -> PersonRemoved:
    _require_changeable(people, name, owner)
    return PersonRemoved(name=name)


def _require_changeable(people: People, name: str, owner: str) -> None:
    if name not in people:
        raise Refused("no_such_person", en=f"{name} is not registered here.", ru=f"Пользователя {name} здесь нет.")
    if name == owner:
        raise Refused(
            "owner",
            en=f"{name} owns the installation's folder, and so is always an administrator.",
            ru=f"{name} владеет папкой установки и потому всегда администратор.",
        )
