"""The researchers' data on both databases."""

import io
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psycopg
import pytest

from tests.support.installation import Installation, eventually

GUIDE = (Path(__file__).parents[2] / "docs/researchers.md").read_text()
API_EXAMPLE, SQL_EXAMPLE = re.findall(r"```python\n(.*?)```", GUIDE, re.S)
CL2, PK5, KL4 = "MG-LA1:CL2:HKICK", "BI-LA3:PK5-fastAvX:Mea", "RF-LA4:KL4-enable:Set"
NOTES = ['=HYPERLINK("http://x")', 'Ёж, "в кавычках"\nи 100% [a_b]?', "plain"]


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def site(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    with Installation(tmp_path_factory.mktemp("home"), settings=f'[database]\nurl = "{url}"').running() as sava:
        sava.url = url
        for text in NOTES:
            sava.tool("ActionRecord", text=text)
        sava.confirm(sava.ask(f"set {CL2} to 0.05"))
        sava.confirm(sava.tool("Scan", pv=CL2, start=-0.05, stop=0.05, points=5, readings=[PK5]))
        sava.ask(f"set {CL2} to 99")
        sava.confirm(sava.tool("SetPV", writes=[{"pv": KL4, "to": "Off"}]))
        eventually(lambda: rows(sava, "incidents"), 60)
        yield sava


def rows(site, dataset, **query):
    return site.http.get(f"/api/data/{dataset}", params=query).raise_for_status().json()["rows"]


def test_the_guide_lists_every_column_and_every_dataset_has_rows(site):
    listed = re.findall(r"^\| `(\w+)` \| .* \| (`.*`) \|$", GUIDE, re.M)
    documented = {name: ["id", "at", "seq", *re.findall(r"\w+", columns)] for name, columns in listed}
    assert {name: list(columns) for name, columns in site.http.get("/api/data").json().items()} == documented
    found = {name: rows(site, name) for name in documented}
    types = {event["seq"]: event["type"] for event in site.events()}
    assert [types[found[name][0]["seq"]] for name in ("entries", "incidents", "scans")] == [
        "NoteRecorded",
        "IncidentOpened",
        "RunFinished",
    ]
    assert all(found.values())
    assert [(row["entry"], row["setting"]) for row in found["scans"]] == [(5, x / 1000) for x in range(-50, 51, 25)]
    first, *_, last = rows(site, "setpoints", source="sava")
    assert (first["old_value"], first["new_value"], first["new_state"]) == (0, 0.05, None)
    assert (last["old_state"], last["new_state"], last["new_value"]) == ("On", "Off", None)
    assert (found["entries"][3]["pvs"], found["entries"][3]["confirmed_by"]) == (CL2, first["operator"])


def test_filters_and_pages(site):
    def ids(**query):
        return [row["id"] for row in rows(site, "entries", **query)]

    first = site.http.get("/api/data/entries?limit=4").json()
    assert [row["id"] for row in first["rows"]] + ids(after=first["next"]) == [1, 2, 3, 4, 5, 6]
    assert site.http.get("/api/data/entries?limit=6").json()["next"] is None
    assert ids(kind="note") == ids(run="") == [1, 2, 3]
    assert ids(id=[2, 4]) == [2, 4]
    assert ids(text="Ёж*100% [a_b]?") == [2]
    assert ids(text="ёж*") == ids(text="PLAI*") == ids(text="p_ai*") == ids(text="p?ai*") == ids(text="' OR ''='") == []
    assert ids(start=first["rows"][1]["at"], end=first["rows"][3]["at"]) == [2, 3]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("data/entries?opertor=anna", "opertor is none of these columns"),
        ("data/entries?writes=many", "writes takes a number"),
        ("data/scans?mean=nan", "mean takes a number"),
        ("data/entries?start=yesterday", "Write a time as"),
        ("data/entries?start=2026-02-02&end=2026-01-01", "must end after"),
        ("data/checkpoint", "dataset"),
        ("export/samples", "Name from 1 to 500 channels"),
        ("export/samples?pv=NO:SUCH", "Nothing archives or records NO:SUCH"),
    ],
)
def test_a_bad_request_names_its_cause(site, path, cause):
    answer = site.http.get(f"/api/{path}")
    assert answer.is_client_error and cause in answer.json()["error"]


def test_files_hold_what_the_api_does(site, tmp_path):
    for name in ("log.csv", "log.parquet"):
        site.run("export", "entries", tmp_path / name)
    exact, text = pd.read_parquet(tmp_path / "log.parquet"), pd.read_csv(tmp_path / "log.csv", parse_dates=["at"])
    assert list(exact.text) == [row["text"] for row in rows(site, "entries")]
    assert list(text.text[:3]) == ["'" + NOTES[0], *NOTES[1:]]
    assert list(text["at"]) == list(exact["at"]) == [pd.Timestamp(row["at"]) for row in rows(site, "entries")]
    site.run("export", "scans", tmp_path / "none.parquet", "pv=nothing")
    assert pd.read_parquet(tmp_path / "none.parquet").dtypes["mean"] == "float64"
    assert "none of these" in site.run("export", "scans", tmp_path / "bad.csv", "x=1", status=1).stderr
    assert not list(tmp_path.glob("bad*"))
    reply = site.ask("выгрузи изменения уставок CL2 HKICK")
    table = pd.read_csv(io.BytesIO(site.http.get(f"/api/files/{reply['data']['file']['sha256']}").content))
    assert (set(table.pv), table.new_value.min(), len(table)) == ({CL2}, -0.05, reply["data"]["rows"])


def test_counts_and_scans_are_analysed(site):
    counts = site.ask("logbook entries by kind")["data"]["counts"]
    assert counts == [{"group": "action", "count": 3}, {"group": "note", "count": 3}]
    assert sum(day["count"] for day in site.ask("записи журнала по дням")["data"]["counts"]) == 6
    split = site.tool("CountRecords", dataset="entries", split=rows(site, "entries")[1]["at"])
    assert [side["count"] for side in split["data"]["counts"]] == [1, 5]
    points, fit = pd.DataFrame(rows(site, "scans")), site.ask("fit the last scan")["data"]["readings"][PK5]
    assert fit["slope"] == pytest.approx(points.setting.cov(points["mean"]) / points.setting.var())
    assert site.ask("compare scans 5 and 5")["data"]["readings"][PK5]["difference"] == 0
    assert site.ask("fit scan 2")["problem"]["code"] == "no_scan"


def python(code, site, **env):
    done = subprocess.run([sys.executable, "-c", code], env=site.env | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_guides_ten_lines_load_pandas(site):
    assert len(API_EXAMPLE.splitlines()) <= 10
    token = site.http.headers["Authorization"].split()[1]
    shown = python(API_EXAMPLE, site, SAVA_URL=site.status["web"], SAVA_TOKEN=token, NO_PROXY="*")
    means = {float(line.split()[0]): float(line.split()[1]) for line in shown.splitlines()[2:]}
    scanned = {row["setting"]: row["mean"] for row in rows(site, "scans")}
    assert means[-0.025] == pytest.approx(scanned[-0.025], abs=0.04)


def test_a_reader_reads_only_the_views_and_keeps_them_through_a_rebuild(site):
    if not site.url:
        assert "need PostgreSQL" in site.run("readers", "add", "anna", status=1).stderr
        return
    url = site.json("readers", "add", "anna")["url"]
    with psycopg.connect(site.url, autocommit=True) as owner, psycopg.connect(url, autocommit=True) as anna:
        owner.execute("CREATE VIEW public.mine AS SELECT text FROM sava_research.entries WHERE kind = 'note'")
        before = {
            name: anna.execute(f"TABLE {name} ORDER BY id").fetchall() for name in ("entries", "scans", "setpoints")
        }
        site.run("rebuild")
        assert before == {name: anna.execute(f"TABLE {name} ORDER BY id").fetchall() for name in before}
        assert owner.execute("TABLE public.mine").fetchall() == [(text,) for text in NOTES]
        code = SQL_EXAMPLE + "print(list(log.id))"
        assert python(code, site, SAVA_SQL_URL=url.replace("://", "+psycopg://")) == "[1, 2, 3, 4, 5, 6]\n"
        anna.execute("SET default_transaction_read_only = off")
        for statement in ("DELETE FROM refusals", "TABLE sava.entries", "DROP VIEW scans", "CREATE TABLE t (x int)"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                anna.execute(statement)
        assert site.json("readers", "remove", "anna")["readers"] == []
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            anna.execute("TABLE sava_research.entries")
