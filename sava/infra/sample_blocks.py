"""How the recorder's samples are packed into bytes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sava.core.history import Trace

# As they arrive, all channels together.
LOOSE = np.dtype([("channel", "<u4"), ("time_s", "<f8"), ("value", "<f8"), ("severity", "u1")])
# In one channel's block. Ticks divide the block's span, which makes them finer than a microsecond.
PACKED = np.dtype([("tick", "<u4"), ("value", "<f8"), ("severity", "u1")])
TICKS = 2**32 - 1
COARSE_S = 1.0

Samples = NDArray[Any]
Block = tuple[float, float, bytes]  # its first and last time, and its packed samples


def by_channel(samples: Samples) -> Iterator[tuple[int, Samples]]:
    ordered = samples.take(np.argsort(samples["channel"], kind="stable"))
    for own in np.split(ordered, np.flatnonzero(np.diff(ordered["channel"])) + 1):
        if len(own):
            yield int(own["channel"][0]), own


def pack(samples: Samples, start_s: float, end_s: float) -> bytes:
    packed = np.empty(len(samples), PACKED)
    packed["tick"] = np.rint((samples["time_s"] - start_s) * (TICKS / (end_s - start_s or 1))).clip(0, TICKS)
    packed["value"], packed["severity"] = samples["value"], samples["severity"]
    return packed.tobytes()


def unpack(pv: str, blocks: Sequence[Block], loose: Samples) -> Trace:
    """The blocks' samples, and then the loose ones."""
    starts, ends, contents = zip(*blocks, strict=True) if blocks else ((), (), ())
    packed = np.frombuffer(b"".join(contents), PACKED)
    counts = np.fromiter(map(len, contents), int) // PACKED.itemsize
    time_s = np.repeat(np.subtract(ends, starts) / TICKS, counts)
    time_s *= packed["tick"]
    time_s += np.repeat(starts, counts)
    return Trace(
        pv,
        np.concatenate((time_s, loose["time_s"])).round(6),
        np.concatenate((packed["value"], loose["value"])),
        np.concatenate((packed["severity"], loose["severity"])),
    )


def coarse(samples: Samples) -> Samples:
    """About one mean a second. Severities are never mixed, and a value that then holds for a while stays exact."""
    time_s = samples["time_s"]
    holds = np.append(np.diff(time_s[1:]) > 2 * COARSE_S, True)
    differs = (np.diff(np.floor(time_s / COARSE_S)) != 0) | (np.diff(samples["severity"]) != 0)
    firsts = np.flatnonzero(np.concatenate(([True], differs | holds)))
    means = samples.take(firsts)
    means["value"] = np.add.reduceat(samples["value"], firsts) / np.diff(firsts, append=len(samples))
    return means
