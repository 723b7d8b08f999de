"""Reading one channel's samples from a CSV file, as archivers, Phoebus and spreadsheets export them."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path

from dateutil import parser

EPOCH, HEAD_LINES = datetime(1970, 1, 1, tzinfo=UTC), 2000
SERIAL_1970 = 25_569
NAIVE_EPOCH = EPOCH.replace(tzinfo=None)
TIME_NAMES = ("timestamp", "time stamp", "datetime", "date time", "time", "date", "secs", "время", "дата")
VALUE_NAMES = ("value", "val", "значение")
CLOCK = re.compile(r"(.*?)[\sT,]*(?<!\d)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(.*)", re.I)
DATED = re.compile(r"\d[-./]\d+[-./]\d|\d:\d\d|^\d+([.,]\d+)?(e\+?\d+)?$|[a-z]{3}.*\d{4}$|^\d+-[a-z]{3}-\d+$", re.I)
NUMBERED = re.compile(r"\d|^nan$", re.I)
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
        values = [row[self._value] for row in data if len(row) > self._value]
        self._comma = any(map(DECIMAL_COMMA.search, values)) or (
            self._delimiter == ";" and not any(map(DECIMAL_POINT.search, values))
        )
        days = [self._number("".join(row[self._time])) for row in data[:2]]
        self._serial = len(days) == 2 and SERIAL_1970 < days[0] < 73_000 and abs(days[1] - days[0]) < 0.05
        self._day_first: bool | None = None
        self._parse_date = lru_cache(maxsize=1024)(self._date_s)

    def _split(self, lines: Iterator[str]) -> "csv.Reader":  # type: ignore[name-defined]
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)

    def __iter__(self) -> Iterator[tuple[str, float, float]]:
        """Each sample's timestamp as it is spelt and as Unix time, and its value."""
        time, column, width, count = self._time, self._value, self._width or math.inf, 0
        seconds: Callable[[str], float] = _iso_s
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
                    seconds, time_s = self._spelling(stamp, rows.line_num)
                count += 1
                yield stamp, time_s, value
        if self.skipped and not count:
            raise Unreadable("none of its values is a number")

    def _number(self, cell: str) -> float:
        cell = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell)).replace("−", "-")
        if "," in cell and (self._comma or DECIMAL_COMMA.search(cell)):
            cell = cell.replace(".", "").replace(",", ".")
        try:
            return float(cell.replace(",", ""))
        except ValueError:
            return math.nan

    def _spelling(self, stamp: str, line: int) -> tuple[Callable[[str], float], float]:
        for seconds in (_iso_s, _serial_s if self._serial else _epoch_s, self._written_s):
            try:
                return seconds, seconds(stamp)
            except (ValueError, OverflowError):
                continue
        raise Unreadable(f"line {line}: {stamp[:60]!r} is not a time; write it as 2024-03-15 14:05:00")

    def _written_s(self, stamp: str) -> float:
        if not (parts := CLOCK.fullmatch(stamp.strip())):
            return self._parse_date(stamp, "")
        date, hour, minute, second, half, rest = parts.groups()
        hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
        return self._parse_date(date, rest) + 3600 * hours + 60 * int(minute) + float((second or "0").replace(",", "."))

    def _date_s(self, date: str, rest: str) -> float:
        if self._day_first is None and re.match(r"\d\d?[-./]\d\d?[-./]", date):
            self._day_first = self._is_day_first()
        return _midnight_s(f"{date} 00:00 {rest}", bool(self._day_first) and not date[:4].isdigit())

    def _is_day_first(self) -> bool:
        """Is 01/02 in January? The reading in which the file's days lie closest together is the right one."""
        with self._path.open(encoding=self._encoding) as stream:
            found = map(re.compile(r"(?<!\d)\d\d?([-./])\d\d?\1\d{2,4}").search, islice(stream, self._first, None))
            dates = list(dict.fromkeys(date[0] for date in found if date))

        def spread(day_first: bool) -> float:
            if any(int(re.split(r"\D", date)[day_first]) > 12 for date in dates):
                return math.inf
            return sum(abs(b - a) for a, b in pairwise(_midnight_s(date, day_first) for date in dates))

        return (spread(True), "/" in dates[0]) < (spread(False), "/" not in dates[0])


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


def _iso_s(stamp: str) -> float:
    """A time with no zone is taken as UTC, so that the result does not depend on this computer."""
    if stamp[4:5] != "-":  # Python would read the digits of a Unix time as a date
        raise ValueError(stamp)
    at = datetime.fromisoformat(stamp)
    return (at - (EPOCH if at.tzinfo else NAIVE_EPOCH)).total_seconds()


def _epoch_s(stamp: str) -> float:
    count = float(stamp.replace(",", "."))
    if not 0 <= count < 1e20:
        raise ValueError(stamp)
    while count > 1e11:  # milli-, micro- or nanoseconds
        count /= 1000
    return count


def _serial_s(stamp: str) -> float:
    """A spreadsheet's days since 1900."""
    return round((float(stamp.replace(",", ".")) - SERIAL_1970) * 86_400, 3)


def _midnight_s(text: str, day_first: bool) -> float:
    # Within one file a named zone is a constant shift, which changes nothing that is found.
    at = parser.parse(text, default=NAIVE_EPOCH, dayfirst=day_first, tzinfos=lambda _, offset_s: offset_s or 0)
    return (at - (EPOCH if at.tzinfo else NAIVE_EPOCH)).total_seconds()
