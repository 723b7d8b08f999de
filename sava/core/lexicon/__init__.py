"""The words of accelerators in Russian and English, and the abbreviations in their channels' names.

An entry reads `concept < what it also is > what it is read for ~ what stands in where it is missing: spellings`.
Spellings in capitals are abbreviations: they may have several meanings, and yield to a description.
`a+b` spells two concepts at once, and an indented line continues an entry.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import Literal, NamedTuple

from pydantic import Field

from sava.core.config import Facility, Trait
from sava.core.lexicon import devices, signals
from sava.core.words.tokens import learn, stem, tokenize

Kind = Literal[
    "machine", "place", "system", "device", "qualifier", "vague", "plane", "quantity", "role", "aspect", "word"
]
TABLES: dict[Kind, str] = {
    "machine": devices.MACHINES,
    "place": devices.PLACES,
    "system": devices.SYSTEMS,
    "device": devices.DEVICES,
    "qualifier": devices.QUALIFIERS,
    "vague": devices.VAGUE,
    "plane": signals.PLANES,
    "quantity": signals.QUANTITIES,
    "role": signals.ROLES,
    "aspect": signals.ASPECTS,
}
GENERAL = frozenset(("@magnet", "@supply", "@pump"))  # devices that another device can be as well
HOLDERS = frozenset(("@cryomodule", "@undulator", "@tank"))  # other devices are numbered within these
# Parts that people name without their device: "raise the heater".
SELF_EVIDENT = frozenset(("@heater", "@bias", "@cathode", "@anode", "@grid", "@collector"))
# A stemmer would confuse these with a verb, or with each other.
_NOT_VERBS = (
    "setting reading measured measurement monitored powered commanded positive accelerating correction running polarity"
)
_UNSTEMMED = {word + ending: word for word in _NOT_VERBS.split() for ending in ("", "s")}
_PIECE = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")


class Words(Trait):
    key = "words"
    synonyms: tuple[str, ...] = Field(
        default=(), description="Groups of words, jargon and parts of names that mean the same, separated by `|`."
    )
    channels: dict[str, tuple[str, ...]] = Field(
        default={}, description="Patterns of channel names, by the words for them: a family, a section, a subsystem."
    )


class Concept(NamedTuple):
    kind: Kind
    spellings: tuple[str, ...] = ()
    implies: tuple[str, ...] = ()
    read_for: tuple[str, ...] = ()
    near: tuple[str, ...] = ()


@lru_cache(maxsize=50_000)
def key(word: str) -> str:
    """What all forms of a word share."""
    if word[-1] == "s" and len(word) > 2 and word[:-1].isupper():
        word = word[:-1]
    return _UNSTEMMED.get(word.casefold()) or stem(word)


def pieces(text: str) -> list[str]:
    """Words and numbers, however they are joined or cased."""
    return _PIECE.findall(text)


class Lexicon:
    """Concepts are written `@name`, so that they can share an index with plain words."""

    def __init__(self, synonyms: Sequence[str] = ()) -> None:
        self.concepts: dict[str, Concept] = {}
        self.phrases: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.abbreviations: dict[str, tuple[str, ...]] = {}
        for kind, table in TABLES.items():
            for entry in re.sub(r"\n +", "", table).strip().splitlines():
                self._enter(kind, *entry.split(": "))
        for group in synonyms:
            self._join([spelling.strip() for spelling in group.split("|") if pieces(spelling)])
        self._longest: dict[str, int] = {}
        for phrase in self.phrases:
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))
        spellings = (spelling for concept in self.concepts.values() for spelling in concept.spellings)
        self.words = {word.casefold() for spelling in spellings for word in pieces(spelling)}
        self.keys = {word for phrase in self.phrases for word in phrase}
        for token in tokenize(" ".join(self.words)):
            learn(token)  # so that a slip in it is seen through

    def _enter(self, kind: Kind, head: str, body: str) -> None:
        name, *links = head.split()
        meaning, spellings = tuple(f"@{part}" for part in name.split("+")), body.split("|")
        linked = {s: tuple(f"@{n}" for n in names.split(",")) for s, names in zip(links[::2], links[1::2], strict=True)}
        words = tuple(spelling for spelling in spellings if not spelling.isupper())
        self.concepts[f"@{name}"] = Concept(kind, words, *(linked.get(sign, ()) for sign in "<>~"))
        for spelling in spellings:
            if spelling.isupper():
                short = spelling.casefold()
                self.abbreviations[short] = tuple(dict.fromkeys((*self.abbreviations.get(short, ()), *meaning)))
            else:
                self._spell(spelling, meaning)

    def _join(self, spellings: list[str]) -> None:
        """A facility's group takes the meaning of its first spelling that has one."""
        if not spellings:
            return
        known = (self._whole(_keys(spelling)) for spelling in spellings)
        meaning = next(filter(None, known), (f"@@{spellings[0]}",))
        name = "@" + "+".join(part[1:] for part in meaning)
        concept = self.concepts.get(name, Concept("word"))
        self.concepts[name] = concept._replace(spellings=tuple(dict.fromkeys((*concept.spellings, *spellings))))
        for spelling in spellings:
            self._spell(spelling, meaning)

    def _spell(self, spelling: str, meaning: tuple[str, ...]) -> None:
        for keys in islice(product(*map(_stems, pieces(spelling))), 50):
            self.phrases.setdefault(keys, meaning)
        self.phrases[_keys(spelling)] = meaning

    def _whole(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        parts = [self.phrases.get((word,), ()) for word in keys]
        return self.phrases.get(keys) or (sum(parts, ()) if all(parts) else ())

    def phrase_at(self, keys: Sequence[str], start: int) -> tuple[int, tuple[str, ...]]:
        """The length and meaning of the longest phrase there; one word and no meaning if there is none."""
        for length in range(min(self._longest.get(keys[start], 0), len(keys) - start), 0, -1):
            if meaning := self.phrases.get(tuple(keys[start : start + length])):
                return length, meaning
        return 1, ()

    def scan(self, keys: Sequence[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        start = 0
        while start < len(keys):
            length, meaning = self.phrase_at(keys, start)
            yield start, start + length, meaning
            start += length

    def __getitem__(self, term: str) -> Concept:
        return self.concepts.get(term, _PLAIN)


_PLAIN = Concept("word")
lexicon = lru_cache(maxsize=4)(Lexicon)


def _keys(spelling: str) -> tuple[str, ...]:
    return tuple(map(key, pieces(spelling)))


def _stems(word: str) -> list[str]:
    """A stemmer parts some forms of a Russian noun: «канал» from «каналы», «пучок» from «пучка»."""
    forms = [word]
    if re.fullmatch("[а-я]{2,}[бвгджзклмнпрстфхцчш]", word):
        forms += [word + "ы", word + "а", word + "ом", re.sub("[ое]([кцл])$", r"\1", word) + "у"]
    elif re.fullmatch("[а-я]{2,}[ая]", word):
        forms += [word[:-1], re.sub("([шчж])ка$", r"\1ек", word), re.sub("ка$", "ок", word)]
    return list(dict.fromkeys(map(key, forms)))


def glossary(facility: Facility) -> list[tuple[str, ...]]:
    """Groups of words that mean the same, in both languages, the facility's own among them."""
    concepts = lexicon(facility[Words].synonyms).concepts.values()
    return [concept.spellings for concept in concepts if len(concept.spellings) > 1]
