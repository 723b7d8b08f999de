"""Against a stand-in for the Archiver Appliance, which answers in its documented format."""

import json
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from sava.infra.archiver import Parser
from tests.support.installation import Installation, eventually

RANGE = {"start": "2025-06-01T14:00:00", "end": "2025-06-01T15:00:00"}
T0 = int(datetime.fromisoformat("2025-06-01T21:00:00Z").timestamp())


def reply(*samples, meta='"EGU": "mm"'):
    lines = (json.dumps({"secs": at, "val": value, "nanos": 0, "severity": 0} | more) for at, value, more in samples)
    return '[\n{ "meta": { "name": "X", ' + meta + ' },\n"data": [\n' + ",\n".join(lines) + "] }\n]"


LOST = {"fields": {"cnxlostepsecs": str(T0 + 600), "cnxregainedepsecs": str(T0 + 1200)}}
REPLIES = {
    "A:FAST": reply(*((T0 + s, 9.0 if s == 1234 else s % 2, {}) for s in range(3600))),
    "A:HOURLY": reply((T0 - 1800, 1, {}), (T0 + 1800, 3, {}), meta='"EGU": "A"'),
    "A:NO_VAL": f'[{{"meta": {{}}, "data": [{{"secs": {T0 + 5}, "nanos": 0, "severity": 0}}]}}]',
    "A:NAN": reply((T0 + 5, float("nan"), {})),
    "A:EMPTY": "[]",
    "A:OLD": reply((T0 - 30 * 86400, 4.5, {})),
    "A:GAP": reply((T0, 1, {}), (T0 + 1200, 2, LOST), (T0 + 3000, 1e6, {"severity": 3})),
    "A:MODE": reply((T0 - 9, 0, {}), (T0 + 60, 1, {}), meta='"DESC": "a 5" gap", "ENUM_1": "User", "ENUM_0": "Off"'),
    "A:CUT": reply((T0, 1, {}), (T0 + 1, 2, {}))[:-12],
    "optimized_100000(A:FAST)": reply((T0, [0.5, 0.1, -3, 9, 3000], {}), (T0 + 3000, [0.5, 0.1, 0, 1, 600], {})),
}
asked = []


class Appliance(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        asked.append(query := dict(parse_qsl(url.query)))
        body = REPLIES.get(query["pv"]) if url.path == "/retrieval/data/getData.json" else None
        self.send_response(500 if query["pv"] == "A:DOWN" else 404 if body is None else 200)
        self.end_headers()
        self.wfile.write((body or "").encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), Appliance) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = f'[archiver]\nurl = "http://127.0.0.1:{server.server_port}/retrieval/"'
        with Installation(tmp_path_factory.mktemp("home"), settings=settings).running() as sava:
            sava.http.put("/api/facility", json={"toml": '[facility]\ntimezone = "America/Los_Angeles"'})
            yield sava
        server.shutdown()


def plots(answer):
    return [block for block in answer["blocks"] if isinstance(block, dict) and block["kind"] == "plot"]


def test_each_channel_keeps_its_own_samples_in_the_facilitys_zone(site):
    answer = site.tool("GetHistory", pvs=["A:FAST", "A:HOURLY"], **RANGE)
    assert (asked[-1]["from"], asked[-1]["to"]) == ("2025-06-01T21:00:00.000Z", "2025-06-01T22:00:00.000Z")
    fast, hourly = answer["data"]["channels"]
    assert (fast["samples"], hourly["samples"], hourly["mean"]) == (3600, 1, 2)
    assert "14:00:00 PDT" in answer["text"] and "9 mm (14:20:34)" in answer["text"]
    (plot,) = plots(answer)
    assert plot["timezone"] == "America/Los_Angeles" and max(plot["series"][0]["y"]) == 9
    assert plot["series"][1]["x"] == [T0, T0 + 1800, T0 + 3600]


def test_the_night_that_clocks_go_back_has_its_extra_hour(site):
    answer = site.ask("plot A:EMPTY on 2025-11-02 from 00:30 to 02:30")
    assert (asked[-1]["from"], asked[-1]["to"]) == ("2025-11-02T07:30:00.000Z", "2025-11-02T10:30:00.000Z")
    assert "00:30:00 PDT – 02:30:00 PST" in answer["text"]


@pytest.mark.parametrize(
    ("pv", "words"),
    [
        ("A:NO_VAL", "not a number"),
        ("A:NAN", "not a number"),
        ("A:EMPTY", "no data"),
        ("A:OLD", "recorded on 2025-05-02"),
    ],
)
def test_a_missing_value_is_never_a_zero(site, pv, words):
    over, at = site.tool("GetHistory", pvs=[pv], **RANGE), site.tool("GetHistory", pvs=[pv], at=RANGE["end"])
    assert words in over["text"].lower() and words in at["text"]
    assert over["data"]["channels"][0]["mean"] is None
    assert at["readings"][0]["value"] == (4.5 if pv == "A:OLD" else None)


def test_a_disconnection_and_an_invalid_sample_break_the_line(site):
    answer = site.tool("GetHistory", pvs=["A:GAP"], **RANGE)
    assert "No data: 14:10:00 – 14:20:00" in answer["text"] and answer["data"]["channels"][0]["max"]["value"] == 2
    assert plots(answer)[0]["series"][0]["y"] == [1, 1, None, 2, 2, None]
    assert "a gap from" in site.tool("GetHistory", pvs=["A:GAP"], at="2025-06-01T14:15:00")["text"]


def test_an_enum_is_told_by_its_labels(site):
    assert "Off (14:00:00) → User (14:01:00)" in site.tool("GetHistory", pvs=["A:MODE"], **RANGE)["text"]


def test_a_long_range_is_binned_with_its_extremes_or_else_read_raw(site):
    answer = site.tool("GetHistory", pvs=["A:FAST", "A:HOURLY"], start="2025-05-25T00:00:00", end=RANGE["end"])
    fast, hourly = answer["data"]["channels"]
    assert (fast["min"]["value"], fast["max"]["value"], fast["samples"], hourly["samples"]) == (-3, 9, 3600, 2)
    assert {-3, 9} <= set(plots(answer)[0]["series"][0]["y"])


@pytest.mark.parametrize(("pv", "cause"), [("A:DOWN", "HTTP 500"), ("A:CUT", "cut short")])
def test_a_failure_is_not_taken_for_no_data(site, pv, cause):
    assert cause in site.tool("GetHistory", pvs=[pv], **RANGE)["problem"]["en"]


def test_a_channel_that_the_archiver_lacks_is_recorded_once_asked_about(site):
    assert "recording from now on" in site.ask("plot BI-LA1:PK3-fastAvX:Mea")["text"]
    eventually(lambda: plots(site.ask("plot BI-LA1:PK3-fastAvX:Mea")))
    assert "nothing archives or records A:NONE" in site.ask("plot A:NONE")["text"]


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_reply_reads_the_same_in_pieces_of_any_size(size):
    parser, body = Parser("A:GAP", binned=False), REPLIES["A:GAP"].encode()
    for start in range(0, len(body), size):
        parser.feed(body[start : start + size])
    trace = parser.finish()
    assert ((trace.time_s - T0).tolist(), trace.severity.tolist()) == ([0, 600, 1200, 3000], [0, 4, 0, 3])
