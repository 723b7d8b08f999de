from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from sava.core.config import Facility
from sava.core.shifts import shift_at, taken_over
from sava.core.values import Refused
from sava.core.words import slots
from sava.services.agents.secretary import search_kinds as kinds
from sava.services.agents.secretary.claims import event_time
from tests.support.words import converse, sentence

LINES = (Path(__file__).parent / "requests.txt").read_text(encoding="utf-8").splitlines()[1:]


def fault(registry, line):
    texts, effect = line.split(" => ")
    heard, (tool, *details) = converse(registry, *texts.split(" >> ")), effect.split()
    calls = [args.call() for args in heard.calls] if heard else []
    if tool == "not":
        return details[0] in [call.tool for call in calls] and f"{line}: {calls}"
    if [call.tool for call in calls] != [tool] or heard.ignored:
        return f"{line}: {heard}"
    args = {"when" if name in ("start", "end") else name: value for name, value in calls[0].args.items() if value}
    shown = {name: str(len(value) if name == "pvs" else value).replace(" ", "_") for name, value in args.items()}
    wanted = {name: value or shown.get(name) for name, _, value in (detail.partition("=") for detail in details)}
    return shown != wanted and f"{line}: {shown}"


def test_ways_of_asking(registry):
    assert not (faults := list(filter(None, (fault(registry, line) for line in LINES)))), "\n".join(faults)


def test_each_pattern_matches_its_example():
    ways = kinds.OF_CHANGES | kinds.OF_PRECEDENTS | kinds.OF_ENTRIES | kinds.OF_OTHER_TOOLS
    assert [example for example, pattern in ways.items() if not kinds.any_of(pattern).search(example)] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the klystron tripped at 14:05", "11 14:05"),
        ("в 14:05 отключился клистрон", "11 14:05"),
        ("14:05 beam lost, will look tomorrow", "11 14:05"),
        ("no beam from 14:05 to 14:20", "11 14:05"),
        ("вчера в 23:10 текла вода", "10 23:10"),
        ("the pump stopped 20 minutes ago", "11 19:10"),
        ("tripped at 3 pm", "11 15:00"),
        ("the vacuum group will come at 9:00", None),
        ("keep the gun off until 18:00", None),
        ("meeting at 21:00", None),
        ("left the heater at 5", None),
        ("ratio 25:61", None),
        ("the pump hums", None),
    ],
)
def test_the_time_of_the_event(text, expected):
    at = event_time(sentence(text, zone="Europe/Moscow"))  # it is 19:30 there
    assert (at and f"{at + timedelta(hours=3):%d %H:%M}") == expected


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("this shift", "11 08:00", "11 19:30"),
        ("с начала смены", "11 08:00", "11 19:30"),
        ("за прошлую смену", "10 20:00", "11 08:00"),
        ("the night shift", "10 20:00", "11 08:00"),
        ("the previous day shift", "10 08:00", "10 20:00"),
        ("вчерашняя дневная смена", "10 08:00", "10 20:00"),
        ("Monday night shift", "09 20:00", "10 08:00"),
    ],
)
def test_shifts_as_periods(text, start, end):
    period = slots.period(sentence(text, zone="Europe/Moscow"))
    assert [f"{at + timedelta(hours=3):%d %H:%M}" for at in period] == [start, end]


def schedule(*turns):
    listed = ", ".join(f'{{ title = {{ en = "s{n}", ru = "с{n}" }}, {turn} }}' for n, turn in enumerate(turns))
    return Facility.checked(f"[shifts]\nschedule = [{listed}]")


def test_a_shift_follows_the_wall_clock_when_it_changes():
    berlin = Facility('[facility]\ntimezone = "Europe/Berlin"')
    nights = (shift_at(berlin, datetime(2026, month, day, 1, 30, tzinfo=UTC)) for month, day in ((3, 29), (10, 25)))
    assert [shift.end - shift.start for shift in nights] == [timedelta(hours=11), timedelta(hours=13)]


def test_a_weekend_is_one_shift_if_the_schedule_says_so():
    facility = schedule('start = "07:00", days = ["mon", "fri"]', 'start = "19:00", days = ["fri"]')
    shift = shift_at(facility, datetime(2026, 3, 15, 12, tzinfo=UTC))
    assert (f"{shift.start:%a %H}", f"{shift.end:%a %H}") == ("Fri 19", "Mon 07")
    assert taken_over(facility, shift.end - timedelta(minutes=10)).start == shift.end
    assert taken_over(facility, shift.end - timedelta(hours=2)) == shift


def test_two_shifts_at_once_are_a_mistake():
    with pytest.raises(Refused, match="two shifts start on mon at 07:00"):
        schedule('start = "07:00"', 'start = "07:00", days = ["mon"]')
