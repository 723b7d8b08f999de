"""The times in a CSV file, however they are spelt. One with no zone is in UTC, whatever this computer's zone is."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise

from dateutil import parser

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NAIVE_EPOCH = EPOCH.replace(tzinfo=None)
SERIAL_1970, SERIAL_2100 = 25_569, 73_051  # a spreadsheet counts days since 1900
CLOCK = re.compile(r"(.*?)[\sT,]*(?<!\d)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(.*)", re.I)
SHORT_DATE = re.compile(r"(?<!\d)\d\d?([-./])\d\d?\1\d{2,4}")
Spelling = Callable[[str], float]  # gives Unix time, or raises ValueError


class Times:
    def __init__(self, lines: Callable[[], Iterable[str]], *, serial: bool) -> None:
        """The file's `lines` are read only if its dates are ambiguous. `serial`: bare numbers are days, not seconds."""
        self._lines, self._spellings = lines, (iso_s, _serial_s if serial else _epoch_s, self._written_s)
        self._day_first: bool | None = None
        self._parse_date = lru_cache(maxsize=1024)(self._date_s)

    def spelling_of(self, stamp: str) -> Spelling | None:
        for spelling in self._spellings:
            with suppress(ValueError, OverflowError):
                spelling(stamp)
                return spelling
        return None

    def _written_s(self, stamp: str) -> float:
        if not (parts := CLOCK.fullmatch(stamp.strip())):
            return self._parse_date(stamp, "")
        date, hour, minute, second, half, rest = parts.groups()
        hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
        return self._parse_date(date, rest) + 3600 * hours + 60 * int(minute) + float((second or "0").replace(",", "."))

    def _date_s(self, date: str, rest: str) -> float:
        if self._day_first is None and re.match(r"\d\d?[-./]\d\d?[-./]", date):
            self._day_first = _is_day_first(self._lines())
        return _midnight_s(f"{date} 00:00 {rest}", bool(self._day_first) and not date[:4].isdigit())


def _is_day_first(lines: Iterable[str]) -> bool:
    """Is 01/02 in January? The reading in which the file's days lie closest together is the right one."""
    dates = list(dict.fromkeys(date[0] for date in map(SHORT_DATE.search, lines) if date))

    def spread(day_first: bool) -> float:
        months = (int(re.split(r"\D", date)[1 if day_first else 0]) for date in dates)
        if max(months) > 12:
            return math.inf
        return sum(abs(b - a) for a, b in pairwise(_midnight_s(date, day_first) for date in dates))

    by_day, by_month = spread(day_first=True), spread(day_first=False)
    return by_day < by_month or (by_day == by_month and "/" not in dates[0])


def iso_s(stamp: str) -> float:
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
    return round((float(stamp.replace(",", ".")) - SERIAL_1970) * 86_400, 3)


def _midnight_s(text: str, day_first: bool) -> float:
    # Within one file a named zone is a constant shift, which changes nothing that is found.
    at = parser.parse(text, default=NAIVE_EPOCH, dayfirst=day_first, tzinfos=lambda _, offset_s: offset_s or 0)
    return (at - (EPOCH if at.tzinfo else NAIVE_EPOCH)).total_seconds()
