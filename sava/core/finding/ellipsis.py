"""What one item of a list leaves unsaid: in "x and y at PK3", the x is at PK3 too."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from sava.core.finding.atoms import Term
from sava.core.finding.request import Clause

# Whether some channel has all of these terms. Nothing is borrowed that the catalogue contradicts.
Possible = Callable[[list[Term]], bool]
_SIGNAL = ("quantity", "plane", "role", "aspect")
_PLACE = ("machine", "place")
_SLOTS = {"aspect": "role", "word": "qualifier"}


def completed(clauses: list[Clause], possible: Possible) -> list[Clause]:
    whole = []
    for at, clause in enumerate(clauses):
        own = replace(clause, terms=list(clause.terms), picks=list(clause.picks), marks=set(clause.marks))
        before, after = clauses[:at][::-1], clauses[at + 1 :]
        if "device" in clause.kinds():
            _share_signal(own, before, after, possible)
        elif not (clause.picks and "quantity" in clause.kinds()):
            _share_device(own, before, after, possible)
        _share_place(own, before, after, possible)
        whole.append(own)
    return whole


def _lacking(clause: Clause, terms: Iterable[Term]) -> list[Term]:
    slots = {_SLOTS.get(term.kind, term.kind) for term in clause.terms}
    return [term for term in terms if _SLOTS.get(term.kind, term.kind) not in slots]


def _borrow(clause: Clause, terms: list[Term], donor: Clause, possible: Possible) -> bool:
    if not terms or not possible(clause.terms + terms):
        return False
    clause.terms += terms
    clause.picks += [pick for pick in donor.picks if pick.of_place and pick.label in terms]
    return True


def _share_device(clause: Clause, before: list[Clause], after: list[Clause], possible: Possible) -> None:
    left, right = (next((c for c in side if "device" in c.kinds()), None) for side in (before, after))
    # "KL1 power and phase, and the gun voltage" looks back; "KL1 power, and x and y at PK3" looks ahead.
    ahead = right is not None and (right.head > 0 or not _lacking(clause, right.terms[:1]))
    donors = [donor for donor in ((right, left) if ahead else (left, right)) if donor]
    for donor in donors:
        if _borrow(clause, [term for term in donor.terms if term.kind == "device"], donor, possible):
            if not any(not pick.of_place for pick in clause.picks):
                clause.picks += [pick for pick in donor.picks if not pick.of_place]
            clause.marks |= donor.marks & {"all"}
            clause.but = clause.but or donor.but
            _share_rest(clause, donor, donor is right, possible)
            break
    else:
        if donors and "quantity" in clause.kinds():
            return
    for donor, is_after in (*((c, False) for c in before[:1]), *((c, True) for c in after)):
        if "device" in donor.kinds():
            if is_after:
                break
        elif is_after and clause.picks and donor.picks:
            _share_rest(clause, replace(donor, picks=[]), is_after, possible)
        else:
            _share_rest(clause, donor, is_after, possible)


def _share_rest(clause: Clause, donor: Clause, is_after: bool, possible: Possible) -> None:
    # The next item's first word stands where this item does: "setpoint and golden value".
    parallel = is_after and len(clause.terms) and donor.terms and donor.terms[0].kind not in (*_PLACE, "device")
    terms = donor.terms[1:] if parallel and len(donor.terms) > 1 else donor.terms
    devices = [at for at, term in enumerate(terms) if term.kind == "device"]
    # "The focusing" of "the focusing quadrupole" comes with it, whatever else is said.
    attached = (
        [t for t in terms[donor.head : devices[0]] if t.kind in ("qualifier", "word", "plane")] if devices else []
    )
    for term in dict.fromkeys((*attached, *_lacking(clause, terms))):
        if term.kind != "device" and _borrow(clause, [term], donor, possible):
            clause.picks += [p for p in donor.picks if p.label == term and p not in clause.picks]


def _share_signal(clause: Clause, before: list[Clause], after: list[Clause], possible: Possible) -> None:
    for donor in before:
        if "device" not in donor.kinds():  # "the current setpoint and readback of the dipole"
            if clause.head:
                _borrow(clause, [t for t in _lacking(clause, donor.terms) if t.kind == "quantity"], donor, possible)
                continue
            break
        if donor.head and not clause.head:  # "the setpoints of the dipole and the quadrupole"
            _borrow(clause, _lacking(clause, donor.terms[: donor.head]), donor, possible)
            break
    said = clause.kinds().intersection(("quantity", "role", "aspect"))
    for donor in after:  # "the dipole and quadrupole setpoints"
        last = max((at for at, term in enumerate(donor.terms) if term.kind == "device"), default=-1)
        if tail := [term for term in donor.terms[last + 1 :] if term.kind in _SIGNAL]:
            if not said or (tail[-1].plural and not donor.head):
                _borrow(clause, _lacking(clause, tail), donor, possible)
            break


def _share_place(clause: Clause, before: list[Clause], after: list[Clause], possible: Possible) -> None:
    if clause.kinds().intersection(_PLACE):
        return
    # A place that opens the request or closes it holds for all of it.
    first = [term for term in before[-1].terms[:2] if term.kind in _PLACE] if before else []
    last = [term for term in after[-1].terms[1:][-2:] if term.kind in _PLACE] if after else []
    if last and after[-1].terms[-1] in last and _borrow(clause, last, after[-1], possible):
        return
    if first:
        _borrow(clause, first, before[-1], possible)
