"""Keeping what the detectors have learned on the shelf, for the next start or the next replica."""

import asyncio
import io
import logging
import pickle
import time
from functools import cache
from pathlib import Path
from typing import Any

from sava.core import detection
from sava.core.detection.detector import Detector
from sava.core.ports import Shelf
from sava.core.values import Value, digest

PREFIX, COVERAGE = "detector.learned", "detector.coverage"
PER_ITEM = 40  # channels; an item must stay under NATS's megabyte
STALE_S = 600
# Loading can build these and nothing else.
PARTS = {
    "array": ("array", "_array_reconstructor"),
    "builtins": ("bytearray",),
    "sava.core.detection.detector": ("Detector", "Suspicion"),
    "sava.core.detection.drift": ("Drift",),
    "sava.core.detection.habits": ("Habits", "States", "DailyRound"),
    "sava.core.detection.learning": ("Average", "Largest"),
    "sava.core.detection.regime": ("Regime", "Noise"),
    "sava.core.detection.stuck": ("Repeats",),
    "sava.core.detection.telling": ("Telling", "Past"),
    "river.stats.ewmean": ("EWMean",),
    "river.stats.skew": ("Skew",),
    "river._river_rust.stats": ("RsEWMean", "RsSkew"),
}
logger = logging.getLogger(__name__)


class Coverage(Value):
    """Counts of channels."""

    watched: int = 0
    with_value: int = 0
    learned: int = 0


class _Loader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in PARTS.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a detector")
        return super().find_class(module, name)


@cache
def _edition() -> bytes:
    """What other code learned may mean something else, so after an upgrade of the detectors they learn afresh."""
    sources = sorted(Path(detection.__file__).parent.glob("*.py"))
    return digest(*(path.read_text(encoding="utf-8") for path in sources)).encode()


async def save(shelf: Shelf, detectors: dict[str, Detector]) -> None:
    ready = [(pv, detector) for pv, detector in detectors.items() if detector.ready]
    items = {f"{PREFIX}.{start}": ready[start : start + PER_ITEM] for start in range(0, len(ready), PER_ITEM)}
    for key, part in items.items():
        await shelf.put(key, _edition() + pickle.dumps((time.time(), part)))
    for key in set(await shelf.keys(PREFIX)) - items.keys() if items else ():
        await shelf.delete(key)


async def load(shelf: Shelf) -> dict[str, Detector]:
    detectors: dict[str, Detector] = {}
    edition = await asyncio.to_thread(_edition)
    for key in await shelf.keys(PREFIX):
        if not (item := await shelf.get(key)) or not item.value.startswith(edition):
            continue
        try:
            saved_s, part = _Loader(io.BytesIO(item.value.removeprefix(edition))).load()
            restored = {pv: detector for pv, detector in part if isinstance(detector, Detector)}
            stale = time.time() - saved_s > STALE_S
        except Exception as error:  # a damaged pickle can raise anything
            logger.warning("%s is unreadable, and its channels will be learned afresh: %s", key, error)
            continue
        detectors.update(restored)
        # After a long stop, the machine may rightly be somewhere else.
        for detector in restored.values() if stale else ():
            detector.adopt()
    return detectors
