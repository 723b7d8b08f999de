"""A sentence whose words are taken, one meaning at a time, until none is left."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain

from sava.core.catalogue import Catalogue
from sava.core.config import Facility
from sava.core.reply import Focus
from sava.core.values import Lang
from sava.core.words.tokens import Token, learn, meant, stem, tokenize

__all__ = ["FILLER", "Phrases", "Sentence", "Token", "World", "language_of", "stem", "tokenize"]

# Of a longer request, such as a pasted note, only the beginning and the end are examined.
MOST_WORDS, HEAD, TAIL = 400, 60, 20
_CHUNK = re.compile(r"[^\s,;=?!()\"«»]{0,120}[^\s,;=?!()\"«».]")
_LIKE_A_NAME = re.compile(r"(?=.*_|[A-Z]{2}.*[\d.-])[A-Za-z][\w.-]+", re.ASCII)


def language_of(text: str, otherwise: Lang) -> Lang:
    """Names and units belong to no language, so "PK4 y?" keeps the conversation's."""
    if re.search(r"(?<![a-zа-яё])[а-яё]++(?![a-z])", text, re.IGNORECASE):
        return "ru"
    return "en" if re.search(r"(?<![\w:-])(?!.?kick|.?rad\b)[A-Za-z][a-z]{2,}(?![\w-]|:\S)", text) else otherwise


class Phrases:
    """Alternatives separated by `|`, in either language. They match in any inflection, and with a slip."""

    def __init__(self, *alternatives: str) -> None:
        written = [phrase for group in alternatives for phrase in group.split("|")]
        # A last «у» is read as the axis y. Alone it is the preposition, and in «по у» it may be typed mid-sentence.
        written = [
            *(f"{phrase} ;" for phrase in written if f" {phrase}".endswith(" у")),
            *(p for p in written if p != "у"),
        ]
        phrases = set(map(tokenize, written)) - {()}
        self.by_first: dict[str, list[tuple[str, ...]]] = {}
        for phrase in phrases:
            self.by_first.setdefault(phrase[0].stem, []).append(tuple(token.stem for token in phrase))
            for token in phrase:
                learn(token)
        self.firsts = frozenset(self.by_first)

    def find(self, tokens: Sequence[Token], among: Collection[int] | None = None, typos: bool = True) -> range | None:
        """Where the first, and there the longest, phrase stands."""
        stems = [meant(token.text) if typos else frozenset((token.stem,)) for token in tokens]
        return next(self.spans(stems, range(len(tokens)) if among is None else among), None)

    def spans(self, stems: Sequence[frozenset[str]], free: Collection[int]) -> Iterator[range]:
        firsts, end = self.firsts, 0
        for start in free:
            if start >= end and not firsts.isdisjoint(stems[start]):
                for first in firsts & stems[start]:
                    for phrase in self.by_first[first]:
                        if all(i in free and word in stems[i] for i, word in enumerate(phrase, start)):
                            end = max(end, start + len(phrase))
                if end > start:
                    yield range(start, end)


FILLER = Phrases(
    "the|a|an|of|in|on|at|for|to|and|with|please|me|my|us|our|now|its|all|plane|just|too|also|then",
    "в|во|на|по|у|и|а|с|со|для|мне|нам|пожалуйста|сейчас|все|всех|всем|плоскости|теперь|еще|тоже|ка|давай|давайте",
)


@dataclass(frozen=True)
class World:
    """What words can refer to."""

    catalogue: Catalogue
    facility: Facility
    focus: Focus
    now: datetime
    snapshots: tuple[str, ...] = ()  # their names


@dataclass
class Sentence:
    text: str
    lang: Lang
    world: World
    tokens: tuple[Token, ...]
    unread: dict[int, None] = field(repr=False)  # an ordered set of indices into `tokens`
    stems: tuple[frozenset[str], ...] = field(repr=False)  # what each token may stand for
    every_stem: frozenset[str] = field(repr=False)
    idle: frozenset[int] = frozenset()  # polite words: a rule may take them, but need not
    quoted: bool = False  # `rest` passed words on without understanding them

    @classmethod
    def of(cls, text: str, lang: Lang, world: World) -> "Sentence":
        tokens = _abridged(_with_names(text, tokenize(text), world.catalogue))
        stems = tuple(meant(token.text) if token.kind == "word" else frozenset((token.stem,)) for token in tokens)
        return cls(text, lang, world, tokens, dict.fromkeys(range(len(tokens))), stems, frozenset(chain(*stems)))

    def copy(self) -> "Sentence":
        return self.only(self.unread)

    def only(self, indices: Iterable[int]) -> "Sentence":
        """A copy in which just these tokens are unread."""
        unread = dict.fromkeys(indices)
        return Sentence(self.text, self.lang, self.world, self.tokens, unread, self.stems, self.every_stem, self.idle)

    def __iter__(self) -> Iterator[tuple[int, Token]]:
        """The tokens not yet taken."""
        return iter([(index, self.tokens[index]) for index in self.unread])

    def word(self, index: int) -> str:
        """The token there in lower case, or "" if it is taken or there is none."""
        return self.tokens[index].word if index in self.unread else ""

    def gap(self, index: int) -> str:
        """The punctuation just before a token."""
        start = self.tokens[index].start if index < len(self.tokens) else len(self.text)
        return self.text[self.tokens[index - 1].end if index else 0 : start].strip()

    def drop(self, *indices: int) -> None:
        for index in indices:
            self.unread.pop(index, None)

    def find(self, phrases: Phrases) -> range | None:
        if phrases.firsts.isdisjoint(self.every_stem):
            return None
        return next(phrases.spans(self.stems, self.unread), None)

    def find_all(self, phrases: Phrases) -> list[range]:
        return [] if phrases.firsts.isdisjoint(self.every_stem) else list(phrases.spans(self.stems, self.unread))

    def take(self, phrases: Phrases) -> range | None:
        """Take the first occurrence."""
        if span := self.find(phrases):
            self.drop(*span)
        return span

    def take_all(self, phrases: Phrases) -> bool:
        if spans := self.find_all(phrases):
            self.drop(*chain(*spans))
        return bool(spans)

    def rest(self) -> str:
        """Take everything left, as it was typed."""
        indices = list(self.unread)
        self.quoted = bool(self.leftover())
        self.unread.clear()
        return self.text[self.tokens[indices[0]].start : self.tokens[indices[-1]].end] if indices else ""

    def leftover(self) -> list[Token]:
        """The words that nothing accounted for."""
        return [
            token for index, token in self if FILLER.firsts.isdisjoint(self.stems[index]) and index not in self.idle
        ]


def _with_names(text: str, tokens: tuple[Token, ...], catalogue: Catalogue) -> tuple[Token, ...]:
    """A catalogued name is one token even without a colon. With no catalogue, so is whatever looks like a name."""
    known = catalogue.channels
    names = [
        Token("name", m[0], m[0].casefold(), *m.span())
        for m in _CHUNK.finditer(text, 0, 20_000)
        if ":" not in m[0] and (m[0] in known if known else _LIKE_A_NAME.fullmatch(m[0])) and not _is_plain(m[0])
    ]
    if not names:
        return tokens
    covered = {place for name in names for place in range(name.start, name.end)}
    return tuple(sorted((*names, *(t for t in tokens if t.start not in covered)), key=lambda token: token.start))


def _is_plain(word: str) -> bool:
    return word.isalpha() and (len(word) == 1 or word[1:].islower())


def _abridged(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
    if len(tokens) <= MOST_WORDS or sum(token.kind != "name" for token in tokens) <= MOST_WORDS:
        return tokens
    return (*tokens[:HEAD], Token("text", "…", "…", tokens[HEAD].start, tokens[-TAIL - 1].end), *tokens[-TAIL:])
