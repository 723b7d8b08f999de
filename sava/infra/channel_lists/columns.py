"""What a table's columns mean, from their headings and their cells."""

import re
from collections.abc import Iterator

from sava.core.catalogue import Channel
from sava.core.lexicon import pieces
from sava.infra.channel_lists import Options, unreadable
from sava.infra.channel_lists.rows import Row

_HEADINGS = {
    "description": "description desc descr comment comments meaning note notes title описание комментарий назначение",
    "units": "unit units egu единицы единица ед",
    "pv": "pv pvs pvname channel channels channelname record address канал каналы канала адрес",
    "device": "device element alias label устройство элемент",
    "name": "name names имя название наименование",
}
_ROLES = {"setpoint": "set sp setpoint write put уставка", "readback": "get rb rbv readback read измерение"}
_NAME = re.compile(r"(?=.*[A-Za-z])[!-~]{1,120}")
_PATH = re.compile(r"(?=.*[A-Za-z])(?!\w+://|\d{4}-\d\d-\d\dT)[!-~]+:[!-~]+")
_BLANKS = {"", "-", "—", "n/a", "na", "none", "null", "nan", "#n/a"}
_NUMBER = re.compile(r"[-+]?[\d.,\s]+([eE][-+]?\d+)?%?")
_TOTAL = re.compile(r"(?:grand total|total|sum|count|итого|всего)\b", re.IGNORECASE)
_NUMBERED = {"sector", "cell", "section", "сектор", "секция"}
_SAMPLED, _HEADER_WITHIN, _MOST_KINDS = 2000, 30, 200


class NoChannels(Exception):
    """A sheet may hold something else."""


class Table:
    def __init__(self, where: str, rows: list[Row], options: Options) -> None:
        self.where = where
        start, header = _header(rows, options.columns)
        self.rows = _without_total([(line, cells) for line, cells in rows[start:] if cells != header])
        if not self.rows:
            raise NoChannels("it has no rows under its headings")
        width = max((len(cells) for _, cells in self.rows), default=0)
        for _, cells in self.rows:
            cells += [""] * (width - len(cells))
        self.header = (header + [""] * width)[:width]
        self.sample = [cells for _, cells in self.rows[:: 1 + len(self.rows) // _SAMPLED]]
        self.meanings = [_meaning(heading) for heading in self.header]
        self.names = self._chosen(options.columns) if options.columns else self._name_columns()

    def _share(self, column: int, pattern: re.Pattern[str]) -> float:
        cells = [row[column] for row in self.sample if row[column].casefold() not in _BLANKS]
        return sum(bool(pattern.fullmatch(cell)) for cell in cells) / len(cells) if cells else 0

    def _chosen(self, headings: tuple[str, ...]) -> list[int]:
        folded = [heading.casefold() for heading in self.header]
        if not all(heading.casefold() in folded for heading in headings):
            raise NoChannels(f"it has no column {' or '.join(headings)}")
        return [folded.index(heading.casefold()) for heading in headings]

    def _name_columns(self) -> list[int]:
        possible = [
            column
            for column, meaning in enumerate(self.meanings)
            if meaning not in ("description", "units") and self._share(column, _NAME) >= 0.5
        ]
        headed = [column for column in possible if self.meanings[column] == "pv"]
        paths = [column for column in possible if self._share(column, _PATH) > 0.5]
        if paths := [column for column in paths if column in headed or not self._is_prefix(column, paths)]:
            return sorted({*paths, *(column for column in headed if _role(self.header[column]))})
        named = headed or [column for column in possible if self.meanings[column] == "name"]
        named = named or [column for column in possible if _role(self.header[column])]
        if not named and not any(self.header) and 0 in possible:  # a list, unless a plain word heads it
            named = [0] if len(self.header) == 1 or not re.fullmatch("[A-Za-z][a-z]*", self.rows[0][1][0]) else []
        if not named:
            raise NoChannels("no column holds channel names; head one `name`, or give --column")
        differ = any(len({row[column] for column in named}) > 1 for row in self.sample)
        if differ and not all(_role(self.header[column]) for column in named):
            headings = " and ".join(repr(self.header[column]) for column in named)
            raise unreadable(self.where, f"the columns {headings} could each hold the channel names; give --column")
        return named

    def _is_prefix(self, column: int, others: list[int]) -> bool:
        """A device's name, with which its channels' names begin."""
        if _role(self.header[column]):
            return False
        rows = [row for row in self.sample if row[column]]
        begun = sum(any(row[other].startswith(row[column] + ":") for other in others) for row in rows)
        return begun > 0.9 * len(rows) and self.meanings[column] in ("name", "device")

    def channels(self) -> Iterator[Channel]:
        rest = [column for column in range(len(self.header)) if column not in self.names]
        described, units = ([c for c in rest if self.meanings[c] == meaning] for meaning in ("description", "units"))
        if len(units) > 1:
            raise unreadable(self.where, f"{' and '.join(repr(self.header[c]) for c in units)} could each be the units")
        worded = [c for c in rest if c not in (*described, *units) and self._share(c, _NUMBER) < 0.5]
        worded = [c for c in worded if any(row[c] for row in self.sample)]
        device = [c for c in worded if self.meanings[c] in ("device", "name", "pv")][:1]
        if not any(self.header):
            described = worded
        kinds = [c for c in worded if c not in (*device, *described)]
        kinds = [c for c in kinds if len({row[c] for row in self.sample}) <= _MOST_KINDS and not self._share(c, _PATH)]
        numbered = [c for c in rest if self.header[c].casefold() in _NUMBERED and c not in worded]
        # Where a row has several channels, the heading says which is which.
        own = {c: (_role(self.header[c]) or self.header[c]) if len(self.names) > 1 else "" for c in self.names}
        for line, row in self.rows:
            description = ". ".join(row[c] for c in described if row[c])
            places = (f"{self.header[c]} {row[c].removesuffix('.0')}" for c in numbered if row[c])
            words = " ".join([*(row[c] for c in kinds), *places])
            unit, label = "".join(row[c] for c in units), "".join(row[c] for c in device)
            for column, heading in own.items():
                if (name := row[column]).casefold() in _BLANKS:
                    continue
                if not _NAME.fullmatch(name) or "$(" in name or "${" in name:
                    cause = "has an undefined macro" if "$" in name else "is not a channel's name"
                    raise unreadable(f"{self.where}, line {line}", f"{name[:130]!r} {cause}")
                yield Channel(name, description, unit, label, keywords=f"{words} {heading}".strip())


def _header(rows: list[Row], wanted: tuple[str, ...]) -> tuple[int, list[str]]:
    """Where the data begins, and the headings. Titles may stand above either."""
    top = [cells for _, cells in rows[:_HEADER_WITHIN]]
    first = next((at for at, cells in enumerate(top) if any(map(_PATH.fullmatch, cells))), None)
    chosen = {heading.casefold() for heading in wanted}
    known = [
        sum(bool(_meaning(cell) or _role(cell) or cell.casefold() in chosen) for cell in cells if _is_heading(cell))
        for cells in top[:first]
    ]
    if any(known):
        at = max(range(len(known)), key=lambda at: (known[at], at if first else -at))
        return at + 1, top[at]
    if first and sum(map(bool, top[first - 1])) >= max(2, sum(map(bool, top[first]))):
        return first, top[first - 1]
    names_only = all(len(cells) == 1 for cells in top[:first])
    return (first or 0) if not names_only else 0, []


def _without_total(rows: list[Row]) -> list[Row]:
    """Under names with colons, a last row that opens with "Total" is no channel."""
    if len(rows) < 2:
        return rows
    (_, above), (_, last) = rows[-2:]
    sums_up = _TOTAL.match(next(filter(None, last))) and not any(map(_PATH.fullmatch, last))
    return rows[:-1] if sums_up and any(map(_PATH.fullmatch, above)) else rows


def _is_heading(cell: str) -> bool:
    """Unlike "Channel number", a name such as GunChannel or QF1_SP has more in it than the words of headings."""
    known = " ".join((*_HEADINGS.values(), *_ROLES.values(), "epics process variable измерения")).split()
    return all(word.casefold() in known for word in pieces(cell))


def _meaning(heading: str) -> str:
    words = {word.casefold() for word in pieces(heading)}
    if words & {"type", "тип", "id", "count"}:
        return ""
    return next((meaning for meaning, known in _HEADINGS.items() if words.intersection(known.split())), "")


def _role(heading: str) -> str:
    words = [word.casefold() for word in pieces(heading) if word.casefold() not in ("pv", "channel", "name")]
    return next((role for role, known in _ROLES.items() if len(words) == 1 and words[0] in known.split()), "")
