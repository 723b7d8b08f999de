"""The small values that everything else is made of."""

import hashlib
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

Lang = Literal["en", "ru"]
LANGS: tuple[Lang, ...] = ("en", "ru")
MachineKind = Literal["twin", "real", "practice"]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Text(Value):
    """The same words in both languages; the edge picks one."""

    en: str
    ru: str

    def __call__(self, lang: Lang) -> str:
        return self.ru if lang == "ru" else self.en

    @classmethod
    def same(cls, words: str) -> "Text":
        return cls(en=words, ru=words)


class Problem(Text):
    code: str


class Trouble(Exception):
    """An expected end of a request, worded for a person. It is never retried."""

    def __init__(self, code: str, *, en: str, ru: str) -> None:
        super().__init__(en)
        self.problem = Problem(code=code, en=en, ru=ru)


class Refused(Trouble):
    """SAVA will not do it."""


class Failed(Trouble):
    """SAVA could not do it."""


class Unclear(Trouble):
    """SAVA needs an answer first; the text is the question."""


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def first_cause(error: ValidationError) -> str:
    # A misspelt key also makes the right one missing; the misspelling is the cause.
    cause = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
    message = "unknown key" if cause["type"] == "extra_forbidden" else cause["msg"].removeprefix("Value error, ")
    place = ".".join(map(str, cause["loc"]))
    return f"{place}: {message}" if place else message
