"""A sentence whose words are taken, one meaning at a time, until none is left."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import Stemmer
from rapidfuzz.distance import OSA

from sava.core.catalogue import Catalogue
from sava.core.config import Facility
from sava.core.reply import Focus
from sava.core.values import Lang

_TOKEN = re.compile(
    r"""(?P<time>\d{1,2}:\d\d(?::\d\d)?(?![\w:]))
      | (?P<name>[A-Za-z0-9_][A-Za-z0-9_\-.{}\[\]<>]*:[A-Za-z0-9_\-:.{}\[\]<>]*[A-Za-z0-9_}\]>])
      | (?P<quoted>"[^"]*"|«[^»]*»)
      | (?P<number>(?:(?<![\w.,])[-+−–])?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<word>[^\W\d_]+(?:'[a-z]+)?(?:\d+(?![.,]\d))?)
      | (?P<sign>[^\s,.;:!?()—–-])""",
    re.VERBOSE,
)
_STEMMERS = {True: Stemmer.Stemmer("english"), False: Stemmer.Stemmer("russian")}


class Token(NamedTuple):
    kind: str  # a group of _TOKEN
    text: str
    stem: str
    start: int
    end: int

    @property
    def number(self) -> float | None:
        return float(re.sub("[−–]", "-", self.text).replace(",", ".")) if self.kind == "number" else None


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    word = word.casefold().replace("ё", "е")
    return str(_STEMMERS[word.isascii()].stemWord(word)) if len(word) > 3 else word


def tokenize(text: str) -> tuple[Token, ...]:
    return tuple(Token(m.lastgroup or "", m[0], stem(m[0]), *m.span()) for m in _TOKEN.finditer(text))


def language_of(text: str, otherwise: Lang) -> Lang:
    """Names and units belong to no language, so "PK4 y?" keeps the conversation's."""
    if re.search("[а-яё]", text, re.IGNORECASE):
        return "ru"
    return "en" if re.search(r"(?<![\w:-])(?!.?kick|.?rad\b)[A-Za-z][a-z]{2,}(?![\w-]|:\S)", text) else otherwise


class Phrases:
    """Alternatives separated by `|`, in either language. They match in any inflection."""

    def __init__(self, *alternatives: str) -> None:
        phrases = {tokenize(phrase) for group in alternatives for phrase in group.split("|")} - {()}
        self._by_first: dict[str, list[tuple[str, ...]]] = {}
        for phrase in sorted(phrases, key=len, reverse=True):
            self._by_first.setdefault(phrase[0].stem, []).append(tuple(token.stem for token in phrase))
        self._long_words = [phrase[0] for phrase in phrases if len(phrase) == 1 and len(phrase[0].text) > 4]
        self._misspelt = lru_cache(maxsize=2000)(self._is_misspelt)

    def find(self, tokens: Sequence[Token], among: Collection[int] | None = None, typos: bool = True) -> range | None:
        """Where the first, and there the longest, phrase stands."""
        free = range(len(tokens)) if among is None else among
        for start in free:
            for phrase in self._by_first.get(tokens[start].stem, ()):
                span = range(start, start + len(phrase))
                if all(i in free and tokens[i].stem == word for i, word in zip(span, phrase, strict=True)):
                    return span
            if typos and self._misspelt(tokens[start].text):
                return range(start, start + 1)
        return None

    def _is_misspelt(self, word: str) -> bool:
        # Only slips of the fingers: a replaced letter too often makes another word.
        word = word.casefold()
        near = (known.text for known in self._long_words if OSA.distance(word, known.text) == 1)
        return any(word[0] == known[0] and (len(word) != len(known) or set(word) == set(known)) for known in near)


FILLER = Phrases(
    "the|a|an|of|in|on|at|for|to|and|with|please|me|my|us|now|its|all|plane|just|too|also|then",
    "в|во|на|по|у|и|а|с|со|для|мне|нам|пожалуйста|сейчас|все|всех|плоскости|теперь|еще|тоже|ка|давай",
)


@dataclass(frozen=True)
class World:
    """What words can refer to."""

    catalogue: Catalogue
    facility: Facility
    focus: Focus
    now: datetime


@dataclass
class Sentence:
    text: str
    lang: Lang
    world: World
    tokens: tuple[Token, ...]
    unread: dict[int, None] = field(repr=False)  # an ordered set of indices into `tokens`

    @classmethod
    def of(cls, text: str, lang: Lang, world: World) -> "Sentence":
        tokens = tokenize(text)
        return cls(text, lang, world, tokens, dict.fromkeys(range(len(tokens))))

    def copy(self) -> "Sentence":
        return replace(self, unread=dict(self.unread))

    def __iter__(self) -> Iterator[tuple[int, Token]]:
        """The tokens not yet taken."""
        return iter([(index, self.tokens[index]) for index in self.unread])

    def drop(self, *indices: int) -> None:
        for index in indices:
            self.unread.pop(index, None)

    def find(self, phrases: Phrases) -> range | None:
        return phrases.find(self.tokens, self.unread)

    def take(self, phrases: Phrases) -> range | None:
        """Take the first occurrence."""
        if span := self.find(phrases):
            self.drop(*span)
        return span

    def take_all(self, phrases: Phrases) -> bool:
        found = False
        while self.take(phrases):
            found = True
        return found

    def rest(self) -> str:
        """Take everything left, as it was typed."""
        indices = list(self.unread)
        self.unread.clear()
        return self.text[self.tokens[indices[0]].start : self.tokens[indices[-1]].end] if indices else ""

    def leftover(self) -> list[Token]:
        """The words that nothing accounted for."""
        return [token for index, token in self if not FILLER.find(self.tokens, (index,), typos=False)]
