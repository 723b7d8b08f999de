"""The language model: an optional, unreliable part. Its settings, its port, and the record of each call."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import Field

from sava.core.config import Setting
from sava.core.events import Event
from sava.core.values import Problem, Value


class ModelSettings(Setting):
    key = "model"
    url: str = Field(
        default="",
        pattern=r"^(https?://[^\s@?#]+)?$",
        description="An OpenAI-compatible server, such as http://127.0.0.1:8080/v1. Empty for no model.",
    )
    name: str = Field(default="", description="The model's name on that server; by default the only one it serves.")
    api_key: str = Field(default="", pattern="^[!-~]*$", repr=False, description="If the server asks for one.")
    window_tokens: int = Field(default=4096, ge=1024, description="The context that the server was started with.")
    answer_tokens: int = Field(default=500, ge=16, description="The longest answer; at most a quarter of the window.")
    vision: bool = Field(default=False, description="Whether the model takes images.")
    openai_reasoning: bool = Field(
        default=False, description="Whether it is a reasoning model of OpenAI's, which refuses the usual parameters."
    )
    seconds: float = Field(default=30, gt=0, le=120, description="The most time that one request spends on the model.")
    tokens: int = Field(default=30_000, ge=1024, description="The most tokens, in and out, for one request.")
    rounds: int = Field(default=4, ge=1, le=20, description="How often one request may go back to the model.")
    tool_calls: int = Field(default=6, ge=1, le=50, description="The most tools that the model calls for one request.")

    @property
    def room_for_answer(self) -> int:
        return min(self.answer_tokens, self.window_tokens // 4)


class Asked(Value):
    """A tool call as the model wrote it: any name, and any text for arguments."""

    tool: str
    arguments: str


class Image(NamedTuple):
    media_type: str
    content: bytes


class Message(NamedTuple):
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[tuple[str, Asked], ...] = ()  # an assistant's, each with an id
    answers: str = ""  # the id of the call that a tool's message answers
    image: Image | None = None
    # When room is short, "history" is left out oldest first, and then "material" is shortened.
    spare: Literal["history", "material"] | None = None


class Completion(Value):
    text: str = ""
    calls: tuple[Asked, ...] = ()
    cut_short: bool = False
    prompt_tokens: int = 0  # 0 if the server did not say
    answer_tokens: int = 0


class Model(Protocol):
    """Calls raise `Failed`, and are never retried."""

    async def names(self) -> list[str]:
        """The models that the server has."""

    async def complete(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]]) -> Completion: ...


class ModelCalled(Event):
    aggregate = "model.{id}"
    id: str
    purpose: str
    model: str
    seconds: float
    shortened: bool  # the prompt did not fit whole
    completion: Completion | None = None
    problem: Problem | None = None
