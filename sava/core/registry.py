"""The system, declared once. Routing, subjects, role checks, help and model schemas derive from these."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from sava.core.people import Role
from sava.core.reply import ToolCall
from sava.core.values import Refused, Text, Value, first_cause
from sava.core.words.sentence import Phrases, Sentence


class Args(Value):
    """A tool's arguments. The class's name is the tool's, and its docstring tells people and models what it does."""

    def call(self) -> ToolCall:
        return ToolCall(tool=type(self).__name__, args=self.model_dump(mode="json", exclude_unset=True))


@dataclass(frozen=True)
class ToolSpec:
    args: type[Args]
    agent: str
    role: Role
    example: Text | None = None  # a request that the rules understand; help and first visits offer it
    writes: bool = False  # it proposes an envelope
    for_model: bool = True  # false keeps it for people: no model and no outside agent may call it
    deadline_s: float = 20

    @property
    def name(self) -> str:
        return self.args.__name__

    @property
    def summary(self) -> str:
        return " ".join((self.args.__doc__ or "").split())

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.args.model_json_schema()

    def parse(self, args: dict[str, Any]) -> Args:
        try:
            return self.args.model_validate(args)
        except ValidationError as error:
            cause = f"{self.name}: {first_cause(error)}"
            raise Refused("bad_arguments", en=f"Bad argument for {cause}.", ru=f"Неверный аргумент {cause}.") from None


@dataclass(frozen=True)
class Rule:
    """One way to say something. `hear` takes from the sentence the words that it understands."""

    phrases: Phrases | None  # one of these must occur, and is taken before `hear`; None tries every sentence
    hear: Callable[[Sentence], Args | Sequence[Args] | None]
    whole: bool = False  # it counts only if no word is left over; rules for writing tools always do


@dataclass
class AgentSpec:
    name: str
    tools: list[ToolSpec] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    subjects: set[str] = field(default_factory=set)  # what its durable consumer receives


class Registry:
    def __init__(self, agents: Iterable[AgentSpec]) -> None:
        self.agents = {agent.name: agent for agent in agents}
        self.tools = {tool.name: tool for agent in self.agents.values() for tool in agent.tools}
        # In order of the agents' packages, so that a tie doesn't depend on what was imported first.
        rules = (rule for agent in self.agents.values() for rule in agent.rules)
        self.rules = sorted(rules, key=lambda rule: rule.hear.__module__.rpartition(".")[0])

    def tool(self, name: str) -> ToolSpec:
        if name not in self.tools:
            raise Refused("no_such_tool", en=f"There is no tool {name}.", ru=f"Инструмента {name} нет.")
        return self.tools[name]

    def tools_for(self, role: Role) -> list[ToolSpec]:
        return [tool for tool in self.tools.values() if role.includes(tool.role)]
