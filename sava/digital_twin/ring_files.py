"""What the ring's staff would hand to SAVA: a list of channels, and a description of the facility."""

import csv
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from sava.digital_twin.signals import Signal


def description(signals: Sequence[Signal]) -> str:
    def plane(letter: str, family: str) -> dict[str, list[str]]:
        return {
            "pickups": [s.name for s in signals if s.name.endswith(f":POS_{letter}")],
            "correctors": [s.name for s in signals if s.key and f"_{family}" in s.name],
        }

    line = {
        "title": {"en": "ring", "ru": "кольцо"},
        "words": ["storage ring", "кольце", "накопитель"],
        "ring": True,
        "probe": 0.2,
        "reach": 5.0,
        "settle_s": 0.1,
        "period_s": 0.1,
        "beam": "SR00_DCCT:CURRENT",
        "depends_on": ["SR00_QTRIM:K_SP"],
    }
    lines = {"ring": line | {"x": plane("X", "HCM"), "y": plane("Y", "VCM")}}
    subsystems = {"channels": {"magnets": ["SR*CM*", "SR*QTRIM*"], "diagnostics": ["SR*BPM*", "SR*DCCT*"]}}
    return tomli_w.dumps({"facility": {"name": "Storage ring"}, "subsystems": subsystems, "orbit": {"lines": lines}})


def write(signals: Sequence[Signal], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ring.toml").write_text(description(signals), encoding="utf-8")
    with (folder / "ring-channels.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ((s.name, s.description, s.units, s.device) for s in signals)
        csv.writer(file).writerows([("name", "description", "units", "device"), *rows])
