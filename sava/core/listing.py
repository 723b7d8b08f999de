"""Naming many things in a sentence."""

from collections.abc import Sequence


def some_of(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + f", … ({len(names)})" * (len(names) > most)


def first_to_last(names: Sequence[str], most: int) -> str:
    """For things in a row, such as the correctors of a line."""
    return ", ".join(names) if len(names) <= most else f"{names[0]} … {names[-1]} ({len(names)})"
