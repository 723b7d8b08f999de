"""One module per benchmark, each with a `main` that prints its figures beside their floor or peer."""

import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.installation import Installation


@contextmanager
def installation(*up_options, **options):
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder), *up_options, **options).running() as sava:
        yield sava


def timed_ms(action):
    began = time.perf_counter()
    action()
    return 1e3 * (time.perf_counter() - began)


def spread(times_ms):
    return f"median {statistics.median(times_ms):.2f} ms, p95 {statistics.quantiles(times_ms, n=20)[-1]:.2f} ms"
