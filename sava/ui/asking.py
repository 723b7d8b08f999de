"""One request, as an interface hands it to the gateway."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints

from sava.core.reply import File, ToolCall
from sava.core.turns import LONGEST_REQUEST
from sava.core.values import Lang, Refused, Value

PATIENCE_S = 180
Key = Annotated[str, StringConstraints(min_length=1, max_length=200)]
LONGEST_NAME, DEEPEST_ARGS = 255, 16


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while nested := [one for one in level if isinstance(one, dict | list | tuple)]:
        depth += 1
        level = [inner for one in nested for inner in (one.values() if isinstance(one, dict) else one)]
    return depth


def _loggable(call: ToolCall) -> ToolCall:
    """A call is logged before its tool checks it, and JSON that is nested very deeply can't be read back."""
    if len(call.tool) > LONGEST_NAME:
        raise ValueError(f"a tool's name has at most {LONGEST_NAME} characters")
    if _depth(call.args) > DEEPEST_ARGS:
        raise ValueError(f"arguments are nested at most {DEEPEST_ARGS} deep")
    return call


def _uploaded(file: File) -> File:
    if max(len(file.name), len(file.media_type)) > LONGEST_NAME:
        raise ValueError(f"a file's name and type have at most {LONGEST_NAME} characters each")
    if not re.fullmatch("[0-9a-f]{64}", file.sha256):
        raise ValueError("give the sha256 that /api/files returned")
    return file


class Ask(Value):
    text: str = Field(default="", max_length=LONGEST_REQUEST)
    call: Annotated[ToolCall, AfterValidator(_loggable)] | None = Field(
        default=None, description="Call this tool, instead of understanding the text."
    )
    new: bool = Field(default=False, description="Start a fresh conversation.")
    aside: bool = Field(default=False, description="Keep it out of the conversation.")
    key: Key | None = Field(default=None, description="A repeat with the same key returns the first reply.")
    lang: Lang | None = Field(default=None, description="For when the text has no language of its own.")
    voice: bool = False
    files: tuple[Annotated[File, AfterValidator(_uploaded)], ...] = Field(default=(), max_length=10)


def key_reused() -> Refused:
    return Refused(
        "key_reused",
        en="That idempotency key was already used for another request.",
        ru="Этот ключ идемпотентности уже использован для другого запроса.",
    )
