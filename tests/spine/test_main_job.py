import re

import pytest

SAID = {
    "ru": (
        "Проверь орбиту в линаке по x",
        "Сделай коррекцию — используй первые два корректора",
        "да",
        "Верни как было",
        "Я сделал 2 раза коррекцию орбиты в линейном ускорителе, запиши!",
        "Что было за смену?",
    ),
    "en": (
        "check the linac orbit in x",
        "correct it with the first two correctors",
        "yes",
        "put it back",
        "I corrected the linac orbit twice, log it",
        "what happened this shift?",
    ),
}
MARKS = {"ru": ("мкм", "по умолчанию", "задано", "Прогноз"), "en": ("µm", "default", "requested", "Predicted")}
FIRST_TWO = ["MG-LA1:CL1:HKICK", "MG-LA1:CL2:HKICK"]


def orbit_rms(sava, plane):
    values = [reading["value"] for reading in sava.ask(f"check the linac orbit in {plane}")["readings"]]
    return (sum(value**2 for value in values) / len(values)) ** 0.5


@pytest.mark.parametrize("lang", SAID)
def test_from_words_to_a_corrected_orbit_and_a_logbook_entry(sava, lang):
    check, correct, yes, undo, dictate, shift = SAID[lang]
    microns, default, requested, predicted = MARKS[lang]

    orbit = sava.json("ask", check)
    assert [re.search(r"PK\d", r["pv"])[0] for r in orbit["readings"]] == ["PK3", "PK4", "PK5", "PK6", "PK7"]
    worst = max(orbit["readings"], key=lambda reading: abs(reading["value"]))
    assert re.search(rf"{re.search('PK.', worst['pv'])[0]}, -?[\d.]+ {microns}", orbit["text"])

    proposed = sava.json("ask", correct)
    assert [(c["pv"], c["from"], c["to"]) for c in proposed["proposal"]["channels"]] == [
        (pv, 0, None) for pv in FIRST_TWO
    ]
    assert default in proposed["text"] and requested in proposed["text"] and predicted not in proposed["text"]
    assert not sava.events("WriteIntended")

    done = sava.run("ask", yes)
    assert "%" in done.stderr and "→" in done.stdout
    moved = {change["pv"]: change["to"] for change in sava.json("log", 1)[0]["channels"]}
    assert list(moved) == FIRST_TWO

    restore = sava.json("ask", undo)["proposal"]
    assert {c["pv"]: (c["from"], c["to"]) for c in restore["channels"]} == {pv: (moved[pv], 0) for pv in FIRST_TWO}
    assert sava.json("confirm", restore["id"])["entry"] == 2

    sava.ask(dictate)
    note = sava.json("log")[2]
    assert (note["subsystem"], note["kind"]) == ("orbit", "note") and dictate.startswith(note["text"])
    summary = sava.ask(shift)
    assert all(f"#{number}" in summary["text"] for number in (1, 2, 3))
    assert bool(re.search("[а-я]", summary["text"])) == (lang == "ru")
    assert [sava.value(pv) for pv in FIRST_TWO] == [0, 0]
    sava.ask(check)
    assert predicted in sava.ask(correct)["text"]


def test_one_consent_corrects_both_planes_tenfold(sava):
    before = [orbit_rms(sava, plane) for plane in "xy"]
    assert sava.confirm(sava.ask("correct the orbit", new=True))["data"]["outcome"] == "applied"
    assert all(orbit_rms(sava, plane) < was / 10 for plane, was in zip("xy", before, strict=True))
    assert len(sava.events("EnvelopeConfirmed")) == 1


def test_yes_counts_only_typed_and_straight_after_the_proposal(sava):
    for between, fields in (("read PK3 x", {}), (None, {"voice": True}), (None, {"new": True})):
        sava.ask("set CL1 HKICK to 0.1")
        if between:
            sava.ask(between)
        assert "No proposal is waiting" in sava.ask("yes", **fields)["text"]
    sava.ask("set CL1 HKICK to 0.1")
    sava.ask("yes?")
    assert not sava.events("EnvelopeConfirmed")


def test_a_rejected_proposal_cannot_be_confirmed(sava):
    id = sava.ask("set CL1 HKICK to 0.1")["proposal"]["id"]
    sava.run("reject", id)
    assert sava.json("confirm", id, status=1)["outcome"] == "refused"
    assert sava.value("MG-LA1:CL1:HKICK") == 0


def test_views_are_rebuilt_the_same(on_each_database):
    sava = on_each_database
    sava.confirm(sava.ask("set CL1 HKICK to 0.1"))
    sava.ask("log: the pump \0 hums, <b>'loudly'</b>")
    sava.ask("set CL1 HKICK to 50")

    def views():
        shift = sava.json("shift")
        return sava.json("log"), shift["entries"], shift["refusals"]

    before = views()
    assert [(e["number"], e["subsystem"], e["writes"]) for e in before[0]] == [(1, "magnets", 1), (2, "vacuum", 0)]
    assert [refusal["code"] for refusal in before[2]] == ["policy_limits"]
    sava.run("rebuild")
    assert views() == before
    sava.ask("log: one more")
    assert sava.json("log")[-1]["number"] == 3
