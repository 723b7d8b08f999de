"""Cutting a document into chunks of whole sentences, each within one heading and one page."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from sava.core.documents import Content

# Part of the index's signature: raise it with any change to chunks, terms or stored vectors.
RULES = "1"
CHUNK_CHARACTERS = 1900  # about 500 tokens
SHORTEST_SENTENCE, LONGEST_SENTENCE = 30, 500
_BREAK = re.compile(r"\s*\n\s*|(?<=[.!?…])(?<!\b\w\.)\s+(?=[«\"(]?[A-ZА-ЯЁ])")
Span = tuple[int, int]


class Chunk(NamedTuple):
    section: int
    start: int  # in its section's text
    title: str
    heading: str
    page: int | None
    text: str
    version: str = ""  # its document's
    meaning: bytes = b""  # see `sava.corpus.meaning`; empty until it is embedded

    @property
    def context(self) -> str:
        """Its title and heading, where they are words and not a file's number."""
        return ". ".join(part for part in (self.title, self.heading) if re.search(r"[^\W\d_]{3}", part))

    @property
    def wording(self) -> str:
        return f"{self.context}\n{self.text}"


def sentences(text: str) -> list[Span]:
    """Scraps, such as lines of code, are joined, and what runs on is cut."""
    spans: list[Span] = []
    for start, end in _pieces(text):
        if spans and spans[-1][1] - spans[-1][0] < SHORTEST_SENTENCE:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _pieces(text: str) -> Iterator[Span]:
    start = 0
    for end, following in [*(gap.span() for gap in _BREAK.finditer(text)), (len(text), 0)]:
        while end - start > LONGEST_SENTENCE:
            cut = text.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE)
            yield start, cut if cut > 0 else start + LONGEST_SENTENCE
            start = cut + 1 if cut > 0 else start + LONGEST_SENTENCE
        if end > start:
            yield start, end
        start = following


def chunk(content: Content) -> list[Chunk]:
    chunks = []
    for number, section in enumerate(content.sections):
        # Even shares, so that no stub is left at the end.
        share = len(section.text) / max(1, math.ceil(len(section.text) / CHUNK_CHARACTERS))
        parts: dict[int, Span] = {}
        for start, end in sentences(section.text):
            part = int((start + end) / 2 / share)
            parts[part] = parts.get(part, (start, end))[0], end
        for start, end in parts.values():
            chunks.append(Chunk(number, start, content.title, section.heading, section.page, section.text[start:end]))
    return chunks
