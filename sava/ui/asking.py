"""One request, as an interface hands it to the gateway."""

from typing import Annotated

from pydantic import Field, StringConstraints

from sava.core.reply import File, ToolCall
from sava.core.turns import LONGEST_REQUEST
from sava.core.values import Lang, Refused, Value

PATIENCE_S = 180
Key = Annotated[str, StringConstraints(min_length=1, max_length=200)]


class Ask(Value):
    text: str = Field(default="", max_length=LONGEST_REQUEST)
    call: ToolCall | None = Field(default=None, description="Call this tool, instead of understanding the text.")
    new: bool = Field(default=False, description="Start a fresh conversation.")
    aside: bool = Field(default=False, description="Keep it out of the conversation.")
    key: Key | None = Field(default=None, description="A repeat with the same key returns the first reply.")
    lang: Lang | None = Field(default=None, description="For when the text has no language of its own.")
    voice: bool = False
    files: tuple[File, ...] = Field(default=(), max_length=10)


def key_reused() -> Refused:
    return Refused(
        "key_reused",
        en="That idempotency key was already used for another request.",
        ru="Этот ключ идемпотентности уже использован для другого запроса.",
    )
