import json
import os
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

from sava.infra.nats_reading import BATCH
from tests.support.installation import Installation, eventually


def work(sava):
    sava.confirm(sava.ask("set CL1 HKICK to 0.1"))
    middle = datetime.now(UTC).isoformat()
    sava.ask("log: the pump hums")
    sava.confirm(sava.ask("set CL1 HKICK to 0.2"))
    return middle


@pytest.fixture(scope="module")
def exported(shared, tmp_path_factory):
    middle, file = work(shared), tmp_path_factory.mktemp("export") / "export.jsonl"
    shared.run("audit", "export", file, "--from", middle)
    return middle, file.read_text().splitlines(), shared.json("audit", "key")["public_key"]


def verify_elsewhere(tmp_path, lines, key, status):
    (tmp_path / "copy").write_text("\n".join(lines))
    done = Installation(tmp_path / "no-home").run("audit", "verify", tmp_path / "copy", "--key", key, status=status)
    return done.stdout + done.stderr


def test_an_export_verifies_with_only_the_public_key(exported, tmp_path):
    _, lines, key = exported
    assert "verify" in verify_elsewhere(tmp_path, lines, key, 0)
    assert "to 0.2" in "".join(lines) and "to 0.1" not in "".join(lines)
    assert "not exported under that key" in verify_elsewhere(tmp_path, lines, "00" * 32, 1)


@pytest.mark.parametrize("damage", ["changed", "missing", "order", "corrupt", "cut", "unsealed"])
def test_damage_to_an_export_is_named(exported, tmp_path, damage):
    lines = list(exported[1])
    at = next(n for n, line in enumerate(lines) if "NoteRecorded" in line)
    note, after = json.loads(lines[at]), json.loads(lines[at + 1])
    expected = f"event {note['seq']} "
    match damage:
        case "changed":
            lines[at], expected = lines[at].replace("hums", "sings"), expected + "was changed"
        case "missing":
            expected += "is missing"
            del lines[at]
        case "order":
            lines[at : at + 2] = json.dumps(after | {"seq": note["seq"]}), json.dumps(note | {"seq": after["seq"]})
            expected += "is out of order"
        case "corrupt":
            lines[at], expected = lines[at][:-9], f"Line {at + 1}"
        case "cut":
            lines, expected = lines[:at], expected + "is missing"
        case "unsealed":
            lines, expected = lines[:-1], "seal"
    assert expected in verify_elsewhere(tmp_path, lines, exported[2], 1)


def test_replay_tells_the_confirmed_text_and_each_caput_and_appends_nothing(shared, exported):
    middle, before = exported[0], len(shared.events("RequestReceived", "WriteIntended", "NoticeIssued"))
    replay = shared.json("replay", "--from", "2020-01-01", "--to", middle)
    told = {step["type"]: step for step in replay["steps"]}
    envelope = shared.events("EnvelopeProposed")[0]["data"]["id"]
    assert shared.http.get(f"/api/proposals/{envelope}").json()["blocks"][0] in told["EnvelopeProposed"]["text"]
    assert told["WriteIntended"]["text"] == "caput MG-LA1:CL1:HKICK: 0 → 0.1 mrad"
    assert replay["setpoints"]["MG-LA1:CL1:HKICK"] == 0.1
    assert shared.json("replay", "--at", "now")["setpoints"]["MG-LA1:CL1:HKICK"] == 0.2
    request = shared.json("replay", "--request", told["WriteApplied"]["correlation"])["steps"]
    assert [request[0]["type"], request[-1]["type"]] == ["RequestReceived", "RunFinished"]
    assert "no request nosuch" in shared.run("replay", "--request", "nosuch", status=1).stderr
    assert "not a time" in shared.run("replay", "--from", "teatime", status=1).stderr
    assert len(shared.events("RequestReceived", "WriteIntended", "NoticeIssued")) == before


def test_a_byte_changed_on_disk_is_named_and_stops_a_rebuild(sava):
    work(sava)
    assert sava.json("audit", "verify")["ok"] and sava.json("log")
    seq = sava.events("NoteRecorded")[0]["seq"]
    sava.down()
    (block,) = (sava.home / "data/nats").glob("**/SAVA/msgs/*.blk")
    content = bytearray(block.read_bytes())
    content[content.index(b"hums", content.index(b"NoteRecorded"))] ^= 1
    block.write_bytes(content)
    sava.up()
    assert f"event {seq} is missing or corrupt" in sava.run("audit", "verify", status=1).stdout
    assert f"event {seq} is missing" in sava.run("rebuild", status=1).stderr
    assert len(sava.json("log")) == 3
    sava.down()
    for path in (sava.home / "data").glob("views.db*"):
        path.unlink()
    sava.up()
    assert f"event {seq} is missing" in eventually(lambda: sava.json("status")["warnings"])[0]
    assert eventually(lambda: sava.events("NoticeIssued"))
    assert "not damaged" in sava.run("rebuild", "--without", seq + 1, status=1).stderr
    sava.run("rebuild", "--without", seq)
    assert len(sava.json("log")) == 2 and not sava.json("status")["warnings"]
    sava.run("audit", "verify", status=1)


def test_a_log_rolled_back_to_an_older_copy_is_found_out(sava, tmp_path):
    sava.down()
    shutil.copytree(sava.home / "data/nats", tmp_path / "older")
    work(sava.up())
    sava.down()
    shutil.rmtree(sava.home / "data/nats")
    shutil.move(tmp_path / "older", sava.home / "data/nats")
    assert "end was cut" in sava.up().run("audit", "verify", status=1).stdout


@pytest.mark.parametrize("running", [True, False])
def test_a_backup_moves_everything_and_overwrites_nothing(sava, tmp_path, running):
    work(sava)
    events, logbook, file = sava.events(), sava.json("log"), tmp_path / "backup.zip"
    if not running:
        sava.down()
    sava.run("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    assert "never overwrites" in sava.run("backup", file, status=1).stderr
    assert "never overwrites" in sava.run("restore", file, status=1).stderr
    moved = Installation(tmp_path / "moved")
    (tmp_path / "torn.zip").write_bytes(file.read_bytes()[:-99])
    assert "damaged" in moved.run("restore", tmp_path / "torn.zip", status=1).stderr
    moved.run("restore", file)
    with moved.running():
        assert moved.events()[: len(events)] == events and moved.json("log") == logbook
        assert moved.json("audit", "verify")["ok"]
        assert moved.confirm(moved.ask("set CL2 HKICK to 0.1"))["data"]["outcome"] == "applied"


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("mounting a small disk takes root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_refuses_new_work_and_loses_nothing(small_disk):
    with Installation(small_disk / "home").running() as sava:
        sava.ask("log: before")
        proposed = sava.ask("set CL1 HKICK to 0.1")
        with (small_disk / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(small_disk).free - 2**20)
        assert "disk is full" in sava.run("ask", "log: during", status=1).stderr
        assert "disk is full" in sava.run("confirm", proposed["proposal"]["id"], status=1).stdout
        (small_disk / "filler").unlink()
        sava.ask("log: after")
        assert eventually(lambda: [entry["text"] for entry in sava.json("log")] == ["before", "after"])
        assert sava.value("MG-LA1:CL1:HKICK") == 0 and sava.json("audit", "verify")["ok"]


def test_a_log_of_many_batches_is_read_whole(sava):
    for _ in range(BATCH // 4 + 50):
        sava.ask("help")
    for _ in range(90):  # and a batch that is full in bytes
        sava.ask("z" * 100_000, call={"tool": "Help", "args": {"x": "z" * 100_000}})
    events = sava.events()
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1)) and len(events) > BATCH
    assert sava.json("rebuild")["events"] >= len(events) and sava.json("audit", "verify")["ok"]
