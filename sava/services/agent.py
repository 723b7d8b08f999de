"""Declaring an agent: its tools, the words for them, the events that it reacts to, and its background tasks."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, TypeVar, get_type_hints

from sava.commands.calls import Call
from sava.commands.site import Site
from sava.core.events import Event, Record
from sava.core.people import Role
from sava.core.registry import AgentSpec, Args, Rule, ToolSpec
from sava.core.reply import Reply
from sava.core.values import Text
from sava.core.words.sentence import Phrases, Sentence

Tool = Callable[[Any, Call], Awaitable[Reply]]
Handler = Callable[[Site, Record[Any]], Awaitable[None]]
Task = Callable[[Site], Awaitable[None]]
AnyTool = TypeVar("AnyTool", bound=Tool)
AnyHandler = TypeVar("AnyHandler", bound=Handler)
Hearing = TypeVar("Hearing", bound=Callable[[Sentence], Args | Sequence[Args] | None])

AGENTS: dict[str, "Agent"] = {}


class Reaction(NamedTuple):
    kinds: tuple[type[Event], ...]
    handler: Handler


class Agent:
    def __init__(self, name: str) -> None:
        self.spec = AgentSpec(name)
        self.tools: dict[str, Tool] = {}
        self.reactions: list[Reaction] = []
        self.preparations: list[Task] = []
        self.tasks: list[Task] = []
        self.chores: list[Task] = []
        AGENTS[name] = self

    def tool(self, role: Role, example: Text | None = None, **options: Any) -> Callable[[AnyTool], AnyTool]:
        """Declare `async def tool(args: SomeArgs, call: Call) -> Reply`. `options` are fields of `ToolSpec`.

        It ends by returning, or by raising `Refused`, `Failed` or `Unclear`. Any other exception is retried.
        """

        def declare(tool: AnyTool) -> AnyTool:
            spec = ToolSpec(get_type_hints(tool)["args"], self.spec.name, role, example, **options)
            self.spec.tools.append(spec)
            self.spec.subjects |= {f"call.{self.spec.name}.*"}
            self.tools[spec.name] = tool
            return tool

        return declare

    def hears(self, *phrases: str, whole: bool = False) -> Callable[[Hearing], Hearing]:
        """Declare a `Rule` that turns a sentence with one of the phrases into a tool's arguments."""

        def declare(hear: Hearing) -> Hearing:
            self.spec.rules.append(Rule(Phrases(*phrases) if phrases else None, hear, whole))
            return hear

        return declare

    def on(self, *kinds: type[Event]) -> Callable[[AnyHandler], AnyHandler]:
        """React to events, at least once each, in one of the agent's replicas, and in no promised order."""

        def declare(handler: AnyHandler) -> AnyHandler:
            self.reactions.append(Reaction(kinds, handler))
            self.spec.subjects |= {kind.subjects() for kind in kinds}
            return handler

        return declare

    def prepares(self, task: Task) -> Task:
        """Run once, before the first event is handled. Start-up waits for it."""
        self.preparations.append(task)
        return task

    def task(self, task: Task) -> Task:
        """Run in the background, in one replica while the others stand by. If it raises, it is started again.

        Tools and reactions may run in another replica, so they share state with it through the log or the shelf.
        """
        self.tasks.append(task)
        return task

    def chore(self, task: Task) -> Task:
        """A task that every replica runs, for what is its own, such as an index in its memory."""
        self.chores.append(task)
        return task
