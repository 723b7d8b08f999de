"""What released versions stored."""

import json
from pathlib import Path

from sava.core.events import EVENT_TYPES

FOLDER = Path(__file__).parent
SAMPLES = FOLDER / "events.jsonl"


def stored_types():
    """Without tests' own events, and the base classes that only group others."""
    return [kind for kind in EVENT_TYPES.values() if kind.__module__.startswith("sava.") and not kind.__subclasses__()]


def sampled():
    return {(body["type"], body["version"]) for body in map(json.loads, SAMPLES.read_bytes().splitlines())}
