"""Durations, moments and periods, said in the facility's zone. Results are in UTC, so they subtract truly."""

import re
from calendar import SATURDAY
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from sava.core.facility import About
from sava.core.shifts import Shifts, shift_at, shift_before
from sava.core.values import Text, Unclear
from sava.core.words import quantities
from sava.core.words.sentence import Phrases, Sentence
from sava.core.words.time_words import AFTERNOON, DAY, EVENING, MONTH, NIGHT, SHIFT, WEEK, YEAR, Bit, bits

Side = Literal["past", "future"]
LONGEST_S = 50 * YEAR

# The letters are those of `time_words`.
_LENGTH = r"(?:a?[NnY]a?[UHhud]|[Nn]c(?![TnDEKP])|a?[UH]|W)(?:&?[Nn][UHhu])*(?:&aN)?"
_DAY = r"(?:@?(?:[LVSX]?K|UOD|DU?|E|nMY?|MnY?))"
_PART = r"(?:[@I]?[LVS]?P)"
_CLOCK = r"(?:T[Hh]?[APd]?|n[Hh](?:[Nn][Uu])?[APd]?|n[AP]|(?<=[@FcOB])nd|(?<=[@FcOB])H[Pd]?)(?:IP)?"
_HOUR = rf"(?:{_CLOCK}|n(?![UudM]))"
_AGO = rf"{_LENGTH}G"


def _point(clock: str) -> str:
    return rf"(?:{_AGO}|{_DAY}?{_PART}?@*{clock}{_DAY}?{_PART}?|{_DAY}{_PART}?|{_PART})"


_SURE, _LOOSE = _point(_CLOCK), _point(_HOUR)
_BETWEEN = rf"(?P<day>R?{_DAY}{_PART}?)?[R@]?[Fc]?(?P<start>{_LOOSE})[Op&](?P<end>{_LOOSE})"
_DASHED = rf"(?P<day>R?{_DAY})?[R@Fc]?(?P<start>T)(?P<end>T{_DAY}?)"
_BARE_HOURS = r"(?P<day>)[Fc](?P<start>n)[O&](?P<end>n)(?![UudM])"
_SINCE = rf"(?P<day>{_DAY})?[Fc](?P<start>{_SURE})O?"
_LATELY = rf"(?:[R@I]*(?P<which>[LVS])|@?R)(?P<length>{_LENGTH})(?!G)"
_ROUGHLY = r"(?<![Nn])(?:R?L[UH]|R[UH]|[UH]R)[Nn]$"  # «за последние минут десять», «часа за два»
_WEEKEND = r"[R@]?[LVS]?Z"
_WHOLE = rf"R?(?:{_DAY}{_PART}?|{_PART}{_DAY}?)U?"
_MOMENT = (
    rf"I(?P<ahead>{_LENGTH})|@?(?P<ago>{_LENGTH})G",
    rf"[OB]?(?:{_DAY}{_PART}?[@OB]*{_HOUR}|{_PART}?@*{_HOUR}{_DAY}){_PART}?",
    rf"{_PART}?(?:[@OB]+{_CLOCK}|(?=T|nA){_CLOCK})",
    rf"[OB](?:{_DAY}{_PART}?|{_PART})",
    r"@n(?![UudM])",
)
_SHIFT, _EARLIER = Phrases("shift|смена"), Phrases("last|previous|прошлую|предыдущую|последнюю")
_SINCE_ITS_START = Phrases(
    "since the shift began|since the shift started|since the start of the shift|since the beginning of the shift",
    "since the start of shift|since shift start|since the start of this shift|с начала смены",
)


class Period(NamedTuple):
    start: datetime
    end: datetime

    def arguments(self, now: datetime) -> dict[str, Any]:
        """A tool's `start` and `end`. An end that is now is left to the tool, whose own now comes later."""
        return {"start": self.start} if self.end == now else {"start": self.start, "end": self.end}


class _Reader:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.bits = sentence, bits(sentence)
        self.letters = "".join(bit.letter for bit in self.bits)
        self.zone, self.now = sentence.world.facility[About].timezone, sentence.world.now.astimezone(UTC)
        self.today = self.now.astimezone(self.zone).date()

    def matches(self, pattern: str) -> Iterator[re.Match[str]]:
        for match in re.finditer(pattern, self.letters):
            last = self.bits[match.end() - 1]
            if last.letter != "n" or not quantities.units_at(self.sentence, last.span.stop)[0]:  # not "at 5 mm"
                yield match

    def part(self, match: re.Match[str], group: str | int = 0) -> list[Bit]:
        return self.bits[slice(*match.span(group))] if match[group] else []

    def take(self, match: re.Match[str]) -> None:
        spans = [bit.span for bit in self.part(match)]
        self.sentence.drop(*range(spans[0].start, spans[-1].stop))

    def wall(self, day: date, offset: timedelta, *, later: bool = False) -> datetime:
        """When the clock on the wall shows this. On the night that it goes back, it shows some times twice."""
        shown = datetime.combine(day, time(), self.zone) + offset
        first, second = (shown.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
        return max(first, second) if later else first

    def day(self, said: list[Bit], side: Side) -> date | None:
        letters, ahead = _letters(said), side == "future"
        value = {bit.letter: bit.value for bit in said}
        try:
            if "E" in value:
                return date.fromisoformat("-".join(part.zfill(2) for part in reversed(value["E"].split("."))))
            if found := re.search("nM|Mn", letters):
                number = int(said[found.start() + found[0].index("n")].value)
                day = date(int(value.get("Y", self.today.year)), value["M"], number)
                wrong_side = "Y" not in value and (day < self.today if ahead else day > self.today)
                return day.replace(year=day.year + (1 if ahead else -1)) if wrong_side else day
        except ValueError:
            raise Unclear("no_date", en="There is no such date. Which day?", ru="Такой даты нет. Какой день?") from None
        if "K" in value:
            if "X" in value or (ahead and not re.search("[LV]", letters)):
                return self.today + timedelta((value["K"] - self.today.weekday()) % 7 or 7 * ("X" in value))
            return self.today - timedelta((self.today.weekday() - value["K"]) % 7 or 7 * bool({"L", "V"} & {*value}))
        return self.today + timedelta(value["D"] - ("UOD" in letters)) if "D" in value else None

    def instant(self, said: list[Bit], side: Side, day: date | None = None, after: datetime | None = None) -> datetime:
        """A time without a day is the nearest on that side of now, or the first `after` a period's start."""
        if said[-1].letter == "G":
            return self.now - _length(said)
        day, offset = self.day(said, side) or day, _clock(said)
        if offset is None:
            hours = next((bit.value for bit in said if bit.letter == "P"), (0, 24))
            offset = timedelta(hours=hours[after is not None])
        if day:
            return self.wall(day, offset, later=after is not None)
        near = (after or self.now).astimezone(self.zone).date()
        folds = (True,) if after else (False, True)
        options = [self.wall(near + timedelta(days), offset, later=later) for days in (-1, 0, 1, 2) for later in folds]
        if after or side == "future":
            return min(option for option in options if option > (after or self.now))
        return max(option for option in options if option <= self.now)

    def between(self, match: re.Match[str]) -> Period:
        first, second = self.part(match, "day") + self.part(match, "start"), self.part(match, "end")
        # "From 2 to 3 pm": the first time borrows the half of the day, if it then still comes first.
        borrowed = first + [bit for bit in second if bit.letter in "APd"]
        if not re.search("[APd]", _letters(first)) and (early := _clock(borrowed)) and (late := _clock(second)):
            first = borrowed if early < late else first
        if _clock(first) is None and not self.day(first, "past") and first[-1].letter != "G":
            first = self.part(match, "start")
        start = self.instant(first, "past", self.day(second, "past"))
        end = self.instant(second, "past", after=start)
        if end <= start and not self.day(first, "past"):  # "from 23:00 to 1:00 today"
            start = self.instant(first, "past", start.astimezone(self.zone).date() - timedelta(1))
        if end <= start:
            raise Unclear("no_period", en="That ends before it begins. When?", ru="Конец раньше начала. Когда?")
        return self.until_now(start, end)

    def lately(self, match: re.Match[str]) -> Period:
        length, which = _length(self.part(match, "length")), match["which"]
        unit = length.total_seconds() if match["length"] == "U" else 0
        if unit == SHIFT and which:
            present = shift_at(facility := self.sentence.world.facility, self.now)
            return self.until_now(*(present if which == "S" else shift_before(facility, present))[1:])
        if unit in (DAY, WEEK, MONTH, YEAR) and which in ("S", "V"):
            start = self.wall(first := _first_day(self.today, unit), timedelta())
            before = self.wall(_first_day(first - timedelta(1), unit), timedelta())
            return Period(start, self.now) if which == "S" else Period(before, start)
        return Period(self.now - length, self.now)

    def roughly(self, match: re.Match[str]) -> Period:
        *words, count = self.part(match)
        return Period(self.now - _length([count, *words]), self.now)

    def weekend(self, match: re.Match[str]) -> Period:
        """The latest one. "Last weekend" is one that is over."""
        days = (self.today.weekday() - SATURDAY) % 7
        saturday = self.today - timedelta(days + 7 * (days < 2 and bool(re.search("[LV]", match[0]))))
        return self.until_now(self.wall(saturday, timedelta()), self.wall(saturday, timedelta(days=2)))

    def since(self, match: re.Match[str]) -> Period:
        return Period(self.instant(self.part(match), "past"), self.now)

    def whole(self, match: re.Match[str]) -> Period:
        said = self.part(match)
        first, last = (timedelta(hours=h) for h in next((bit.value for bit in said if bit.letter == "P"), (0, 24)))
        day = self.day(said, "past")
        if day is None:
            over = self.wall(self.today, last if re.search("[LV]P", _letters(said)) else first) <= self.now
            tonight = self.wall(self.today + timedelta(1), first) <= self.now and not re.search("[LV]", _letters(said))
            night_so_far = first < timedelta() and self.wall(self.today, timedelta(hours=5)) <= self.now
            day = self.today + timedelta(1 if tonight else 0 if over or night_so_far else -1)
        return self.until_now(self.wall(day, first), self.wall(day, last, later=True))

    def until_now(self, start: datetime, end: datetime) -> Period:
        return Period(start, min(end, self.now) if start < self.now else end)


def _letters(said: list[Bit]) -> str:
    return "".join(bit.letter for bit in said)


def _first_day(day: date, unit: float) -> date:
    starts = {WEEK: day - timedelta(day.weekday()), MONTH: day.replace(day=1), YEAR: day.replace(month=1, day=1)}
    return starts.get(int(unit), day)


def _length(said: list[Bit]) -> timedelta:
    total, count, unit = 0.0, None, 0
    for letter, value, _ in said:
        if letter in "NnY":
            count = abs(value)
        elif letter in "UHhudcW":
            total, count, unit = total + (1 if count is None else count) * value, None, value
    return timedelta(seconds=min(total + (count or 0) * unit, LONGEST_S))  # a last count is "and a half"


def _clock(said: list[Bit]) -> timedelta | None:
    letters = re.sub("nMY?|MnY?", lambda date: "-" * len(date[0]), _letters(said))
    if not (found := re.search("T|n(?:[Hh][Nn])?|H", letters)):
        return None
    values = [bit.value for bit in said[found.start() : found.end() : 2]]
    figures = values[0].split(":") if found[0] == "T" else [1] if found[0] == "H" else values
    hour, minute, second = (*map(int, figures), 0, 0)[:3]
    if minute > 59 or second > 59 or (hour, minute) > (24, 0):
        raise Unclear("no_time", en="There is no such time. When?", ru="Такого времени нет. Когда?")
    for letter, value, _ in said:
        late = value in (12, AFTERNOON, EVENING) or letter == "d" or (value == NIGHT and 8 < hour < 12)
        if letter in "APd" and hour <= 12:
            hour = hour % 12 + 12 * late
    return timedelta(hours=hour, minutes=minute, seconds=second)


def duration(sentence: Sentence) -> timedelta | None:
    """Such as "10 minutes", "an hour and a half" or «полчаса»."""
    reader = _Reader(sentence)
    for match in reader.matches(rf"(?:@?R)?[LX]?{_LENGTH}"):
        reader.take(match)
        return _length(reader.part(match)[-len(match[0].lstrip("@RLX")) :])
    return None


def period(sentence: Sentence) -> Period | None:
    """Such as "for the last 8 hours", "yesterday 14:00 to 15:00", "since midnight" or «с 14 до 15»."""
    return _of_a_shift(sentence) or _period(sentence)


def _of_a_shift(sentence: Sentence) -> Period | None:
    """Such as "the night shift", «за вчерашнюю дневную смену» or "since the shift began", by the schedule."""
    facility, now = sentence.world.facility, sentence.world.now.astimezone(UTC)
    if not sentence.find(_SHIFT):
        return None
    if sentence.take(_SINCE_ITS_START):
        return Period(shift_at(facility, now).start, now)
    title = next((turn.title for turn in facility[Shifts].schedule if sentence.take(_named(turn.title))), None)
    if title is None:
        return None
    day = _period(sentence)
    shift = shift_at(facility, min(day.end - timedelta(seconds=1), now) if day else now)
    if not day and sentence.take(_EARLIER):
        shift = shift_before(facility, shift)
    while shift.turn.title != title:
        shift = shift_before(facility, shift)
    return Period(shift.start, min(shift.end, now))


@lru_cache(maxsize=100)
def _named(title: Text) -> Phrases:
    return Phrases(f"{title.en} shift|{title.ru} смена")


def _period(sentence: Sentence) -> Period | None:
    reader = _Reader(sentence)
    forms: dict[str, Callable[[re.Match[str]], Period]] = {  # in the order that they are tried
        _BETWEEN: reader.between,
        _DASHED: reader.between,
        _SINCE: reader.since,
        **({_ROUGHLY: reader.roughly} if sentence.lang == "ru" else {}),
        _LATELY: reader.lately,
        _WEEKEND: reader.weekend,
        _WHOLE: reader.whole,
        _BARE_HOURS: reader.between,
    }
    for pattern, read in forms.items():
        for match in reader.matches(pattern):
            if pattern != _BETWEEN or _is_of_time(match):
                found = read(match)
                reader.take(match)
                return found
    return None


def _is_of_time(match: re.Match[str]) -> bool:
    """ "Pickups 4 to 6 yesterday" and «с 4 по 6» count devices, while "yesterday from 4 to 6" tells the time."""
    if re.fullmatch("n[^HhAPd]*", match["start"]) and "M" not in match["start"]:
        return bool(re.search("[HhAPdT]", match["end"]) or re.search("[Fc]n[O&]n.|.[Fc]n[O&]n|[DKE]nOn", match[0]))
    return match["end"] != "n" or bool(re.search("[TnH]", match["start"]))


def moment(sentence: Sentence, prefer: Side = "past") -> datetime | None:
    """Such as "at 03:12", "by 18:00", "until tomorrow 9:00", "in an hour" or «час назад»."""
    reader = _Reader(sentence)
    for pattern in _MOMENT:
        for match in reader.matches(pattern):
            said = reader.part(match)
            if match[0] == "@n" and not said[-1].value:  # «в ноль» is a value
                continue
            found = reader.now + _length(said) if match.lastgroup == "ahead" else reader.instant(said, prefer)
            reader.take(match)
            return found
    return None
