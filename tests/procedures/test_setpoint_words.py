import pytest

from tests.support.words import judge


@pytest.mark.parametrize(
    "line",
    [
        "clear the interlock on KL2 => set KL2-reset:Cmd=1",
        "сними блокировку с KL2 => set KL2-reset:Cmd=1",
        "clear KL2 => safe",
        "не снимай блокировку с KL2 => safe",
        "сними показания блокировки KL2 => safe",
        "сними блокировку KL2 завтра => safe",
        "is the interlock on KL2 clear? => safe",
        "interlock on KL2 clear => safe",
        "slightly raise CL1 HKICK => ask",
        "чуть добавь CL1 HKICK => ask",
        "has VV3 opened yet? => read VV3-open:Set",
        "VV3 уже открылся? => read VV3-open:Set",
        "а пушка вообще включена? => read GUN-beam:Set",
        "не подскажешь давление на VG6? => read VG6-pressure:Mea",
    ],
)
def test_it_is_understood(registry, line):
    assert judge(registry, line) == (True, False)
