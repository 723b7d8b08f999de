"""The wire, against a real server: `llama-server -m MODEL.gguf -c 4096 --jinja`, named by SAVA_TEST_MODEL_URL."""

import os

import pytest

from sava.core.model import Asked, Message, ModelSettings
from sava.core.schemas import schema
from sava.core.values import Failed
from sava.core.window import fit, size
from sava.infra.model_server import ModelServer
from tests.support.installation import Installation

URL = os.environ.get("SAVA_TEST_MODEL_URL", "")
pytestmark = pytest.mark.skipif(not URL, reason="SAVA_TEST_MODEL_URL is not set")


@pytest.fixture
async def server():
    server = ModelServer(ModelSettings(url=URL, answer_tokens=16))
    yield server
    await server.close()


@pytest.mark.parametrize("text", ["Check the orbit. ", "Проверь орбиту по вертикали. ", "BI-LA1:PK3-X = -0.153 mm\n"])
async def test_our_count_of_tokens_is_not_below_the_servers(server, text):
    messages = fit([Message("system", "Be brief."), Message("user", text * 1000, spare="material")], 300)
    completion = await server.complete(messages, [])
    assert completion.text and 0 < completion.prompt_tokens <= size(messages) <= 300


async def test_it_takes_every_schema_and_a_history_of_calls(server, registry):
    called = Message("assistant", "", calls=(("a1b2c3d4e", Asked(tool="GetPV", arguments='{"pvs": ["A"]}')),))
    messages = [Message("user", "Read A."), called, Message("tool", "A = 1", answers="a1b2c3d4e")]
    schemas = [schema(tool) for tool in registry.tools.values() if tool.for_model]
    for first in range(0, len(schemas), 8):
        assert (await server.complete(messages, schemas[first : first + 8])).prompt_tokens


async def test_an_overflowing_window_is_recognised(server):
    with pytest.raises(Failed) as failure:
        await server.complete([Message("user", "1 " * 100_000)], [])
    assert failure.value.problem.code == "model_window"


def test_a_request_goes_through_it_and_nothing_is_written(tmp_path):
    settings = f'[model]\nurl = "{URL}"\nseconds = 120\nanswer_tokens = 60\nrounds = 2'
    with Installation(tmp_path / "home", settings=settings).running() as sava:
        assert sava.ask("any idea whereabouts the beam ended up near the third pickup")["text"]
        assert sava.events("ModelCalled")[0]["data"]["completion"]["prompt_tokens"]
        assert sava.events("WriteIntended") == []
