"""Cutting text into tokens, and seeing through inflection, look-alike letters and slips of the fingers."""

import re
from functools import lru_cache
from typing import NamedTuple

import Stemmer
from rapidfuzz import process
from rapidfuzz.distance import OSA

_TOKEN = re.compile(
    r"""(?P<date>\d{4}-\d\d-\d\d(?:T(?=\d)|(?![\w:-]))|\d{1,2}\.\d{1,2}\.\d{4}(?!\d))
      | (?P<time>\d{1,2}:\d\d(?::\d\d)?(?:(?![\w]|:\w)|(?=[apAP][mM]\b)))
      | (?P<name>[A-Za-z0-9_][\w\-.{}\[\]<>]{0,120}+(?<![^!-~]):[A-Za-z0-9_\-:.{}\[\]<>]*[A-Za-z0-9_}\]>])
      | (?P<quoted>"[^"]*"|«[^«»]*»|“[^“”]*”)
      | (?P<number>(?:(?<![\w.,])[-+−–])?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<word>[^\W\d_]+(?:'[A-Za-z]+)?(?:\d++(?!\.\d)(?!(?<=\D0),\d))?)
      | (?P<sign>[^\s,.;:!?()—–-])""",
    re.VERBOSE,
)
_STEMMERS = {True: Stemmer.Stemmer("english"), False: Stemmer.Stemmer("russian")}
_CYRILLIC, _LATIN = "АВЕКМНОРСТХУаекорсху", "ABEKMHOPCTXYaekopcxy"
_TO_LATIN, _TO_CYRILLIC = str.maketrans(_CYRILLIC, _LATIN), str.maketrans(_LATIN, _CYRILLIC)
_CHANNEL_OR_WORD = re.compile(r"(?<![^\s,(])[\w.-]++:[\w:.-]+|[^\W\d_]+")
_SOUNDS_ALIKE = str.maketrans("", "", "aeiouyаеиоуыэюяшщ")
_UNSTRESSED = str.maketrans("оэе", "аии")
# Backticks, the ending of "CL1's", and quotes around a channel's name, unless it is a value after "to".
_DRESSING = re.compile(r"""`|(?<=\d)'s\b|(?<!to )(?<![=в] )(?<!=)["«]([A-Za-z][\w.-]{0,120}:[\w:.-]{1,120})["»]""")
_AXIS = re.compile(r"\b[уУ](?=[.,?!]| ?$)")  # with nothing after it, «у» is no preposition
# The stemmer takes these nouns for a past tense, «следующий» for «следи», «мониторь» for «монитор»,
# «четверть» for «четвёртый» and «может» for «можете».
_OWN_STEMS = re.compile(
    "(канал|сигнал|журнал|интервал)а?|(следующ).*|(мониторь|монитори).{0,2}|(четверть)ю?|(треть|можете)"
)
# As people type in a hurry, and the word that rules know.
_HURRIED = {
    "gimme": "give", "lemme": "let", "wanna": "want", "gotta": "need", "chk": "check", "hows": "how's",
    "wheres": "where's", "whos": "who's", "скока": "сколько", "скоко": "сколько", "сколь": "сколько", "шо": "что",
    "ща": "сейчас", "счас": "сейчас", "щас": "сейчас", "седня": "сегодня", "ниче": "ничего",
}  # fmt: skip
_HAS_LATIN = re.compile("[A-Za-z]").search

# Every word that some rule knows, with its stem. A known word is never taken for a slip.
_KNOWN: dict[str, str] = {}
_KNOWN_STEMS: set[str] = set()


class Token(NamedTuple):
    kind: str  # a group of _TOKEN, or "text" for the unexamined middle of a very long request
    text: str
    stem: str
    start: int
    end: int

    @property
    def number(self) -> float | None:
        return float(re.sub("[−–]", "-", self.text).replace(",", ".")) if self.kind == "number" else None

    @property
    def word(self) -> str:
        return self.text.casefold().replace("ё", "е")


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    word = word.casefold().replace("ё", "е")
    if own := _OWN_STEMS.fullmatch(word):
        return "монитори" if own[3] else own[own.lastindex or 0]
    return str(_STEMMERS[word.isascii()].stemWord(word)) if 3 < len(word) < 40 else word


def tokenize(text: str) -> tuple[Token, ...]:
    """Every change to the text keeps its length, so that spans point into what was typed."""
    text = _DRESSING.sub(lambda found: f" {found[1]} " if found[1] else " " * len(found[0]), text.replace("’", "'"))
    if not text.isascii():
        text = _AXIS.sub("y", text)
        text = _CHANNEL_OR_WORD.sub(_in_one_alphabet, text) if _HAS_LATIN(text) else text
    return tuple(Token(m.lastgroup or "", m[0], stem(m[0]), *m.span()) for m in _TOKEN.finditer(text))


def _in_one_alphabet(match: re.Match[str]) -> str:
    word = match[0]
    if word.isascii() or not _HAS_LATIN(word):
        return word
    if (latin := word.translate(_TO_LATIN)).isascii():
        return latin
    return word if _HAS_LATIN(cyrillic := word.translate(_TO_CYRILLIC)) else cyrillic


def learn(token: Token) -> None:
    if token.kind == "word" and token.word not in _KNOWN:
        _KNOWN[token.word] = token.stem
        _KNOWN_STEMS.add(token.stem)
        meant.cache_clear()


@lru_cache(maxsize=20_000)
def meant(typed: str) -> frozenset[str]:
    """The stems that a word may stand for: its own, and those of known words that it misspells."""
    word, own = typed.casefold().replace("ё", "е"), stem(typed)
    if word in _HURRIED:
        return frozenset((own, stem(_HURRIED[word])))
    if own in _KNOWN_STEMS or not 2 < len(word) < 30 or not word.isalpha():
        return frozenset((own,))
    near = process.extract(word, _KNOWN.keys(), scorer=OSA.distance, score_cutoff=1 if word.isascii() else 4, limit=30)
    return frozenset((own, *(_KNOWN[known] for known, *_ in near if _is_slip(word, known))))


def _is_slip(word: str, known: str) -> bool:
    root = _KNOWN[known]
    # A Russian word may be misspelt in another case than the known one, so try the root with the typed endings.
    endings = () if word.isascii() or len(root) < 5 else (word[-size:] for size in (1, 2, 3))
    for form in (known, *(root + ending for ending in endings if stem(root + ending) == root)):
        if word[0].translate(_UNSTRESSED) == form[0].translate(_UNSTRESSED) and OSA.distance(word, form) == 1:
            # In a short word, another consonant too often makes another word; swapped or doubled ones seldom do.
            by_ear = len(word) == len(form) and word.translate(_SOUNDS_ALIKE) == form.translate(_SOUNDS_ALIKE)
            stutter = len(word) >= len(form) and set(word) == set(form)
            shortest = 3 if stutter else 5 if len(word) != len(form) else 6 if by_ear else 7
            if len(form) >= shortest:
                return True
    return False
