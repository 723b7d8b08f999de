"""What goes without saying: the measured value, of the main quantity, in the main machine."""

from functools import reduce
from itertools import permutations
from operator import or_

import numpy as np

from sava.core.finding.index import ADDRESS_BASE, Index
from sava.core.finding.request import ENDLESS, Clause, Pick
from sava.core.lexicon import key

MOST_COMPARED = 200
# With no device named, the pressure is the gauges' before it is the pumps'.
_FIRST_MEANT = {"@pressure": "@gauge", "@current": "@beam_current", "@position": "@bpm"}
_OF_BEAM = ("@current", "@charge", "@intensity", "@position", "@size", "@image")


def prefer(bits: int, *wishes: int) -> int:
    """Narrow by each wish in turn, unless that would leave nothing."""
    for wish in wishes:
        bits = bits & wish or bits
    return bits


def wants_both(clause: Clause) -> bool:
    """Setpoint and readback: "all values", "the voltage channels"."""
    marks = clause.marks - ({"signals"} if "measure" in clause.marks else set())
    return "signals" in marks or ("values" in marks and not marks.isdisjoint(("all", "both")))


def usual_signals(index: Index, bits: int, clause: Clause, writing: bool, every_setpoint: bool) -> int:
    names, kinds = {term.name for term in clause.terms}, clause.kinds()
    asked = names.union(*(index.lexicon[name].implies for name in names))
    if "@status" in asked:
        asked.update(name for name in index.aspects if "@status" in index.lexicon[name].implies)
        if names & set(index.aspects) == {"@status"}:
            bits = prefer(bits, index.lead("status") | index.lead("state"))
    said = (index.lead(key(t.text)) for t in clause.terms if t.kind == "aspect" and t.text and t.name == "@switch")
    bits = prefer(bits, *said)  # "enabled" is not "disabled"
    if writing:
        bits = prefer(bits, index.lead("@setpoint") | index.lead("@command"), ~index.lead("@readback"))
        bits = bits if every_setpoint or "quantity" in kinds else prefer(bits, index.lead("@motor"))
    if every_setpoint:
        asked |= {"@switch", "@status", "@command"}
    unasked = [name for name in index.aspects if name not in asked]
    bits = prefer(bits, ~index.any_of(unasked), *(~index.lead(name) for name in unasked))
    if every_setpoint:
        return bits
    both = writing or wants_both(clause)
    if not both and not kinds & {"role", "aspect"}:
        bits = prefer(bits, index.main)
    if not kinds & {"quantity", "aspect"} and not (both and "all" in clause.marks):
        bits = prefer(bits, _read_for(index, bits, names))
    elif not kinds & {"device", "word", "qualifier"} and "all" not in clause.marks:
        bits = prefer(bits, index.any_of(first for name, first in _FIRST_MEANT.items() if name in names))
    if "@readback" in names and "@setpoint" not in names:
        return bits if "all" in clause.marks else prefer(bits, index.lead("@readback"))
    return bits if both or "@setpoint" in names else prefer(bits, ~index.lead("@setpoint"))


def _read_for(index: Index, bits: int, names: set[str]) -> int:
    """Of each kind of device, the quantity that it is there for."""
    if wanted := bits & index.any_of(
        q for n in names if index.lexicon[n].kind == "system" for q in index.lexicon[n].read_for
    ):
        return wanted
    if "@beam" in names and not bits & index.any_of(index.read_for):  # "the beam on the target"
        return prefer(bits, index.any_of(_OF_BEAM))
    for device, quantities in index.read_for.items():
        if own := bits & index.lead(device):
            instead = (index.lead(near) for quantity in quantities for near in index.lexicon[quantity].near)
            wanted = own & index.any_of(quantities) or next((own & near for near in instead if own & near), own)
            bits = bits & ~own | wanted
    return bits


def usual_machine(index: Index, bits: int, clause: Clause) -> int:
    if "@storage_ring" not in index and (clause.said("@storage_ring") or any("stored" in t.text for t in clause.terms)):
        return prefer(bits, ~index.any_of(index.machines))  # the names call it something else
    if "machine" in clause.kinds() or "anywhere" in clause.marks:
        return bits
    if not index.first_line:
        return prefer(bits, index.lead("@storage_ring"))
    if "place" in clause.kinds() or any(not pick.ordinal and len(pick.spans) > 1 for pick in clause.picks):
        return bits
    of_one_line = ("@corrector", "@bpm") if "all" in clause.marks else ("@magnet", "@bpm")
    if clause.picks or ("device" in clause.kinds() and not bits & ~index.any_of(of_one_line)):
        return prefer(bits, index.any_of(index.first_line))
    return bits


def plainest(index: Index, bits: int, clause: Clause, writing: bool, devices_only: bool) -> int:
    """Of "voltage" and "voltage ripple", the first. Of a whole family, its special kinds are kept."""
    shapes = np.unique(index.shape_of[index.places(bits)]).tolist()
    if not 1 < len(shapes) <= MOST_COMPARED:
        return bits
    singled_out = any(not pick.of_place for pick in clause.picks)
    many = "all" in clause.marks or any(term.plural and term.kind != "plane" for term in clause.terms)
    family, names = many and not singled_out, {term.name for term in clause.terms}
    asked = {term.name for term in clause.terms if term.kind == "quantity" and not term.implied}
    if asked and not family:  # the name says best what a channel is
        shapes = [shape for shape in shapes if asked.issubset(index.gists[shape][0])] or shapes
    reading = not writing and "@setpoint" not in names and not wants_both(clause)
    for side in (1,) if devices_only else (0, 1):
        gists = {shape: frozenset(index.gists[shape][side]) for shape in shapes}
        worse = set()
        for plain, other in permutations((shape for shape in shapes if gists[shape]), 2):
            if not gists[plain] < gists[other]:
                continue
            extra = gists[other] - gists[plain]
            kinds = {index.lexicon[term].kind for term in extra} - {"place"}
            if extra == {"@readback"} and not devices_only:  # then the plain one is the setpoint
                worse.update([plain] if reading else [] if "@readback" in names or wants_both(clause) else [other])
            elif kinds and extra.isdisjoint(names) and kinds.isdisjoint(("role", "plane", "machine")):
                sibling = index.family_of(plain) == index.family_of(other) != ""
                if not sibling if devices_only else sibling or not family:
                    worse.add(other)
        shapes = [shape for shape in shapes if shape not in worse] or shapes
    return bits & index.of_shapes(shapes)


def alternate(index: Index, bits: int, clause: Clause) -> int:
    """The odd or the even ones: sectors if those are spoken of, and otherwise devices."""
    places = index.places(bits)
    numbers = index.outer_numbers(places) if clause.said("@sector") else index.addresses(places)
    return index.of_places(places[numbers % 2 == ("odd" in clause.marks)])


def midmost(index: Index, bits: int) -> int:
    places = index.places(bits)
    order = np.unique(addresses := index.addresses(places))
    return index.of_places(places[np.isin(addresses, order[(len(order) - 1) // 2 : len(order) // 2 + 1])])


def counted_in_each_sector(index: Index, bits: int, pick: Pick) -> int:
    places = index.places(bits)
    sectors = index.outer_numbers(places)
    each = (counted(index, index.of_places(places[sectors == sector]), pick) for sector in np.unique(sectors)[:200])
    return reduce(or_, each, 0)


def counted(index: Index, bits: int, pick: Pick) -> int:
    """ "The fifth" is a device's own number, while "the first two" and "the last" count along the beam."""
    places = index.places(bits)
    addresses = index.addresses(places)
    if not addresses.any():  # devices without numbers
        if said := bits & index.lead(key(pick.word or "?")):
            return said
        addresses = np.unique([index.stem(place) for place in places.tolist()], return_inverse=True)[1] + 1
    order, firsts = np.unique(addresses, return_index=True)
    names = [index.channels[place].name for place in places[np.sort(firsts)[:50]].tolist()]
    if names != sorted(names) and len(set(index.shape_of[places[firsts]].tolist())) > 1:
        order = addresses[np.sort(firsts)]  # several families, listed in the machine's own order
    own, chosen = order % ADDRESS_BASE, []
    for low, high in pick.counts:
        low, high = (number - 1 if number > 0 else len(order) + number for number in (low, high))
        if low < 0 or high >= len(order):
            return 0
        chosen += order[low : high + 1].tolist()
    for low, high in pick.spans:
        # Numbers that mark a location, such as 201 and 301, say nothing of which device is the second.
        serial = len(set(own.tolist())) == len(own) and int(own.max() - own.min()) < len(own) + 2 and own.min() < 10
        found = order[(own >= low) & (own <= high)] if serial else order[low - 1 : high]
        if len(found) <= (0 if high == ENDLESS else max(high - max(low, own.min() if serial else 1), 0)):
            return 0
        chosen += found.tolist()
    return index.of_places(places[np.isin(addresses, chosen)])
