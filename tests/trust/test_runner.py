import subprocess
import sys

import pytest

from sava.core.letters import retry_delay_s
from tests.support.installation import Installation, eventually


def test_retries_back_off_with_jitter_inside_the_deadline():
    assert [retry_delay_s(attempt, 300, 0.5) for attempt in range(1, 6)] == [0, 5, 30, 120, None]
    assert [retry_delay_s(2, 300, jitter) for jitter in (0, 1)] == pytest.approx([4, 6])
    assert retry_delay_s(3, 10, 0.5) is None


@pytest.fixture(scope="module")
def flaky(tmp_path_factory):
    sava = Installation(tmp_path_factory.mktemp("home"))
    with Installation(sava.home, command=(sys.executable, "-m", "tests.trust.flaky")).start(
        "up", stderr=subprocess.DEVNULL
    ) as process:
        process.stdout.readline()
        with sava.running():
            yield sava


def test_a_failing_handler_is_retried_then_shelved_and_can_be_retried_by_hand(flaky):
    (flaky.home / "broken").touch()
    assert flaky.tool("Brittle")["problem"]["code"] == "internal"
    (letter,) = flaky.json("letters")
    assert letter["attempts"] == len((flaky.home / "tries").read_text()) == 3
    assert "only the controller may use Writer" in letter["error"]
    (flaky.home / "broken").unlink()
    assert flaky.json("letters", "--retry", letter["number"]) == []
    assert eventually(lambda: (flaky.home / "tries").read_text() == "xxxx")
    flaky.run("letters", "--retry", letter["number"], status=1)


def test_work_that_outlasts_the_acknowledgement_wait_is_done_once(flaky):
    assert "at last" in flaky.tool("Slow")["text"]
    assert (flaky.home / "slow").read_text() == "x"
