"""A request as clauses, each of which describes one set of channels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sava.core.finding import grammar
from sava.core.finding.atoms import Atom, Term
from sava.core.lexicon import GENERAL, HOLDERS

Span = tuple[int, int]
ENDLESS = 10**9  # where "from PK5 onwards" stops
NUMBERED_PLACES = ("@sector", "@line", "@beamline", "@straight", "@hall")
_BOUNDS = {"above": "after", "after": "after", "после": "after", "below": "before", "before": "before", "до": "until"}


class Pick(NamedTuple):
    """Some of many: by their numbers, or by counting."""

    spans: tuple[Span, ...]
    tokens: tuple[int, ...]
    label: Term | None = None  # what is numbered
    ordinal: bool = False  # "the fifth" is number 5 if there is one
    counts: tuple[Span, ...] = ()  # places along the beam, from 1; negative from the end
    measure: bool = False  # as in "1-hour average"
    word: str = ""  # a lone ordinal, which a description may use too
    holder: bool = False  # what is numbered holds the devices that are wanted: "the cavities of cryomodule 2"
    noun: Term | None = None  # the word that an ordinal stands before

    @property
    def of_place(self) -> bool:
        return self.holder or (self.label is not None and self.label.kind in ("place", "machine"))


@dataclass
class Clause:
    terms: list[Term] = field(default_factory=list)
    picks: list[Pick] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)  # the parts of grammar in it
    head: int = 0  # this many terms stand before an "of", as in "setpoints of the dipoles and the quads"
    but: list["Clause"] = field(default_factory=list)

    def said(self, name: str) -> bool:
        return any(term.name == name for term in self.terms)

    def kinds(self) -> set[str]:
        return {term.kind for term in self.terms}


def _is_device(terms: Sequence[Term]) -> bool:
    return any(
        term.name[0] == "@" and term.kind == "device" and term.name not in GENERAL and not term.implied
        for term in terms
    )


def _within_holder(pick: Pick, clause: Clause) -> Pick:
    """Beside another device, "cryomodule 2" and "the first branch" say where it is."""
    noun = pick.label or pick.noun
    if noun is None or not _is_device([term for term in clause.terms if term.name != noun.name]):
        return pick
    spelt = pick.tokens[0] in noun.tokens  # as in K1
    return (
        pick._replace(label=noun, holder=True) if noun.name in HOLDERS or (noun.kind == "word" and not spelt) else pick
    )


def _afterthoughts_joined(clauses: list[Clause]) -> list[Clause]:
    """In "the orbit in the linac, horizontal" the comma begins no new item."""
    if len(clauses) < 2:
        return clauses
    *others, before, last = clauses
    kinds = last.kinds()
    if "and" in last.marks or last.but or not kinds or kinds & {"device", *before.kinds()}:
        return clauses
    return _afterthoughts_joined(
        [*others, replace(before, terms=before.terms + last.terms, picks=before.picks + last.picks)]
    )


class Parser:
    def __init__(self, atoms: list[Atom], writing: bool, free: bool) -> None:
        self.atoms, self.writing, self.free = atoms, writing, free
        comparing = False
        for at, atom in enumerate(atoms if free else ()):
            comparing = comparing or self._text(at) in grammar.COMPARING
            if comparing and self._text(at) in ("with", "to", "against", "с") and self._part(at + 1) != "cardinal":
                atom.part = "and"
            elif self._text(at) in ("not", "не") and atom.word.gap.strip() in (",", "("):
                atom.part = "but"

    def clauses(self) -> list[Clause]:
        clauses, at = [Clause()], 0
        clause, excluding = clauses[0], False
        while at < len(self.atoms):
            atom = self.atoms[at]
            listed = atom.word.gap.strip() in (",", ";", "?", ".") and atom.word.text.casefold() not in grammar.ASKING
            noun = at + (atom.part == "of")
            if excluding and listed and self._kind(noun) in ("plane", "machine") and self._is_last(noun):
                clause, excluding = clauses[-1], False  # "all but the first, x"
            elif atom.part == "but" or ((atom.part == "and" or listed) and (clause.terms or clause.picks)):
                clause, excluding = Clause(), excluding or atom.part == "but"
                (clauses[-1].but if excluding else clauses).append(clause)
            if excluding and clause.picks and atom.part == "of" and self._kind(at + 1) in ("plane", "machine"):
                clause, excluding = clauses[-1], False  # "all but CL3 in x"
            if atom.part == "of" and clause.terms and "device" not in clause.kinds():
                clause.head = len(clause.terms)
            if atom.part in ("odd", "even") and self._part(at + 1) not in ("term", "the"):
                atom.part = "unknown"  # "anything odd in the pickups"
            clause.marks.add(atom.part)
            clause.terms += self._terms(at, clause)
            start, (pick, at) = at, self._pick(at, excluding)
            if pick:
                clause.picks.append(self._bounded(pick, start, at, clause))
        if len(clauses) > 1 and not (clauses[-1].terms or clauses[-1].picks or clauses[-1].but):
            clauses[-2].marks |= clauses[-1].marks if "values" in clauses[-1].marks else set()  # "Q1, all values"
        clauses = _afterthoughts_joined(clauses)
        for clause in clauses:
            self._reread(clause)
        return [clause for clause in clauses if clause.terms or clause.picks or clause.but]

    def _reread(self, clause: Clause) -> None:
        """Some words show their meaning only once the clause is whole."""
        kinds = clause.kinds() - {"machine", "place"}
        beam_in_a_plane = kinds == {"vague", "plane"} and (clause.said("@beam") or clause.said("@sensor"))
        counted_sensor = kinds == {"vague"} and clause.said("@sensor") and clause.picks and not self.free
        if beam_in_a_plane or counted_sensor:  # "the beam vertically", «пятый датчик»
            clause.terms += [Term("@bpm", "device"), Term("@position", "quantity")]
        if self.free and self.writing and (orbit := [t for t in clause.terms if t.text in ("orbit", "орбиту")]):
            clause.terms = [term for term in clause.terms if term not in orbit]  # it is changed by correctors
            clause.terms.append(Term("@corrector", "device", orbit[0].tokens))
        if sum(term.kind == "quantity" for term in clause.terms) > 1:  # "the current value of the voltage"
            clause.terms = [term._replace(implied=term.implied or term.text == "current") for term in clause.terms]
        clause.picks = [_within_holder(pick, clause) for pick in clause.picks]

    def _terms(self, at: int, clause: Clause) -> tuple[Term, ...]:
        atom, after = self.atoms[at], self.atoms[at + 1].terms if self._follows(at + 1) else ()
        word = atom.terms[0].text if atom.terms else self._text(at)
        if word == "current" and after and (after[0].kind not in ("role", "aspect") or after[0].name == "@status"):
            atom.part = "the"  # "the current pressure" is the present one
            return ()
        if word in ("monitor", "monitors") and (not clause.terms or self._part(at + 1) in ("values", "signals")):
            return (Term("@readback", "role", atom.tokens, word),) if at and not after else atom.terms
        if self.free and word == "set" and self._text(at + 1) != "of":
            return (Term("@setpoint", "role", atom.tokens, word),)
        switched = self._part(at + 1) in ("", "and", "never") or self._text(at - 1) in ("turn", "switch")
        if self.free and word in ("in", "out") and at == len(self.atoms) - 1 and "device" in clause.kinds():
            return (Term("@inserted", "aspect", atom.tokens, word),)
        if self.free and word in ("on", "off") and switched:
            return (Term("@switch", "aspect", atom.tokens, word),)
        # In "the undulator BPMs" and "the BPMs at the undulator" it is the BPMs that are wanted.
        if self._kind(at) == "device" and (_is_device(after) or (self._is_object(at) and _is_device(clause.terms))):
            return tuple(term._replace(implied=True) for term in atom.terms)
        return atom.terms

    def _bounded(self, pick: Pick, start: int, end: int, clause: Clause) -> Pick:
        """One number as the end of a run: "after PK5", "up to the third", "sectors above 6", "from PK4 onwards"."""
        numbers, back = (*pick.spans, *pick.counts), start - 1 - (self._part(start - 1) == "the")
        if (self.writing and not self.free) or pick.measure or len(numbers) != 1 or numbers[0][0] != numbers[0][1]:
            return pick
        if pick.of_place and pick.label and pick.label.name != "@sector":
            return pick  # "after the first compressor" is still at it
        at = end if self._part(end) == "onwards" else start + 1 if self._text(start + 1) in _BOUNDS else back
        side = _BOUNDS.get(self._text(at)) if at == start + 1 and at < end else self._part(at)
        if self._part(back) == "from" and self._text(back).startswith(("starting", "начиная")):
            at, side = back, "onwards"
        number, last = numbers[0][0], -1 if pick.counts else ENDLESS
        runs = {"after": (number + 1, last), "onwards": (number, last), "before": (1, number - 1), "until": (1, number)}
        if side not in runs or 0 in runs[side] or (at == end) != (self._part(at) == "onwards"):
            return pick
        run, nouns = runs[side], [t for t in clause.terms if t.kind == "device" and t.tokens < self.atoms[at].tokens]
        single = nouns and not (nouns[-1].plural or "all" in clause.marks or pick.of_place)
        if single and side in ("after", "before"):  # "the pickup after PK5"
            run = (run[side == "before"],) * 2
        spans, counts = ((), (run,)) if pick.counts else ((run,), ())
        return pick._replace(spans=spans, counts=counts, tokens=(*pick.tokens, *self.atoms[at].tokens), word="")

    def _is_last(self, at: int) -> bool:
        return all(atom.part in ("the", "never", "unknown") for atom in self.atoms[at + 1 :])

    def _follows(self, at: int) -> bool:
        return at < len(self.atoms) and self.atoms[at].word.gap.strip() in ("", "-")

    def _is_object(self, at: int) -> bool:
        return self._part(at - 1 - (self._part(at - 1) == "the")) == "of" and self._part(at + 1) != "cardinal"

    def _pick(self, at: int, excluding: bool) -> tuple[Pick | None, int]:
        """The numbers that begin here or follow this term, and where to go on."""
        atom = self.atoms[at]
        if atom.part == "ordinal" or (atom.part == "cardinal" and self._part(at + 1) == "ordinal"):
            return self._ordinals(at)
        if atom.part == "cardinal" and self._is_unit(at + 1):
            return Pick(((atom.value, atom.value),), atom.tokens, measure=True) if self.free else None, at + 1
        if atom.part == "cardinal" and (excluding or (self.free and self._part(at - 1) == "number")):
            return self._cardinals(at, None)
        if atom.part == "term":
            label, start = atom.terms[-1], at + 1
            while self._part(start) in ("number", "from") or (label.kind == "place" and self._text(start) in _BOUNDS):
                start += 1
            if self._part(start) == "cardinal" and self._may_number(label, start):
                return self._cardinals(start, label)
        return None, at + 1

    def _may_number(self, label: Term, at: int) -> bool:
        word = self.atoms[at].word
        if word.token in label.tokens:
            return True
        gaps = ("", ".") if self._part(at - 1) == "number" else ("", "-", "_")
        if word.gap.strip() not in gaps or self._is_unit(at + 1) or self._part(at + 1) == "ordinal":
            return False
        return self.free or label.kind in ("device", "place", "vague", "word")

    def _cardinals(self, at: int, label: Term | None) -> tuple[Pick, int]:
        start, between = at, self._text(at - 1) in ("between", "между")
        spans = [(self.atoms[at].value,) * 2]
        at += 1
        while at < len(self.atoms):
            joint = self._joint(at)
            after = at + (self._part(at) in ("and", "to", "of"))
            repeated = (
                label is not None and self._part(after) == "term" and self.atoms[after].terms[-1][:2] == label[:2]
            )
            after += repeated
            if not (joint or (repeated and after == at + 1)) or self._part(after) != "cardinal":
                break
            value = self.atoms[after].value
            if not repeated and self._is_unit(after + 1):
                break
            if joint == "to" or between:
                if value <= spans[-1][0] or not (repeated or self._is_range(label, at, after)):
                    break
                spans[-1] = spans[-1][0], value
            elif repeated and self._differ(start, after):
                break
            else:
                spans.append((value, value))
            at = after + 1
        return Pick(tuple(spans), self._tokens(start, at), label), at

    def _differ(self, first: int, second: int) -> bool:
        """In "sector 1 and sector 2 pumps" the numbers make one list, but not across someone else's words."""
        return any(atom.word.gap == "…" for atom in self.atoms[first + 1 : second + 1])

    def _is_range(self, label: Term | None, joint: int, end: int) -> bool:
        """In "set corrector 1 to 2" the 2 is a value."""
        if not self.writing or self._part(joint) != "to" or (label and label.plural):
            return True
        return any(atom.part in ("cardinal", "term") for atom in self.atoms[end + 1 :])

    def _ordinals(self, at: int) -> tuple[Pick | None, int]:
        start, spans, counts = at, list[Span](), list[Span]()
        joint = ""
        while True:
            many = self.atoms[at].value if self._part(at) == "cardinal" else 0  # «два последних»
            at += self._part(at) == "cardinal"
            value = self.atoms[at].value
            at += 1
            if abs(value) == 1 and not many and self._part(at) == "cardinal":
                many, at = self.atoms[at].value, at + 1
            if joint == "to" and (spans or counts) and not many:
                low = (spans or counts).pop()[0]
                (spans if 0 < low <= value else counts).append((low, value))
            elif value < 0 or value == 1:
                counts.append((1, max(many, 1)) if value == 1 else (min(-many, value), value))
            else:
                spans.append((value, value))
            joint = self._joint(at)
            after = at + (self._part(at) in ("and", "to", "of"))
            after += self._part(after) == "the"
            if not joint or self._part(after) != "ordinal":
                break
            at = after
        noun = next((a.terms[-1] for a in self.atoms[at : at + 4] if a.terms and a.terms[-1].kind != "machine"), None)
        if self._is_unit(at):
            return None, at  # "the last 10 minutes"
        if not self.free and self._part(at) in ("unknown", "never") and not noun:
            return None, at
        label = noun if noun and noun.name in NUMBERED_PLACES and self._kind(at) == "place" else None
        if label and label.name != "@sector" and self._kind(at + 1):
            label = None  # "the second beamline valve"
        word = self._text(start) if at == start + 1 else ""
        alone = noun if self._kind(at) and not self._kind(at + 1) else None  # not in "the second undulator BPM"
        return Pick(tuple(spans), self._tokens(start, at), label, True, tuple(counts), word=word, noun=alone), at

    def _joint(self, at: int) -> str:
        gap = self.atoms[at].word.gap.strip() if at < len(self.atoms) else "…"
        if gap == "…" or (self.writing and self._text(at) in grammar.EITHER):
            return ""
        if self._part(at) == "to" or self._text(at) == "по" or gap in ("-", "–", "—", "..", "..."):
            return "to"
        return "and" if self._part(at) == "and" or gap == "," else ""

    def _is_unit(self, at: int) -> bool:
        text = self._text(at)
        if len(text) == 1 and text.isalpha() and (self._part(at + 1) == "term" or (self.free and not self.writing)):
            return False  # a preposition, an article or a plane
        return bool(grammar.UNITS.fullmatch(text)) and self._kind(at) not in ("device", "quantity", "plane")

    def _tokens(self, start: int, end: int) -> tuple[int, ...]:
        return tuple(token for atom in self.atoms[start:end] for token in atom.tokens)

    def _part(self, at: int) -> str:
        return self.atoms[at].part if 0 <= at < len(self.atoms) else ""

    def _text(self, at: int) -> str:
        return self.atoms[at].word.text.casefold() if 0 <= at < len(self.atoms) else ""

    def _kind(self, at: int) -> str:
        return self.atoms[at].terms[-1].kind if self._part(at) == "term" else ""
