"""On an EPICS base IOC, as a real site."""

import pytest

from sava.core.burt import read_burt
from sava.core.values import Refused
from tests.support.installation import Installation, eventually
from tests.support.ioc import Ioc

HEADER = "--- Start BURT header\nTime: Mon\nComments: summer\\noptics\nType:     Absolute\n--- End BURT header\n"
RECORDS = "".join(
    f'record({kind}, "T:{name}") {{ field(PINI, "YES") field(VAL, "{value}") {more} }}\n'
    for kind, name, value, more in [
        ("ao", "GOOD", 1, ""),
        ("ao", "LOCKED", 2, ""),
        ("ao", "SAME", 3, ""),
        ("ao", "BLANK", 4, ""),
        ("ao", "MARKED", 5, ""),
        ("ao", "FAR", 6, ""),
        ("mbbo", "MODE", 0, 'field(ZRST, "no voltage") field(ONST, "low voltage")'),
        ("stringout", "NOTE", "old", ""),
    ]
)


@pytest.fixture
def site(tmp_path):
    ioc = Ioc(tmp_path, RECORDS + 'record(ao, "T:NEVER") {}')
    late = Ioc(tmp_path, 'record(ao, "T:LATE") { field(PINI, "YES") field(VAL, "8") }')
    addresses = f"{ioc.address},{late.address}"
    with ioc.running(), Installation(tmp_path / "home", "--epics", addresses).running() as sava:
        sava.run("policy", "allow", "T:*", "--min", 0, "--max", 10)
        yield sava, ioc, late


def test_a_restore_names_and_leaves_out_the_unsaved_and_the_unwritable(site):
    sava, ioc, late = site
    saved = sava.tool("SaveSnapshot", name="base", pvs=["T:GOOD", "T:LOCKED", "T:LATE", "T:NEVER", "T:SAME"])
    assert saved["data"]["unsaved"] == ["T:LATE", "T:NEVER"]
    sava.run("policy", "deny", "T:LOCKED")
    for pv in ("T:GOOD", "T:LOCKED", "T:NEVER"):
        ioc.shell(f"dbpf {pv} 9")
    with late.running():
        reply = sava.ask("restore base")
        confirmed_text = str(reply["proposal"]["blocks"])
        assert "(no value was saved): T:LATE, T:NEVER" in confirmed_text and "writing): T:LOCKED" in confirmed_text
        assert "T:SAME" not in confirmed_text
        assert sava.confirm(reply)["data"]["outcome"] == "applied"
        assert [ioc.number(pv) for pv in ("T:GOOD", "T:LOCKED", "T:NEVER")] + [late.number("T:LATE")] == [1, 9, 9, 8]
    assert len(sava.events("WriteIntended")) == 1


def test_a_burt_file_is_imported_and_restored_by_each_channels_type(site, tmp_path):
    sava, ioc, _ = site
    lines = "T:GOOD 1 2.500000e+00 % trimmed\nT:SAME 1 3.0e+00\nT:BLANK 1 \\0\nRO T:MARKED 1 0\n"
    lines += 'T:FAR 1 50\nT:MODE 1 "low voltage"\nT:NOTE 1 007\nT:LOCKED 2 1 2\n'
    (file := tmp_path / "summer.snap").write_text(HEADER + lines)
    assert sava.json("snapshots", "import", file)["channels"] == 8
    reply = sava.ask("restore summer")
    assert {c["pv"]: c["to"] for c in reply["proposal"]["channels"]} == {
        "T:GOOD": 2.5,
        "T:MODE": "low voltage",
        "T:NOTE": "007",
    }
    assert sorted(reply["data"]["left_out"]) == ["T:BLANK", "T:FAR", "T:LOCKED", "T:MARKED"]
    assert reply["data"]["left_out"]["T:FAR"].startswith("50 is outside the policy's limits")
    sava.confirm(reply)
    assert (ioc.number("T:GOOD"), ioc.number("T:BLANK"), sava.value("T:NOTE")) == (2.5, 4, "007")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_burt_file_reads_the_same_however_it_was_saved(newline):
    burt = read_burt(("\ufeff" + HEADER + "\nA:B\t1\t1,500000e+00  \n\n").replace("\n", newline), "a.snap")
    assert [(saved.pv, saved.value) for saved in burt.channels] == [("A:B", "1.500000e+00")]
    assert burt.comment == "Mon. summer optics"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A:B 1 1", "no BURT header"),
        (HEADER, "no channels"),
        (HEADER + "A:B 1 1\nA:C 2.5", "line 7"),
        (HEADER + 'A:B 1 "open', "line 6"),
        (HEADER + "A:B 1 1\nA:B 1 2", "another value"),
        (HEADER.replace("Absolute", "Relative") + "A:B 1 1", "relative"),
    ],
)
def test_a_bad_burt_file_names_the_cause(text, cause):
    with pytest.raises(Refused, match=cause):
        read_burt(text, "a.snap")


def test_of_a_large_catalogue_only_what_is_asked_about_is_recorded(site, tmp_path):
    sava, _, _ = site
    (names := tmp_path / "names.txt").write_text("T:GOOD\nT:SAME\n" + "".join(f"X:N{n}\n" for n in range(5000)))
    sava.run("channels", "import", names)
    assert "recording from now on" in sava.ask("plot T:GOOD")["text"]
    eventually(lambda: [one["mean"] for one in sava.ask("plot T:GOOD")["data"]["channels"]] == [1])
    assert "recording from now on" in sava.ask("plot T:SAME")["text"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
def test_a_snap_file_in_another_encoding_is_refused_for_that(encoding):
    with pytest.raises(Refused, match="not UTF-8"):
        read_burt(f'{HEADER}\nA:MODE 1 "Пучок"\n'.encode(encoding).decode(errors="replace"), "a.snap")
