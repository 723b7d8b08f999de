"""Starting up, one command as a whole process, and memory at rest."""

import time

import psutil

from benchmarks import installation, spread, timed_ms


def main():
    with installation() as sava:
        starts = []
        for _ in range(5):
            sava.down()
            starts.append(timed_ms(sava.up))
        print(f"warm `sava up --detach`: {spread(starts)} (target 5,000)")
        print(
            f"`sava ask`: {spread([timed_ms(lambda: sava.run('ask', 'read PK3 x')) for _ in range(20)])} (target 300)"
        )
        time.sleep(10)
        main = psutil.Process(sava.status["pids"]["sava"])
        resident_mb = sum(process.memory_info().rss for process in (main, *main.children(recursive=True))) / 1e6
        print(f"resident at rest, all processes: {resident_mb:.0f} MB (target 400)")
