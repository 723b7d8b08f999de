import pytest

from tests.support.words import converse

HEARD = {
    "why?": ("ExplainIncident", None),
    "Why": ("ExplainIncident", None),
    "почему?": ("ExplainIncident", None),
    "а почему так?": ("ExplainIncident", None),
    "explain incident 3": ("ExplainIncident", 3),
    "Explain incident #12, please": ("ExplainIncident", 12),
    "explain the last incident": ("ExplainIncident", None),
    "объясни инцидент 3": ("ExplainIncident", 3),
    "в чём причина инцидента №7?": ("ExplainIncident", 7),
    "what caused incident 2?": ("ExplainIncident", 2),
    "what's the cause?": ("ExplainIncident", None),
    "why did that happen?": ("ExplainIncident", None),
    "why did we lose the beam?": ("ExplainIncident", None),
    "why is the orbit drifting?": ("ExplainIncident", None),
    "почему пропал пучок?": ("ExplainIncident", None),
    "из-за чего тревога?": ("ExplainIncident", None),
    "fix incident 3": ("RemedyIncident", 3),
    "устрани инцидент 3": ("RemedyIncident", 3),
    "did it help?": ("CheckRemedy", None),
    "ну как, помогло?": ("CheckRemedy", None),
}


def tools(registry, text):
    heard = converse(registry, text)
    return [(type(args).__name__, getattr(args, "number", None)) for args in (heard.calls if heard else ())]


@pytest.mark.parametrize("text", HEARD)
def test_it_is_heard(registry, text):
    assert tools(registry, text) == [HEARD[text]]


@pytest.mark.parametrize(
    "text",
    [
        "why does the energy fall when the water warms?",
        "why does the orbit move?",
        "explain emittance",
        "почему при дрейфе температуры воды падает энергия?",
        "don't fix incident 3",
        "не устраняй инцидент 3",
        "should we fix incident 3?",
        "how do I fix incident 3?",
        "fix it",
        "fix the orbit",
    ],
)
def test_it_is_not_for_the_analyst(registry, text):
    assert not {tool for tool, _ in tools(registry, text)} & {"ExplainIncident", "RemedyIncident"}
