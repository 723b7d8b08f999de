"""The set of channels that a request means."""

from dataclasses import replace
from typing import NamedTuple

from sava.core.finding import defaults, grammar, matching
from sava.core.finding.atoms import Atom, Term, Word, atoms
from sava.core.finding.ellipsis import completed
from sava.core.finding.index import ADDRESS_BASE, Index
from sava.core.finding.request import NUMBERED_PLACES, Clause, Parser, Pick
from sava.core.lexicon import SELF_EVIDENT, key

MOST_WORDS, MOST_CLAUSES = 400, 60
_NAMING = {"device", "quantity", "system"}
_OPENING = {"all", "both", "but", "from", "signals", "anywhere", "odd", "even"}  # taken wherever they stand
_STRUCTURE = _OPENING | {"and", "of", "number", "the", "values", "measure"}  # taken between words that are


class Choice(NamedTuple):
    names: tuple[str, ...] = ()
    tokens: frozenset[int] = frozenset()  # those that it accounts for
    ignored: tuple[str, ...] = ()  # words that fit none of the channels
    missing: bool = False  # a device was asked for by a number that none has
    numbered: bool = False  # it singles out devices, and does not just name a family
    fitting: int = 0  # all that the words could describe, before any default


class Chooser:
    def __init__(self, index: Index, *, among: int | None = None, writing: bool = False, free: bool = False) -> None:
        self.index, self.writing, self.free, self.narrowed = index, writing, free, among is not None
        self.among = index.everything if among is None else among
        self.tokens: set[int] = set()
        self.missing, self.fitting = False, 0

    def choose(self, words: list[Word], like: int = 0) -> Choice:
        """`like` holds the channels spoken of last, which fill in what the words leave out."""
        found = atoms(words[:MOST_WORDS], self.index, self.free)
        said = [word.text.casefold() for word in words]
        if self.free and grammar.is_order(said):
            self.writing = True
        clauses = completed(Parser(found, self.writing, self.free).clauses()[:MOST_CLAUSES], self._possible)
        if like:
            clauses = self._of_the_same_family(clauses, found, like)
        if like and not clauses and not self.writing and (others := self._others(found, like)):
            return others
        if self.writing and len(clauses) == 1 and clauses[0].picks and clauses[0].kinds() - {"machine"} == {"plane"}:
            clauses[0].terms.append(Term("@corrector", "device"))  # «пятый горизонтальный»
        names = [name for clause in clauses for name in self.index.names(self._clause(clause, like))]
        if names:
            self._take_small_words(found)
        left = (atom for atom in found if atom.part in ("term", "unknown") and atom.tokens[0] not in self.tokens)
        ignored = tuple(dict.fromkeys(atom.terms[0].text if atom.terms else atom.word.text for atom in left))
        numbered = any(clause.picks for clause in clauses)
        return Choice(
            tuple(dict.fromkeys(names)), frozenset(self.tokens), ignored, self.missing, numbered, self.fitting
        )

    def _take_small_words(self, found: list[Atom]) -> None:
        first, last = min(self.tokens), max(self.tokens)
        for atom in found:
            joins = atom.part in _STRUCTURE and not (self.writing and atom.word.text in grammar.EITHER)
            closes = atom.word.text in ("one", "ones") and atom.tokens[0] == last + 1
            if closes or (joins and (first < atom.tokens[0] < last or atom.part in _OPENING)):
                self.tokens.update(atom.tokens)

    def _others(self, found: list[Atom], like: int) -> Choice | None:
        """ "And the rest?" and "all of them", after one device."""
        index, places = self.index, self.index.places(like)
        family = index.of_shapes(index.shape_of[places])
        for atom in found:
            if atom.part == "rest" or (atom.part == "all" and len(set(index.addresses(places).tolist())) == 1):
                bits = family & ~like if atom.part == "rest" else family
                return Choice(tuple(index.names(bits)), frozenset(atom.tokens)) if bits else None
        return None

    def _of_the_same_family(self, clauses: list[Clause], found: list[Atom], like: int) -> list[Clause]:
        """ "And the seventh?" and "the next one" count among the devices spoken of last."""
        index = self.index
        if len(clauses) < 2 and not any(clause.picks for clause in clauses) and (pick := self._neighbour(found, like)):
            clauses = [replace(clauses[0] if clauses else Clause(), picks=[pick])]
        numbers = [atom for atom in found[1:] if atom.word.text not in ("and", "и")]
        opens = numbers and found[0].word.text.casefold() in ("and", "а", "и", "for", "для")
        if opens and all(atom.part == "cardinal" for atom in numbers):
            pick = Pick(tuple((a.value, a.value) for a in numbers), tuple(a.tokens[0] for a in numbers), ordinal=True)
            clauses = [] if self.writing else [Clause(picks=[pick])]
        if len(clauses) != 1 or not clauses[0].picks or clauses[0].kinds() & {"device", "place"}:
            return clauses
        shared = (name for name in (*index.devices, *index.machines) if not like & ~index.lead(name))
        terms = [Term(name, index.lexicon[name].kind) for name in shared]
        terms = [term for term in terms if term.kind not in clauses[0].kinds()]
        return [replace(clauses[0], terms=clauses[0].terms + terms)]

    def _neighbour(self, found: list[Atom], like: int) -> Pick | None:
        """ "The next one" after a single device. In "the next shift" the step is not the last unknown word."""
        unknown = [atom for atom in found if atom.part == "unknown"]
        if not unknown or not (step := grammar.step(unknown[-1].word.text.casefold())):
            return None
        own = set((self.index.addresses(self.index.places(like)) % ADDRESS_BASE).tolist())
        number = min(own) + step
        return Pick(((number, number),), unknown[-1].tokens, ordinal=True) if len(own) == 1 else None

    def _possible(self, terms: list[Term]) -> bool:
        bits = self.among
        for term in terms:
            if term.kind != "vague" and not term.implied and term.name != "@sector":
                bits &= next((tier for tier, _ in matching.tiers(self.index, term) if tier), bits)
        return bool(bits)

    def _clause(self, clause: Clause, like: int) -> int:
        index, among = self.index, self.among
        if clause.but and not clause.kinds() & _NAMING:  # "all but the last two correctors"
            shared = [term for term in clause.but[-1].terms if term.kind in ("device", "plane", "machine")]
            clause = replace(clause, terms=clause.terms + shared)
        follows = bool(like and clause.terms and not clause.kinds() & {"device", "system", "place", "machine"})
        if follows and self._possible_in(clause, kin := among & index.kin(like)):
            among = kin
        bits, used, met = self._fitting(clause, among)
        if not self.writing and bits and not bits & ~index.lead("@command") and not clause.said("@command"):
            states = self._fitting(clause, among & ~index.lead("@command"))  # "is it open?" is no "open it"
            bits = states[0] if states[2] == met and states[0] & index.lead("@status") else bits
        used.update(*(term.tokens for term in clause.terms if term.name in ("@sector", "@supply")))
        if not bits or not (among != self.among or self._names_something(clause, met)):
            return 0
        self.fitting |= bits
        if like:
            bits = self._as_before(bits, clause, like)
        bits, home = self._usual(clause, bits, of_kin=among != self.among)
        if middle := [term for term in clause.terms if term.name == "@middle" and term not in met and not clause.picks]:
            home = defaults.midmost(index, home)
            used.update(middle[0].tokens)
        for pick in clause.picks:
            if pick.ordinal and not pick.of_place:
                used.update(pick.tokens)
                if not (home := self._counted(clause, pick, home, bits)):
                    self.missing = True
                    return 0
        for exception in clause.but:
            unwanted, more = self._excepted(exception, home)
            if not unwanted and self.free:  # "the dipoles, not the trims", which were left out anyway
                unwanted, more = self._excepted(exception, self.fitting)
            if not unwanted:  # an exception that fits nothing was misunderstood, and must not be lost
                self.missing = self.missing or bool(exception.picks)
                return 0
            home, used = home & ~unwanted, used | more
        self.tokens |= used
        return home

    def _usual(self, clause: Clause, bits: int, of_kin: bool) -> tuple[int, int]:
        """The signals that go without saying: in any machine, and in the usual one."""
        index = self.index
        patterned = any(term.name.startswith("=") for term in clause.terms)
        everything = defaults.wants_both(clause) and "signals" in clause.marks and "quantity" not in clause.kinds()
        whole = (patterned or everything) and not self.writing
        if not whole or clause.kinds() & {"role"}:
            bits = defaults.usual_signals(index, bits, clause, self.writing, self.writing and not self.free)
        placed = (self.narrowed and not clause.picks) or patterned or of_kin
        home = bits if placed else defaults.usual_machine(index, bits, clause)
        if not whole or (clause.picks and "device" in clause.kinds()):
            home = defaults.plainest(index, home, clause, self.writing, devices_only=whole)
        if len(clause.marks & {"odd", "even"}) == 1:
            home = defaults.alternate(index, home, clause)
        return bits, home

    def _counted(self, clause: Clause, pick: Pick, home: int, anywhere: int) -> int:
        places = NUMBERED_PLACES if "all" in clause.marks else ("@sector",)
        in_each = any(map(clause.said, places)) and not any(other.of_place for other in clause.picks)
        count = defaults.counted_in_each_sector if in_each else defaults.counted
        if found := count(self.index, home, pick):
            return found
        if not self.free:  # screens and valves are numbered on through all lines, while each line has its own magnets
            own = self.index.numbered(pick.spans, frozenset())[1] & ~self.index.any_of(("@magnet", "@bpm"))
            return count(self.index, anywhere, pick) if anywhere & own and not self.writing else 0
        described = anywhere & self.index.lead(key(pick.word)) if pick.word else 0  # "third harmonic"
        return count(self.index, anywhere, pick) or described

    def _possible_in(self, clause: Clause, bits: int) -> bool:
        return all(demand.reach & bits for demand in matching.of_terms(self.index, clause.terms))

    def _fitting(self, clause: Clause, among: int) -> tuple[int, set[int], list[Term]]:
        """The best channels, with the tokens and terms that they meet; none if they miss the point."""
        picks = [self._numbered(pick, clause, among) for pick in clause.picks if not pick.ordinal or pick.of_place]
        # "Sector 4" is met by its number, whatever the names call a sector.
        numbered = [pick.label for pick in picks if pick.label and pick.label.name == "@sector"]
        # Beside a device, "beam" and "monitor" would only favour whichever description happens to use them.
        idle = [term for term in clause.terms if term.name in ("@beam", "@sensor") and "device" in clause.kinds()]
        demands = matching.of_terms(self.index, [term for term in clause.terms if term not in (*numbered, *idle)])
        demands += [matching.of_pick(self.index, pick) for pick in picks]
        bits = matching.best(demands, among)
        met = [demand.source for demand in demands if demand.reach & bits]
        names = {source.name for source in met if isinstance(source, Term)}
        terms = [term for term in clause.terms if term in numbered or term.name in names]
        lost = [term for term in clause.terms if term not in terms and not term.implied]
        kinds = {term.kind for term in terms if not term.implied}
        for term in lost:
            if term.kind in kinds or term.name == "@supply" or term.text == "current":
                continue
            if term.kind == "quantity":  # it may still be one that the names hide
                bits &= ~self.index.any_of((*self.index.quantities, *self.index.aspects))
            elif term.kind == "device" and self.free and term.name not in self.index:
                bits &= ~self.index.any_of(self.index.devices) if "word" not in kinds else bits
            elif term.kind == "device" or (term.kind == "machine" and term.name in self.index):
                bits = 0
        if not bits:
            return 0, set(), []
        unknown = [term for term in lost if self.free and term.name not in self.index]  # such as the SF of SF6
        if any(pick not in met and pick.label and pick.label not in unknown for pick in picks):
            self.missing = self.missing or bool(kinds & _NAMING)
            return 0, set(), []
        for pick in picks:  # "PK3 and PK9" must not quietly become PK3
            singles = (pick._replace(spans=(span,)) for span in pick.spans if len(pick.spans) > 1)
            if not self.free and not all(matching.of_pick(self.index, one).reach & bits for one in singles):
                self.missing = True
                return 0, set(), []
        vague = (term for term in clause.terms if term.kind == "vague")
        used: list[Term | Pick] = [*terms, *vague, *(pick for pick in picks if pick in met)]
        return bits, {token for source in used for token in source.tokens}, terms

    def _names_something(self, clause: Clause, met: list[Term]) -> bool:
        if self.narrowed and not clause.kinds() & {"device"} and (clause.picks or clause.but):
            return True
        if self.writing and [term.name for term in met] == ["@beam"]:  # "turn off the beam"
            return True
        if self.free:
            return any(term.kind not in ("vague", "role", "plane") for term in met)
        in_names = (term.kind == "word" and term.name in self.index.name_words for term in met)
        return any(term.kind in _NAMING or term.name in SELF_EVIDENT for term in met) or any(in_names)

    def _as_before(self, bits: int, clause: Clause, like: int) -> int:
        index, kinds = self.index, clause.kinds()
        slots = {"quantity": index.quantities, "plane": ("@horizontal", "@vertical"), "role": ("@setpoint",)}
        for kind, names in slots.items():
            if kind not in kinds and "aspect" not in kinds and not (kind == "role" and "quantity" in kinds):
                bits = defaults.prefer(bits, index.any_of(name for name in names if index.lead(name) & like))
        return bits

    def _excepted(self, clause: Clause, among: int) -> tuple[int, set[int]]:
        if not clause.picks and not (clause.terms and self._possible_in(clause, among)):
            return 0, set()
        bits, used, _ = self._fitting(clause, among)
        for pick in clause.picks:
            if bits and pick.ordinal and not pick.of_place:
                bits = defaults.counted(self.index, bits, pick)
                used.update(pick.tokens)
        return bits, used

    def _numbered(self, pick: Pick, clause: Clause, among: int) -> Pick:
        """ "The first sector" is sector 1, and the last has the highest number."""
        last = 0
        if any(low < 0 or high < 0 for low, high in pick.counts):
            bits = matching.best(matching.of_terms(self.index, clause.terms), among)
            last = int(self.index.outer_numbers(self.index.places(bits)).max(initial=0))
        counts = (
            (low % (last + 1) if low < 0 else low, high % (last + 1) if high < 0 else high) for low, high in pick.counts
        )
        return pick._replace(spans=(*pick.spans, *counts), counts=())
