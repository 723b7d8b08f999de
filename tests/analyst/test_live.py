"""From an injected fault to a confirmed fix, on a whole installation."""

import pytest

from tests.support.installation import Installation, eventually
from tests.support.model import ScriptedModel


def explained(sava, wanted):
    events = (event["data"] for event in sava.events("IncidentExplained"))
    return next((event for event in events if wanted(event)), None)


def cause_of(sava, kind, device):
    def is_it(event):
        return (cause := event["data"]["cause"]) and (cause["kind"], cause["device"]) == (kind, device)

    return eventually(lambda: explained(sava, is_it), 120)


def test_the_tour(sava):
    assert "No incident is open" in sava.ask("why?")["text"]
    assert "There is no incident 9" in sava.ask("explain incident 9")["text"]
    eventually(lambda: (seen := sava.tool("Anomalies")["data"])["learned"] == seen["watched"] > 0, 240)
    orbit = sava.json("twin", "truth")["orbit_mm"]["x"]

    sava.run("twin", "inject", "corrector-drift", "CL3", "--plane", "x", "--size", "0.2", "--over", "5")
    unasked = cause_of(sava, "off_setpoint", "CL3")
    assert unasked["offers"]["ru"][0]["call"] == {"tool": "RemedyIncident", "args": {"number": 1}}
    eventually(lambda: sava.json("twin", "truth")["faults"][0]["age_s"] > 10)
    why = sava.run("ask", "why?").stdout
    assert "Incident 1. Likely cause: CL3 has left its setpoint by 0.2 mrad." in why
    assert "Channels that moved with MG-LA1:CL3-kickH:Mea" in why
    assert "MG-LA1:CL3:HKICK" in sava.run("ask", "fix it").stdout
    assert not sava.events("WriteIntended")
    assert "Done" in sava.run("ask", "yes").stdout

    told = eventually(lambda: explained(sava, lambda event: event["data"]["outcome"]), 60)
    assert told["summary"]["en"].startswith("It helped")
    assert "Incident 1. It helped" in sava.run("ask", "did it help?").stdout
    assert sava.json("twin", "truth")["orbit_mm"]["x"] == pytest.approx(orbit, abs=0.01)
    assert "has passed" in sava.ask("fix incident 1")["text"]
    assert len(sava.events("IncidentOpened")) == 1


def test_a_second_trip_recalls_the_first_and_a_model_may_retell_it(tmp_path):
    with ScriptedModel().running() as model, Installation(tmp_path, settings=model.settings()).running() as sava:
        eventually(lambda: sava.tool("Anomalies")["data"]["with_value"], 60)
        sava.run("twin", "inject", "klystron-trip", "KL2")
        cause_of(sava, "trip", "KL2")
        assert "no write" in sava.ask("did it help?")["text"]
        model.script("KL2 tripped; the score is 0.95.", "KL2 tripped 77777 times.")
        assert "model's words: KL2 tripped; the score" in sava.ask("why?")["text"]
        assert "77777" not in sava.ask("why?")["text"]
        assert not model.requests[0].get("tools")
        assert sava.confirm(sava.ask("устрани инцидент 1"))["data"]["outcome"] == "applied"
        assert "Инцидент 1. Помогло:" in sava.ask("помогло?")["text"]
        closing = {"number": 1, "note": "a loose cable"}
        eventually(lambda: not sava.tool("CloseIncident", **closing)["problem"], 60)
        assert "already closed" in sava.ask("fix incident 1")["text"]

        sava.run("twin", "inject", "klystron-trip", "KL2")
        eventually(lambda: explained(sava, lambda event: event["number"] == 2), 120)
        again = sava.ask("explain incident 2")["text"]
        assert "Likely cause: KL2 tripped" in again and "Like incident 1" in again, again
        assert "It helped: RF-LA2:KL2-reset:Cmd" in again and "a loose cable" in again
