"""What a task asks, what the messages about it say, and the token under which an agent acts."""

from datetime import date, datetime
from typing import Annotated, Literal, Protocol, get_args

from pydantic import AwareDatetime, Field, StringConstraints

from sava.core.people import People, Role, require_role
from sava.core.tasks.groups import LEAD, MOST_GROUPS, Party
from sava.core.values import Refused, Text, Value

STATUS_SCHEMA = "GroupStatus/1"
MOST_BLOCKERS, MOST_SOURCES = 10, 40
Scope = Literal["read:logbook", "read:incidents", "read:channels"]  # there is none for writing or confirming
SCOPES: tuple[Scope, ...] = get_args(Scope)
Status = Literal["on_track", "at_risk", "blocked"]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
SourceId = Annotated[str, StringConstraints(pattern=r"^((logbook|incident):[1-9][0-9]{0,8}|channel:[!-~]{1,120})$")]


class Terms(Value):
    goal: Words = Field(default="status", description="What the groups are to report on.")
    result: str = Field(default=STATUS_SCHEMA, pattern=r"^\w{1,40}/\d{1,4}$", description="The answer's schema.")
    deadline: AwareDatetime
    completion: str = Field(default="ALL_OR_DEADLINE", pattern=r"^(ALL_OR_DEADLINE|QUORUM\([1-9][0-9]?\))$")
    autonomy: Literal["PREPARE_DRAFT"] = "PREPARE_DRAFT"
    model_calls: int = Field(default=1, ge=0, le=20, description="The budget for wording the summary.")
    tokens: int = Field(default=4000, ge=0, le=1_000_000, description="The same, in tokens.")
    depth: int = Field(default=2, ge=1, le=5, description="1 lets no group consult another.")
    scope: tuple[Scope, ...] = Field(default=SCOPES, max_length=len(SCOPES), description="What agents may read.")
    groups: tuple[Party, ...] = Field(default=(), max_length=MOST_GROUPS, description="By default, all.")
    key: str = Field(default="", max_length=200, description="A repeat with the same key is the same task.")


class Contract(Terms):
    """The terms, with the groups and the key filled in."""

    @property
    def quorum(self) -> int | None:
        return int(self.completion[7:-1]) if self.completion.startswith("QUORUM") else None


class Order(Value):
    contract: Contract
    token: str


class Understanding(Value):
    """What the receiver says before any work."""

    goal: str
    deadline: AwareDatetime
    returns: str
    lacks: tuple[Text, ...] = ()
    question: Text | None = None
    consults: tuple[Party, ...] = Field(default=(), max_length=MOST_GROUPS)
    scope: tuple[Scope, ...] = ()  # what it will use, and passes on to those it consults

    def objection(self, contract: Contract) -> Text | None:
        if self.returns != contract.result:
            return Text(
                en=f"It can return {self.returns}, but {contract.result} was asked for.",
                ru=f"Может вернуть {self.returns}, а запрошено {contract.result}.",
            )
        if (self.goal, self.deadline) != (contract.goal, contract.deadline):
            return Text(en="It understood another goal or deadline.", ru="Цель или срок поняты иначе.")
        return self.question


class Line(Text):
    en: Words
    ru: Words


class Evidence(Value):
    id: SourceId
    says: Line
    alarming: bool = Field(default=False, strict=True)


class LogbookNumbers(Protocol):
    async def among(self, numbers: list[int]) -> list[int]:
        """Those that an entry has. Only the views number entries."""


class GroupStatus(Value):
    version: Literal["GroupStatus/1"]
    status: Status
    blockers: tuple[Line, ...] = Field(max_length=MOST_BLOCKERS)
    ready_by: date | None
    help: Line | None
    sources: tuple[Evidence, ...] = Field(min_length=1, max_length=MOST_SOURCES)
    as_of: AwareDatetime


class Answer(Value):
    """One version of a draft, with the member who let it go out."""

    report: GroupStatus
    version: int
    by: str


class Act(Value):
    sub: str
    act: "Act | None" = None

    @property
    def chain(self) -> tuple[str, ...]:
        """From the first agent to the one that acts now."""
        return (*(self.act.chain if self.act else ()), self.sub)


class Claims(Value):
    """A delegation token's claims, as in RFC 8693: `act` is the present actor, and holds those before it."""

    iss: str = LEAD
    sub: str
    aud: str
    act: Act
    scope: str
    task: str
    exp: int

    @property
    def scopes(self) -> tuple[Scope, ...]:
        return tuple(scope for scope in SCOPES if scope in self.scope.split())


def acting(through: tuple[str, ...]) -> Act:
    act = Act(sub=LEAD)
    for group in through:
        act = Act(sub=group, act=act)
    return act


def require_authority(
    claims: Claims, contract: Contract, task: str, asker: str, group: str, people: People, now: datetime
) -> None:
    """The receiver's check of a token whose signature is good."""
    chain = claims.act.chain
    if (claims.iss, claims.sub, claims.aud, claims.task) != (LEAD, asker, group, task):
        raise Refused("misdirected", en="The token is for another task.", ru="Токен выдан для другой задачи.")
    if now.timestamp() >= claims.exp:
        raise Refused("expired", en="The token has expired.", ru="Срок токена истёк.")
    if not set(claims.scope.split()) <= set(contract.scope):
        raise Refused("scope", en="The token is wider than the task.", ru="Токен шире, чем задача.")
    if group in chain:
        raise Refused("loop", en="The delegation goes in a loop.", ru="Поручение идёт по кругу.")
    if len(chain) > contract.depth:
        raise Refused("depth", en="The delegation goes too deep.", ru="Слишком длинная цепочка поручений.")
    require_role(people, claims.sub, Role.OPERATOR)
