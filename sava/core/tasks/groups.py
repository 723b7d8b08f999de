"""The facility's groups, and who speaks for each."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from sava.core.channels import Pv
from sava.core.config import Setting, Trait
from sava.core.globs import matches
from sava.core.incidents import Board, Sign
from sava.core.people import People, Role
from sava.core.values import Refused, Text, Value

LEAD, AUDITOR = "lead", "auditor"  # with the groups, the parties that have keys
MOST_GROUPS = 30
Party = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]{0,31}$")]


class Group(Value):
    title: Text
    words: str = Field(default="", description="What else people call it, separated by `|`.")
    subsystems: tuple[str, ...] = Field(default=(), description="Whose logbook entries and incidents are its own.")
    channels: tuple[Pv, ...] = Field(default=(), description="Names or patterns of the channels that show its state.")
    members: tuple[str, ...] = Field(default=(), description="The operators who may approve its answers.")
    admins: bool = Field(default=False, description="Administrators count as members.")
    consults: tuple[Party, ...] = Field(default=(), description="Groups that it depends on, and has asked too.")

    def approvers(self, people: People) -> list[str]:
        return [
            name
            for name, role in people.items()
            if (name in self.members and role.includes(Role.OPERATOR)) or (self.admins and role == Role.ADMIN)
        ]

    def incidents(self, board: Board) -> dict[int, list[Sign]]:
        """The open incidents that touch it, each with the signs that do."""

        def own(sign: Sign) -> bool:
            return sign.subsystem in self.subsystems or any(matches(sign.pv, glob) for glob in self.channels)

        touched = {n: [s for s in incident.signs if own(s) and not s.personal] for n, incident in board.open.items()}
        return {number: signs for number, signs in touched.items() if signs}


class Teams(Trait):
    key = "tasks"
    groups: dict[Party, Group] = Field(default={}, max_length=MOST_GROUPS, description="Who can be asked, by name.")

    @model_validator(mode="after")
    def _known(self) -> Self:
        for name, group in self.groups.items():
            if name in (LEAD, AUDITOR):
                raise ValueError(f"a group can't be called {name}")
            if unknown := [other for other in group.consults if other not in self.groups]:
                raise ValueError(f"{name} consults {unknown[0]}, which is no group")
        return self

    def title(self, name: str) -> Text:
        return self.groups[name].title if name in self.groups else Text.same(name)

    def require(self, name: str) -> Group:
        if name not in self.groups:
            known = ", ".join(self.groups) or "—"
            raise Refused(
                "no_group",
                en=f"There is no group {name}. The groups are: {known}.",
                ru=f"Группы {name} нет. Есть такие: {known}.",
            )
        return self.groups[name]

    def member_of(self, person: str, people: People) -> list[str]:
        return [name for name, group in self.groups.items() if person in group.approvers(people)]

    def require_member(self, name: str, person: str, people: People) -> None:
        if person not in (group := self.require(name)).approvers(people):
            raise Refused(
                "role",
                en=f"{person} is not an operator of the group {group.title.en}.",
                ru=f"{person} — не оператор группы «{group.title.ru}».",
            )


class TaskSettings(Setting):
    key = "tasks"
    token_s: int = Field(default=300, ge=1, le=3600, description="How long an agent's token for a person is valid.")
    key_days: float = Field(default=90, gt=0, le=3650, description="The installation replaces its keys at this age.")
