"""Converting between the units that people and IOCs write."""

from functools import cache
from typing import Any

# Beam positions and kicks are on the quick paths, where loading pint would be felt.
METRES = {"m": 1.0, "mm": 1e-3, "um": 1e-6, "µm": 1e-6, "μm": 1e-6, "nm": 1e-9}


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def convert(value: float, units: str, into: str, *, difference: bool = False) -> float | None:
    """None if the two don't measure the same thing, or either is unknown."""
    if units == into:
        return value
    if units in METRES and into in METRES:
        return _tidy(value * METRES[units] / METRES[into])
    try:
        quantity = _registry().Quantity
        # pint takes angles for plain numbers; root units tell them apart.
        if not into or quantity(1, units).to_root_units().units != quantity(1, into).to_root_units().units:
            return None
        zero = quantity(0, units).m_as(into) if difference else 0
        return _tidy(quantity(value, units).m_as(into) - zero)
    except Exception:  # pint's parser raises whatever its tokenizer does, and units are free text in EPICS
        return None


def _tidy(value: float) -> float:
    return float(f"{value:.14g}")
