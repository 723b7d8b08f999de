"""What goes without saying: the measured value, of the main quantity, in the main machine."""

import numpy as np

from sava.core.finding.index import ADDRESS_BASE, Index
from sava.core.finding.request import Clause, Pick

MOST_COMPARED = 300
_ALONG_THE_BEAM = ("@magnet", "@bpm")


def prefer(bits: int, *wishes: int) -> int:
    """Narrow by each wish in turn, unless that would leave nothing."""
    for wish in wishes:
        bits = bits & wish or bits
    return bits


def usual_signals(index: Index, bits: int, clause: Clause, writing: bool) -> int:
    names, kinds = {term.name for term in clause.terms}, clause.kinds()
    asked = names.union(*(index.lexicon[name].implies for name in names))
    if "@status" in asked:
        asked.update(name for name in index.aspects if "@status" in index.lexicon[name].implies)
        if names & set(index.aspects) == {"@status"}:
            bits = prefer(bits, index.lead("status") | index.lead("state"))
    if writing and "role" not in kinds:
        bits = prefer(bits, index.lead("@setpoint") | index.lead("@command"), ~index.lead("@readback"))
        asked |= {"@switch", "@status", "@command"}
    unasked = [index.lead(name) for name in index.aspects if name not in asked]
    bits = prefer(bits, ~index.any_of(name for name in index.aspects if name not in asked), *(~b for b in unasked))
    if writing:
        return bits
    both = "values" in clause.marks and clause.marks & {"all", "both"}
    if not both and not kinds & {"role", "aspect"}:
        bits = prefer(bits, index.main)
    if not kinds & {"quantity", "aspect"} and not (both and "all" in clause.marks):
        bits = prefer(bits, _read_for(index, bits, names))
    elif "device" not in kinds and "all" not in clause.marks:  # the pressure is the gauges' before it is the pumps'
        bits = prefer(bits, index.lead("@gauge") if "@pressure" in names else 0)
    if "@readback" in names and "@setpoint" not in names:
        return prefer(bits, index.lead("@readback"))
    return bits if both or "@setpoint" in names else prefer(bits, ~index.lead("@setpoint"))


def _read_for(index: Index, bits: int, names: set[str]) -> int:
    """Of each kind of device, the quantity that it is there for."""
    if wanted := bits & index.any_of(
        q for n in names if index.lexicon[n].kind == "system" for q in index.lexicon[n].read_for
    ):
        return wanted
    for device, quantities in index.read_for.items():
        if own := bits & index.lead(device):
            bits = bits & ~own | prefer(own, index.any_of(quantities))
    return bits


def usual_machine(index: Index, bits: int, clause: Clause) -> int:
    if "machine" in clause.kinds() or "anywhere" in clause.marks:
        return bits
    if not index.first_line:
        return prefer(bits, index.lead("@storage_ring"))
    if "place" in clause.kinds() or any(not pick.ordinal and len(pick.spans) > 1 for pick in clause.picks):
        return bits
    if clause.picks or ("device" in clause.kinds() and not bits & ~index.any_of(_ALONG_THE_BEAM)):
        return prefer(bits, index.any_of(index.first_line))
    return bits


def plainest(index: Index, bits: int, clause: Clause, writing: bool, devices_only: bool) -> int:
    """Of "voltage" and "voltage ripple", the first. Of a whole family, its special kinds are kept."""
    shapes = np.unique(index.shape_of[index.places(bits)]).tolist()
    if not 1 < len(shapes) <= MOST_COMPARED:
        return bits
    family = not clause.picks and ("all" in clause.marks or any(t.plural and t.kind == "device" for t in clause.terms))
    names = {term.name for term in clause.terms}
    reading = not writing and "@setpoint" not in names and "values" not in clause.marks
    asked = {term.name for term in clause.terms if term.kind == "quantity"}
    if asked and not family:  # the name says best what a channel is
        shapes = [shape for shape in shapes if asked.issubset(index.gists[shape][0])] or shapes
    for side in (0, 1):
        gists = {shape: frozenset(index.gists[shape][side]) for shape in shapes}
        distinct = set(gists.values()) - {frozenset()}
        worse = set()
        for plain in distinct:
            for other in distinct:
                if plain < other:
                    extra = other - plain
                    kinds = {index.lexicon[term].kind for term in extra}
                    if devices_only:
                        if extra.isdisjoint(names) and kinds - {"place"} in ({"word"}, {"qualifier"}) and side:
                            worse.add(other)
                    elif extra == {"@readback"} and (reading or "@readback" not in names):
                        worse.add(plain if reading else other)
                    elif (
                        not extra & names
                        and kinds - {"place"}
                        and not kinds & {"role", "plane", "machine"}
                        and not family
                    ):
                        worse.add(other)
        shapes = [shape for shape in shapes if gists[shape] not in worse] or shapes
    return bits & index.of_shapes(shapes)


def counted(index: Index, bits: int, pick: Pick) -> int:
    """ "The fifth" is a device's own number, while "the first two" and "the last" count along the beam."""
    places = index.places(bits)
    addresses = index.addresses(places)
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
        if len(found) <= high - low:
            return 0
        chosen += found.tolist()
    return index.of_places(places[np.isin(addresses, chosen)])
