"""TOML documents whose sections are declared beside the code that uses them."""

import tomllib
from difflib import get_close_matches
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar, cast

from pydantic import ValidationError

from sava.core.values import Refused, Value, first_cause


class Section(Value):
    """One `[key]` table. Every field has a default, so the table may be left out."""

    key: ClassVar[str]


class Setting(Section):
    """A section of `settings.toml`: how this installation runs. It may hold secrets, and never enters the log."""


class Trait(Section):
    """A section of the facility's description: what the machine is. It is kept in the log."""


class Document:
    kind: ClassVar[type[Section]]
    title: ClassVar[str]

    def __init__(self, toml: str = "") -> None:
        self.toml = toml

    @classmethod
    def checked(cls, toml: str) -> Self:
        document = cls(toml)
        _ = document._sections
        return document

    def _section(self, kind: type[Section]) -> Any:
        return self._sections.get(kind.key) or self._sections.setdefault(kind.key, kind())

    @cached_property
    def _sections(self) -> dict[str, Section]:
        kinds = {kind.key: kind for kind in self.kind.__subclasses__()}
        try:
            tables = tomllib.loads(self.toml.removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise self._unreadable(str(error)) from None
        sections = {}
        for key, table in tables.items():
            if key not in kinds:
                nearest = get_close_matches(key, kinds, n=1) or sorted(kinds)
                raise self._unreadable(f"{key}: unknown section (known: {', '.join(nearest)})")
            try:
                sections[key] = kinds[key].model_validate(table)
            except ValidationError as error:
                raise self._unreadable(f"[{key}] {first_cause(error)}") from None
        return sections

    def _unreadable(self, cause: str) -> Refused:
        return Refused("bad_file", en=f"Mistake in {self.title}: {cause}.", ru=f"Ошибка в {self.title}: {cause}.")


OneSetting = TypeVar("OneSetting", bound=Setting)
OneTrait = TypeVar("OneTrait", bound=Trait)


class Settings(Document):
    kind = Setting
    title = "settings.toml"

    def __getitem__(self, kind: type[OneSetting]) -> OneSetting:
        return cast(OneSetting, self._section(kind))


class Facility(Document):
    kind = Trait
    title = "the facility file"

    def __getitem__(self, kind: type[OneTrait]) -> OneTrait:
        return cast(OneTrait, self._section(kind))
