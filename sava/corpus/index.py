"""What an index must do. It only gathers candidates, so every index ranks alike."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from sava.corpus.chunking import Chunk
from sava.corpus.meaning import Floats

BY_MEANING, BY_WORDS = 40, 25


class Shard(NamedTuple):
    """One version of one document."""

    version: str
    embedded: bool
    chunks: Sequence[Chunk]


class Index(Protocol):
    def held(self) -> dict[str, bool]:
        """The versions that it holds whole, and whether each is embedded."""

    def put(self, shards: Sequence[Shard]) -> None:
        """Each replaces what was held of its version. After `Failed`, none is held in part."""

    def remove(self, versions: Collection[str]) -> None: ...

    def frequencies(self, terms: Sequence[str]) -> tuple[int, list[int]]:
        """How many chunks there are, and how many of them hold each term."""

    def candidates(
        self, terms: Mapping[str, float], vector: Floats | None, among: Collection[str] | None
    ) -> list[Chunk]:
        """The best chunks by BM25 over the weighted terms, and the nearest to the vector, in the versions `among`."""


def dump(chunk: Chunk) -> bytes:
    return json.dumps(chunk[:-1], ensure_ascii=False).encode() + b"\0" + chunk.meaning


def load(stored: bytes) -> Chunk:
    fields, _, meaning = stored.partition(b"\0")
    return Chunk._make([*json.loads(fields), meaning])
