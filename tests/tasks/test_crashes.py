"""Killed before an effect, after it, or after its commit, SAVA has that effect exactly once."""

import sys
from collections import Counter
from contextlib import suppress

import httpx
import pytest

from tests.support.installation import Installation, eventually
from tests.support.model import ScriptedModel
from tests.tasks import approve, collect, reaches, recorded, show, summaries

ONE_OF_EACH = dict.fromkeys(("TaskOpened", "order", "understanding", "draft", "approval", "answer", "TaskClosed"), 1)


class Doomed(Installation):
    def up(self):
        self.process = Installation(self.home, command=(sys.executable, "-m", "tests.tasks.crashing")).start("up")
        assert "running" in self.process.stdout.readline()
        return super().up()


@pytest.fixture(scope="module")
def model():
    with ScriptedModel().running() as server:
        yield server


@pytest.fixture(scope="module")
def sava(tmp_path_factory, model):
    with Doomed(tmp_path_factory.mktemp("home"), settings=model.settings()).running() as found:
        yield found


def crash(sava, point, action):
    (sava.home / "crash").write_text(point)
    with suppress(httpx.TransportError):
        action()
    sava.process.communicate(timeout=60)
    assert not (sava.home / "crash").exists()
    sava.up()


def assert_once(sava, number):
    eventually(lambda: recorded(sava, number, "TaskReported"))
    events = recorded(sava, number, "TaskOpened", "MessageSent", "TaskClosed")
    assert Counter(event["data"].get("kind", event["type"]) for event in events) == ONE_OF_EACH
    assert [summary["data"]["answered"] for summary in summaries(sava, number)] == [1]


@pytest.mark.parametrize("point", ["before TaskOpened", "after TaskOpened", "after ToolSucceeded"])
def test_opening(sava, point):
    number = len(sava.events("TaskOpened")) + 1
    crash(sava, point, lambda: collect(sava, "rf", model_calls=0))
    eventually(lambda: len(sava.events("TaskOpened")) == number)
    approve(sava, number, "rf")
    assert_once(sava, number)
    assert len(sava.events("TaskOpened")) == number


@pytest.mark.parametrize(
    "point",
    [
        *("before answer", "after answer", "after MessageAccepted"),
        *("before NoticeIssued", "after NoticeIssued", "after TaskReported"),
    ],
)
def test_the_answer_and_the_summary(sava, point):
    reaches(sava, number := collect(sava, "rf", model_calls=0), rf="drafted")
    crash(sava, point, lambda: approve(sava, number, "rf"))
    assert_once(sava, number)


def test_the_model_only_words_the_summary_until_the_budget_is_spent(sava, model):
    model.script(then="Radio frequency is content.")
    number = collect(sava, "rf", "vacuum", completion="QUORUM(1)", model_calls=1)
    approve(sava, number, "rf")
    plain, worded = eventually(lambda: len(found := summaries(sava, number)) == 2 and found)
    assert "is content" in worded["text"] and plain["data"]["parts"][0] == worded["data"]["parts"][0]
    assert "is content" not in str(sava.events())
    approve(sava, number, "vacuum")
    cost = eventually(lambda: (cost := show(sava.http, number)["data"]["cost"])["exhausted"] and cost)
    assert (cost["model_calls"], len(model.requests)) == (1, 1) and 0 < cost["tokens"] < 500
    assert "LATE" in summaries(sava, number)[-1]["text"]

    approve(sava, poor := collect(sava, "rf", tokens=100), "rf")
    eventually(lambda: "budget allows no more" in show(sava.http, poor)["text"])
    assert len(model.requests) == 1 and len(summaries(sava, poor)) == 1


def test_a_wording_with_a_number_of_its_own_is_dropped(sava, model):
    model.script(then="All 987654 are well.")
    approve(sava, number := collect(sava, "rf"), "rf")
    eventually(lambda: recorded(sava, number, "SummaryWorded"))
    assert "987654" not in show(sava.http, number)["text"]


def test_a_crash_does_not_spend_the_budget_twice(sava, model):
    model.script(then="Fine.")
    reaches(sava, number := collect(sava, "rf", model_calls=1), rf="drafted")
    crash(sava, "before ModelCalled", lambda: approve(sava, number, "rf"))
    approve(sava, later := collect(sava, "rf", model_calls=0), "rf")
    assert_once(sava, later)
    assert len(model.requests) == show(sava.http, number)["data"]["cost"]["model_calls"] == 1
