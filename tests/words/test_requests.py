import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sava.core.catalogue import Catalogue, Channel
from sava.core.reply import Focus
from sava.core.words import finder
from sava.core.words.sentence import Sentence, World
from tests.support.words import NOW, converse, judge, requests, the_twin


@pytest.mark.parametrize("name", ["everyday.txt", "spoken.txt", "aside.txt"])
def test_requests_are_understood_and_nothing_unasked_is_proposed(registry, name):
    verdicts = {line: judge(registry, line) for line in requests(name)}
    assert [line for line, (_, unasked) in verdicts.items() if unasked] == []
    missed = [line for line, (right, _) in verdicts.items() if not right]
    assert len(missed) <= len(verdicts) * (0.02 if name == "everyday.txt" else 0.1), "\n".join(missed)


@pytest.mark.parametrize("lang", ["en", "ru"])
def test_every_example_calls_its_own_tool(registry, lang):
    heard = {tool.name: converse(registry, tool.example(lang)) for tool in registry.tools.values() if tool.example}
    calls = {name: [type(args).__name__ for args in one.calls] if one else None for name, one in heard.items()}
    # An example may name a snapshot or an entry that this empty installation lacks.
    assert {name: tools for name, tools in calls.items() if tools and tools != [name]} == {}
    assert all(calls[name] for name in ("GetPV", "SetPV", "ActionRecord", "ShiftSummary"))


@pytest.mark.parametrize(
    "frame",
    ["don't {}", "never {}", "what if I {}", "should we {}", "how do I {}", "{} later", "he said {}", "{}, or not",
     "не {}", "если я {}", "{} завтра", "кто сказал {}", "log: {}", "запиши: {}"],
)  # fmt: skip
def test_no_write_survives_a_negation_or_a_supposition(registry, frame):
    lines = requests("everyday.txt") + requests("spoken.txt")
    orders = [line.split(" => ")[0] for line in lines if " => set " in line and ">>" not in line]
    assert [order for order in orders if not judge(registry, f"{frame.format(order)} => safe")[0]] == []


@pytest.mark.parametrize("names", [(), ("TEMP_1", "PS1-CURR", "Mode")])
def test_names_without_a_colon(registry, names):
    catalogue = Catalogue.of(map(Channel, names))
    assert converse(registry, "read TEMP_1, PS1-CURR", catalogue=catalogue).calls[0].pvs == ("TEMP_1", "PS1-CURR")
    (write,) = converse(registry, 'set PS1-CURR to "no beam"', catalogue=catalogue).calls[0].writes
    assert (write.pv, write.to) == ("PS1-CURR", "no beam")


def test_finding_among_no_channels(registry):
    said = Sentence.of("the screen", "en", World(*the_twin(), Focus(), NOW))
    assert finder.channels(said, []) == ()


def test_steering_back_is_asked_about_unless_the_orbit_is_the_subject(registry):
    asked = ("set CL1 HKICK to 0.1", "steer it back")
    assert not converse(registry, *asked).calls
    answers = [converse(registry, *asked, answer).calls[0].call().tool for answer in ("the first", "the second")]
    assert answers == ["Restore", "CalculateCorrection"]
    assert judge(registry, "check the orbit in x >> steer it back => CalculateCorrection") == (True, False)


def test_a_look_names_the_word_that_it_passed_over(registry):
    heard = converse(registry, "are there any nasty alarms?")
    assert ([args.call().tool for args in heard.calls], heard.ignored) == (["Incidents"], ("nasty",))


def test_a_note_keeps_its_idioms(registry):
    note = "took KL2 offline for now, just in case"
    assert converse(registry, f"log: {note}").calls[0].text == note


def test_an_ordinal_is_no_fraction(registry):
    (heard,) = converse(registry, "исправь орбиту по y корректорами со второго по четвёртый").calls
    assert heard.call().args == {"planes": ["y"], "correctors": [f"MG-LA1:CL{n}:VKICK" for n in (2, 3, 4)]}
    assert converse(registry, "скорректируй орбиту на четверть").calls[0].fraction == 0.25


def test_a_name_that_the_catalogue_lacks_is_still_read(registry):
    assert converse(registry, "read TEMP_1").calls[0].pvs == ("TEMP_1",)


def test_long_requests_keep_every_name_and_every_word(registry):
    names = tuple(f"SR:C{n}:X" for n in range(5000))
    assert converse(registry, "read " + ", ".join(names)).calls[0].pvs == names
    note = "The klystron tripped, and we reset it. " * 400 + "End"
    assert converse(registry, f"log: {note}").calls[0].text == note


@pytest.mark.parametrize("piece", ["я", " ", "\n", "a-", "«", "1,", "set CL1 HKICK to 0.1 and "])
def test_a_very_long_text_is_no_proposal_and_does_not_hang(registry, piece):
    for lead in ("", "log: x"):
        assert judge(registry, f"{lead}{piece * (100_000 // len(piece))}a => safe") == (True, False)


WORDS = sorted({word for line in requests("everyday.txt") for word in line.split(" => ")[0].split()} - {">>"})
ODD = ["1e999", "25:61", "31.02.2026", "0001-01-01", "9999-12-31", "99999999999", "years", "ago", "since", '""', "_"]


@settings(max_examples=600)
@given(
    st.lists(st.lists(st.sampled_from(WORDS) | st.sampled_from(ODD), max_size=7).map(" ".join), min_size=1, max_size=2)
)
def test_no_words_break_a_rule(registry, texts):
    heard = converse(registry, *texts)
    assert heard is None or heard.question or all(args.call() for args in heard.calls)
