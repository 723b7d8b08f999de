"""Confirm, Reject and Stop, and a typed "yes"."""

import time

from sava.core.reply import Proposal
from tests.support.installation import Installation, eventually
from tests.support.notices import issue, notice
from tests.support.people import signed_in
from tests.support.telegram import BotApi, buttons

KICK = "MG-LA1:CL1:HKICK"
RAISE = f"raise {KICK} by 0.01"


def writes_of(site, name):
    return [event for event in site.events("WriteIntended") if event["actor"] == name]


def test_taps_at_once_and_a_late_one_make_one_put_and_all_are_answered(site, telegram, person):
    anna, boris = person(), person()
    proposal = dict(card := anna.asks(RAISE))
    for line in site.events("EnvelopeProposed")[-1]["data"]["envelope"]["blocks"]:
        assert not isinstance(line, str) or line in proposal["text"]
    presses = [anna.presses(proposal, "Confirm"), anna.presses(proposal, "Confirm")]
    anna.sees("Done")
    eventually(lambda: not buttons(card))
    presses.append(boris.presses(proposal, "Confirm"))
    anna.sees("already confirmed")
    eventually(lambda: set(presses) <= set(telegram.answers))
    assert (len(writes_of(site, anna.name)), writes_of(site, boris.name)) == (1, [])


def test_a_press_is_checked_against_the_presser_and_an_old_one_does_nothing(site, telegram, person):
    anna, observer = person(), person("observer")
    proposal = dict(anna.asks(RAISE))
    press = telegram.stranger().presses(proposal, "Confirm")
    assert "can't" in eventually(lambda: telegram.answers.get(press))
    observer.presses(proposal, "Confirm")
    anna.sees("takes the operator role")
    anna.presses(proposal, "Confirm", age_s=600)
    anna.sees("too late")
    telegram.press(anna.user, proposal, "offer:../pass")
    anna.sees("does nothing")
    anna.presses(proposal, "Reject")
    anna.sees("Rejected")
    assert not writes_of(site, anna.name) + writes_of(site, observer.name)


def test_a_yes_counts_only_if_it_was_typed_in_sight_of_that_proposal(site, telegram, person):
    anna = person()
    telegram.away = True
    anna.says(RAISE), anna.says("yes")  # both wait in Telegram's queue
    telegram.away = False
    refusal = anna.sees("nothing was confirmed")
    anna.sees(KICK)  # a slow proposal comes after the refusal
    forwarded = {"type": "hidden_user", "date": 1, "sender_user_name": "Boris"}
    for fields in ({"forward_origin": forwarded}, {"quoting": refusal}, {"date": int(time.time()) - 60}):
        assert "nothing was confirmed" in anna.asks("yes", **fields)["text"]
    assert not writes_of(site, anna.name)
    anna.says("yes")
    anna.sees("Done")
    assert len(writes_of(site, anna.name)) == 1


def test_a_yes_after_a_notices_proposal_does_not_confirm_the_one_before(site, person):
    anna = person()
    anna.asks(RAISE)
    other = Proposal.model_validate(site.ask(f"raise {KICK} by 0.02")["proposal"])
    issue(site, notice([anna.name], "Drift", proposal=other))
    card = anna.sees("Drift")
    assert "Done" not in anna.asks("yes")["text"]
    anna.presses(card, "Confirm")
    anna.sees("Done")
    assert [write["data"]["run"] for write in writes_of(site, anna.name)] == [other.id]


def test_a_proposal_passes_between_the_web_and_telegram(site, person):
    anna = person()
    web = signed_in(site, anna.name)
    card = anna.asks(RAISE)
    assert web.post("/api/ask", json={"text": "yes"}).json()["data"]["outcome"] == "applied"
    eventually(lambda: not buttons(card))
    web.post("/api/ask", json={"text": RAISE})
    anna.says("yes")
    anna.sees("Done")
    assert len(writes_of(site, anna.name)) == 2


def test_a_long_run_is_one_message_with_a_stop_button(site, person):
    anna = person()
    site.run("policy", "allow", "MG-*:VKICK", "--min", -2, "--max", 2, "--max-step", 0.0002)  # thousands of writes
    anna.presses(anna.asks("correct the vertical orbit"), "Confirm")
    running = anna.sees("Running")
    eventually(lambda: writes_of(site, anna.name))
    anna.presses(stop := dict(running), "Stop")
    assert anna.sees("Stopped") is running
    assert [button["text"] for button in buttons(running)] == ["Put it back"]
    person().presses(stop, "Stop")
    anna.sees("already ended")


def test_the_first_of_two_consents_hears_the_outcome(site, person):
    anna, boris = person(), person()
    kick = next(c["name"] for c in site.http.get("/api/channels/complete?prefix=CL6").json() if "HKICK" in c["name"])
    site.run("policy", "allow", kick, "--min", -2, "--max", 2, "--second-consent")
    anna.presses(card := anna.asks(f"raise {kick} by 0.01"), "Confirm")
    anna.sees("another operator")
    id = buttons(card)[0]["callback_data"].partition(":")[2]
    signed_in(site, boris.name).post(f"/api/proposals/{id}/confirm", json={}).raise_for_status()
    anna.sees("Done")


def test_on_a_real_machine_neither_button_nor_yes_confirms_until_allowed(site, tmp_path):
    with (
        BotApi().running() as telegram,
        Installation(tmp_path, "--epics", site.status["epics"], settings=telegram.settings).running() as real,
    ):
        real.run("policy", "allow", KICK, "--min", -2, "--max", 2)
        anna = telegram.person(real, "anna")
        card = anna.asks(RAISE)
        (reject,) = buttons(card)
        telegram.press(anna.user, card, reject["callback_data"].replace("reject", "confirm"))
        anna.sees("confirming from Telegram is off")
        assert "confirming from Telegram is off" in anna.asks("yes")["text"]
        assert not real.events("EnvelopeConfirmed")
        assert real.json("telegram", "confirming", "on")["confirming"]
        anna.presses(anna.asks(RAISE), "Confirm")
        assert "[REAL MACHINE]" in anna.sees("Done")["text"]
        assert [event["data"]["allowed"] for event in real.events("TelegramConsentDecided")] == [True]
