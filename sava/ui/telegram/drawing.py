"""A reply as Telegram messages. Tables are marked by entities, not markup, so no text needs escaping."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sava.core.reply import MARKS, Block, File, Plot, Reply, Source, Table, plain
from sava.core.values import Lang, Text

LONGEST_MESSAGE = 4096
MOST_TABLES = 50  # in one message; Telegram drops formatting past 100 entities
SOURCES = Text(en="Sources:", ru="Источники:")


@dataclass
class Piece:
    """One message."""

    text: str = ""
    tables: tuple[tuple[int, int], ...] = ()  # the offset and length of each, in UTF-16 units


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def cut(text: str, most: int) -> str:
    """The longest beginning that has at most `most` UTF-16 units."""
    return text[:most].encode("utf-16-le")[: 2 * most].decode("utf-16-le", "ignore")


def blocks_of(reply: Reply) -> list[Block]:
    blocks = list(reply.blocks)
    if reply.machine and not reply.proposal:  # a proposal carries the mark in its own text
        lead = blocks.pop(0) if blocks and isinstance(blocks[0], str) else ""
        blocks.insert(0, f"{MARKS[reply.machine](reply.lang)} {lead}".rstrip())
    text = plain(blocks) if reply.sources else ""  # an answer from the documents names them itself
    if cited := [f"[{n}] {_cite(s, reply.lang)}" for n, s in enumerate(reply.sources, start=1) if s.source not in text]:
        blocks.append("\n".join(("", SOURCES(reply.lang), *cited)))
    return [*blocks, *(reply.proposal.blocks if reply.proposal else ())]


def _cite(source: Source, lang: Lang) -> str:
    page = f"{'с.' if lang == 'ru' else 'p.'} {source.page}" if source.page else ""
    return ", ".join(filter(None, (source.title or source.source, source.heading, page, source.date, source.url)))


def attachments(blocks: Iterable[Block]) -> list[Plot | File]:
    return [block for block in blocks if isinstance(block, Plot | File)]


def pieces(blocks: Iterable[Block]) -> list[Piece]:
    """All of the text, in at least one message."""
    made = [Piece()]
    for block in blocks:
        if not isinstance(block, str | Table):
            continue
        text = block if isinstance(block, str) else "\n".join(row[2:] for row in str(block).split("\n"))
        for part in _parts(text):
            last = made[-1]
            if last.text and (units(last.text) + 1 + units(part) > LONGEST_MESSAGE or len(last.tables) >= MOST_TABLES):
                made.append(last := Piece())
            last.text += "\n" * bool(last.text)
            if isinstance(block, Table):
                last.tables += ((units(last.text), units(part)),)
            last.text += part
    return made if made[0].text else [Piece("…")]


def _parts(text: str) -> Iterator[str]:
    """Cut at the end of a line, or failing that of a word."""
    while text:
        part = cut(text, LONGEST_MESSAGE)
        if len(part) < len(text):
            end = next((at for gap in "\n " if (at := part.rfind(gap)) > len(part) // 2), None)
            part = part if end is None else part[: end + 1]
        text = text[len(part) :]
        if part.strip():
            yield part.rstrip()
