"""Naming many things in a sentence."""

from collections.abc import Sequence


def some_of(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + f", … ({len(names)})" * (len(names) > most)
