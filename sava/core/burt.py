"""Reading the `.snap` files of BURT, the EPICS back-up and restore tool."""

import re
from typing import NamedTuple

from sava.core.snapshots import MOST_SAVED, Saved
from sava.core.values import Refused

_HEADER = re.compile(r"---\s*Start BURT header(.*?)---\s*End BURT header", re.DOTALL | re.IGNORECASE)
_FIELD = re.compile(r"^\s*(Time|Comments|Type):[ \t]*(.*?)\s*?$", re.MULTILINE | re.IGNORECASE)
_WORD = re.compile(r'"((?:[^"\\]|\\.)*)"|(%.*)|(\S+)')
_COMMA_NUMBER = re.compile(r"[-+]?\d,\d+[eE][-+]\d+")
# BURT writes back none of these: read only, read only with notice, and write only, whose saved value means nothing.
NOT_RESTORED = ("RO", "RON", "WO")


class Burt(NamedTuple):
    channels: tuple[Saved, ...]
    comment: str


def read_burt(text: str, source: str) -> Burt:
    def refuse(en: str, ru: str) -> Refused:
        return Refused("bad_file", en=f"{source}: {en}. Nothing was imported.", ru=f"{source}: {ru}. Импорта не было.")

    text = "\n".join(text.replace("\xa0", " ").splitlines())
    if "\0" in text:
        raise refuse("it is not UTF-8 text: save it as UTF-8", "это не текст в UTF-8: сохраните его в UTF-8")
    if not (header := _HEADER.search(text)):
        raise refuse("it has no BURT header, so it is not a .snap file", "нет заголовка BURT, это не файл .snap")
    fields = {key.casefold(): value for key, value in _FIELD.findall(header[1])}
    kind = fields.get("type", "").casefold() or "absolute"
    if kind not in ("absolute", "nowrite"):
        raise refuse(f"its type is {kind}, and only absolute values are read", f"тип {kind}, а нужен absolute")
    channels: dict[str, Saved] = {}
    for number, line in enumerate(text[header.end() :].split("\n"), start=text.count("\n", 0, header.end()) + 1):
        try:
            saved = _line(line, restorable=kind == "absolute")
        except ValueError:
            shown = line.strip()[:80]
            raise refuse(
                f"line {number} is not a name, a count and that many values: {shown}",
                f"строка {number} не состоит из имени, числа значений и самих значений: {shown}",
            ) from None
        if saved and "\ufffd" in f"{saved.pv}{saved.value}":  # a restore would write the damage to the machine
            raise refuse(f"line {number} is not UTF-8: save it as UTF-8", f"строка {number} не в UTF-8")
        if saved and channels.setdefault(saved.pv, saved) != saved:
            raise refuse(f"line {number} gives {saved.pv} another value", f"в строке {number} другое {saved.pv}")
        if len(channels) > MOST_SAVED:
            raise refuse(f"it has over {MOST_SAVED} channels", f"каналов больше {MOST_SAVED}")
    if not channels:
        raise refuse("it has no channels", "в нём нет каналов")
    notes = fields.get("time", ""), " ".join(fields.get("comments", "").replace("\\n", " ").split())
    return Burt(tuple(channels.values()), ". ".join(filter(None, notes))[:500])


def _line(line: str, *, restorable: bool) -> Saved | None:
    words = [_word(word) for word in _WORD.finditer(line) if not word[2]]
    if not words or words[0].startswith("#"):
        return None
    marked = words[0].upper() in NOT_RESTORED
    pv, count, *values = words[marked:]
    # An array of texts is written without quotes, so only a scalar's count can be checked.
    if int(count) < 0 or (int(count) == 1 and len(values) > 1):
        raise ValueError(line)
    value = tuple(values) if int(count) > 1 else values[0] if values else None
    return Saved(pv=pv, value=value, kind="setpoint" if restorable and not marked else "read_only")


def _word(word: re.Match[str]) -> str:
    if word[1] is not None:
        return re.sub(r'\\(["\\])', r"\1", word[1])
    if word[3].startswith('"'):
        raise ValueError("an open quote")
    return "" if word[3] == "\\0" else word[3].replace(",", ".") if _COMMA_NUMBER.fullmatch(word[3]) else word[3]
