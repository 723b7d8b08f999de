from datetime import UTC, datetime

import pytest

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.reply import Focus, ToolCall
from sava.core.words.sentence import Sentence, World, language_of
from sava.core.words.understand import understand
from sava.digital_twin import facility as twin

NOW = datetime(2026, 3, 11, 16, 30, tzinfo=UTC)
CATALOGUE, FACILITY = Catalogue.of(Channel(**one) for one in twin.catalogue()), Facility(twin.description())
X, Y, CL1 = "BI-LA1:PK3-fastAvX:Mea", "BI-LA1:PK3-fastAvY:Mea", "MG-LA1:CL1:HKICK"
MIDNIGHT, HOUR_AGO = "2026-03-11T00:00:00Z", "2026-03-11T15:30:00Z"
PLOTTED = Focus(call=ToolCall(tool="GetHistory", args={"pvs": [X], "start": HOUR_AGO}), pvs=(X,))


def calls(registry, text):
    world = World(CATALOGUE, FACILITY, PLOTTED, NOW, ("golden", "эталон", "run 2"))
    heard = understand(Sentence.of(text, language_of(text, "en"), world), registry)
    return [(call.tool, call.args) for call in (args.call() for args in heard)]


@pytest.mark.parametrize(
    ("text", "args"),
    [
        ("как менялся ПК3 по y за последний час", {"pvs": [Y], "start": HOUR_AGO}),
        ("has PK3 y drifted in the past hour?", {"pvs": [Y], "start": HOUR_AGO}),
        ("max of PK3 x today", {"pvs": [X], "start": MIDNIGHT}),
        ("what was PK3 at 03:12?", {"pvs": [X, Y], "at": "2026-03-11T03:12:00Z"}),
        ("what was CL1 HKICK set to yesterday at noon", {"pvs": [CL1], "at": "2026-03-10T12:00:00Z"}),
        ("тренд CL1 HKICK", {"pvs": [CL1]}),
        ("plot that since midnight against FC1", {"pvs": [X, "BI-LA1:FC1-charge:Mea"], "start": MIDNIGHT}),
        ("and in y?", {"pvs": [Y], "start": HOUR_AGO}),
        ("а за сегодня?", {"pvs": [X], "start": MIDNIGHT}),
    ],
)
def test_history_is_heard(registry, text, args):
    assert calls(registry, text) == [("GetHistory", args)]


@pytest.mark.parametrize(
    ("text", "tool", "args"),
    [
        ("where is the pressure highest?", "CheckVacuum", {}),
        ("все ли магниты вышли на уставку", "CheckFollowing", {"subsystem": "magnets"}),
        ("is PK5 stuck?", "CheckPickups", {"lines": ["linac"]}),
        ("how far has the orbit moved from golden?", "CompareOrbit", {"reference": "golden"}),
        ("save the setpoints as before-bakeout 2", "SaveSnapshot", {"name": "before-bakeout 2"}),
        ('save the magnets as "good optics"', "SaveSnapshot", {"name": "good optics", "subsystem": "magnets"}),
        ("какие есть снимки?", "ListSnapshots", {}),
        ("compare run 2 with snapshot 1", "CompareSnapshot", {"name": "run 2", "other": "#1"}),
        ("восстанови CL1 HKICK из эталона", "RestoreSnapshot", {"name": "эталон", "pvs": [CL1]}),
        ("go back to golden", "RestoreSnapshot", {"name": "golden"}),
        ("откати запись №2", "Restore", {"entry": 2}),
        ("отмени коррекцию", "Restore", {"subsystem": "orbit"}),
    ],
)
def test_checks_and_snapshots_are_heard(registry, text, tool, args):
    assert calls(registry, text) == [(tool, args)]


@pytest.mark.parametrize(
    "text",
    [
        "don't restore golden",
        "restore golden except the vacuum",
        "restore run 3",
        "how do I restore a snapshot?",
        "undo 2 steps",
        "how do I change CL1 HKICK?",
        "set CL1 HKICK to 0.1 at 14:00",
        "кто менял CL1 HKICK сегодня?",
        "plot PK3 x against the moon",
    ],
)
def test_other_requests_are_left_alone(registry, text):
    assert not {tool for tool, _ in calls(registry, text)} & {"GetHistory", "Restore", "RestoreSnapshot"}
