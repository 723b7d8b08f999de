"""How many digits a setpoint needs, when it is large and moves little, as an RF frequency does."""

import math

from sava.core.channels import show
from sava.core.values import Lang

USUAL, MOST = 6, 15


def digits_for(*values: object, of_spread: int = 3) -> int:
    """So many significant digits that the spread of these values keeps `of_spread`. What is no number is ignored."""
    numbers = [value for value in values if isinstance(value, int | float)]
    if not numbers or not 0 < (spread := max(numbers) - min(numbers)) < math.inf:
        return max(USUAL, of_spread)
    in_common = math.floor(math.log10(max(map(abs, numbers)))) - math.floor(math.log10(spread))
    return min(MOST, max(USUAL, of_spread + max(in_common, 0)))


def show_span(first: object, last: object, units: str = "", lang: Lang = "en") -> str:
    digits = digits_for(first, last)
    return f"{show(first, digits=digits)} … {show(last, units, lang, digits)}"
