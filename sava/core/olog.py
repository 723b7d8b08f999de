"""Mirroring the logbook to Phoebus Olog."""

from typing import NamedTuple, Protocol, Self

from pydantic import Field, SecretStr, model_validator

from sava.core.config import Setting
from sava.core.events import Event
from sava.core.reply import File
from sava.core.values import Problem


class OlogSettings(Setting):
    key = "olog"
    url: str = Field(default="", pattern="^(https?://.+)?$", description="Such as https://host:8181/Olog.")
    user: str = Field(default="", description="The account that will own the entries.")
    password: SecretStr = Field(default=SecretStr(""), description="That account's password.")
    logbook: str = Field(default="", description="An existing logbook of Olog's.")
    level: str = Field(default="Info", description="An existing level of Olog's.")
    timeout_s: float = Field(default=20, gt=0, le=300, description="How long publishing one entry may take.")
    retry_s: float = Field(default=30, gt=0, le=3600, description="The pause before a failed entry is tried again.")

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.url and not self.logbook:
            raise ValueError("give the logbook to publish to")
        return self


class OlogConnected(Event):
    """Entries from here on are mirrored."""

    aggregate = "mirroring"


class OlogEvent(Event):
    aggregate = "olog.{entry}"
    entry: int


class OlogSending(OlogEvent):
    """From here on Olog may hold the entry, so it is looked for there before it is sent again."""


class OlogFailed(OlogEvent):
    problem: Problem


class OlogPublished(OlogEvent):
    olog_id: int


class Post(NamedTuple):
    marker: str  # one word that no other entry has, since Olog has no idempotency key
    title: str
    text: str
    files: list[tuple[File, bytes]]
    reply_to: int | None


class Olog(Protocol):
    """Raises `Refused` if Olog will not take this post, and `Failed` if it can take none."""

    async def publish(self, post: Post, *, perhaps_there: bool) -> int:
        """The id of the one entry that holds the post."""

    async def logbooks(self) -> list[str]: ...
