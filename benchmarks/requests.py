"""How many requests the rules get right with no model, and how long understanding takes."""

import statistics
import time

from sava.wiring.assembly import discover
from tests.support.words import converse, judge, requests


def cpu_ms(registry, text, rounds):
    def once():
        began = time.process_time()
        converse(registry, text)
        return (time.process_time() - began) * 1000

    return statistics.median(once() for _ in range(rounds))


def main():
    registry = discover()
    for name in ("everyday.txt", "spoken.txt", "aside.txt"):
        right, unasked = zip(*(judge(registry, line) for line in requests(name)), strict=True)
        print(f"{name}: {sum(right)} of {len(right)} right ({statistics.mean(right):.1%}), {sum(unasked)} unasked")
    print(f"a read: {cpu_ms(registry, 'read PK3 x', 500):.2f} ms of CPU")
    print(f"a set: {cpu_ms(registry, 'set CL1 HKICK to 0.1', 500):.2f} ms")
    print(f"100,000 characters: {cpu_ms(registry, 'set CL1 HKICK to 0.1 and ' * 4000, 3):.0f} ms")
