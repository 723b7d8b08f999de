"""What a channel's name and description say, as terms: the lexicon's concepts, and plain words."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sava.core.finding.grammar import ACTIVITIES
from sava.core.lexicon import GENERAL, Kind, Lexicon, key, pieces

# What follows one of these tells of a channel's neighbours or purpose, and not of what it is.
_ASIDE = re.compile(
    r"[.;]\s|\b(?:near|next to|before|after|between|behind|(?:up|down)stream of|used|which|that|when|should|affects"
    rf"|proportional|for(?: [a-z]+){{1,2}} (?:{ACTIVITIES})|после|перед|между|около|возле)\b",
    re.IGNORECASE,
)
_FLUIDS = {"@water", "@cooling", "@cryogenics", "@gas", "@air", "@oil", "@tank"}
_FAMILIES = ("qf", "qd", "sf", "sd")  # and a letter for the kind, as in QFA
_TWO_PLANES = {"@bpm", "@corrector", "@screen", "@tune", "@size", "@emittance", "@position", "@kick", "@slit"}
_OPPOSITES = (("@focusing", "@defocusing"), ("@forward", "@reflected"), ("@open", "@closed"), ("@inlet", "@outlet"))
_PREPOSITIONS = {"from", "into", "with", "by", "to", "for", "at", "in", "on", "для", "от", "из"}
_PLANE_LETTERS = "hvxy"
_QUANTITY_LETTERS = "iuvp"
_EXCLUSIVE: tuple[Kind, ...] = ("machine", "device", "plane", "quantity", "role")


class Meaning(NamedTuple):
    lead: frozenset[str]  # what it is
    aside: frozenset[str]  # what is only mentioned
    named: frozenset[str]  # one term for each part of the name
    told: frozenset[str]  # the same of the description
    name_words: frozenset[str]
    labels: tuple[frozenset[str], ...]  # what each of its numbers counts: the name's, and then the description's


class _Part(NamedTuple):
    words: frozenset[str]
    sure: tuple[str, ...]
    guessed: tuple[str, ...]
    is_number: bool = False
    bits: frozenset[str] = frozenset()  # the words that it is glued from

    @property
    def size(self) -> int:
        return max(map(len, self.words), default=0)


class Reader:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._field = lru_cache(maxsize=50_000)(self._read_field)
        self._text = lru_cache(maxsize=20_000)(self._read_text)
        self._keywords = lru_cache(maxsize=2000)(lambda text: self._parts(pieces(text), in_name=True))
        self.unglued = lru_cache(maxsize=50_000)(self._unglue)

    def read(self, name: str, description: str, keywords: str) -> Meaning:
        parts = [part for field in re.split(r"[:.]", name) for part in self._field(field)]
        cut = match.start() if (match := _ASIDE.search(description, 1)) else len(description)
        head, tail, extra = self._text(description[:cut]), self._text(description[cut:]), self._keywords(keywords)
        named = {term for part in (*parts, *extra) for term in part.sure} | _role(parts) | self._unmistakable(parts)
        told = self._told(head, parts, named)
        told |= self._told_later(description[cut:], named | told)
        lead = self._closed(named | told)
        lead = self._completed(lead | self._guesses([*parts, *(p for p in extra if p.size > 1)], lead))
        lead.update(*(part.words for part in (*parts, *head, *extra)))
        aside = {term for part in (*head, *tail) for term in part.sure}
        aside.update(*(part.guessed for part in parts if part.size > 2))
        aside.update(term for part in parts[-1:] for term in part.guessed if self.lexicon[term].kind == "quantity")
        if "@transfer_line" in lead:  # it runs between other machines, and belongs to neither
            ends = lead & {"@booster", "@storage_ring", "@linac"}
            lead, aside = lead - ends, aside | ends
        aside = self._closed(aside).union(*(part.words for part in tail), *(part.bits for part in (*parts, *extra)))
        return Meaning(
            frozenset(lead),
            frozenset(aside - lead),
            _gist(parts, lead),
            _gist(head, lead),
            frozenset().union(*(part.words | part.bits for part in (*parts, *extra))),
            (*_labels(parts, lead), *_labels([*head, *tail], lead), *_labels(extra, lead)),
        )

    def _told(self, head: list[_Part], parts: list[_Part], named: set[str]) -> set[str]:
        """What a description adds. Where the name says what it is, other things of that kind are only mentioned."""
        order = self._subjects(head)
        told, settled = set(order), self._kinds(named - GENERAL).intersection(_EXCLUSIVE)
        if "@current_monitor" in told and "@magnet" in self._closed(told | named):
            told = told - {"@current_monitor"} | {"@current", "@readback"}
        if {"@setpoint", "@readback"} <= told and order.count("@readback"):
            distance = order.index("@readback") - order.index("@setpoint")
            told.discard("@readback" if distance > 1 else "@setpoint")
        # A name that is all words has said what is special about its channel.
        if {"quantity", "role"} <= settled and all(part.sure or part.is_number for part in parts[-2:]):
            settled.add("aspect")
        # In TargetIP1, the ion pump that the description confirms is what it is, and the target only where.
        confirmed = {t for part in parts if part.size > 1 for t in part.guessed if self.lexicon[t].kind == "device"}
        kept = {t for t in told if self.lexicon[t].kind not in settled or self._refines(t, named) or t in confirmed}
        kept -= {"@command"} if "@setpoint" in named else set()
        return kept - {second for pair in _OPPOSITES for first, second in (pair, pair[::-1]) if first in named}

    def _told_later(self, rest: str, known: set[str]) -> set[str]:
        """In "Ring correctors. Measured current", the last sentence says what the first left open."""
        _, stop, last = rest.rstrip(". ").rpartition(". ")
        if not stop or not (subject := _ASIDE.split(last)[0]):
            return set()
        open_kinds = {"plane", "quantity", "role"} - self._kinds(known)
        terms = {term for term in self._subjects(self._text(subject)) if self.lexicon[term].kind in open_kinds}
        kinds = [self.lexicon[term].kind for term in terms]
        return {term for term in terms if kinds.count(self.lexicon[term].kind) == 1}

    def _unmistakable(self, parts: list[_Part]) -> set[str]:
        """A long abbreviation such as CORR, or one that says which kind, such as QF."""
        terms: set[str] = set()
        for part in parts:
            devices = {term for term in part.guessed if self.lexicon[term].kind == "device"}
            plain = len(part.bits) == 1 and self._kinds(part.guessed) <= {"device", "qualifier", "plane"}
            if plain and len(devices) == 1 and (part.size > 3 or part.words & {"qf", "qd"}):
                terms.update(part.guessed)
        return terms

    def _subjects(self, head: list[_Part]) -> list[str]:
        """In "the pressure from the pump's current" the second quantity is only mentioned; devices likewise."""
        terms: list[str] = []
        closed: set[Kind] = set()
        for part in head:
            if not part.sure and part.words & _PREPOSITIONS:
                closed = self._kinds(set(terms) - GENERAL) & {"device", "quantity"}
            terms += [term for term in part.sure if self.lexicon[term].kind not in closed]
        return terms

    def _refines(self, term: str, known: set[str]) -> bool:
        """As "ion pump" does "pump"."""
        concept = self.lexicon[term]
        broader = (
            other for other in concept.implies if other != "@magnet" and self.lexicon[other].kind == concept.kind
        )
        return term in known or term in GENERAL or not known.isdisjoint(broader)

    def _guesses(self, parts: list[_Part], known: set[str]) -> set[str]:
        """The meanings of abbreviations that nothing surer contradicts."""
        taken = self._kinds(known - GENERAL).intersection(_EXCLUSIVE)
        guesses: set[str] = set()
        words = [part for part in parts if not part.is_number]
        for place, part in enumerate(words):
            fitting = [t for t in part.guessed if self.lexicon[t].kind not in taken or self._refines(t, known)]
            kinds = self._kinds(fitting)
            if {"device", "quantity"} <= kinds:  # Q is a quadrupole at first, and a charge after a device
                unlikely = "device" if "device" in self._kinds(guesses - GENERAL) else "quantity"
                fitting = [term for term in fitting if self.lexicon[term].kind != unlikely]
            elif "device" in self._kinds(part.guessed) and "device" not in kinds:
                # The device is ruled out, and with it the F of QF. Only a last word may be a quantity, as in BPM1:Q.
                fitting = [t for t in fitting if self.lexicon[t].kind == "quantity" and part is words[-1]]
            elif place < len(words) - 2 and part.size == 1:
                fitting = [term for term in fitting if self.lexicon[term].kind != "quantity"]
            if part.size < 3 and "device" in self._kinds(guesses - GENERAL):
                fitting = [term for term in fitting if self.lexicon[term].kind != "device" or term in GENERAL]
            guesses.update(fitting)
        everything = known | guesses
        if {"@vertical", "@voltage"} <= guesses - known:  # a lone V
            planar = everything & _TWO_PLANES and "@horizontal" not in everything
            guesses.discard("@voltage" if planar else "@vertical")
        if {"@pressure", "@power"} <= guesses - known:  # a lone P
            guesses.discard("@power" if "@vacuum" in self._closed(everything) else "@pressure")
        if {"@amplitude", "@current"} <= guesses - known:  # AMP
            guesses.discard("@current" if "@rf" in self._closed(everything) else "@amplitude")
        if {"@corrector", "@cryomodule"} <= guesses:  # CM
            cold = self._closed(everything - {"@cryomodule"}) & {"@cryogenics", "@rf"}
            magnetic = everything & {"@horizontal", "@vertical", "@current", "@kick", "@magnet"}
            guesses -= {"@corrector"} if cold else {"@cryomodule"} if magnetic else set()
        if "@corrector" in guesses and "@sextupole" in guesses:  # SX
            guesses.discard("@sextupole")
        return guesses

    def _completed(self, terms: set[str]) -> set[str]:
        """A gauge's channel that names no quantity is its pressure."""
        kinds = self._kinds(terms)
        if "quantity" not in kinds and terms.isdisjoint(
            ("@status", "@command", "@reset", "@mode", "@motor", "@inserted")
        ):
            terms.update(*(self.lexicon[t].read_for[:1] for t in list(terms) if self.lexicon[t].kind == "device"))
        if "@current" in terms and not terms.isdisjoint(("@current_monitor", "@faraday_cup")):
            terms.add("@beam_current")
        if "@pressure" in terms and _FLUIDS.isdisjoint(self._closed(terms)):
            terms.add("@vacuum")
        if {"@setpoint", "@readback"} <= terms:  # the readback of a setpoint is no setpoint
            terms.discard("@setpoint")
        return self._closed(terms)

    def _closed(self, terms: set[str]) -> set[str]:
        return terms.union(*(self.lexicon[term].implies for term in terms))

    def _kinds(self, terms: Iterable[str]) -> set[Kind]:
        return {self.lexicon[term].kind for term in terms}

    def _read_text(self, text: str) -> list[_Part]:
        return self._parts(_blurred(text), in_name=False)

    def _read_field(self, text: str) -> list[_Part]:
        return self._parts(_blurred(text), in_name=True)

    def _parts(self, words: list[str], in_name: bool) -> list[_Part]:
        keys, parts = [key(word) for word in words], []
        for start, end, sure in self.lexicon.scan(keys):
            word, guessed = words[start], list[str]()
            plain, bits = {*keys[start:end], word.casefold()}, set[str]()
            if not sure and (in_name or (word.isupper() and len(word) > 1)):
                for bit in self.unglued(word.casefold()):
                    bits.add(key(bit))
                    guessed += self.lexicon.phrases.get((key(bit),)) or self.lexicon.abbreviations.get(bit, ())
            if word.casefold() == "set" and end == start + 1:
                sure = ("@setpoint",)
            if in_name and word.casefold() == "kick" and words[end : end + 1] == ["000"]:
                sure = ("@kicker",)
            numbers = sum(piece.isdecimal() for piece in words[start:end])
            if sure or not numbers:
                parts.append(_Part(frozenset(plain), sure, tuple(guessed), bits=frozenset(bits)))
            parts += [_Part(frozenset(), (), (), is_number=True)] * numbers
        return parts

    def _unglue(self, word: str) -> tuple[str, ...]:
        """GUNHV as GUN and HV. A word that does not come apart into known ones stays whole."""
        if self.knows(word) or not 3 <= len(word) <= 30 or not word.isascii():
            return (word,)
        if len(word) == 3 and word.startswith(_FAMILIES) and word[2] not in _PLANE_LETTERS + "i":
            return (word[:2],)
        if word[0] in _QUANTITY_LETTERS and self._is_role(word[1:]):  # Uset and IRD
            return word[0], word[1:]
        best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0, ())}
        for end in range(1, len(word) + 1):
            options = []
            for start in [start for start in best if start < end]:
                bit, edge = word[start:end], start == 0 or end == len(word)
                if len(bit) > 1 and self.knows(bit):
                    cost = 1.0 if len(bit) > 2 else 1.6
                elif len(bit) == 1 and edge:
                    cost = 1.2 if bit in _PLANE_LETTERS + "i" else 2.2
                elif len(bit) > 3 and edge and len(word) - len(bit) > 3:
                    cost = 3.5 + 0.1 * len(bit)  # the CORONA of CORONACURRENT
                else:
                    continue
                options.append((best[start][0] + cost, (*best[start][1], bit)))
            if options:
                best[end] = min(options)
        cost, bits = best.get(len(word), (99, ()))
        if cost > 0.6 * len(word) + 0.9 or (max(map(len, bits)) < 3 and cost > 3.2):
            return (word,)
        return tuple(bit for bit in bits if len(bit) > 1 or bit in _PLANE_LETTERS + "i")

    def _is_role(self, word: str) -> bool:
        """AC and AM are roles too, but would part PAC and VAM."""
        return not word.startswith("a") and self._kinds(self.lexicon.abbreviations.get(word, ())) == {"role"}

    def knows(self, word: str) -> bool:
        return word in self.lexicon.abbreviations or word in self.lexicon.words or (key(word),) in self.lexicon.phrases


def _role(parts: list[_Part]) -> set[str]:
    """A name's last word, such as SP or RB, is surer than any description."""
    last = next((part for part in reversed(parts) if not part.is_number), None)
    if last is None:
        return set()
    if last is parts[-1] and last.words & {"in", "out"} and any("@screen" in p.sure + p.guessed for p in parts):
        return {"@inserted"}
    if last.size == 1 and len(parts) > 2 and last is parts[-1] and not parts[-2].is_number:  # Cur-S and Cur-R
        return {role for letter, role in (("s", "@setpoint"), ("r", "@readback")) if letter in last.words}
    return {"@readback"} if "monitor" in last.words else {"@setpoint", "@readback"}.intersection(last.guessed)


def _blurred(text: str) -> list[str]:
    """What is read must hold for every channel of the shape, whatever its numbers."""
    return ["000" if piece.isdecimal() else piece for piece in pieces(text)]


def _terms(part: _Part, lead: set[str]) -> set[str]:
    return {*part.sure, *lead.intersection(part.guessed)}


def _gist(parts: Iterable[_Part], lead: set[str]) -> frozenset[str]:
    """A record's VAL field is the record itself."""
    return frozenset().union(*(_terms(part, lead) or part.words for part in parts)) - {"val"}


def _labels(parts: list[_Part], lead: set[str]) -> list[frozenset[str]]:
    labels = []
    for place, part in enumerate(parts):
        if part.is_number:
            before = parts[place - 1] if place else part
            labels.append(before.words | before.bits | _terms(before, lead))
    return labels
