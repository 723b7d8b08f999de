"""Random faults of the twin in simulated time, from injection until well after mending: one incident each?"""

import copy
import random
import sys
from collections import Counter

from sava.digital_twin.faults import KINDS
from sava.wiring.assembly import discover
from tests.analyst.shift import Shift

FIRST_SEED = 9000  # nothing was tuned on seeds from here on
LEARN_S, FAULT_S, AFTER_S = 300, 300, 200


def main(machines=3, first_seed=FIRST_SEED):
    discover()
    counts = {kind: Counter() for kind in KINDS}
    for seed in range(first_seed, first_seed + machines):
        healthy, draw = Shift(seed).wait(LEARN_S), random.Random(seed)
        healthy.samples = {pv: [] for pv in healthy.samples}
        for kind, count in counts.items():
            shift, known = copy.deepcopy(healthy), healthy.board.last_number
            fault = shift.plant.inject(kind, seed=draw.randrange(10**9))
            shift.wait(FAULT_S).plant.clear()
            opened = [one for number, one in shift.wait(AFTER_S).board.open.items() if number > known]
            passed = all(one.calm_since for one in opened)
            count.update(all=1, one=len(opened) == 1, passed=passed, rings=sum(one.rings for one in opened))
            if len(opened) != 1 or not passed:
                print(f"  seed {seed}, {kind} {fault.device}: {len(opened)} incidents")
                for one in opened:
                    for sign in (one.first, *one.active.values()):
                        at_s = sign.began_at.timestamp() - healthy.now_s
                        print(f"    {one.number}: at {at_s:.0f} s {sign.pv} {sign.text.en}")
    for kind, count in (*counts.items(), ("all", sum(counts.values(), Counter()))):
        print(
            f"{kind}: exactly one incident {count['one']}/{count['all']}; seen to pass {count['passed']}; "
            f"{count['rings'] / count['all']:.1f} messages that ring"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
