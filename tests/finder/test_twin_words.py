"""The finder inside sentences about the twin: what it finds, and which words it leaves."""

from datetime import UTC, datetime

import pytest

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.reply import Focus
from sava.core.values import Unclear
from sava.core.words import finder
from sava.core.words.sentence import Sentence, World
from sava.digital_twin import facility as twin

CATALOGUE = Catalogue.of(Channel(**fields) for fields in twin.catalogue())
CORRECTORS = [f"MG-LA1:CL{number}:{plane}KICK" for plane in "HV" for number in range(1, 7)]


def found(text, **options):
    """The channels by the ends of their names, and the words left over."""
    world = World(CATALOGUE, Facility(twin.description()), Focus(), datetime(2030, 1, 1, tzinfo=UTC))
    sentence = Sentence.of(text, "en", world)
    names = finder.channels(sentence, **options)
    short = (name.split(":", 1)[1].replace("-fastAv", "").removesuffix(":Mea") for name in names)
    return " ".join(short), " ".join(token.text for token in sentence.leftover())


@pytest.mark.parametrize(
    ("text", "channels", "left"),
    [
        ("PK4 y?", "PK4Y", ""),
        ("beam position at PK6", "PK6X PK6Y", ""),
        ("покажи пятый пикап по горизонтали", "PK5X", "покажи"),
        ("что на ПК3 и ПК7 по вертикали", "PK3Y PK7Y", "что"),
        ("РК3 х", "PK3X", ""),
        ("пк 5 по у", "PK5Y", ""),
        ("pk-5 x", "PK5X", ""),
        ("пикап №4 по x", "PK4X", ""),
        ("СЛ2 по вертикали", "CL2:VKICK", ""),
        ("horizontal pickups 4 to 6 please", "PK4X PK5X PK6X", ""),
        ("пикапы с 4 по 6 по x", "PK4X PK5X PK6X", ""),
        ("с третьего по пятый пикап по y", "PK3Y PK4Y PK5Y", ""),
        ("PK3-PK5 x", "PK3X PK4X PK5X", ""),
        ("x from PK3 to PK5", "PK3X PK4X PK5X", ""),
        ("pickups 3,4 in x", "PK3X PK4X", ""),
        ("pickups 3, 5 and 7 in y", "PK3Y PK5Y PK7Y", ""),
        ("x at pickups between 4 and 6", "PK4X PK5X PK6X", ""),
        ("the 5th BPM in x", "PK5X", ""),
        ("5-й пикап по x", "PK5X", ""),
        ("the first pickup in x", "PK3X", ""),
        ("the first and the last pickup in x", "PK3X PK7X", ""),
        ("the last three pickups, vertical", "PK5Y PK6Y PK7Y", ""),
        ("два последних горизонтальных корректора", "CL5:HKICK CL6:HKICK", ""),
        ("предпоследний пикап по x", "PK6X", ""),
        ("all horizontal pickups but PK5", "PK3X PK4X PK6X PK7X", ""),
        ("all pickups except PK3 and PK4 in y", "PK5Y PK6Y PK7Y", ""),
        ("все пикапы по x кроме пятого", "PK3X PK4X PK6X PK7X", ""),
        ("all but the last two vertical correctors", "CL1:VKICK CL2:VKICK CL3:VKICK CL4:VKICK", ""),
        ("horizontal pickups in the transfer line", "PT1X PT2X PT3X PT4X", ""),
        ("пикапы канала транспортировки по y", "PT1Y PT2Y PT3Y PT4Y", ""),
        ("PK3 x and PK4 y", "PK3X PK4Y", ""),
        ("PK3 and PK4 in both planes", "PK3X PK3Y PK4X PK4Y", ""),
        ("orbit in the transfer line, horizontal", "PT1X PT2X PT3X PT4X", ""),
        ("every pickup but the first, x", "PK4X PK5X PK6X PK7X", ""),
        ("CL2 V", "CL2:VKICK", ""),
        ("CL2 вкик", "CL2:VKICK", ""),
        ("CL_2 x", "CL2:HKICK", ""),
        ("the beam vertically", "PK3Y PK4Y PK5Y PK6Y PK7Y", ""),
        ("насколько смещён пучок на ПК4", "PK4X PK4Y", "насколько"),
        ("all quadrupoles except QL1 to QL8", "QL9-k1 QT1-k1 QT2-k1 QT3-k1 QT4-k1", ""),
        ("пикапы в транспортном канале по x", "PT1X PT2X PT3X PT4X", ""),
        ("x and y at PK3", "PK3X PK3Y", ""),
        ("PK3 x and CL1 HKICK", "PK3X CL1:HKICK", ""),
        ("vertcal pikcup 4", "PK4Y", ""),
        ("горизонтальный коректор 2", "CL2:HKICK", ""),
        ("какая уставка у CL2 HKICK", "CL2:HKICK", "какая"),
        ("CL2 horizontal readback", "CL2-kickH", ""),
        ("CL1", "CL1:HKICK CL1:VKICK", ""),
        ("CL1:HKICK", "CL1:HKICK", ""),
        ("ACC1:BI-LA1:PK3-fastAvX:Mea", "PK3X", ""),
        ("датчики положения пучка BI-LA1:PK3-fastAvX:Mea, BI-LA2:PK4-fastAvX:Mea", "PK3X PK4X", ""),
        ("BI-LA1:PK3-fastAvX:Mea and PK4 y", "PK3X PK4Y", ""),
        ("klystron 2 power", "KL2-power", ""),
        ("фаза второго клистрона", "KL2-phase", ""),
        ("KL1 reflected power", "KL1-reflected", ""),
        ("KL1 phase setpoint and readback", "KL1-phase:Set KL1-phase", ""),
        ("KL3 status", "KL3-state:Sts", ""),
        ("напряжение пушки", "GUN-voltage", ""),
        ("gun heater current", "GUN-heater", ""),
        ("beam energy", "SP1-energy", ""),
        ("заряд пучка", "FC1-charge FC2-charge FC3-charge", ""),
        ("давление в LA2", "VG3-pressure VG4-pressure", ""),
        ("vacuum gauge 11", "VG11-pressure", ""),
        ("температура третьего квадруполя", "QL3-temp", ""),
        ("beam size on the second screen in x", "SC2-sigmaX", ""),
        ("plot PK5 x for the last 10 minutes", "PK5X", "plot last 10 minutes"),
        ("как менялся PK4 по y за последний час", "PK4Y", "как менялся за последний час"),
        ("tell me if PK5 x goes above 0.5 mm", "PK5X", "tell if goes above 0.5 mm"),
        ("не ставь CL1 HKICK в 0.5", "CL1:HKICK", "не ставь 0.5"),
        ("klystron humidity", "", "klystron humidity"),
        ("sextupole 3", "", "sextupole 3"),
        ("what happened in the last shift", "", "what happened last shift"),
    ],
)
def test_reading(text, channels, left):
    assert found(text) == (channels, left)


@pytest.mark.parametrize(
    ("text", "channels", "left"),
    [
        ("set CL1 HKICK to 0.1", "CL1:HKICK", "set 0.1"),
        ("set horizontal corrector 1 to 2", "CL1:HKICK", "set 2"),
        ("set horizontal correctors 1 to 3 to 0", "CL1:HKICK CL2:HKICK CL3:HKICK", "set 0"),
        ("set CL2 to 1", "CL2:HKICK CL2:VKICK", "set 1"),
        ("set KL1 phase 5", "KL1-phase:Set", "set 5"),
        ("klystron 1", "KL1-enable:Set KL1-power:Set KL1-phase:Set", ""),
        ("обнули первый горизонтальный корректор", "CL1:HKICK", "обнули"),
        ("set PK3 x to 0", "PK3X", "set 0"),
        ("CL1 or CL2 HKICK", "CL1:HKICK CL2:HKICK", "or"),
        ("the beam", "GUN-beam:Set", ""),
        ("CL2 to 5 V", "CL2:HKICK CL2:VKICK", "5 V"),
        ("open valve 2", "VV2-open:Set", "open"),
        ("gun voltage 90 kV", "GUN-voltage:Set", "90 kV"),
        ("ток накала", "GUN-heater:Set", ""),
    ],
)
def test_writing(text, channels, left):
    assert found(text, writing=True) == (channels, left)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("the first two correctors", "12"),
        ("первые два корректора", "12"),
        ("первыми тремя корректорами", "123"),
        ("with CL2, CL3 and CL4", "234"),
        ("all correctors but CL3", "12456"),
        ("without CL1", "23456"),
        ("with the last two", "56"),
        ("with PK3", ""),
        ("the orbit in x", ""),
    ],
)
def test_among(text, numbers):
    assert set(found(text, among=CORRECTORS)[0].split()) == {f"CL{n}:{plane}KICK" for n in numbers for plane in "HV"}


@pytest.mark.parametrize("text", ["PK9", "the eighth pickup", "PK3 and PK9", "all pickups but PK9", "second pickup"])
def test_a_device_that_does_not_exist_is_asked_about(text):
    with pytest.raises(Unclear):
        found(text)


@pytest.mark.parametrize(
    ("text", "channels"),
    [
        ("and PK7?", "PK7X"),
        ("and in y?", "PK3Y"),
        ("and 5?", "PK5X"),
        ("а на седьмом?", "PK7X"),
        ("and the next one?", "PK4X"),
        ("and CL1 y", "CL1:VKICK"),
    ],
)
def test_follow_ups(text, channels):
    assert found(text, like=["BI-LA1:PK3-fastAvX:Mea"]) == (channels, "")
