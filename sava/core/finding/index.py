"""The catalogue, arranged for finding. A set of channels is an integer with one bit for each."""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.facility import Orbit
from sava.core.finding.meaning import Reader
from sava.core.globs import matching
from sava.core.lexicon import GENERAL, Lexicon, Words, key, lexicon, pieces

_DIGITS = re.compile(r"\d+")
ADDRESS_BASE = 50_000


class Index:
    """Channels that differ only in their numbers share a shape, and each shape is read once."""

    def __init__(self, channels: Sequence[Channel], words: Lexicon, first_line: str = "") -> None:
        self.channels, self.lexicon, self.reader = channels, words, Reader(words)
        self.everything = (1 << len(channels)) - 1
        self.gists: list[tuple[tuple[str, ...], tuple[str, ...]]] = []  # of each shape's name and description
        self._lead: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._aside: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._label_ids: dict[frozenset[str], int] = {}
        self.name_words: set[str] = set()
        self._read_all()
        self.main = self._bits(np.array([channel.main for channel in channels], dtype=bool))
        self.lead = lru_cache(maxsize=500)(lambda term: self.of_shapes(self._lead.get(term, ())))
        self.aside = lru_cache(maxsize=200)(lambda term: self.of_shapes(self._aside.get(term, ())))
        self.numbered = lru_cache(maxsize=100)(self._numbered)
        self.abbreviated = lru_cache(maxsize=200)(self._abbreviated)
        self.answers: dict[Any, Any] = {}
        self.like = lru_cache(maxsize=20)(self._like)
        self.first_line = words.phrases.get(tuple(map(key, pieces(first_line))), ())
        present = {name: concept for name, concept in words.concepts.items() if name in self._lead}
        self.aspects = [name for name, concept in present.items() if concept.kind == "aspect"]
        self.quantities = [name for name, concept in present.items() if concept.kind == "quantity"]
        self.machines = [name for name, concept in present.items() if concept.kind == "machine"]
        self.devices = [name for name, c in present.items() if c.kind == "device" and name not in GENERAL]
        self.read_for = {name: c.read_for for name, c in present.items() if c.kind == "device" and c.read_for}

    def _read_all(self) -> None:
        shapes: dict[tuple[str, str, str], tuple[int, list[int], int]] = {}
        shape_of, values, labels, counts, in_name = (array("q") for _ in range(5))
        for channel in self.channels:
            device = "" if channel.device in channel.name else channel.device
            text = f"{device} {channel.description}" if device else channel.description
            form = _DIGITS.sub("0", channel.name), _DIGITS.sub("0", text), channel.keywords
            if form not in shapes:
                shapes[form] = len(shapes), self._read(channel.name, text, channel.keywords), form[0].count("0")
            shape, own_labels, named = shapes[form]
            shape_of.append(shape)
            values.extend(
                [int(digits[-15:]) for digits in _DIGITS.findall(f"{channel.name} {text} {channel.keywords}")]
            )
            labels.extend(own_labels)
            counts.append(len(own_labels))
            in_name.append(named)
        self.shape_of, self._values, self._labels = np.array(shape_of), np.array(values), np.array(labels)
        self._owner = np.repeat(np.arange(len(counts)), counts)
        self._starts = np.cumsum(counts) - counts if counts else np.array(counts)
        self._place = np.arange(len(values)) - self._starts[self._owner]
        self._outer_place, self._own_place = self._varying(np.array(in_name))

    def _read(self, name: str, text: str, keywords: str) -> list[int]:
        meaning = self.reader.read(name, text, keywords)
        for postings, terms in ((self._lead, meaning.lead), (self._aside, meaning.aside)):
            for term in terms:
                postings[term].append(len(self.gists))
        self.gists.append((tuple(meaning.named), tuple(meaning.told)))
        self.name_words.update(meaning.name_words)
        return [self._label_ids.setdefault(label, len(self._label_ids)) for label in meaning.labels]

    def _varying(self, in_name: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The first and last of a name's numbers that vary: its place's and its device's, and not the 1 of K1."""
        _, firsts = np.unique(self.shape_of, return_index=True)
        self._models = firsts
        model = self._starts[firsts[self.shape_of[self._owner]]] + self._place
        varies = (self._values != self._values[model]) & (self._place < in_name[self._owner])
        last = np.full(len(firsts), -1)
        np.maximum.at(last, self.shape_of[self._owner[varies]], self._place[varies])
        first = np.full(len(firsts), 999)
        np.minimum.at(first, self.shape_of[self._owner[varies]], self._place[varies])
        outer, own = first[self.shape_of], last[self.shape_of]
        return np.where(outer < own, outer, 0), np.where(own >= 0, own, np.maximum(in_name - 1, 0))

    def warmed(self) -> "Index":
        """With all that the first search would otherwise wait for."""
        _ = self.vocabulary, self.position, self._unexplained, self._folded, self._short_names, self._numbers_device
        return self

    def __contains__(self, term: str) -> bool:
        return term in self._lead or term in self._aside

    @cached_property
    def vocabulary(self) -> list[str]:
        """The words that a misspelt one may be."""
        return sorted(
            word for word in {*self._lead, *self._aside, *self.lexicon.words} if len(word) > 3 and word.isalpha()
        )

    @cached_property
    def position(self) -> dict[str, int]:
        return {channel.name: place for place, channel in enumerate(self.channels)}

    @cached_property
    def _unexplained(self) -> dict[str, list[str]]:
        """The parts of names that the lexicon does not know, by their first letter."""
        words = defaultdict(list)
        for word in self.name_words:
            if 2 < len(word) < 9 and not self.reader.knows(word):
                words[word[0]].append(word)
        return words

    def abbreviating(self, word: str) -> list[str]:
        """The parts of names that may be short for the word, as CORON and CRN are for corona."""
        return [short for short in self._unexplained.get(word[0], ()) if _abbreviates(short, word)]

    def _abbreviated(self, spellings: tuple[str, ...]) -> int:
        return self.any_of(short for spelling in spellings if spelling for short in self.abbreviating(spelling))

    def _like(self, pattern: str) -> int:
        """The channels with this in their names, between separators; `*` stands for anything."""
        body = re.escape(pattern.casefold()).replace(r"\*", ".*")
        fits = re.compile(rf"(?<![a-z0-9]){body}(?![a-z0-9])").search
        longest = max(pattern.casefold().split("*"), key=len)
        return self.of_places([at for at, name in enumerate(self._folded) if longest in name and fits(name)])

    @cached_property
    def _folded(self) -> list[str]:
        return [channel.name.casefold() for channel in self.channels]

    def _bits(self, mask: NDArray[Any]) -> int:
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    def of_shapes(self, shapes: Collection[int]) -> int:
        if not len(shapes):
            return 0
        mask = np.zeros(len(self.gists), dtype=bool)
        mask[np.asarray(shapes)] = True
        return self._bits(mask[self.shape_of])

    def of_places(self, places: Sequence[int] | NDArray[Any]) -> int:
        mask = np.zeros(len(self.channels), dtype=bool)
        mask[np.asarray(places, dtype=int)] = True
        return self._bits(mask)

    def of_names(self, names: Iterable[str]) -> int:
        return self.of_places([self.position[name] for name in names if name in self.position])

    def places(self, bits: int) -> NDArray[Any]:
        packed = np.frombuffer(bits.to_bytes(len(self.channels) // 8 + 1, "little"), dtype=np.uint8)
        return np.unpackbits(packed, bitorder="little").view(bool).nonzero()[0]

    def names(self, bits: int) -> list[str]:
        return [self.channels[place].name for place in self.places(bits).tolist()]

    def any_of(self, terms: Iterable[str]) -> int:
        bits = 0
        for term in terms:
            bits |= self.lead(term)
        return bits

    def _numbered(self, spans: tuple[tuple[int, int], ...], label: frozenset[str]) -> tuple[int, int, int, int]:
        """Channels with such a number: after the label, as their device's own, as their place's, and anywhere."""
        mask = np.zeros(len(self._values), dtype=bool)
        for low, high in spans:
            mask |= (self._values >= low) & (self._values <= high)
        hits = mask.nonzero()[0]
        owners, labelled = self._owner[hits], np.array([not label.isdisjoint(own) for own in self._label_ids], bool)
        places, own = self._place[hits], self._own_place[owners]
        outer = (places == self._outer_place[owners]) & ~self._numbers_device[self._labels[hits]]
        return (
            self.of_places(owners[labelled[self._labels[hits]]]),
            self.of_places(owners[places == own]),
            self.of_places(owners[outer]),
            self.of_places(owners),
        )

    @cached_property
    def _numbers_device(self) -> NDArray[Any]:
        """For each label: the 3 of BTS:HCM3 is a corrector's number, and no sector's."""
        return np.array([any(self.lexicon[term].kind == "device" for term in label) for label in self._label_ids], bool)

    def addresses(self, places: NDArray[Any]) -> NDArray[Any]:
        """For each channel, one number that sorts as its name's numbers do, up to its device's own."""
        address = np.zeros(len(places), dtype=np.int64)
        if len(self._values):
            starts, own = self._starts[places], self._own_place[places]
            for back in (3, 2, 1, 0):
                at = np.clip(starts + own - back, 0, len(self._values) - 1)
                mine = (own >= back) & (self._owner[at] == places)
                address = address * ADDRESS_BASE + np.where(mine, self._values[at] % ADDRESS_BASE, 0)
        return address

    def outer_numbers(self, places: NDArray[Any]) -> NDArray[Any]:
        """Each channel's sector, as far as its name's numbers tell."""
        if not len(self._values):
            return np.zeros(len(places), dtype=int)
        return np.asarray(
            self._values[np.minimum(self._starts[places] + self._outer_place[places], len(self._values) - 1)]
        )

    def called(self, letters: str, spans: tuple[tuple[int, int], ...]) -> int:
        """The devices that the catalogue calls exactly so, as OTR2 and not OTRS2."""
        known = self._short_names.get(letters, ())
        return self.of_places([place for number, place in known if any(low <= number <= high for low, high in spans)])

    @cached_property
    def _short_names(self) -> dict[str, list[tuple[int, int]]]:
        names = defaultdict(list)
        for place, channel in enumerate(self.channels):
            if channel.device and (match := re.fullmatch(r"([a-z]+)[-_]?(\d{1,9})", channel.device.casefold())):
                names[match[1]].append((int(match[2]), place))
        return names

    def family_of(self, shape: int) -> str:
        return _DIGITS.sub("0", self.stem(self._models[shape]))

    def kin(self, bits: int) -> int:
        """All channels of the same devices."""
        devices = {self._devices[place] for place in self.places(bits).tolist()}
        return self.of_places([place for place, device in enumerate(self._devices) if device in devices])

    @cached_property
    def _devices(self) -> list[str]:
        return [channel.device or self.stem(place) for place, channel in enumerate(self.channels)]

    def stem(self, place: int) -> str:
        """What the names of all of a device's channels begin with."""
        channel = self.channels[place]
        numbers = list(_DIGITS.finditer(channel.name))
        return channel.name[: numbers[self._own_place[place]].end()] if numbers else channel.name.rpartition(":")[0]


def _abbreviates(short: str, word: str) -> bool:
    if " " in word:
        return short == "".join(part[0] for part in word.split())
    letters = iter(word)
    skeleton = not set(short[1:]) & set("aeiou") and all(letter in letters for letter in short)
    return len(short) < len(word) and (word.startswith(short) or skeleton)


def index_of(catalogue: Catalogue, facility: Facility) -> Index:
    """Built at first use, which takes seconds for a large catalogue: see `is_indexed`."""
    if not is_indexed(catalogue, facility):
        words, lines = facility[Words], facility[Orbit].lines
        own = ("|".join((line.title.en, line.title.ru, name, *line.words)) for name, line in lines.items())
        first = next((line.title.en for line in lines.values()), "")
        index = Index(_described(catalogue, facility), lexicon((*words.synonyms, *own, *words.channels)), first)
        catalogue.derived["index"] = words, lines, index
    found: Index = catalogue.derived["index"][2]
    return found


def is_indexed(catalogue: Catalogue, facility: Facility) -> bool:
    return bool(catalogue.derived.get("index", ())[:2] == (facility[Words], facility[Orbit].lines))


def _described(catalogue: Catalogue, facility: Facility) -> list[Channel]:
    """The channels, with what the facility's description says of them."""
    channels = dict(catalogue.channels)

    def tell(names: Iterable[str], words: str) -> None:
        for name in filter(catalogue.rules.readable, names):
            channel = channels.get(name) or Channel(name)
            channels[name] = channel._replace(keywords=f"{channel.keywords} {words}")

    for line in facility[Orbit].lines.values():
        for plane, optics in (("horizontal", line.x), ("vertical", line.y)):
            tell(optics.pickups, f"{line.title.en} pickup {plane} position")
            tell(optics.correctors, f"{line.title.en} corrector {plane} setpoint")
    for words, patterns in facility[Words].channels.items():
        for pattern in patterns:
            tell(matching(channels, pattern), words.split("|")[0])
    for group in facility[Words].synonyms:  # shapes ignore numbers, so one that means something is put into words
        for spelling in filter(_DIGITS.search, map(str.strip, group.split("|"))):
            fits = re.compile(rf"(?<![a-z]){re.escape(spelling)}(?!\d)", re.IGNORECASE).search
            tell([name for name in channels if fits(name)], spelling)
    return list(channels.values())
