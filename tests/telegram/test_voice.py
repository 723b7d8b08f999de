"""Real sound, spoken by espeak-ng and heard by Whisper."""

import email
import io
import json
import subprocess
import threading
import wave
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from sava.core.catalogue import Catalogue, Channel
from sava.core.reply import say, table
from sava.core.speech import aloud, respelt
from sava.infra.audio import RATE_HZ, as_opus, samples_of
from tests.support.installation import Installation
from tests.support.people import add_person

PICKUP = "BI-LA1:PK3-fastAvX:Mea"


def spoken(text):
    return subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", text], capture_output=True).stdout


def wav(samples):
    with wave.open(content := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        sound.writeframes((np.asarray(samples) * 32767).astype("<i2").tobytes())
    return content.getvalue()


def post(client, content, kind="audio/wav"):
    return client.post("/api/voice", content=content, headers={"Content-Type": kind})


def test_a_browsers_recording_is_heard_recorded_and_answered_aloud(site):
    vera, recording = add_person(site, "vera"), as_opus(spoken("Show the orbit"), "webm")
    reply = post(vera, recording, "audio/webm;codecs=opus").raise_for_status().json()
    assert reply["blocks"][0] == "Heard: “Show the orbit.”"
    assert len(reply["readings"]) == 10
    request = site.events("RequestReceived")[-1]["data"]
    assert (request["text"], request["voice"]) == ("Show the orbit.", True)
    assert vera.get(f"/api/files/{request['files'][0]['sha256']}").content == recording
    answer = vera.get(f"/api/files/{reply['blocks'][-1]['sha256']}").content
    assert len(samples_of(answer)) > 2 * RATE_HZ


def test_a_voice_message_gets_text_a_plot_and_a_voice(telegram, person):
    anna = person()
    anna.says(**anna.voice(as_opus(spoken("Show the orbit"))))
    anna.sees(kind="voice"), anna.sees(kind="photo")
    assert "Heard: “Show the orbit.”" in anna.inbox[0]["text"]
    assert not telegram.rejections


def test_a_long_recording_is_heard_to_its_end(site):
    first, second = (samples_of(spoken(text)) for text in ("Good morning to you all", "Show the orbit"))
    heard = post(site.http, wav([*first, *np.zeros(30 * RATE_HZ), *second])).json()["data"]["heard"]
    assert "morning" in heard and "orbit" in heard


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        (wav(np.zeros(RATE_HZ)), "audio/wav", "no words"),
        (wav(np.random.default_rng(0).normal(0, 0.03, 2 * RATE_HZ)), "audio/wav", "no words"),
        (wav(np.zeros(121 * RATE_HZ)), "audio/wav", "120 s"),
        (b"not a sound", "audio/ogg", "not a recording"),
        (b"", "audio/ogg", "empty"),
        (b"{}", "application/json", "content type"),
    ],
    ids=["silence", "noise", "long", "text", "empty", "json"],
)
def test_what_is_not_speech_is_refused_with_the_cause(site, content, kind, cause):
    response = post(site.http, content, kind)
    assert response.is_client_error and cause in response.json()["error"]


def test_an_endpoint_hears_and_speaks_and_a_spoken_yes_confirms_nothing(tmp_path):
    """The endpoint is a stand-in, so that what is heard is exactly the word that would confirm if typed."""
    asked, answers = {}, [(200, b'{"text": " yes"}'), (200, b"ID3 sound"), (500, b"")]

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            asked[self.path] = self.headers, self.rfile.read(int(self.headers["Content-Length"]))
            status, body = answers.pop(0)
            self.send_response(status), self.end_headers(), self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        settings = f'[voice]\nurl = "{url}"\napi_key = "k"\nspeaking_model = "tts-1"\n'
        with Installation(tmp_path, settings=settings).running() as sava:
            assert sava.ask("raise MG-LA1:CL1:HKICK by 0.01")["proposal"]
            reply = post(sava.http, b"sound", "audio/webm").json()
            assert reply["data"]["heard"] == "yes" and not sava.events("EnvelopeConfirmed")
            assert sava.http.get(f"/api/files/{reply['blocks'][-1]['sha256']}").content == b"ID3 sound"
            headers, body = asked["/v1/audio/transcriptions"]
            assert "HTTP 500" in post(sava.http, b"sound").json()["error"]
        server.shutdown()
    form = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\n\n".encode() + body).get_payload()
    parts = {part.get_param("name", header="content-disposition"): part for part in form}
    assert (headers["Authorization"], parts["file"].get_filename()) == ("Bearer k", "speech.webm")
    assert "PK3" in parts["prompt"].get_payload()
    assert json.loads(asked["/v1/audio/speech"][1])["model"] == "tts-1"


CATALOGUE = Catalogue.of([Channel(name=PICKUP, device="PK3")])


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("PLOTPK3Y for an hour", "plot PK3 y for an hour"),
        ("Read pk-3x.", "Read PK3 x."),
        ("by 0.1 milli-radians", "by 0.1 mrad"),
        (f"Read SPK3, PK33 and {PICKUP}", f"Read SPK3, PK33 and {PICKUP}"),
    ],
)
def test_names_are_respelt_only_where_certain(heard, meant):
    assert respelt(heard, CATALOGUE) == meant


def test_the_gist_is_said_in_whole_sentences():
    assert aloud(say(f"{PICKUP} = -0.15 mm"), CATALOGUE) == "PK3 fastAvX:Mea = -0.15 millimetres."
    long = say("Ten channels.", table((), [("a", "1")] * 10), "It is 12345.678 mm. " * 100)
    assert aloud(long, CATALOGUE).endswith("It is 12345.678 millimetres. The rest is on the screen.")
