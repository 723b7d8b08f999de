"""Questions put to an installation with the default model, which is downloaded once per user."""

import json
import re
from pathlib import Path

import pytest

from sava.corpus import chunking
from sava.digital_twin.channels import SIGNALS
from tests.support.documents import pdf, search, texts_found, write
from tests.support.installation import eventually
from tests.support.people import add_person

FILES = {
    "rf.pdf": pdf("RF handbook", "The waveguide is filled with sulphur hexafluoride to prevent arcs.", "Spare parts."),
    "ops/report.md": "# Отчёт\n\n## Постмортем\n\nВ марте сгорел тиратрон модулятора. Его заменили за два дня.",
    "ops/door.html": "<h1>Door &lt;b&gt;</h1><p>The tunnel door opens with the &lt;script&gt; yellow key.</p>",
    "scan.pdf": pdf(None),
    "photo.jpg": b"x",
}


@pytest.fixture(scope="module")
def library(shared, tmp_path_factory):
    shared.folder = write(tmp_path_factory.mktemp("documents"), FILES)
    shared.added = shared.json("docs", "add", shared.folder, status=1)
    return shared


def test_a_bad_file_is_named_and_the_rest_goes_on(library):
    assert len(library.added["added"]) == 3 and library.added["problem"] is None
    assert "scan" in library.added["failed"][str(library.folder / "scan.pdf")]


@pytest.mark.parametrize(
    ("question", "source", "words"),
    [
        ("How do I measure the emittance?", "emittance.en.md", "quadrupole scan"),
        ("Как измерить эмиттанс?", "emittance.ru.md", "Измерь эмиттанс"),
        ("what is a response matrix", "orbit.en.md", "unit kick"),
        ("что делать, если выбило клистрон", "klystrons.ru.md", "Сбросьте блокировку"),
        ("why does the energy fall when the water gets warmer?", "cooling.ru.md", "на каждый кельвин"),
        ("как понять, что пикап завис?", "diagnostics.en.md", "same value"),
        ("search the docs for postmortem", "report.md", "тиратрон"),
        ("Чем заполнять волновод от пробоев?", "rf.pdf", "hexafluoride"),
    ],
)
def test_a_question_is_answered_with_a_quotation_in_either_language(library, question, source, words):
    reply = library.ask(question, new=True)
    assert reply["sources"][0]["source"].endswith(source) and len(reply["sources"]) == 3
    assert words in reply["text"]


@pytest.mark.parametrize(
    "question", ["How do I order liquid helium?", "Как настроить принтер?", "what does E-4471 mean"]
)
def test_what_the_documents_do_not_cover_is_declined(library, question):
    reply = library.ask(question, new=True)
    assert (reply["data"]["answerable"], reply["sources"]) == (False, [])


def test_a_citation_opens_its_page_for_any_role(library):
    source = library.ask("why is the waveguide filled with gas?")["sources"][0]
    assert source["page"] == 2 and source["url"].endswith("#page=2") and source["date"]
    assert add_person(library, "guest", "knowledge").get(source["url"]).content == FILES["rf.pdf"]


def test_an_old_citation_still_opens_the_version_that_it_quoted(library):
    url = library.ask("how do I open the tunnel door?")["sources"][0]["url"]
    write(library.folder, {"ops/door.html": "<p>The tunnel door opens with a badge.</p>"})
    library.run("docs", "add", library.folder / "ops")
    found = texts_found(library, "tunnel door yellow key")
    assert "badge" in found and "yellow" not in found
    page = library.http.get(url).text
    assert '<mark id="quote">The tunnel door opens with the &lt;script&gt; yellow key.</mark>' in page
    assert "replaced" in page and "<b>" not in page


def test_the_terminal_searches_line_by_line_and_within_a_source(library):
    lines = library.run("docs", "search", "-", "--in", "files", stdin="klystron trip\n\nwaveguide arcs\n").stdout
    trip, empty, arcs = map(json.loads, lines.splitlines())
    assert [one["answerable"] for one in (trip, empty, arcs)] == [False, False, True]
    assert len(trip["passages"]) == 3 and not any("manual" in one["source"] for one in trip["passages"])
    assert "files, manual" in library.run("docs", "search", "x", "--in", "nowhere", status=1).stderr


def test_an_attachment_is_context_for_one_conversation(library):
    file = library.http.post("/api/files?name=laser.txt", content=b"The laser shutter is opened by pedal 7.").json()
    assert "pedal 7" in library.ask("how do I open the laser shutter?", files=[file], new=True)["text"]
    scan = library.http.post("/api/files?name=scan.pdf", content=pdf(None)).json()
    said = library.ask("what is the pedal for?", files=[scan])["text"]
    assert "pedal 7" in said and "scan.pdf: it is a scan" in said
    assert "pedal 7" not in library.ask("how do I open the laser shutter?", new=True)["text"]
    assert "pedal" not in texts_found(library, "laser shutter pedal")


def test_two_editions_that_disagree_are_both_shown(library, tmp_path):
    text = "The chamber is baked at {} degrees for two days."
    library.run("docs", "add", write(tmp_path, {"old.txt": text.format(150), "new.txt": text.format(120)}))
    said = library.ask("how should I bake the chamber?")["text"]
    assert "disagree" in said and "150" in said and "120" in said
    library.run("docs", "remove", tmp_path)
    assert "baked" not in texts_found(library, "how should I bake the chamber?")


def test_reranking_is_off_until_it_is_asked_for(library):
    assert not search(library, "klystron trip")["reranked"]
    eventually(lambda: search(library, "klystron trip", rerank=True)["reranked"], timeout_s=250)
    assert "Reset the interlock" in search(library, "how to recover a klystron", rerank=True)["passages"][0]["text"]


def test_an_evaluation_scores_a_sites_questions_and_recalls_the_last_run(library, tmp_path):
    rows = "Вопрос;Источник;Страница\r\nwaveguide gas, arcs;rf.pdf;2\r\nwaveguide gas;rf.pdf;3\r\nparking fees;;\r\n"
    file = write(tmp_path, {"q.csv": "\ufeffOur questions\r\n\r\n" + rows}) / "q.csv"
    (run,) = library.json("docs", "eval", file)["runs"]
    assert (run["top1"], run["declined"], run["missed"]) == (0.5, 1, ["waveguide gas"])
    assert library.json("docs", "eval", file)["earlier"] == [run]


def test_the_manual_names_real_channels_and_requests_that_work(library):
    text = "\n".join(path.read_text() for path in Path(chunking.__file__).with_name("manual").glob("*.md"))
    assert set(re.findall(r"[A-Z]{2}-\w+:[\w:-]+", text)) <= {signal.name for signal in SIGNALS}
    for request in set(re.findall(r'["«]([^"»]+)["»]', text)):
        calls = library.ask(request, new=True)["calls"]
        assert calls and calls[0]["tool"] != "FileSearch", request
