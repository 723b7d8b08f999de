import asyncio
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import nats
import psutil
import pytest

from sava.infra.processes import free_port
from tests.support.installation import Installation, eventually


def gone(pids):
    return not any(p.pid in pids.values() and p.status() != psutil.STATUS_ZOMBIE for p in psutil.process_iter())


def test_down_leaves_no_process_and_up_brings_everything_back(sava):
    sava.confirm(sava.ask("set CL1 HKICK to 0.1"))
    sava.down()
    assert gone(sava.status["pids"])
    assert "not running" in sava.run("ask", "help", status=1).stderr
    sava.up()
    assert sava.value("MG-LA1:CL1:HKICK") == 0.1
    assert sava.ask("put it back")["proposal"]["channels"][0]["to"] == 0


def test_ctrl_c_leaves_no_process(tmp_path):
    sava = Installation(tmp_path)
    process = sava.start("up")
    assert "running" in process.stdout.readline()
    pids = sava.json("status")["pids"]
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == "" and process.returncode == 0 and gone(pids)


def test_the_demo_chats_and_stops(tmp_path):
    sava = Installation(tmp_path)
    assert "PK7" in sava.run("up", "--chat", stdin="check the orbit in x\n").stdout
    sava.run("status", status=1)


def test_a_misspelt_setting_is_named(tmp_path):
    said = Installation(tmp_path, settings="[web]\nprot = 80").run("up", "--detach", status=1).stderr
    assert "prot: unknown key" in said and said.count("\n") == 1
    assert not (tmp_path / "installation.json").exists()


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        said = Installation(tmp_path, settings=f"[web]\nport = {port}").run("up", "--detach", status=1).stderr
    assert f"{port} (Address already in use)" in said and said.count("\n") == 1


def test_a_home_stays_bound_to_its_machine(shared):
    assert "bound to the twin" in shared.run("up", "--epics", "127.0.0.1:1", status=1).stderr


def test_a_real_machine_starts_with_no_ioc_and_nothing_writable(tmp_path):
    with Installation(tmp_path, "--epics", f"127.0.0.1:{free_port()}").running() as sava:
        reply = sava.ask("read A:B")
        assert "REAL MACHINE" in reply["text"] and "did not answer" in reply["text"]
        assert (reply["readings"][0]["value"], reply["readings"][0]["valid"]) == (None, False)
        assert sava.ask("set A:B to 1")["problem"]["code"] == "not_writable"
        assert set(sava.status["pids"]) == {"sava", "nats"}


def test_servers_listen_on_loopback_only(shared):
    sockets = [s for pid in shared.status["pids"].values() for s in psutil.Process(pid).net_connections("tcp")]
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}


def test_the_api_needs_its_token(shared):
    web = shared.status["web"]
    assert httpx.post(f"{web}/api/ask", json={"text": "help"}).status_code == 401
    assert httpx.get(f"{web}/api/events", headers={"Authorization": "Bearer no"}).status_code == 401
    assert "/api/ask" in httpx.get(f"{web}/schema").text
    assert "/api/ask" in httpx.get(f"{web}/schema/openapi.json").json()["paths"]


def test_every_turn_is_in_the_log_and_the_metrics(shared):
    shared.ask("read PK3 x")
    last = shared.events()[-1]
    turn = [event for event in shared.events() if event["correlation"] == last["correlation"]]
    assert [event["type"] for event in turn] == ["RequestReceived", "ToolCalled", "ToolSucceeded", "ReplyComposed"]
    assert turn[2]["causation"] == turn[1]["id"] and turn[2]["data"]["reply"]["readings"][0]["units"] == "mm"
    assert 'sava_tool_seconds_count{outcome="succeeded",tool="GetPV"}' in shared.http.get("/metrics").text


async def test_service_credentials_cannot_alter_the_stream(shared):
    port = next(s.laddr.port for s in psutil.Process(shared.status["pids"]["nats"]).net_connections() if not s.raddr)
    count, denied = len(shared.events()), asyncio.Queue()
    password = (shared.home / "secrets/nats-service").read_text()
    client = await nats.connect(f"nats://127.0.0.1:{port}", user="sava", password=password, error_cb=denied.put)
    for verb in ("UPDATE", "DELETE", "PURGE"):
        await client.publish(f"$JS.API.STREAM.{verb}.SAVA", b'{"name": "SAVA", "max_msgs": 1}')
        assert "permissions violation" in str(await denied.get())
    await client.close()
    assert len(shared.events()) >= count


def test_lines_of_input_give_lines_of_json(shared):
    assert shared.run("ask", "-", stdin="read PK3 x\n\nread PK4 y\n").stdout.count('{"blocks"') == 3
    shared.run("ask", status=2)


def test_a_dead_twin_is_started_again(sava):
    sava.kill("twin")
    assert eventually(
        lambda: sava.json("status")["pids"] != sava.status["pids"] and sava.value("BI-LA1:PK3-fastAvX:Mea")
    )


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_runs_the_main_job(tmp_path, source):
    root = Path(__file__).parents[2]
    package = f"git+file://{root}"
    if source == "wheel":
        subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, root], check=True)
        package = next(tmp_path.glob("*.whl"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", "--no-compile", package], check=True)
    with Installation(tmp_path / "home", command=[tmp_path / "venv/bin/sava"]).running() as sava:
        sava.ask("correct the orbit in x with the first two correctors")
        assert sava.ask("yes")["data"]["outcome"] == "applied"
