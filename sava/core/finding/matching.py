"""The channels that fit most of a clause's terms and numbers."""

from functools import reduce
from operator import or_
from typing import NamedTuple

from sava.core.finding.atoms import Term
from sava.core.finding.index import Index
from sava.core.finding.request import Pick
from sava.core.lexicon import Kind, key

WEIGHTS: dict[Kind, float] = {
    "device": 5,
    "machine": 3.5,
    "place": 3,
    "quantity": 3.2,
    "qualifier": 2.8,
    "aspect": 2.6,
    "plane": 2.5,
    "word": 2,
    "system": 2,
    "role": 1.5,
    "vague": 0.6,
}
NUMBER_WEIGHT = 2.9
MOST_DEMANDS = 14
# The ways to meet a demand, best first: the channels, and the share of its weight that they get.
Tiers = tuple[tuple[int, float], ...]


class Demand(NamedTuple):
    source: Term | Pick
    weight: float
    tiers: Tiers

    @property
    def reach(self) -> int:
        return reduce(or_, (bits for bits, _ in self.tiers), 0)


def of_terms(index: Index, terms: list[Term]) -> list[Demand]:
    demands: dict[str, Demand] = {}
    for term in terms:
        weight = 1.4 if term.implied else WEIGHTS[term.kind]
        demands.setdefault(term.name, Demand(term, weight, tiers(index, term)))
    for pair in (("@horizontal", "@vertical"), ("@setpoint", "@readback")):
        if all(name in demands for name in pair):  # no channel is both, so either will do
            either = ((demands[pair[0]].reach | demands[pair[1]].reach, 1.0),)
            demands |= {name: demands[name]._replace(tiers=either) for name in pair}
    return list(demands.values())


def tiers(index: Index, term: Term) -> Tiers:
    if term.name.startswith("="):
        return ((index.like(term.name[1:]), 1),)
    setpoints, readbacks = index.lead("@setpoint"), index.lead("@readback")
    if term.name == "@readback":  # most measured channels don't say so
        return ((index.everything & ~setpoints, 1),)
    if term.name == "@setpoint":
        unmarked = setpoints.bit_count() * 4 < readbacks.bit_count()
        return ((setpoints, 1), (index.lead("@command"), 0.6), (index.everything & ~readbacks if unmarked else 0, 0.5))
    concept = index.lexicon[term.name]
    short = index.abbreviated(concept.spellings or (term.text,))
    found = [(index.lead(term.name), 1.0), (short, 0.75), (index.aside(term.name), 0.6)]
    if term.name.startswith("@") and term.text:
        found.insert(1, (index.lead(key(term.text)), 0.8))  # as a word of a longer phrase
    found += [(index.lead(near), 0.5 - 0.03 * rank) for rank, near in enumerate(concept.near)]
    return tuple((bits, share) for bits, share in found if bits)


def of_pick(index: Index, pick: Pick) -> Demand:
    label = pick.label
    labelled, own, outer, anywhere = index.numbered(pick.spans, frozenset((label.name,) if label else ()))
    if label is None:
        return Demand(pick, NUMBER_WEIGHT, ((anywhere, 1),) if pick.measure else ((own, 1), (anywhere, 0.8)))
    if pick.of_place:
        return Demand(pick, NUMBER_WEIGHT + WEIGHTS["place"], ((labelled, 1), (outer, 0.9), (own, 0.5)))
    spelt = not label.name.startswith("@") and pick.tokens[0] in label.tokens
    if spelt and labelled:
        called = index.called(label.text, pick.spans)
        return Demand(pick, NUMBER_WEIGHT, ((called, 1), (labelled, 0.95)))
    if label.kind == "word":  # all of "station 2", and not only its second device
        return Demand(pick, NUMBER_WEIGHT, ((labelled, 1), (own, 0.85)))
    return Demand(pick, NUMBER_WEIGHT, ((labelled & own, 1), (labelled, 0.9), (own, 0.85)))


def best(demands: list[Demand], among: int) -> int:
    """All channels with the highest score, by branch and bound over whole sets at a time."""
    ordered = sorted(demands, key=lambda demand: -demand.weight)[:MOST_DEMANDS]
    top, winners = 0.0, 0

    def descend(at: int, bits: int, score: float, hope: float) -> None:
        nonlocal top, winners
        if not bits or score + hope < top - 1e-6:
            return
        if at == len(ordered):
            top, winners = (score, bits) if score > top + 1e-6 else (top, winners | bits)
            return
        weight = ordered[at].weight
        for tier, share in ordered[at].tiers:
            descend(at + 1, bits & tier, score + weight * share, hope - weight)
            bits &= ~tier
        descend(at + 1, bits, score, hope - weight)

    ordered = [demand for demand in ordered if demand.reach & among]
    descend(0, among, 0, sum(demand.weight for demand in ordered))
    return winners
