from datetime import UTC, datetime, timedelta

import pytest

from sava.core.values import Unclear
from sava.core.words import slots
from sava.core.words.sentence import Phrases
from tests.support.words import sentence


def left(said):
    return " ".join(token.text for token in said.leftover())


@pytest.mark.parametrize(
    ("text", "value", "units"),
    [
        ("to -0,02", -0.02, ""),
        ("150urad", 150, "µrad"),
        ("на 0.1 мрад", 0.1, "mrad"),
        ("минус 50 микрорадиан", -50, "µrad"),
        ("minus zero point zero five milliradians", -0.05, "mrad"),
        ("ноль целых две десятых миллиметра", 0.2, "mm"),
        ("сто двадцать пять киловольт", 125, "kV"),
        ("two hundred fifty amps", 250, "A"),
        ("half a millimetre", 0.5, "mm"),
        ("15 МВт", 15, "MW"),
        ("15 mw", 15, "mw"),
        ("95 kv", 95, "kV"),
        ("1e-7 mbar", 1e-7, "mbar"),
        ("31 °C", 31, "degC"),
        ("31 градус Цельсия", 31, "degC"),
        ("45 л/мин", 45, "l/min"),
        ("45 litres per minute", 45, "l/min"),
        ("2 1/m^2", 2, "1/m^2"),
        ("10%", 10, "%"),
        ("100 А", 100, "A"),
        ("0,1 в плоскости", 0.1, ""),
    ],
)
def test_quantities(text, value, units):
    said = sentence(text)
    assert (slots.quantity(said), left(said)) == ((value, units), "")


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("for 10 minutes", 10),
        ("an hour and a half", 90),
        ("half an hour", 30),
        ("на полчаса", 30),
        ("полтора часа", 90),
        ("1h30m", 90),
        ("2 часа 15 минут", 135),
        ("30 с", 0.5),
        ("a couple of days", 2880),
        ("двадцать минут", 20),
    ],
)
def test_durations(text, minutes):
    said = sentence(text)
    assert (slots.duration(said), left(said)) == (timedelta(minutes=minutes), "")


# It is Wednesday 11 March, 19:30, in Moscow.
@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("for the last 8 hours", "11 11:30", "11 19:30"),
        ("over the past 10 minuts", "11 19:20", "11 19:30"),
        ("за последний час", "11 18:30", "11 19:30"),
        ("за сутки", "10 19:30", "11 19:30"),
        ("yesterday 14:00 to 15:00", "10 14:00", "10 15:00"),
        ("between 2 and 3 pm yesterday", "10 14:00", "10 15:00"),
        ("вчера с 14 до 15", "10 14:00", "10 15:00"),
        ("с 14 до 15", "11 14:00", "11 15:00"),
        ("с 9 утра до 2 часов дня", "11 09:00", "11 14:00"),
        ("14:00-15:00", "11 14:00", "11 15:00"),
        ("from 23:00 to 01:00", "10 23:00", "11 01:00"),
        ("from yesterday 22:00 until today 6:00", "10 22:00", "11 06:00"),
        ("2026-03-05 10:00 to 2026-03-06 11:00", "05 10:00", "06 11:00"),
        ("5 марта с 10:00 по 11:30", "05 10:00", "05 11:30"),
        ("from March 2 to March 4", "02 00:00", "05 00:00"),
        ("since midnight", "11 00:00", "11 19:30"),
        ("с утра", "11 06:00", "11 19:30"),
        ("since 20:00", "10 20:00", "11 19:30"),
        ("since Monday", "09 00:00", "11 19:30"),
        ("today", "11 00:00", "11 19:30"),
        ("за вчера", "10 00:00", "11 00:00"),
        ("05.03.2026", "05 00:00", "06 00:00"),
        ("вчера вечером", "10 18:00", "11 00:00"),
        ("last night", "10 20:00", "11 08:00"),
        ("за ночь", "10 20:00", "11 08:00"),
        ("this morning", "11 06:00", "11 12:00"),
        ("this week", "09 00:00", "11 19:30"),
        ("на прошлой неделе", "02 00:00", "09 00:00"),
        ("за смену", "11 07:30", "11 19:30"),
        ("over the weekend", "07 00:00", "09 00:00"),
        ("since lunch", "11 12:00", "11 19:30"),
        ("за последние минут десять", "11 19:20", "11 19:30"),
        ("часа за два", "11 17:30", "11 19:30"),
    ],
)
def test_periods(text, start, end):
    said = sentence(text, zone="Europe/Moscow")
    shown = [f"{at + timedelta(hours=3):%d %H:%M}" for at in slots.period(said)]
    assert (shown, left(said)) == ([start, end], "")


@pytest.mark.parametrize(
    ("text", "prefer", "expected"),
    [
        ("at 03:12", "past", "11 03:12"),
        ("at 03:12", "future", "12 03:12"),
        ("by 18:00", "future", "11 18:00"),
        ("until tomorrow 9:00", "future", "12 09:00"),
        ("до завтра до 9", "future", "12 09:00"),
        ("до утра", "future", "12 06:00"),
        ("к 6 вечера", "future", "11 18:00"),
        ("yesterday at 2:30pm", "past", "10 14:30"),
        ("вчера в 14 часов", "past", "10 14:00"),
        ("два часа назад", "past", "11 14:30"),
        ("in 20 minutes", "future", "11 16:50"),
        ("on Friday at noon", "future", "13 12:00"),
    ],
)
def test_moments(text, prefer, expected):
    said = sentence(text)
    assert (f"{slots.moment(said, prefer):%d %H:%M}", left(said)) == (expected, "")


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("pickups 4 to 6 yesterday", "pickups 4 6"),
        ("пикапы с 4 по 6 за час", "пикапы 4 6"),
        ("pickups from 4 to 6 for the last hour", "pickups from 4 6"),
        ("the last three pickups today", "last three pickups"),
        ("pickups 3 and 4 since 14:00", "pickups 3 4"),
    ],
)
def test_a_period_leaves_the_numbers_of_devices(text, rest):
    said = sentence(text)
    assert slots.period(said)
    assert left(said) == rest


@pytest.mark.parametrize("text", ["the second corrector", "from 1 to 5 mm", "at 5 mm", "min and max", "с 4 по 6"])
def test_what_is_no_time(text):
    assert [parse(sentence(text)) for parse in (slots.period, slots.moment, slots.duration)] == [None] * 3


@pytest.mark.parametrize(
    ("text", "today", "hours"),
    [
        ("yesterday", (11, 2), 25),
        ("yesterday 01:00 to 02:00", (11, 2), 2),
        ("yesterday", (3, 9), 23),
        ("yesterday 01:00 to 04:00", (3, 9), 2),
        ("last 24 hours", (11, 1), 24),
    ],
)
def test_the_nights_when_clocks_change(text, today, hours):
    start, end = slots.period(sentence(text, datetime(2026, *today, 20, tzinfo=UTC), "America/Los_Angeles"))
    assert end - start == timedelta(hours=hours)


@pytest.mark.parametrize("text", ["since 25:00", "on 31.02.2026", "from 2026-03-06 to 2026-03-01"])
def test_an_impossible_time_is_asked_about(text):
    with pytest.raises(Unclear):
        slots.period(sentence(text))


@pytest.mark.parametrize(("text", "found"), [("орбтиу", True), ("oрбиту", True), ("orbti", True), ("orbis", False)])
def test_slips_and_look_alikes(text, found):
    words = Phrases("orbit|орбита")
    assert bool(sentence(text).find(words)) == found
