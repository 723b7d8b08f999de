import pytest

from tests.support.documents import KEYWORDS_ONLY
from tests.support.installation import Installation

FOR_THE_DOCUMENTS = """
how do I correct the orbit? | How can we reset KL2? | how to save a snapshot | how is the emittance measured?
how does the orbit correction work | what is a corrector | What's a pickup? | what is emittance? | what is SVD
what does INVALID mean | what does BPM stand for | what is QL9 used for?
why does the beam size grow | explain dispersion
Explain the response matrix | procedure for a klystron trip | what's the procedure for closing a valve
define beta function
what should I do if the vacuum gets worse? | what to do after a trip | where is the emittance scan described?
tell me about the cooling system | is there a manual for the gun? | what do the docs say about vacuum leaks
what's the difference between a screen and a pickup | what is the nominal beam energy? | steps to start the beam
could you explain how correctors work | what causes beam loss | who do I call about a leak | is it safe to close VV3?
walk me through an orbit correction | how often should the cathode be replaced | search the wiki for modulator
what would happen if I set CL1 HKICK to 0.4? | I need instructions on measuring the response matrix
what are quadrupoles
Как измерить эмиттанс? | как мне скорректировать орбиту | как правильно закрыть шибер | Что такое матрица отклика?
что значит INVALID | где написано про клистроны | почему растёт эмиттанс | зачем нужны корректоры
объясни, что такое пикап
расскажи про вакуумную систему | порядок включения пушки | есть инструкция по замене катода? | как работает клистрон
что делать при течи | чем отличается пикап от экрана | для чего нужен квадруполь | как измеряется энергия
эмиттанс это что
найди в документации про охлаждение | какое давление допустимо? | подскажи, как сбросить блокировку
как измеряют эмиттанс
каким образом включить пучок | где почитать о коррекции орбиты | методика измерения эмиттанса
что будет, если закрыть VV2
"""
FOR_OTHERS = """
what is PK3 x? | what's PK4 y | what is the orbit in x | what is CL1 HKICK | what does BI-LA1:PK3-fastAvX:Mea read?
what is the beam energy | what is the pressure at VG3 | how is the vacuum? | where is the beam at PK5
what are the pickups reading
какая орбита по x | что на ПК3 | как там вакуум | какой ток у BT1 | как менялся PK4 по y за последний час
что было за смену?
what happened this shift | what can you do | log: how to reset it is unclear, the manual is wrong
запиши: не понял, как сбросить
set CL1 HKICK to 0.1 | correct the orbit | верни как было | how did PK3 x change in the last hour
which documents do you have?
what changed since the last snapshot? | как называется канал четвёртого пикапа | show the gaps in the documentation
tell me if PK5 x goes above 0.5 mm | what is the name of the PK3 x channel | find logbook entries about the procedure
"""


def each(table):
    return [text.strip() for line in table.strip().splitlines() for text in line.split("|")]


@pytest.fixture(scope="module")
def tools_for(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("home"), settings=KEYWORDS_ONLY).running() as sava:
        yield lambda text: sava.ask(text, new=True)["calls"]


def test_questions_go_to_the_documents(tools_for):
    heard = {text: [call["tool"] for call in tools_for(text)] for text in each(FOR_THE_DOCUMENTS)}
    assert {text: tools for text, tools in heard.items() if tools != ["FileSearch"]} == {}


def test_other_requests_do_not(tools_for):
    assert [text for text in each(FOR_OTHERS) if any(call["tool"] == "FileSearch" for call in tools_for(text))] == []


@pytest.mark.parametrize(
    ("text", "args"),
    [
        ("search the docs for ion pumps", {"question": "ion pumps"}),
        ('how do I reset it in "RF handbook"', {"question": "how do I reset it", "within": "RF handbook"}),
        ("найди в Jira про течь", {"question": "течь", "within": "Jira"}),
    ],
)
def test_the_words_of_asking_are_not_searched_for(tools_for, text, args):
    assert tools_for(text)[0]["args"] == args
