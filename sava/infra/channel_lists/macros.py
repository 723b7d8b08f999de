"""EPICS macros: `$(A)`, `${A}`, `$(A=default)`, `$(A,B=1)`, and any of them inside another."""

import re
from collections.abc import Mapping

from sava.infra.channel_lists import unreadable

_INNERMOST = re.compile(r"\$\(([^(){}$]*)\)|\$\{([^(){}$]*)\}")
_OPENING = re.compile(r"(?<!\\)\$[({]")
_DEFINITION = re.compile(r"""\s*([^=,\s]+)\s*=\s*((?:"[^"]*"|'[^']*'|\$\([^)]*\)|\\.|[^,])*)(?:,|$)""")
UNDEFINED = re.compile("\0([^\0]*)\0")  # how an undefined macro is left in the text
LONGEST_VALUE, DEEPEST = 10_000, 30


def definitions(text: str) -> dict[str, str]:
    """`A=1,B="two, three"`."""
    if rest := _DEFINITION.sub("", text).strip(", "):
        raise unreadable("the macros", f"{rest!r} is not NAME=VALUE")
    return {name: re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip()) for name, value in _DEFINITION.findall(text)}


def expand(text: str, macros: Mapping[str, str], within: tuple[str, ...] = ()) -> str:
    if "$" not in text:
        return text
    parts, done = [], 0
    while (opening := _OPENING.search(text, done)) and (end := _closing(text, opening.end())):
        parts += [text[done : opening.start()], _value(text[opening.end() : end], macros, within)]
        done = end + 1
    return "".join(parts) + text[done:]


def _closing(text: str, start: int) -> int | None:
    depth = 1
    for at in range(start, min(len(text), start + LONGEST_VALUE)):
        depth += (text[at] in "({") - (text[at] in ")}")
        if not depth:
            return at
    return None


def _value(reference: str, macros: Mapping[str, str], within: tuple[str, ...]) -> str:
    flat = reference
    while _INNERMOST.search(flat):  # a comma or an equals sign in an inner macro is not this one's
        flat = _INNERMOST.sub(lambda inner: "_" * len(inner[0]), flat)
    comma = flat.find(",") if "=" in flat.partition(",")[2] else len(flat)
    equals = flat.find("=", 0, comma)
    if len(within) > DEEPEST:
        raise unreadable("the macros", f"{within[0]} is nested too deeply")
    name = expand(reference[: equals if equals >= 0 else comma], macros, (*within, ""))
    if comma < len(flat):
        macros = {**macros, **definitions(reference[comma + 1 :])}
    if name in macros and name not in within:
        value = expand(macros[name], macros, (*within, name))
    elif equals >= 0:
        value = expand(reference[equals + 1 : comma], macros, (*within, ""))
    else:
        value = name if "\0" in name else f"\0{name}\0"
    if len(value) > LONGEST_VALUE:
        raise unreadable("the macros", f"{name} is longer than {LONGEST_VALUE} characters")
    return value
