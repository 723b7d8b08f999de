import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sava.core.documents import Content, Section
from sava.core.values import Refused
from sava.corpus.chunking import CHUNK_CHARACTERS, LONGEST_SENTENCE, chunk
from sava.corpus.reading import read_document
from tests.support.documents import pdf


def docx(*paragraphs):
    style = '<w:pPr><w:pStyle w:val="Heading{}"/></w:pPr>'
    body = "".join(f"<w:p>{style.format(n) if n else ''}<w:r><w:t>{text}</w:t></w:r></w:p>" for n, text in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>')
    return file.getvalue()


HTML = "<title>Насосы</title><script>x()</script><h2>Пуск</h2><p>Нажмите <b>Start</b>.</p>"


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("a.md", "# Насосы\n\n## Пуск\n\nНажмите **Start**.".encode()),
        ("a.MD", "\ufeff---\r\ntitle: Насосы\r\n---\r\n## Пуск\r\nНажмите\r\nStart.".encode()),
        ("a.md", "--- \ntitle: 'Насосы' \n--- \n## Пуск \nНажмите Start. ".encode()),
        ("a.rst", "Насосы\n======\n\n.. _start:\n\nПуск\n----\n\nНажмите *Start*.".encode()),
        ("a.html", HTML.encode()),
        ("a.htm", f'<meta charset="windows-1251">{HTML}'.encode("cp1251")),
        ("a.docx", docx((1, "Насосы"), (2, "Пуск"), (0, "Нажмите Start."))),
    ],
)
def test_every_format_gives_its_title_headings_and_text(name, file):
    assert read_document(name, file) == Content(
        title="Насосы", sections=(Section(heading="Пуск", text="Нажмите Start."),)
    )


def test_steps_rows_and_placeholders_survive():
    text = "1. Open <valve>.\n2. Wait.\n\n| Gauge | Limit |\n|-|-|\n| VG1 | 1e-7 |"
    (section,) = read_document("a.md", text.encode()).sections
    assert section.text == "1) Open <valve>.\n2) Wait.\nGauge | Limit\nVG1 | 1e-7"


def test_confluence_macros_keep_their_code():
    macro = '<ac:parameter ac:name="language">sh</ac:parameter><ac:plain-text-body><![CDATA[caput A:B <1>]]>'
    page = (
        f'<p>Run<ac:emoticon ac:name="x"/></p><ac:structured-macro>{macro}</ac:plain-text-body></ac:structured-macro>'
    )
    assert read_document("1.html", page.encode()).sections[0].text == "Run\ncaput A:B <1>"


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ('<time datetime="2026-03-01" /> at noon', "2026-03-01 at noon"),
        (
            '<ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">Red</ac:parameter>'
            '<ac:parameter ac:name="title">OUT OF USE</ac:parameter></ac:structured-macro> now',
            "OUT OF USE now",
        ),
        ('<ac:link><ri:page ri:content-title="Pumps" /></ac:link> first', "Pumps first"),
        (
            '<ac:link><ri:page ri:content-title="Pumps" />'
            "<ac:plain-text-link-body><![CDATA[the <list>]]></ac:plain-text-link-body></ac:link> first",
            "the <list> first",
        ),
        ("<ac:placeholder>Type the limit here</ac:placeholder>5 A", "5 A"),
    ],
)
def test_a_confluence_sentence_reads_as_it_is_shown(stored, text):
    assert read_document("1.html", f"<p>Note: {stored}.</p>".encode()).sections[0].text == f"Note: {text}."


def test_rst_keeps_unknown_directives_and_reads_no_other_file(tmp_path):
    (tmp_path / "other").write_text("private words")
    text = f".. seealso:: the pump manual\n\n.. include:: {tmp_path / 'other'}\n"
    read = read_document("a.rst", text.encode()).sections[0].text
    assert "the pump manual" in read and "private words" not in read


def test_a_pdf_keeps_its_pages_and_names_the_scanned_ones():
    content = read_document("a.pdf", pdf("Pump manual\nFirst page.", None, "The pump is started\nby its key."))
    assert (content.title, content.unread_pages) == ("Pump manual", (2,))
    assert [(one.page, one.text) for one in chunk(content)][1:] == [(3, "The pump is started by its key.")]


@pytest.mark.parametrize(
    ("name", "file", "reason"),
    [
        ("a.pdf", pdf(None, None), "scan"),
        ("a.pdf", pdf("Secret", encrypted=True), "encrypted"),
        ("a.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("a.docx", docx((0, "text"))[:40], "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0 container", "encrypted"),
        ("a.txt", "Насос".encode("cp1251"), "UTF-8"),
        ("a.md", b" \n", "no text"),
        ("a.xlsx", b"x", "kind of file"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_reason(name, file, reason):
    with pytest.raises(Refused, match=reason):
        read_document(name, file)


@given(st.lists(st.sampled_from(["Word ", "end. ", "\n", "Да! ", "x" * 700, "a b " * 200]), min_size=1, max_size=60))
def test_chunks_lose_nothing_and_stay_small(parts):
    text = "".join(parts).strip() or "a"
    chunks = chunk(Content(sections=(Section(text=text),)))
    assert "".join("".join(one.text.split()) for one in chunks) == "".join(text.split())
    assert all(text[one.start :].startswith(one.text) for one in chunks)
    assert max(len(one.text) for one in chunks) <= CHUNK_CHARACTERS + 2 * LONGEST_SENTENCE


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("a.md", "-\xa0Close\n-\xa0Lock", "Close\nLock"),
        ("a.md", "1. Close\n\nThen:\n\n2. Lock", "1) Close\nThen:\n2) Lock"),
        ("a.rst", "3.\xa0Close\n4.\xa0Lock", "3) Close\n4) Lock"),
        ("a.html", "10<sup>5</sup> or 10<sup>-7</sup> Pa, 5<sup>th</sup>", "10^5 or 10^-7 Pa, 5th"),
        ("a.txt", "To stop:\n1. Close the\n   valve\n2. Lock", "To stop:\n1. Close the valve\n2. Lock"),
        ("a.txt", "\x1b[31;1mERROR\x1b[0m in dbLoad", "ERROR in dbLoad"),
        ("a.html", "At most <s>50</s> 30 A", "At most ~~50~~ 30 A"),
        ("a.txt", "Настрои\u0306ка кли\xadстрона RF\u2011K1", "Настройка клистрона RF-K1"),
    ],
)
def test_typography_changes_no_meaning(name, file, text):
    assert [section.text for section in read_document(name, file.encode()).sections] == [text]
