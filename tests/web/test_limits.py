"""Input beyond a limit is refused by name, and an answer that breaks off is never taken for the whole."""

import asyncio
import json
import socket

import pytest
from litestar import Litestar, get
from litestar.response import Stream

from sava.core.values import Failed
from sava.ui.terminal.client import Client, Stop
from sava.ui.terminal.saving import save
from sava.ui.web import errors
from sava.ui.web.server import serving

LONG = "x" * 1001


def nested(depth):
    return '{"call": {"tool": "GetPV", "args": {"pvs": ' + "[" * depth + "]" * depth + "}}}"


def with_file(**fields):
    return json.dumps({"text": "Log: a", "files": [{"name": "a", "media_type": "b", "sha256": "0" * 64} | fields]})


BODIES = {
    "too deep for the log": (nested(220), "nested at most 16 deep"),
    "too deep to parse": (nested(100_000), "nested too deeply"),
    "a long tool": (json.dumps({"call": {"tool": LONG}}), "at most 255 characters"),
    "a long file name": (with_file(name=LONG), "at most 255 characters"),
    "no hash": (with_file(sha256="../a"), "sha256"),
    "large": (json.dumps({"text": LONG * 1100}), "over 1 MB"),
    "empty": ("", "must be a JSON object"),
}


@pytest.mark.parametrize("case", BODIES)
def test_a_request_beyond_a_limit_never_reaches_the_log(shared, case):
    (body, cause), before = BODIES[case], shared.events("RequestReceived")
    refused = shared.http.post("/api/ask", content=body)
    assert refused.is_client_error
    assert cause in refused.json()["error"]
    assert shared.events("RequestReceived") == before


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        (f"/api/proposals/{LONG}", "path: over 1000 characters"),
        (f"/api/audit/replay?start={LONG}", "start: over 1000 characters"),
        ("/api/export/samples?" + "pv=A&" * 1001, "at most 1000 parameters"),
        (f"/api/channels?pattern={LONG[:121]}", "120"),
    ],
    ids=["path", "value", "parameters", "pattern"],
)
def test_a_long_address_is_refused(shared, address, cause):
    refused = shared.http.get(address)
    assert refused.is_client_error
    assert cause in refused.json()["error"]


def test_the_terminal_names_what_is_wrong(shared, tmp_path):
    empty, large, before = tmp_path / "empty", tmp_path / "large", shared.json("facility")
    empty.touch()
    large.write_bytes(b"#" * (20 * 2**20 + 1))
    for command, status, cause in [
        (("snapshots", "import", empty), 1, "is empty"),
        (("facility", "load", large), 1, "larger than 4 MB"),
        (("log", "--add", "a", "--attach", large), 1, "larger than 20 MB"),
        (("export", "entries", tmp_path / "no/a.csv"), 1, "a.csv can't be written"),
        (("audit", "export", empty), 1, "never replaces"),
        (("incidents", "--days", 5000), 2, "from 1 to 3660"),
    ]:
        assert cause in shared.run(*command, status=status).stderr
    assert shared.json("facility") == before


async def test_a_download_that_breaks_off_is_not_saved_and_only_a_bug_leaves_a_traceback(tmp_path, caplog):
    async def lines():
        yield b"the first\n"
        raise Failed("log_unreachable", en="The log is away.", ru="Журнал недоступен.")

    @get("/lines")
    async def download() -> Stream:
        return Stream(lines())

    @get("/bug")
    async def bug() -> None:
        raise KeyError

    app = Litestar([download, bug], after_exception=[errors.log_unexpected], logging_config=None)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = Client({"web": f"http://127.0.0.1:{listener.getsockname()[1]}", "token": ""})
        async with serving(app, listener):
            with pytest.raises(Stop, match="broke off"):
                await asyncio.to_thread(lambda: save(client.open("GET", "/lines"), tmp_path / "lines"))
            with pytest.raises(Stop):
                await asyncio.to_thread(client.call, "GET", "/bug")
    assert not list(tmp_path.iterdir())
    assert "/lines broke off: The log is away." in caplog.messages
    assert [record.message for record in caplog.records if record.exc_info and record.name != "asyncio"] == [
        "/bug failed"
    ]
