"""Patterns of channel names. A name may itself hold brackets, so a pattern always matches its own spelling too."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase, translate


def is_pattern(glob: str) -> bool:
    return not set("*?[").isdisjoint(glob)


def matches(pv: str, glob: str) -> bool:
    return pv == glob or fnmatchcase(pv, glob)


def any_of(globs: Iterable[str]) -> Callable[[str], object]:
    """One test for many patterns, quick enough for a whole catalogue."""
    globs = set(globs)
    patterns = [translate(glob) for glob in globs if is_pattern(glob)]
    match = re.compile("|".join(patterns) or "(?!)").match
    return lambda pv: pv in globs or match(pv)


def matching(names: Iterable[str], glob: str) -> list[str]:
    return list(filter(any_of([glob]), names))


def named_by(globs: Iterable[str], catalogued: Iterable[str]) -> list[str]:
    """The catalogued channels that match, then the names that are spelt out."""
    globs = list(globs)
    found = filter(any_of(globs), catalogued) if globs else ()
    return list(dict.fromkeys((*found, *(glob for glob in globs if not is_pattern(glob)))))
