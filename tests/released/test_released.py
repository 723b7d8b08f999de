"""What a released version stored opens whole."""

import pytest

from sava.core.events import Stored, decode
from tests.released import FOLDER, SAMPLES, sampled, stored_types
from tests.support.installation import Installation


def test_every_version_of_every_event_has_a_sample():
    wanted = {(kind.__name__, version + 1) for kind in stored_types() for version in range(kind.version)}
    assert not wanted - sampled(), "run `python -m tests.released`"


def test_every_sample_decodes():
    records = [decode(Stored(1, "", line)) for line in SAMPLES.read_bytes().splitlines()]
    assert {record.type for record in records} == {name for name, _ in sampled()}


@pytest.mark.parametrize("backup", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
def test_a_backup_restores(backup, tmp_path):
    sava = Installation(tmp_path / "home")
    sava.run("restore", backup)
    with sava.running():
        assert sava.json("audit", "verify")["ok"]
        action, note = sava.json("log")[:2]
        assert "MG-LA1:CL1:HKICK" in action["text"] and note["text"] == "the pump hums"
        assert "pump.md" in sava.run("log", 2).stdout
        assert "anna" in sava.run("people", "list").stdout
        assert "MG-LA1:CL1:HKICK" in sava.ask("what changed since golden?")["text"]
        assert "fuse" in sava.json("docs", "search", "E-4471")["passages"][0]["text"]
        assert "Answers: 4 of 4" in sava.ask("show task 1")["text"]
        assert "KL2" in sava.run("incidents", 1).stdout
