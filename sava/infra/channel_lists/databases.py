"""EPICS databases, templates and substitution files, read as `msi` and `dbLoadRecords` read them."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from sava.core.catalogue import MOST_CHANNELS, Channel
from sava.infra.channel_lists import Options, text_of, unreadable
from sava.infra.channel_lists.macros import DEEPEST, UNDEFINED, definitions, expand

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING}|'[^'\n]*')|(?:#|^[ \t]*%).*", re.MULTILINE)
_DIRECTIVE = re.compile(rf"^[ \t]*(include|substitute)[ \t]+({_STRING})[ \t]*$", re.MULTILINE)
_ARGUMENT = rf'\s*({_STRING}|[^\s,()"]+)\s*'
_STATEMENT = re.compile(
    rf'\b(?:(g?record|alias)\s*\((?:{_ARGUMENT}(?:,{_ARGUMENT})?\))?|field\s*\(\s*"?(DESC|EGU)"?\s*,{_ARGUMENT}\))'
    rf"|{_STRING}|'[^'\n]*'|([{{}}])"
)
_SUBSTITUTION_WORD = re.compile(rf"{_STRING}|'[^'\n]*'|[{{}}=]|(?:\$\{{[^}}]*\}}|[^\s{{}}=,\"])+")


class Loader:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.channels: dict[str, Channel] = {}
        self.aliases: dict[str, str] = {}
        self.undefined: set[str] = set()
        self._source = cache(lambda path: _COMMENT.sub(r"\1", text_of(path)))

    def load(self, path: Path, *, substitutions: bool) -> list[Channel]:
        if substitutions:
            self._substitutions(path)
        else:
            self._database(path, dict(self.options.macros))
        for alias, name in self.aliases.items():
            self.channels[alias] = self.channels.get(name, Channel(name))._replace(name=alias)
        if needed := sorted({m for channel in self.channels.values() for m in UNDEFINED.findall("".join(channel[:3]))}):
            example = ",".join(f"{name}=..." for name in needed)
            raise unreadable(path, f"undefined macro {', '.join(needed)}; give --macros {example}")
        if self.undefined:
            names = ", ".join(sorted(self.undefined))
            self.options.warnings.append(f"{path}: undefined macro {names}, in no name, description or unit.")
        return list(self.channels.values())

    def _database(self, path: Path, macros: dict[str, str]) -> None:
        text = "".join(self._expanded(path, macros, 0))
        self.undefined.update(UNDEFINED.findall(text))
        record, depth = "", 0
        for match in _STATEMENT.finditer(text):
            word, first, second, field, value, brace = match.groups()
            if brace:
                depth += 1 if brace == "{" else -1
            elif field and record in self.channels:
                fields = {"description" if field == "DESC" else "units": _bare(value)}
                self.channels[record] = self.channels[record]._replace(**fields)  # type: ignore[arg-type]
            elif word == "alias" and first:
                self.aliases[_bare(second or first)] = _bare(first) if second else record
            elif word and (not second or depth):
                cause = f"a brace is missing after {record}" if depth else f"a {word} is malformed"
                raise unreadable(path, f"{cause}, at {text[match.start() :][:60].splitlines()[0]!r}")
            elif word and _bare(first) == "#":
                self.channels.pop(_bare(second), None)
            elif word:
                record = _bare(second)
                self.channels.setdefault(record, Channel(record))
        if depth:
            raise unreadable(path, f"the braces do not match after {record}; the file may be cut short")
        if len(self.channels) > MOST_CHANNELS:
            raise unreadable(path, f"it makes more than {MOST_CHANNELS} channels")

    def _expanded(self, path: Path, macros: dict[str, str], depth: int) -> Iterator[str]:
        if depth > DEEPEST:
            raise unreadable(path, "it includes itself")
        text, done = self._source(path), 0
        for directive in _DIRECTIVE.finditer(text):
            yield expand(text[done : directive.start()], macros)
            done, argument = directive.end(), _bare(directive[2])
            if directive[1] == "include":
                yield from self._expanded(self._find(expand(argument, macros), path), macros, depth + 1)
            else:
                macros.update(_over(macros, definitions(argument)))
        yield expand(text[done:], macros)

    def _find(self, name: str, user: Path) -> Path:
        folders = (user.parent, *self.options.folders, user.parent.parent, Path())
        # An IOC's start-up folder is not here, so `$(TOP)/db/x.template` is also tried by its last part.
        for tail in ([] if "\0" in name else [name]) + [name.rpartition("/")[2]]:
            if found := next((f / tail for f in folders if "\0" not in tail and (f / tail).is_file()), None):
                return found
        shown = UNDEFINED.sub(r"$(\1)", name)
        raise unreadable(user, f"{shown} is not found; give its folder with --include")

    def _substitutions(self, path: Path) -> None:
        words = iter(_SUBSTITUTION_WORD.findall(self._source(path)))
        common, template, pattern = dict(self.options.macros), None, None
        for word in words:
            if word == "file":
                template, pattern = self._find(expand(_bare(next(words, "")), common), path), None
                if next(words, "") != "{":
                    raise unreadable(path, f"an opening brace must follow {template.name}")
            elif word in ("global", "pattern") and next(words, "") == "{":
                if word == "global":
                    common = _over(common, _assigned(_group(words, path)))
                else:
                    pattern = _group(words, path)
            elif word == "{" and template:
                row = _group(words, path)
                if pattern is not None and len(row) > len(pattern):
                    raise unreadable(path, f"the row {{{', '.join(row)}}} has more values than its pattern")
                own = _assigned(row) if pattern is None else dict(zip(pattern, row, strict=False))
                self._database(template, _over(common, own))
            elif word == "}" and template:
                template = None
            else:
                raise unreadable(path, f"{word!r} stands where `file`, `global`, `pattern` or a row should")
        if template:
            raise unreadable(path, f"the block of {template.name} is not closed")


def _over(outer: dict[str, str], inner: dict[str, str]) -> dict[str, str]:
    """In `P=$(P):A` the P on the right is the outer one."""
    itself = (name for name, value in inner.items() if f"$({name}" in value or f"${{{name}" in value)
    return outer | inner | {name: expand(inner[name], inner | outer) for name in itself}


def _group(words: Iterator[str], path: Path) -> list[str]:
    group: list[str] = []
    for word in words:
        if word == "}":
            return group
        if word == "{":
            break
        group.append(_bare(word))
    raise unreadable(path, f"a closing brace is missing after {{{' '.join(group[:6])}")


def _assigned(words: list[str]) -> dict[str, str]:
    padded = [*words, "", ""]
    signs = (at for at, word in enumerate(words) if word == "=" and at)
    return {words[at - 1]: "" if padded[at + 2] == "=" else padded[at + 1] for at in signs}


def _bare(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word[:1] in ("'", '"') else word
