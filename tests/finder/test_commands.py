"""`sava channels` and the FindChannels tool, on a running installation."""

import json

import pytest


def names(sava, pattern):
    return [channel["name"] for channel in sava.http.get("/api/channels", params={"pattern": pattern}).json()]


def test_importing_twice_changes_nothing_and_a_bare_list_loses_nothing(shared, tmp_path):
    (tmp_path / "a.csv").write_text("name,description\nU1:G,Undulator 1 gap\nU2:G,Undulator 2 gap\n")
    (tmp_path / "a.txt").write_text("U1:G\n")
    assert shared.json("channels", "import", tmp_path / "a.csv")["added"] == 2
    imports = len(shared.events("ChannelsImported"))
    assert shared.json("channels", "import", tmp_path / "a.csv", tmp_path / "a.txt")["changed"] == 0
    assert len(shared.events("ChannelsImported")) == imports
    assert [channel["description"] for channel in shared.json("channels", "list", "U1*")] == ["Undulator 1 gap"]
    found = shared.run("channels", "find", "-", stdin="зазор второго ондулятора\n\nbananas\n").stdout.splitlines()
    assert [json.loads(line)["channels"] for line in found] == [["U2:G"], [], []]
    assert shared.json("channels", "remove", "U?:G") == {"removed": 2}
    assert names(shared, "U*") == []


def test_a_mistake_in_one_file_imports_none(shared, tmp_path):
    (tmp_path / "a.txt").write_text("GOOD:X\n")
    (tmp_path / "b.db").write_text('record(ai, "$(P):X")')
    assert "macro P" in shared.run("channels", "import", tmp_path / "a.txt", tmp_path / "b.db", status=1).stderr
    assert names(shared, "GOOD*") == []


@pytest.mark.parametrize("body", [b'["two words"]', b"[1]", b"{"])
def test_the_api_refuses_what_is_no_channel(shared, body):
    assert shared.http.post("/api/channels", content=body).status_code in (400, 409)


@pytest.mark.parametrize(
    ("text", "some", "count"),
    [
        ("which channels measure vacuum?", "VA-TL1:VG11-pressure:Mea", 12),
        ("Какие каналы измеряют вакуум?", "VA-LA1:VG1-pressure:Mea", 12),
        ("как называется канал четвёртого пикапа", "BI-LA2:PK4-fastAvX:Mea", 2),
        ("what is the PV for the klystron 2 phase setpoint?", "RF-LA2:KL2-phase:Set", 1),
        ("какие есть каналы у пушки", "GN-LA1:GUN-bias:Set", 7),
        ("list all channels of CL1", "MG-LA1:CL1-temp:Mea", 5),
    ],
)
def test_the_tool(shared, text, some, count):
    reply = shared.ask(text, new=True)
    assert [call["tool"] for call in reply["calls"]] == ["FindChannels"]
    assert some in reply["text"]
    assert len(reply["data"]["channels"]) == count


def test_hidden_channels_are_neither_listed_nor_found_nor_completed(shared):
    def seen():
        completed = shared.http.get("/api/channels/complete", params={"prefix": "rp-la1"}).json()
        by_device = shared.http.get("/api/channels/complete", params={"prefix": "RM1"}).json()
        found = shared.tool("FindChannels", query="radiation monitor 1")["data"]["channels"]
        return [item["name"] for item in completed + by_device] + found + names(shared, "RP-LA1*")

    assert seen() == ["RP-LA1:RM1-dose:Mea"] * 4
    shared.http.put("/api/policy", json={"toml": 'hide = ["RP-*"]'}).raise_for_status()
    assert seen() == []
