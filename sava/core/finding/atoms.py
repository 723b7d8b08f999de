"""A request's words, each recognised as a term, a number or a piece of grammar."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sava.core.finding import grammar
from sava.core.finding.index import Index
from sava.core.lexicon import Kind, key, pieces
from sava.core.words.tokens import meant

# By sound first, and then by look: ПК3 and РК3 are both PK3.
_LETTERS = "аa бb вvb гg дd еe зz иi кkcq лl мm нnh оo пp рrp сsc тt уuy фf хhx цc"
_LATIN = {letters[0]: letters[1:] for letters in _LETTERS.split()}
_PLURAL_ENDINGS = ("s", "ы", "ли", "ики", "лей", "ов", "ах", "ами")
_PLANE_LETTERS = {"h": "@horizontal", "v": "@vertical"}


class Word(NamedTuple):
    text: str
    token: int
    gap: str = " "  # what stands between it and the word before; "…" if that is a word that someone else took
    opens: bool = False  # only polite words stand before it, so it may be a verb


class Term(NamedTuple):
    name: str  # a concept, a plain word's key, or `=` and a pattern of names
    kind: Kind
    tokens: tuple[int, ...] = ()
    text: str = ""
    implied: bool = False  # it suggests, but does not insist, as "orbit" does pickups

    @property
    def plural(self) -> bool:
        word = self.text.casefold()
        return word.endswith(_PLURAL_ENDINGS) and not word.endswith(("ss", "us", "bias"))


@dataclass
class Atom:
    part: str  # "term", "cardinal", "ordinal", "unknown", "never", or a `grammar.Part`
    word: Word
    tokens: tuple[int, ...]
    terms: tuple[Term, ...] = ()
    value: int = 0


def atoms(words: list[Word], index: Index, free: bool) -> list[Atom]:
    """`free` is for a request that is about channels and nothing else, where bolder guesses do no harm."""
    lower = [word.text.casefold().replace("ё", "е").removesuffix("'s") for word in words]
    keys = [_key(word.text, plain, index, free) for word, plain in zip(words, lower, strict=True)]
    found: list[Atom] = []
    at = 0
    while at < len(words):
        word, end = words[at], next((i for i in range(at + 1, at + 5) if i < len(words) and _parted(words[i])), at + 5)
        length, meaning = index.lexicon.phrase_at(keys[:end], at)
        sizes = (size for size in (3, 2, 1) if tuple(lower[at : at + size]) in grammar.PARTS)
        size = min(next(sizes, 0), len(words) - at)
        number = _number(words, lower, at)
        numbered = at + 1 < len(words) and lower[at + 1].isdecimal()
        glued = numbered and words[at + 1].token == word.token
        if word.text.startswith("=") and len(word.text) > 1:
            atom = Atom("term", word, (), (Term(word.text, "device", text=word.text[1:]),))
        elif length > max(size, 1):
            atom = Atom("term", word, (), _terms(meaning, " ".join(lower[at : at + length]), index))
        elif free and not number and (spelt := _initials(lower[at:end], index)):
            length, atom = len(spelt), Atom("term", word, (), (Term(spelt, "word", text=spelt),))
        elif number:
            length, part, value = number
            atom = Atom(part, word, (), value=value)
        elif not free and _is_unit(words, at):
            atom = Atom("never", word, ())
        elif lower[at] in _PLANE_LETTERS and not glued:
            atom = Atom("term", word, (), _terms((_PLANE_LETTERS[lower[at]],), lower[at], index))
        elif free and at and lower[at] in index.name_words and _is_lettered(words[at - 1], word):
            atom = Atom("term", word, (), (Term(lower[at], "word", text=word.text),))
        elif size and not glued:
            length, atom = size, Atom(grammar.PARTS[tuple(lower[at : at + size])], word, ())
        elif not glued and (lower[at] in grammar.NEVER or (not free and word.opens and lower[at] in grammar.VERBS)):
            atom = Atom("never", word, ())
        else:
            text = _in_latin(word.text, index, keys) if numbered or word.text.isupper() else word.text
            terms = _terms(meaning, lower[at], index) or _plain(text, keys[at], index, numbered, glued, free)
            if glued and lower[at] in index.name_words:  # K1 and LA2 are spelt as in the names
                terms = (Term(lower[at], _kind(lower[at], index, glued), text=lower[at]),)
            atom = Atom("term" if terms else "unknown", word, (), terms)
        atom.tokens = tuple(word.token for word in words[at : at + length])
        atom.terms = tuple(term._replace(tokens=atom.tokens) for term in atom.terms)
        found.append(atom)
        at += length
    return found


def split(text: str, token: int, gap: str, opens: bool = False) -> Iterator[Word]:
    """One token's words: PK3 is two, and fastAvX three."""
    whole = "'" in text or grammar.UNITS.fullmatch(text.casefold())
    for place, piece in enumerate([text] if whole else pieces(text) or [text]):
        yield Word(piece, token, "" if place else gap, opens)


def _is_lettered(before: Word, word: Word) -> bool:
    """Cavity A, or cavity 7b."""
    return word.text == "A" or (word.text.casefold() in tuple("abcdef") and before.text.isdecimal() and not word.gap)


def _initials(words: list[str], index: Index) -> str:
    """The part of the names that these words spell out, as "coupled cavity linac" does CCL."""
    for size in (4, 3):
        own, short = words[:size], "".join(word[0] for word in words[:size])
        plain = all(len(word) > 2 and word not in grammar.NEVER and (word,) not in grammar.PARTS for word in own)
        if len(own) == size and plain and short in index.name_words and not index.reader.knows(short):
            return short if any(key(word) not in index for word in own) else ""
    return ""


def _is_unit(words: list[Word], at: int) -> bool:
    """The V of "to 5 V", and not that of "CL5 V"."""
    value = at > 0 and words[at - 1].text[-1].isdecimal() and (at < 2 or words[at - 2].token != words[at - 1].token)
    unit = words[at].text.casefold()
    return value and unit not in ("в", "а", "a") and bool(grammar.UNITS.fullmatch(unit))


def _parted(word: Word) -> bool:
    return word.gap.strip() in (",", ";", "…")


def _number(words: list[Word], lower: list[str], at: int) -> tuple[int, str, int] | None:
    after = lower[at + 1] if at + 1 < len(words) else ""
    if (value := grammar.ordinal(lower[at])) is not None:
        for tail in (["to", "last"], ["last"]):
            if lower[at + 1 : at + 1 + len(tail)] == tail and value > 1:
                return 1 + len(tail), "ordinal", -value
        return 1, "ordinal", value
    if lower[at] in ("last", "final"):
        return 1, "ordinal", -1
    if (value := grammar.cardinal(lower[at])) is None:
        return None
    if after in grammar.ORDINAL_ENDINGS and words[at + 1].gap in ("", "-"):
        return 2, "ordinal", value
    if value >= 20 and lower[at].isalpha():
        for part, ones in (("ordinal", grammar.ordinal(after)), ("cardinal", grammar.cardinal(after))):
            if ones and 0 < ones < 10:
                return 2, part, value + ones
    return 1, "cardinal", value


def _key(text: str, lower: str, index: Index, free: bool) -> str:
    """The word's key, or that of the known word that it misspells."""
    own = key(text.removesuffix("'s") or text)
    if own in index.lexicon.keys or own in index or lower in grammar.NEVER or (lower,) in grammar.PARTS:
        return own
    if slips := sorted(index.lexicon.keys.intersection(meant(lower))):
        return slips[0]
    if not free or len(own) <= 5:
        return own
    near = process.extractOne(own, index.vocabulary, scorer=OSA.distance, score_cutoff=1)
    return near[0] if near and near[0][0] == own[0] else own


def _terms(meaning: tuple[str, ...], text: str, index: Index) -> tuple[Term, ...]:
    kinds = [index.lexicon[name].kind for name in meaning]
    return tuple(
        Term(name, kind, text=text, implied=name == "@supply" or (kind == "device" and "quantity" in kinds))
        for name, kind in zip(meaning, kinds, strict=True)
    )


def _kind(word: str, index: Index, numbered: bool) -> Kind:
    meaning = index.lexicon.phrases.get((key(word),)) or index.lexicon.abbreviations.get(word, ())
    kinds = [index.lexicon[name].kind for name in meaning]
    if "device" in kinds or (numbered and not kinds):
        return "device"
    return "place" if numbered and "machine" in kinds else kinds[0] if kinds else "word"


def _in_latin(text: str, index: Index, keys: list[str]) -> str:
    """The part of the names that Cyrillic letters stand for. Of KL and CL, the one that the other words fit."""
    lower = text.casefold()
    if lower.isascii() or len(lower) > 4 or lower in index.name_words:
        return text
    spellings = map("".join, product(*(_LATIN.get(letter, letter) for letter in lower)))
    others = [name for _, _, meaning in index.lexicon.scan(keys) for name in meaning]
    fitting = [spelling for spelling in spellings if spelling in index.name_words]
    return max(fitting, key=lambda one: sum(bool(index.lead(one) & index.lead(o)) for o in others), default=text)


def _plain(text: str, stem: str, index: Index, numbered: bool, glued: bool, free: bool) -> tuple[Term, ...]:
    """A word that the lexicon does not spell out: a part of some names, a description's word, or an abbreviation."""
    lower = text.casefold()
    meaning = index.lexicon.abbreviations.get(lower) or index.lexicon.abbreviations.get(stem, ())
    if len(meaning) == 1 and index.lexicon[meaning[0]].kind in ("role", "plane"):
        return _terms(meaning, lower, index)
    for spelling in (lower, stem):
        if spelling in index.name_words:
            return (Term(spelling, _kind(spelling, index, glued or (numbered and len(lower) <= 3)), text=lower),)
    if meaning and (text[:2].isupper() or len(lower) > 2):
        present = tuple(name for name in meaning if name in index)
        return _terms(present or meaning[:1], lower, index)
    if stem in index or (free and index.abbreviating(lower)):
        return (Term(stem, "word", text=lower),)
    return ()
