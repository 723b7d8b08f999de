"""Which channels are setpoints, and which readback should follow each."""

import re
from typing import NamedTuple

from pydantic import Field

from sava.core.catalogue import Catalogue
from sava.core.channels import Pv
from sava.core.checks import gauges
from sava.core.config import Trait
from sava.core.globs import is_pattern, named_by
from sava.core.policy import Rules, WriteRule

# How facilities commonly end the names of a setpoint and of its readback.
ENDINGS = (
    ("Set", "Mea"),
    ("SP", "RB"),
    ("SP", "RBV"),
    ("SP", "Mon"),
    ("SP", "I"),
    ("SETI", "I"),
    ("BCTRL", "BACT"),
    ("", "_RBV"),
)
_SETPOINT = re.compile(r"\bset ?point\b", re.IGNORECASE)


class Checks(Trait):
    key = "checks"
    vacuum: tuple[Pv, ...] = Field(default=(), description="Patterns of the gauges, if their units don't tell.")
    readbacks: tuple[WriteRule, ...] = Field(
        default=(), description="`channels`, `readback` and `tolerance` as in the policy; they allow no writing."
    )
    noisy_factor: float = Field(default=5, gt=1, description="A noisy pickup scatters this many times the median.")


class Pair(NamedTuple):
    readback: str
    tolerance: float | None = None  # None where the pair was only inferred


def gauges_of(catalogue: Catalogue, checks: Checks) -> list[str]:
    """Those that the facility names, or else those that the catalogue suggests."""
    patterns, channels = checks.vacuum, catalogue.channels
    if (key := f"gauges {patterns}") not in catalogue.derived:
        catalogue.derived[key] = named_by(patterns, channels) if patterns else gauges(channels.values())
    return list(catalogue.derived[key])


def pairs(catalogue: Catalogue, rules: Rules, checks: Checks) -> dict[str, Pair]:
    """By setpoint. What the facility or the policy says comes before what names and descriptions suggest."""
    kept = catalogue.derived.get("pairs")
    if not (kept and kept[0] is rules and kept[1] is checks):  # it takes a second in a large catalogue
        kept = catalogue.derived["pairs"] = rules, checks, _pairs(catalogue, rules, checks)
    return dict(kept[2])


def _pairs(catalogue: Catalogue, rules: Rules, checks: Checks) -> dict[str, Pair]:
    channels = catalogue.channels
    described: dict[str, str | None] = {}
    for pv, channel in channels.items():
        described[channel.description] = None if channel.description in described else pv
    found = {}
    for pv, channel in channels.items():
        guesses = [pv.removesuffix(own) + other for own, other in ENDINGS if pv.endswith(own)]
        if _SETPOINT.search(channel.description) and described[channel.description]:
            guesses.append(described.get(_SETPOINT.sub("readback", channel.description)) or "")
        if readback := next((guess for guess in guesses if guess in channels), None):
            found[pv] = Pair(readback)
    for rule in (*rules.policy.write, *checks.readbacks):
        for pv in named_by([rule.channels], channels if is_pattern(rule.channels) else ()) if rule.readback else ():
            found[pv] = Pair(rule.readback_of(pv) or "", rule.tolerance)
    return {
        pv: pair
        for pv, pair in found.items()
        if pv != pair.readback and rules.readable(pv) and rules.readable(pair.readback)
    }


def setpoints(catalogue: Catalogue, rules: Rules, checks: Checks) -> list[str]:
    """Whatever the policy lets people write, other than commands, and whatever has a readback."""
    channels = catalogue.channels
    writable = [pv for pv in named_by((rule.channels for rule in rules.policy.write), channels) if rules.rule_for(pv)]
    every = dict.fromkeys((*writable, *pairs(catalogue, rules, checks)))
    return [pv for pv in every if not ((rule := rules.rule_for(pv)) and rule.command)]
