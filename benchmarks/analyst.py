"""Random faults of the twin, in simulated time: one incident each, and the right cause? Give a number for more."""

import copy
import random
import statistics
import sys
import time
from collections import Counter

from sava.wiring.assembly import discover
from tests.analyst.shift import RIGHT, Shift, is_right

FIRST_SEED = 5000  # nothing was tuned on seeds from here on
LEARN_S, WATCH_S = 150, 180
CASES = (*RIGHT, "hidden corrector-drift")


def _try(healthy, case, seed):
    shift = copy.deepcopy(healthy).wait(seed % 10)
    shift.responses = shift.responses if case.startswith("hidden") or seed % 2 else {}
    fault = shift.plant.inject(case.split()[-1], seed=seed, hidden=case.startswith("hidden"))
    began_s, known = shift.now_s, shift.board.last_number
    if (incident := shift.until_incident(WATCH_S)) is None:
        return fault, 0, None, None, None, 0
    delay_s, early = shift.now_s - began_s, shift.wait(4).explain(incident).cause
    shift.wait(round(began_s + WATCH_S - shift.now_s))
    used_s = time.process_time()
    late = shift.explain(incident).cause
    return fault, shift.board.last_number - known, early, late, delay_s, time.process_time() - used_s


def main(machines=8, first_seed=FIRST_SEED):
    discover()
    counts, delays, costs = {case: Counter() for case in CASES}, {case: [] for case in CASES}, []
    for seed in range(first_seed, first_seed + machines):
        healthy, draw = Shift(seed).measure_responses().wait(LEARN_S), random.Random(seed)
        for case in CASES:
            fault, incidents, early, late, delay_s, cost_s = _try(healthy, case, draw.randrange(10**9))
            right, one = is_right(late, fault), incidents == 1
            counts[case].update(all=1, early=is_right(early, fault), late=right, one=one, both=right and one)
            counts[case].update(wrong=bool(late) and not right)
            delays[case] += [delay_s] * bool(incidents)
            costs.append(cost_s)
            if not (right and one and is_right(early, fault)):
                first, last = (cause and cause.claim.en for cause in (early, late))
                print(f"  seed {seed}, {case} {fault.device} {fault.plane}: {incidents} incidents; {first}; {last}")
    for case, count in (*counts.items(), ("all", sum(counts.values(), Counter()))):
        opened = f"; opened after {statistics.median(delays[case]):.0f} s" if delays.get(case) else ""
        print(
            f"{case}: right cause and one incident {count['both']}/{count['all']} (target 90%); right at first "
            f"{count['early']}, at the end {count['late']}; wrong {count['wrong']}; one incident {count['one']}{opened}"
        )
    print(f"one analysis: median {1e3 * statistics.median(costs):.0f} ms of CPU")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
