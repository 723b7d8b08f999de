"""What the twin's staff would tell SAVA: names, limits and the order of devices, and nothing of its errors."""

from pathlib import Path
from typing import Any

from sava.digital_twin.channels import SIGNALS


def description() -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.toml")))


def catalogue() -> list[dict[str, Any]]:
    return [{key: getattr(s, key) for key in ("name", "description", "units", "device", "main")} for s in SIGNALS]


def policy() -> dict[str, Any]:
    writable = (s for s in SIGNALS if s.key)
    rules = [{"channels": s.name, "min": s.limits[0], "max": s.limits[1], "command": s.command} for s in writable]
    return {"write": rules}
