import pytest

from tests.support.people import add_person
from tests.trust import counted, outcome, puts, real_machine, set_to


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    with real_machine(
        tmp_path_factory.mktemp("room"), counted("ao", "W:A", VAL=0) + counted("ao", "W:B", VAL=0)
    ) as found:
        sava, ioc = found
        sava.run("policy", "allow", "W:A", "--min", 0, "--max", 9)
        sava.run("policy", "allow", "W:B", "--min", 0, "--max", 9, "--second-consent")
        assert outcome(sava, set_to(sava, W_A=1)) == "applied"  # alone, the folder's owner may confirm
        roles = {"kim": "knowledge", "olga": "observer", "anna": "operator", "boris": "operator"}
        yield sava, ioc, {name: add_person(sava, name, role, via="terminal") for name, role in roles.items()}


def confirm(person, proposed):
    return person.post(f"/api/proposals/{proposed['proposal']['id']}/confirm", json={})


@pytest.mark.parametrize(("name", "text"), [("kim", "read W:A"), ("olga", "set W:A to 2"), ("olga", "log: hello")])
def test_a_tool_above_the_role_is_refused_and_recorded(room, name, text):
    sava, _, people = room
    reply = people[name].post("/api/ask", json={"text": text}).json()
    assert (reply["problem"]["code"], reply["readings"], reply["proposal"]) == ("role", [], None)
    assert sava.json("shift")["refusals"][-1]["operator"] == name


def test_only_an_administrator_changes_the_policy(room):
    assert room[2]["anna"].post("/api/policy/rules", json={"channels": "*"}).status_code == 403


def test_on_a_real_machine_confirming_takes_an_operator_signed_in_personally(room):
    sava, ioc, people = room
    proposed, before = set_to(sava, W_A=2), puts(ioc, "W:A")
    assert sava.confirm(proposed)["problem"]["code"] == "sign_in"
    assert confirm(people["olga"], proposed).status_code == 403 and puts(ioc, "W:A") == before
    assert confirm(people["anna"], proposed).json()["data"]["outcome"] == "applied"
    assert sava.json("log")[-1]["operator"] == "anna"


def test_second_consent_takes_two_people_whose_roles_still_hold_at_the_start(room):
    sava, ioc, people = room
    proposed = set_to(sava, W_B=1)
    assert "another operator" in confirm(people["anna"], proposed).json()["text"]
    assert confirm(people["anna"], proposed).json()["problem"]["code"] == "same_person" and puts(ioc, "W:B") == 0
    assert confirm(people["boris"], proposed).json()["data"]["outcome"] == "applied"
    assert sava.json("log")[-1]["confirmed_by"] == ["anna", "boris"]

    confirm(people["anna"], proposed := set_to(sava, W_B=2))
    sava.run("people", "role", "anna", "observer")
    assert confirm(people["boris"], proposed).json()["problem"]["code"] == "role" and puts(ioc, "W:B") == 1
