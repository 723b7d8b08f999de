import getpass
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.installation import Installation, eventually
from tests.support.people import add_person, code_for, signed_in, stranger

SET = {"text": "set MG-LA1:CL1:HKICK to 0.01"}


def test_the_link_from_up_signs_the_owner_in_once(shared):
    web, _, code = shared.status["sign_in"].partition("/#code=")
    with ThreadPoolExecutor(4) as pool:
        tries = list(pool.map(lambda _: stranger(shared).post("/api/sign-in", json={"code": code.lower()}), range(4)))
    assert web == shared.status["web"]
    assert sorted(response.status_code for response in tries) == [200, 401, 401, 401]
    won = next(response for response in tries if response.is_success)
    assert (won.json()["name"], won.json()["personal"], won.json()["token"]) == (getpass.getuser(), False, None)
    assert {"httponly", "samesite=strict"} <= set(won.headers["set-cookie"].lower().split("; "))


def test_the_logbook_gets_the_name_of_the_code(shared):
    code = shared.json("people", "add", "Анна К.", "--role", "operator")["code"]
    anna = stranger(shared)
    anna.post("/api/sign-in", json={"code": code}).raise_for_status()
    anna.post("/api/ask", json={"text": "Log: the klystron tripped"}).raise_for_status()
    assert shared.json("log")[-1]["operator"] == "Анна К."
    assert {"name": "Анна К.", "role": "operator"} in shared.json("people")


def test_a_cookie_alone_changes_nothing(shared):
    boris = add_person(shared, "boris")
    del boris.headers["X-Sava"]
    assert boris.get("/api/status").status_code == 200
    assert boris.post("/api/ask", json=SET).status_code == 403
    assert boris.post("/api/sign-in", json={"code": code_for(shared, "boris")}).status_code == 403


def test_a_new_role_and_a_removal_hold_at_once_and_for_good(shared):
    vera = add_person(shared, "vera")
    script, code = signed_in(shared, "vera", "script"), code_for(shared, "vera")
    shared.run("people", "role", "vera", "knowledge")
    assert vera.get("/api/status").status_code == 403
    shared.run("people", "remove", "vera")
    assert vera.get("/api/tokens").status_code == 401
    add_person(shared, "vera")
    assert vera.get("/api/tokens").status_code == script.get("/api/tokens").status_code == 401
    assert vera.post("/api/sign-in", json={"code": code}).status_code == 401


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("remove", getpass.getuser()), "always an administrator"),
        (("add", "SAVA"), "already in use"),
        (("role", "nobody-here", "admin"), "not registered"),
        (("code", "nobody-here"), "not registered"),
    ],
)
def test_mistakes_are_named(shared, command, cause):
    assert cause in shared.run("people", *command, status=1).stderr


def test_tokens_are_revoked_by_their_person_or_an_administrator(shared):
    gleb, dina = add_person(shared, "gleb"), add_person(shared, "dina")
    issued = gleb.post("/api/tokens", json={"label": "nightly"}).json()
    script = stranger(shared)
    script.headers["Authorization"] = f"Bearer {issued['token']}"
    assert script.get("/api/status").json()["name"] == "gleb"
    assert script.post("/api/tokens", json={}).status_code == 403
    assert dina.post("/api/tokens", json={"name": "gleb"}).status_code == 403
    assert dina.post("/api/codes", json={"name": "gleb"}).status_code == 403
    assert dina.delete(f"/api/tokens/{issued['id']}").status_code == 409
    assert {held["name"] for held in dina.get("/api/tokens").json()} == {"dina"}
    assert "nightly" in shared.run("token").stdout
    shared.run("token", "revoke", issued["id"])
    assert script.get("/api/status").status_code == 401


def test_an_outside_agent_proposes_but_neither_confirms_nor_administers(shared):
    agent = stranger(shared)
    agent.headers["Authorization"] = f"Bearer {shared.run('token', 'new', '--agent').stdout.strip()}"
    id = agent.post("/api/ask", json=SET).json()["proposal"]["id"]
    assert agent.post(f"/api/proposals/{id}/confirm", json={}).json()["problem"]["code"] == "not_a_person"
    assert agent.post("/api/codes", json={}).status_code == 403
    assert agent.put("/api/policy", json={"toml": ""}).status_code == 403


def test_no_secret_is_stored(shared):
    code, token = code_for(shared, getpass.getuser()), shared.json("token", "new")["token"]
    stored = b"".join(path.read_bytes() for path in shared.home.rglob("*") if path.is_file())
    assert b"AccessGranted" in stored
    assert not any(secret.encode() in stored for secret in (code, code.replace("-", ""), token))


def test_a_remote_terminal_signs_in_and_out(shared, tmp_path):
    remote = Installation(tmp_path)
    remote.run("login", shared.json("people", "add", "egor", "--role", "operator")["link"])
    assert remote.json("status")["name"] == "egor"
    assert remote.json("ask", "read MG-LA1:CL1:HKICK")["readings"][0]["valid"]
    token = json.loads((tmp_path / "secrets/login.json").read_text())["token"]
    remote.run("logout")
    assert stranger(shared).get("/api/status", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    assert "not running" in remote.run("status", status=1).stderr


def test_expiry_and_limits(tmp_path):
    settings = "[signin]\ncode_minutes = 0.1\nsession_hours = 0.002\nrequests_per_s = 0.2"
    with Installation(tmp_path, settings=settings).running() as sava:
        script = add_person(sava, "zoya", via="script")
        code, session = code_for(sava, "zoya"), signed_in(sava, "zoya")
        assert 429 in [script.get("/api/status").status_code for _ in range(10)]
        assert session.get("/api/status").status_code != 429
        assert all(sava.http.get("/api/status").is_success for _ in range(10))
        eventually(lambda: session.get("/api/status").status_code == 401)
        assert session.post("/api/sign-in", json={"code": code}).status_code == 401
        guesses = [session.post("/api/sign-in", json={"code": f"{n:010}"}) for n in range(15)]
        assert guesses[-1].status_code == 429
        assert int(guesses[-1].headers["Retry-After"]) > 0
