"""Places whose documents SAVA keeps in step with: folders, Confluence spaces and Jira projects."""

from datetime import datetime
from typing import NamedTuple, Protocol

from sava.core.values import Problem, Value

FEED_STATES = "documents.feed"  # the shelf's prefix for each `FeedState`


class Listed(NamedTuple):
    id: str
    source: str
    stamp: str


class Fetched(NamedTuple):
    name: str  # its ending tells how to read it
    file: bytes
    updated: str
    is_original: bool = False  # the file itself is worth keeping


class Feed(Protocol):
    """Calls raise `Failed` when the place can't be read."""

    name: str
    base: str
    period_s: float

    async def listing(self) -> list[Listed]:
        """Everything that is there, or an error: never a part."""

    async def fetch(self, id: str) -> Fetched | None:
        """None if it is gone. Raises `Refused` if only this one can't be read."""


class Feeds(list[Feed]):
    """Those that the settings name."""


class FeedState(Value):
    name: str
    at: datetime
    problem: Problem | None = None
    unread: dict[str, Problem] = {}  # by source
