"""How operators ask for procedures, and what must never become a proposal."""

from datetime import UTC, datetime

import pytest

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.facility import Orbit
from sava.core.reply import Focus, ToolCall
from sava.core.values import Unclear
from sava.core.words.sentence import Sentence, World, language_of
from sava.core.words.understand import understand
from sava.digital_twin import facility as twin
from sava.digital_twin.channels import SIGNALS

DEVICE = {signal.name: signal.device for signal in SIGNALS}
NOW = datetime.now(UTC)


@pytest.fixture(scope="module")
def hear(registry):
    catalogue = Catalogue.of(Channel(**fields) for fields in twin.catalogue())
    facility = Facility(twin.description())

    def hear(text):
        """A leading `>` means that the linac's orbit in x was just read, and `+` its correction just proposed."""
        x, proposed = facility[Orbit].lines["linac"].x, ToolCall(tool="CalculateCorrection", args={"planes": ["x"]})
        focus = {">": Focus(pvs=x.pickups), "+": Focus(call=proposed, pvs=x.correctors)}.get(text[0], Focus())
        text = text.lstrip(">+")
        world = World(catalogue, facility, focus, NOW, ("golden", "утро"))
        return [args.call() for args in understand(Sentence.of(text, language_of(text, "en"), world), registry)]

    return hear


def brief(call):
    """Such as "x correctors=CL1,CL2"."""
    words = ["".join(call.args.get("planes", ()))]
    for key, value in sorted(call.args.items()):
        if isinstance(value, list) and key != "planes":
            words.append(f"{key}={','.join(dict.fromkeys(map(DEVICE.get, value)))}")
        elif key != "planes" and value not in (None, "linac") and (key, value) != ("units", ""):
            words.append(f"{key}={value.split(':', 1)[1] if value in DEVICE else value}")
    return " ".join(words).strip()


def cases(tool, table):
    rows = (line.partition("→") for line in table.strip().splitlines())
    return [(text.strip(), tool, wanted.strip()) for text, _, wanted in rows]


ASKED = (
    cases(
        "CalculateCorrection",
        """
        fix the orbit
        steer the beam
        steer the orbit back on axis
        please flatten the linac orbit
        straighten out the trajectory
        can you correct the orbit?
        run an orbit correction
        we need an orbit correction
        centre the beam in the linac
        corect the orbit
        the orbit is off, fix it
        the linac orbit looks really bad, please correct it
        orbit has drifted again - can you steer it back?
        the orbit is way off at PK5, correct it
        correct the orbit with all correctors
        the vertical orbit is off, flatten it → y
        do a horizontal orbit correction → x
        correct the orbit in both planes → xy
        correct the orbit in the transfer line → line=transfer
        correct the orbit with CT1 and CT2 → correctors=CT1,CT2 line=transfer
        >fix it → x
        >correct it with the first two correctors → x correctors=CL1,CL2
        >correct it in y → y
        correct the vertical linac orbit with CL2, CL3 and CL4 → y correctors=CL2,CL3,CL4
        fix the orbit using only CL2 and CL3 → correctors=CL2,CL3
        correct the orbit, but only with CL2 and CL3 → correctors=CL2,CL3
        use CL2 and CL3 to correct the horizontal orbit → x correctors=CL2,CL3
        correct x with CL2-CL4 → x correctors=CL2,CL3,CL4
        correct the orbit with correctors 2 to 5 → correctors=CL2,CL3,CL4,CL5
        flatten the orbit with the last three correctors → correctors=CL4,CL5,CL6
        correct the orbit with all but CL1 → without=CL1
        correct the orbit using all correctors except CL1 and CL6 → without=CL1,CL6
        correct the orbit but don't touch CL1 → without=CL1
        correct the orbit and leave CL1 alone → without=CL1
        correct the orbit without the first corrector → without=CL1
        correct the orbit without PK5 → without=PK5
        PK5 is stuck, correct the orbit → without=PK5
        PK5 is broken, fix the orbit without it → without=PK5
        correct the orbit ignoring PK5, using CL2 and CL3 → correctors=CL2,CL3 without=PK5
        correct the orbit using only PK6 and PK7 → pickups=PK6,PK7
        correct the orbit, half the step → fraction=0.5
        apply half of the orbit correction → fraction=0.5
        correct the orbit with a gain of 0.7 → fraction=0.7
        apply 30% of the correction → fraction=0.3
        correct the orbit in 2 iterations → iterations=2
        correct the orbit with svd cutoff 0.05 → cutoff=0.05
        steer the orbit to the golden orbit → reference=golden
        correct the orbit to the reference → reference=
        correct the orbit with a fresh response matrix → remeasure=True
        correct the y orbit using CL3 through CL6 → y correctors=CL3,CL4,CL5,CL6
        correct the orbit, leaving out CL1 → without=CL1
        correct the orbit with everything except the last corrector → without=CL6
        put the beam back on axis
        get the orbit flat
        we have a big vertical offset in the linac, correct it → y
        +and now in y → y
        +use only CL2 and CL3 → x correctors=CL2,CL3
        +without CL1 → x without=CL1
        +half the step → x fraction=0.5
        +только первыми двумя корректорами → x correctors=CL1,CL2
        >исправь → x
        пучок ушёл от оси, верни его в центр
        что-то орбита кривовата, давай поправим
        выправи орбиту
        Орбита в линаке смещена, помоги скорректировать
        орбита уехала, поправь её
        пучок сильно ушёл, надо выровнять орбиту
        нужна коррекция орбиты
        давай скорректируем траекторию
        приведи орбиту в порядок
        откорректируй орбиту по вертикали → y
        выровняй горизонтальную орбиту в канале транспортировки → x line=transfer
        >Сделай коррекцию — используй первые два корректора → x correctors=CL1,CL2
        >поправь её → x
        скорректируй орбиту по x корректорами CL2 и CL3 → x correctors=CL2,CL3
        скорректируй орбиту последними тремя корректорами → correctors=CL4,CL5,CL6
        исправь орбиту вторым и третьим корректорами → correctors=CL2,CL3
        исправь орбиту с помощью CL4, CL5 и CL6 → correctors=CL4,CL5,CL6
        скорректируй орбиту всеми, кроме CL1 → without=CL1
        скорректируй орбиту всеми корректорами, кроме первого → without=CL1
        скорректируй орбиту, CL1 не трогай → without=CL1
        скорректируй орбиту, но не трогай CL1 → without=CL1
        скорректируй орбиту без пятого пикапа → without=PK5
        ПК5 врёт, скорректируй орбиту без него → without=PK5
        скорректируй орбиту наполовину → fraction=0.5
        сделай коррекцию на половину шага → fraction=0.5
        скорректируй орбиту за три итерации → iterations=3
        скорректируй орбиту к снимку утро → reference=утро
        """,
    )
    + cases(
        "PreviewCorrection",
        """
        preview the orbit correction
        preview a correction with CL2 and CL3 → correctors=CL2,CL3
        correct the orbit, dry run
        correct the orbit in x but don't apply it → x
        calculate the correction without writing anything
        what would a vertical orbit correction do? → y
        what if I correct the orbit without PK5? → without=PK5
        +preview it → x
        прикинь коррекцию орбиты
        что даст коррекция по x? → x
        рассчитай коррекцию, но не применяй
        """,
    )
    + cases(
        "MeasureResponse",
        """
        measure the response matrix
        take a new vertical orbit response matrix → y
        measure the response of CL2 → correctors=CL2
        сними матрицу отклика в канале транспортировки → line=transfer
        перемерь матрицу отклика без CL1 → without=CL1
        """,
    )
    + cases(
        "ShowResponse",
        """
        show the response matrix
        when was the response matrix last measured?
        is the response matrix still valid?
        покажи матрицу отклика по y → y
        когда измеряли матрицу отклика?
        """,
    )
    + cases(
        "ClosedBump",
        """
        make a 0.5 mm horizontal bump at PK5 → by=0.5 pickup=PK5-fastAvX:Mea units=mm
        closed bump of -200 um at pickup 4 in y → by=-200.0 pickup=PK4-fastAvY:Mea units=µm
        move the beam at PK5 by 0.3 mm in x → by=0.3 pickup=PK5-fastAvX:Mea units=mm
        bump PK4 x by 1 mm using CL3, CL4 and CL5 → by=1.0 correctors=CL3,CL4,CL5 pickup=PK4-fastAvX:Mea units=mm
        сделай замкнутый бамп 300 мкм на пятом пикапе по вертикали → by=300.0 pickup=PK5-fastAvY:Mea units=µm
        """,
    )
    + cases(
        "Scan",
        """
        scan CL2 HKICK from -0.2 to 0.2 → pv=CL2:HKICK start=-0.2 stop=0.2
        sweep CL2 VKICK from 0 to 1 mrad in 5 points → points=5 pv=CL2:VKICK start=0.0 stop=1.0 units=mrad
        scan KL2 phase ±10 against the energy → pv=KL2-phase:Set readings=SP1 relative=True start=-10.0 stop=10.0
        scan QL9 between -1 and 1 in steps of 0.5 and read SC2 → points=5 pv=QL9-k1:Set readings=SC2 start=-1.0 stop=1.0
        скан фазы KL1 от -6 до 6, шаг 2, смотри FC3 → points=7 pv=KL1-phase:Set readings=FC3 start=-6.0 stop=6.0
        """,
    )
    + cases(
        "MeasureEmittance",
        """
        measure the emittance
        do a quad scan
        measure the vertical beam emittance with QL9 → y
        run an emittance measurement in x → x
        померь эмиттанс пучка
        измерь горизонтальный эмиттанс сканированием квадруполя → x
        """,
    )
)
NEVER = """
    don't correct the orbit
    do not fix the orbit
    no need to correct the orbit
    never steer the beam with CL1
    should I correct the orbit?
    how do I correct the orbit
    is the orbit correct
    the orbit is correct
    is the orbit off
    the orbit is off
    the beam is off
    orbit corrected
    I fixed the orbit
    who corrected the orbit
    correct the orbit tomorrow
    correct the orbit if it drifts
    correct the orbit without
    correct the orbit without CL9
    correct the orbit with QL3
    correct the orbit with CL2 in x and CL3 in y
    correct the orbit with CL2 and CT1
    stop the orbit correction
    fix it
    fix CL1
    correct CL1
    correct
    that's correct
    reduce the beam
    zero the beam
    >correct
    +CL2
    +PK5 y
    +not in y
    +and in y?
    the orbit is flat
    orbit flat
    the beam is on axis
    the orbit correction is bad
    orbit correction went wrong
    correcting the orbit
    skip the orbit correction
    when the beam is back, correct the orbit
    log that the orbit drifted, correct it
    the orbit is fine, don't correct it
    коррекция орбиты плохая
    пучок по центру
    запиши: орбита ушла, скорректировать
    поправь CL1
    уменьши пучок
    не корректируй орбиту
    не надо исправлять орбиту
    нужно ли скорректировать орбиту
    как скорректировать орбиту
    орбита исправлена
    скорректировал орбиту
    я поправил орбиту
    коррекция орбиты не нужна
    коррекция орбиты выполнена
    what is a response matrix
    don't measure the response matrix
    response matrix measured
    what is emittance
    how is the emittance measured
    emittance measured
    не измеряй эмиттанс
    what is a closed bump
    don't scan CL2 HKICK from 0 to 1
    I scanned CL2 HKICK from 0 to 1
"""


@pytest.mark.parametrize(("text", "tool", "wanted"), ASKED, ids=[text for text, *_ in ASKED])
def test_a_request_is_understood(hear, text, tool, wanted):
    assert [(call.tool, brief(call)) for call in hear(text)] == [(tool, wanted)]


@pytest.mark.parametrize("text", [line.strip() for line in NEVER.strip().splitlines()])
def test_nothing_is_proposed(hear, registry, text):
    try:
        calls = hear(text)
    except Unclear:
        calls = []
    assert not [call for call in calls if registry.tool(call.tool).writes]


@pytest.mark.parametrize("text", ["make a 0.5 mm bump at PK5", "scan CL2 from 0 to 1", "scan QL9 from 0 to 1 step 0.3"])
def test_what_is_missing_is_asked_for(hear, text):
    with pytest.raises(Unclear):
        hear(text)


def test_a_position_is_not_taken_for_a_bump_of_that_height(hear):
    assert "ClosedBump" not in [call.tool for call in hear("make a closed bump at PK5 x to 0.5 mm")]
