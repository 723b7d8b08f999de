"""Reading one channel's samples from a CSV file, as archivers, Phoebus and spreadsheets export them."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from sava.infra.series_times import SERIAL_1970, SERIAL_2100, Spelling, Times, iso_s

HEAD_LINES = 2000
DATE_NAMES = ("date", "дата")
TIME_NAMES = ("timestamp", "time stamp", "datetime", "date time", "time", "date", "secs", "время", "дата")
VALUE_NAMES = ("value", "val", "значение")
DATED = re.compile(r"\d[-./]\d+[-./]\d|\d:\d\d|^\d+([.,]\d+)?(e\+?\d+)?$|[a-z]{3}.*\d{4}$|^\d+-[a-z]{3}-\d+$", re.I)
NUMBERED = re.compile(r"\d|^nan$", re.I)
LEDGER_NEGATIVE = re.compile(r"\((\d[^()]*)\)|(\d.*)-")  # (0.75) and 0.75-
DECIMAL_POINT = re.compile(r"\.(\d{1,2}|\d{4,})(\D|$)|,\d{3}\.|^[-+]?(0|\d{4,})\.")
DECIMAL_COMMA = re.compile(r",(\d{1,2}|\d{4,})(\D|$)|\.\d{3},|^[-+]?(0|\d{4,}),|\s\d{3},")


class Unreadable(Exception):
    pass


class SeriesFile:
    """Rows come in the file's order, whatever their timestamps say."""

    def __init__(self, path: Path, column: str | None = None, encoding: str = "utf-8-sig") -> None:
        self._path, self._encoding = path, encoding
        self.skipped = 0  # rows with no number, such as a disconnection
        with path.open(encoding=encoding) as stream:
            lines = list(islice(stream, HEAD_LINES))
        content = [line for line in lines if line.strip(' \t\n,;|"') and not line.startswith("#")]
        tail = content[-20:]
        self._delimiter = next((d for d in "\t;|," if sum(d in line for line in tail) > len(tail) / 2), ",")
        self._first, header, data = _head(self._split(iter(lines)))
        if not data and (len(content) > 1 or (content and not header)):
            raise Unreadable("no row has both a timestamp and a value; expected the columns `timestamp,value`")
        self._time: slice
        self._time, self._value = _columns(header, data, column) if data else (slice(0, 1), 1)
        self._width = len(header) if self._delimiter == "," else 0
        values = [_signed(row[self._value]) for row in data if len(row) > self._value]
        self._comma = any(map(DECIMAL_COMMA.search, values)) or (
            self._delimiter == ";" and not any(map(DECIMAL_POINT.search, values))
        )
        self._times = Times(self._data_lines, serial=self._counts_days(header, data))

    def _counts_days(self, header: list[str], data: list[list[str]]) -> bool:
        """Seconds since midnight are of the same size as a spreadsheet's days, but step further and are no date."""
        days = [self._number("".join(row[self._time])) for row in data[:2]]
        if len(days) < 2 or not SERIAL_1970 < days[0] < SERIAL_2100:
            return False
        return abs(days[1] - days[0]) < 0.05 or any(name in DATE_NAMES for name in header[self._time])

    def _data_lines(self) -> Iterator[str]:
        with self._path.open(encoding=self._encoding) as stream:
            yield from islice(stream, self._first, None)

    def _split(self, lines: Iterator[str]) -> "csv.Reader":  # type: ignore[name-defined]
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)

    def __iter__(self) -> Iterator[tuple[str, float, float]]:
        """Each sample's timestamp as it is spelt and as Unix time, and its value."""
        time, column, width, count = self._time, self._value, self._width or math.inf, 0
        seconds: Spelling = iso_s  # the last that worked
        number: Callable[[str], float] = (lambda cell: float(cell.replace(",", "."))) if self._comma else float
        with self._path.open(encoding=self._encoding, newline="") as stream:
            rows = self._split(stream)
            for row in islice(rows, self._first, None):
                if len(row) > width and any(row[self._width :]):
                    raise Unreadable(f"line {rows.line_num} has more cells than the header; quote a decimal comma")
                try:
                    value = number(row[column])
                except (ValueError, IndexError):
                    value = self._number(row[column]) if len(row) > column else math.nan
                if not -math.inf < value < math.inf:
                    self.skipped += _is_data(row) or bool(DATED.search("".join(row[time])))
                    continue
                stamp = " ".join(row[time])
                try:
                    time_s = seconds(stamp)
                except ValueError:
                    if row[0].startswith("#") or (stamp.strip().isalpha() and count):  # or a row of totals
                        self.skipped += 1
                        continue
                    time_s = (seconds := self._spelling(stamp, rows.line_num))(stamp)
                count += 1
                yield stamp, time_s, value
        if self.skipped and not count:
            raise Unreadable("none of its values is a number")

    def _spelling(self, stamp: str, line: int) -> Spelling:
        if spelling := self._times.spelling_of(stamp):
            return spelling
        raise Unreadable(f"line {line}: {stamp[:60]!r} is not a time; write it as 2024-03-15 14:05:00")

    def _number(self, cell: str) -> float:
        cell = _signed(re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell)))
        if "," in cell and (self._comma or DECIMAL_COMMA.search(cell)):
            cell = cell.replace(".", "").replace(",", ".")
        try:
            return float(cell.replace(",", ""))
        except ValueError:
            return math.nan


def _signed(cell: str) -> str:
    """With a plain minus in front, if it is negative."""
    negative = LEDGER_NEGATIVE.fullmatch(cell := cell.replace("−", "-"))
    return f"-{negative[1] or negative[2]}" if negative else cell


def _is_data(row: list[str]) -> bool:
    numbers = [cell for cell in row if NUMBERED.search(cell)]
    return len(numbers) > 1 and not row[0].startswith("#") and any(map(DATED.search, numbers))


def _name(cell: str) -> str:
    return re.sub(r"^#\s*|\s*[(\[].*", "", cell.casefold()).replace("_", " ")


def _head(rows: Iterable[list[str]]) -> tuple[int, list[str], list[list[str]]]:
    """How many rows come before the data, the header among them, and the first rows of data."""
    stripped, above, data = ([cell.strip() for cell in row] for row in rows), [], []
    for row in stripped:
        if _is_data(row):
            data = [row, *filter(_is_data, islice(stripped, 50))]
            break
        above.append([_name(cell) for cell in row])
    headers = [row for row in above if sum(map(bool, row)) > 1]
    named = [row for row in headers if {*row} & {*TIME_NAMES, *VALUE_NAMES}]
    return len(above), (named or headers or [[]])[-1], data


def _columns(header: list[str], data: list[list[str]], wanted: str | None) -> tuple[slice, int]:
    """Where the time is, which may be a date and a clock side by side, and where the value is."""
    first = data[0]
    dated = [n for n, cell in enumerate(first) if re.search(r"\d[-./:]\d+[-./:]\d|\d:\d\d", cell)]
    named = [header.index(name) for name in TIME_NAMES if name in header]
    at = (named or dated or [next(n for n, cell in enumerate(first) if cell)])[0]
    time = slice(at, at + 1)
    if len(dated) > 1 and dated[1] == dated[0] + 1 and ":" not in first[dated[0]] and at in dated[:2]:
        time = slice(dated[0], dated[0] + 2)
    for name in [_name(wanted)] if wanted else VALUE_NAMES:
        if name in header:
            return time, header.index(name)
    filled = [n for n in range(max(map(len, data))) if any(n < len(row) and row[n] for row in data)]
    others = [n for n in filled if not time.start <= n < time.stop]
    if header:
        others = [n for n in others if n < len(header) and header[n] not in ("", "severity", "status", "code", "nanos")]
    if wanted or not others or (header and len(others) > 1):
        raise Unreadable(
            f"no column `{wanted or 'value'}`; choose one with --column: {', '.join(header) or 'no header'}"
        )
    return time, others[0]
