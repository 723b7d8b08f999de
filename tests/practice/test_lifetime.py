"""How many practices run, when they stop, and what is kept."""

import json
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from sava.infra.processes import free_port
from tests.support.installation import Installation, eventually
from tests.support.people import add_person


def family(sava):
    main = psutil.Process(sava.status["pids"]["sava"])
    return [main, *main.children(recursive=True)]


def alive(processes):
    return [one for one in processes if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]


def test_places_are_limited_and_an_idle_twin_stops_and_frees_one(tmp_path):
    with Installation(tmp_path, settings="[practice]\nmost = 1\nidle_minutes = 0.1").running() as sava:
        anna, usual = add_person(sava, "anna"), set(family(sava))
        sava.ask("practise the lost beam")
        own = set(family(sava)) - usual
        assert anna.post("/api/ask", json={"text": "I want to practise"}).json()["problem"]["code"] == "practice_full"
        (ended,) = eventually(lambda: sava.events("PracticeEnded"), 60)
        assert (ended["data"]["why"], ended["data"]["debrief"]["passed"]) == ("idle", False)
        assert len(own) >= 3 and eventually(lambda: not alive(own))
        assert sava.ask("read PK3 x")["problem"]["code"] == "practice_gone"
        assert anna.post("/api/ask", json={"text": "I want to practise"}).json()["data"]["practice"]


@pytest.mark.parametrize("ending", ["down", "crash"])
def test_no_process_is_left_and_progress_is_kept(sava, ending):
    started = sava.json("ask", "тренировка: зависший пикап, вариант 2")
    looks = [sava.ask("покажи пикапы линака по x")["readings"]]

    def unchanged():
        looks.append(sava.ask("покажи пикапы линака по x")["readings"])
        still = [same[0]["pv"] for same in zip(*looks, strict=True) if len({one["value"] for one in same}) == 1]
        return len(still) == 1 and still

    still = eventually(unchanged)
    hint = sava.json("ask", "дай подсказку")
    assert (started["data"]["seed"], hint["sources"][0]["source"]) == (2, "manual/diagnostics.en.md")
    sava.ask(f"запиши: завис пикап {still.pop().partition('PK')[2][0]}")
    assert "[ТРЕНИРОВКА] Зависший пикап: зачёт" in sava.run("chat", stdin="я закончил\nследующий сценарий\n").stdout
    processes = family(sava)
    sava.down() if ending == "down" else sava.kill("sava")
    assert len(processes) >= 6 and eventually(lambda: not alive(processes))

    sava.up()
    assert sava.ask("set CL1 HKICK to 0.1")["problem"]["code"] == "practice_gone"
    eventually(lambda: not list(sava.home.glob("practice/*")))
    (done,) = (row for row in sava.json("practice", "--everyone")["progress"] if row["attempts"])
    assert (done["scenario"], done["passes"]) == ("stuck-pickup", 1) and 50 <= done["best"] <= 90


def test_the_twin_ends_on_sigterm_while_clients_are_connected(tmp_path):
    port, address = free_port(), tmp_path / "twin-backstage.json"
    command = [sys.executable, "-m", "sava.digital_twin", "--port", str(port), "--autosave", tmp_path / "twin.json"]
    with subprocess.Popen(command) as twin, socket.socket() as client, socket.socket() as backstage:
        try:
            eventually(lambda: address.exists() and client.connect_ex(("127.0.0.1", port)) == 0)
            backstage.connect(("127.0.0.1", json.loads(address.read_text())["port"]))
            twin.send_signal(signal.SIGTERM)
            assert twin.wait(30) == 0
        finally:
            twin.kill()
