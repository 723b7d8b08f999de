"""Analyses and reports in all three interfaces, on the twin and a recorded half hour whose truth is known."""

import re
import time
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from playwright.sync_api import expect

from sava.core.channels import Sample
from sava.core.history import RecorderSettings
from sava.infra.home import Home
from sava.infra.sample_store import SampleWriter
from tests.support.browser import chromium, say, visit
from tests.support.installation import Installation, eventually
from tests.support.people import add_person
from tests.support.telegram import BotApi

X, Y, KICK, WATER = "BI-LA3:PK5-fastAvX:Mea", "BI-LA3:PK5-fastAvY:Mea", "MG-LA1:CL2-kickH:Mea", "T:WATER"
NOISE = [f"T:N{number}" for number in range(30)]
NOTE = "<script>alert(1)</script> Ёж & <b>co</b>"


def record_the_past(path, began_s):
    """x follows the kick by 7 s. y has a 0.2 Hz line, and an invalid stretch. The water drifts; T:STEP steps."""
    random, t = np.random.default_rng(0), np.arange(1800)
    kick = random.normal(0, 0.1, 1800)
    series = {pv: random.normal(size=1800) for pv in NOISE} | {
        KICK: kick,
        X: 2 * np.roll(kick, 7) + random.normal(0, 0.02, 1800),
        Y: 0.05 * np.sin(2 * np.pi * 0.2 * t) + random.normal(0, 0.02, 1800),
        WATER: 30 + t / 600 + random.normal(0, 0.05, 1800),
        "T:STEP": 0.5 * (t >= 900) + random.normal(0, 0.1, 1800),
        "T:SHORT": np.arange(5.0),
    }
    samples = [
        Sample(pv, began_s + at + 0.5, *((99.0, 3) if pv == Y and 300 <= at < 400 else (value, 0)))
        for pv, values in series.items()
        for at, value in enumerate(values.tolist())
    ]
    writer = SampleWriter(path, RecorderSettings())
    writer.claim()
    writer.append(samples, began_s + 1800)
    writer.release()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home, began_s = tmp_path_factory.mktemp("home"), int(time.time()) - 1900
    record_the_past(Home(home).folder("data") / "samples.db", began_s)
    with BotApi().running() as telegram, Installation(home, settings=telegram.settings).running() as sava:
        sava.telegram, sava.at = telegram, lambda s: datetime.fromtimestamp(began_s + s, UTC).isoformat()
        sava.past = {"start": sava.at(0), "end": sava.at(1800)}
        yield sava


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def test_statistics_leave_out_what_is_invalid_and_say_so(site):
    reply = site.tool("GetStatistics", pvs=[Y, "T:SHORT", "NO:SUCH"], **site.past)
    found = reply["data"]["channels"][0]
    assert (found["median"], found["deviation"], found["covered"]) == pytest.approx((0, 0.0406, 17 / 18), abs=0.004)
    for words in ("invalid or not a number: 100", "T:SHORT: so few samples", "nothing archives or records NO:SUCH"):
        assert words in reply["text"]


def test_a_trend_is_told_from_noise_and_from_a_step(site):
    reply = site.tool("FitTrend", pvs=[WATER, NOISE[0], "T:STEP", "T:SHORT"], **site.past)
    assert [one.get("trend") for one in reply["data"]["channels"]] == ["up", "none", "uneven", None]
    assert reply["data"]["channels"][0]["slope_per_s"] == pytest.approx(1 / 600, rel=0.01)
    assert "T:SHORT: too short: 5 valid points" in reply["text"]


def test_a_spectrum_finds_the_line(site):
    line, none = site.tool("GetSpectrum", pvs=[Y, NOISE[0]], **site.past)["data"]["channels"]
    assert (line["peaks"], none["peaks"]) == ([pytest.approx({"frequency_hz": 0.2, "amplitude": 0.05}, rel=0.05)], [])


def test_what_moves_with_a_pickup_is_found_with_its_lag(site):
    reply = site.tool("Correlate", pv=X, against=[*NOISE, KICK, WATER, "T:STEP"], **site.past)
    (link,) = reply["data"]["links"]
    assert (link["pv"], link["lag_s"], link["verdict"]) == (KICK, 7, "clear")
    assert link["slope"] == pytest.approx(2, rel=0.02)
    assert re.search(r"7 s earlier +2[.\d]* mm/mrad +beyond chance", reply["text"])
    assert "may be chance" in site.tool("Correlate", pv=WATER, against=["T:STEP"], **site.past)["text"]
    assert "no link beyond chance" in site.tool("Correlate", pv=X, against=NOISE[:1], **site.past)["text"]
    assert "Too short: 10 valid steps" in site.tool("Correlate", pv=X, start=site.at(0), end=site.at(10))["text"]


def test_before_and_after_a_moment(site):
    reply = site.tool("CompareBeforeAfter", pvs=[*NOISE, "T:STEP", WATER], at=site.at(900))
    changed = {one["pv"]: one for one in reply["data"]["channels"] if one["change"] != "same"}
    assert set(changed) <= {"T:STEP", WATER}
    step = changed["T:STEP"]
    assert step["after"]["mean"] - step["before"]["mean"] == pytest.approx(0.5, abs=2 * step["margin"])
    assert "it was already moving" in site.tool("CompareBeforeAfter", pvs=[WATER], at=site.at(900))["text"]


def test_before_and_after_a_run(site):
    eventually(lambda: site.tool("GetHistory", pvs=["MG-LA1:CL3:VKICK"])["data"]["channels"])
    time.sleep(12)
    site.confirm(site.ask("set CL3 VKICK to 0.05"))
    time.sleep(12)
    found = site.ask("сравни CL3 VKICK до и после последнего запуска")["data"]["channels"]
    assert [(one["change"], one["before"]["mean"], one["after"]["mean"]) for one in found] == [("shifted", 0, 0.05)]


@pytest.mark.parametrize(
    ("tool", "args", "code"),
    [
        ("Correlate", {"pv": X, "lag_s": 1e6}, "too_many_steps"),
        ("Correlate", {"pv": X, "start": "2001-01-01T00:00"}, "too_many_samples"),
        ("Correlate", {"pv": X, "against": ["NO*"]}, "no_channels"),
        ("GetSpectrum", {"pvs": [X], "start": "2999-01-01T00:00"}, "future"),
        ("FitTrend", {"pvs": [X], "start": "0001-01-01T00:00"}, "bad_arguments"),
        ("CompareBeforeAfter", {"entry": 999}, "no_entry"),
        ("CountRecords", {"dataset": "alarms", "by": "hour", "start": "2001-01-01T00:00"}, "too_many_steps"),
        ("CountRecords", {"dataset": "alarms", "by": "1; DROP TABLE alarms"}, "bad_filter"),
        ("ShiftReport", {"start": "2001-01-01T00:00"}, "bad_range"),
        ("IncidentReport", {"number": 999}, "no_incident"),
    ],
)
def test_what_is_past_a_limit_is_refused(site, tool, args, code):
    assert site.tool(tool, **args)["problem"]["code"] == code


def test_samples_are_exported_as_recorded_and_only_to_observers(site, tmp_path):
    site.run(
        "export",
        "samples",
        tmp_path / "y.parquet",
        f"pv={Y}",
        "--start",
        site.at(-6 * 3600 + 100),
        "--end",
        site.at(1799.9),
    )
    assert pd.read_parquet(tmp_path / "y.parquet").severity.value_counts().to_dict() == {"none": 1700, "invalid": 100}
    guest = add_person(site, "guest", "knowledge")
    assert {guest.get(f"/api/{path}").status_code for path in ("data", "data/entries", "export/entries")} == {403}


def test_a_study_holds_ones_own_questions_and_its_events_hold_its_figures(site, browser, tmp_path):
    anna = add_person(site, "anna", "operator")

    def ask(text):
        return anna.post("/api/ask", json={"text": text}).json()

    assert ask("study report")["problem"]["code"] == "empty_study"
    ask("what moves with PK5 x?"), ask(f"note: {NOTE}"), ask("spectrum of PK5 x"), ask("and in y?")
    made = ask('study report "<i>Jitter</i>"')["data"]
    assert made["sections"] == ["what moves with PK5 x?", "spectrum of PK5 x", "and in y?", "Logbook"]
    (path := tmp_path / "study.html").write_bytes(anna.get(f"/api/files/{made['file']['sha256']}").content)
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in fetched if not url.startswith("data:")] == [path.as_uri()]
    assert (page.locator("h1").inner_text(), page.locator("script, b, i").count()) == ("<i>Jitter</i>", 0)
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 4
    seq = int(re.search(r"Event (\d+)", page.locator("figcaption").first.inner_text())[1])
    (event,) = [event for event in site.events() if event["seq"] == seq]
    best = event["data"]["reply"]["data"]["links"][0]
    assert page.locator("#s1 td").all_inner_texts()[:2] == [best["pv"], f"{best['r']:+.2f}"]
    printed = "".join(one.get_textpage().get_text_range() for one in pypdfium2.PdfDocument(page.pdf()))
    assert NOTE in printed and "Figure 4. Event" in printed
    page.close()


def test_shift_and_incident_reports_in_the_terminal(site, tmp_path):
    site.run("twin", "inject", "klystron-trip", "KL2")
    query = "/api/data/alarms?pv=RF-LA2:KL2-interlock:Sts"
    (alarm,) = eventually(lambda: site.http.get(query).json()["rows"], 60)
    site.run("report", "incident", alarm["incident"], "--lang", "en", "--out", tmp_path / "incident.html")
    page = (tmp_path / "incident.html").read_text()
    assert re.search(rf"KL2-interlock:Sts: Tripped.*>{alarm['seq']}</td></tr>", page) and "Figure 1." in page
    assert re.search(r"Incident \d+: .*KL2-interlock:Sts Tripped", site.run("replay").stdout)
    made = site.json("report", "shift", "--lang", "ru", "--start", site.at(0), "--out", tmp_path / "shift.html")
    assert {"Сводка", "Пучок", "Инциденты"} < set(made["sections"])
    assert "двойник" in (tmp_path / "shift.html").read_text()


def test_telegram_gets_plots_and_files(site):
    boris = site.telegram.person(site, "boris", "observer", "ru")
    boris.says("спектр PK5 по y")
    assert boris.sees(kind="photo")["content"].startswith(b"\x89PNG")
    boris.says("отчёт об исследовании PK5 по x")
    assert f"Связи {X}" in boris.sees(kind="document")["content"].decode()


def test_the_page_filters_downloads_and_reports(site, browser):
    site.ask("note: for the page")
    with visit(browser, site) as page:
        say(page, "statistics of PK5 x")
        expect(page.locator(".plot").last).to_contain_text("Histogram")
        page.get_by_role("link", name="Research").click()
        page.get_by_label("Column").select_option("text")
        page.get_by_label("Value").fill("*the page")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator(".page-research tbody tr")).to_have_count(1)
        with page.expect_download() as download:
            page.get_by_role("link", name="entries.csv").click()
        assert list(pd.read_csv(download.value.path()).text) == ["for the page"]
        page.get_by_role("button", name="Report of my analyses").click()
        with page.expect_download(timeout=120_000) as download:
            page.get_by_role("link", name=re.compile("study-.*html")).click(timeout=120_000)
        assert "statistics of PK5 x" in download.value.path().read_text()
