"""Starting a practice, a turn through it, and what it costs the computer."""

import psutil

from benchmarks import installation, spread, timed_ms


def main():
    with installation() as sava:
        outside = [timed_ms(lambda: sava.ask("read PK3 x")) for _ in range(100)]
        gateway = psutil.Process(sava.status["pids"]["sava"])
        usual, starts, cpu_s = set(gateway.children(recursive=True)), [], []
        for seed in range(8):
            sava.ask("end the practice")
            starts.append(timed_ms(lambda seed=seed: sava.ask(f"practise the orbit error with seed {seed}")))
            own = set(gateway.children(recursive=True)) - usual
            cpu_s.append(sum(sum(process.cpu_times()[:2]) for process in own))
            assert sava.ask("read PK3 x")["readings"][0]["valid"]
        print(f"a practice starts: {spread(starts)} (target 3,000); CPU of its processes: {min(cpu_s):.2f} s")
        inside = [timed_ms(lambda: sava.ask("read PK3 x")) for _ in range(100)]
        print(f"a read in a practice: {spread(inside)}; outside one: {spread(outside)}")
        print(f"resident, one practice: {sum(process.memory_info().rss for process in own) / 1e6:.0f} MB")
        print(f"`sava down` during a practice: {timed_ms(sava.down):.0f} ms")
