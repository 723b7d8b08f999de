"""Reading a PDF page by page, under the headings of its bookmarks."""

import re
import unicodedata
from collections import Counter, defaultdict
from itertools import takewhile
from typing import Any

from sava.core.documents import Content, Section, unreadable

_PLACEHOLDER = re.compile(r"untitled|без имени|microsoft |\.\w{3,4}$|^(document|документ|title|slide)\W*\d*$", re.I)
_CONTENTS_LINE = re.compile(r"(?:\. ?){5}\s*\d+$")
_WORDY = re.compile(r"[^\W\d_]{3}")
_ITEM = re.compile(r"[•▪–-] |\d+[.)] ")


def read_pdf(file: bytes) -> Content:
    import pypdfium2 as pdfium  # type: ignore[import-untyped]

    try:
        pdf = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise unreadable(
                "it is encrypted: save a copy with no password", "он зашифрован: сохраните копию без пароля"
            ) from None
        raise
    with pdf:
        pages, pictures = list[list[str]](), list[int]()
        for number, page in enumerate(pdf, start=1):
            pages.append(_lines(page.get_textpage().get_text_range()))
            if not pages[-1] and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                pictures.append(number)
            page.close()
        if pictures and not any(pages):
            raise unreadable(
                "it is a scan with no text: run OCR on it first", "это скан без текста: сначала распознайте его (OCR)"
            )
        title = pdf.get_metadata_value("Title").strip()
        if len(title) < 4 or _PLACEHOLDER.search(title):
            title = _first_words(pages[0])
        return Content(title=title, sections=_sections(pages, _bookmarks(pdf)), unread_pages=tuple(pictures))


def _first_words(lines: list[str]) -> str:
    """The first line, with those that carry it on, if that could be a title."""
    title = " ".join([*lines[:1], *takewhile(lambda line: line[0].islower(), lines[1:])])
    return title if 3 < len(title) < 120 and title[0].isupper() else ""


def _lines(text: str) -> list[str]:
    # U+FFFE marks a hyphen at the end of a line. NFKC would undo ligatures, but also turn 10² into 102.
    text = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    text = re.sub("\ufffe(?=[A-ZА-Я\\d])", "-", text)
    text = re.sub("[\ufffe\x00-\x08\x0e-\x1f\ud800-\uf8ff]", "", unicodedata.normalize("NFC", text))
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _bookmarks(pdf: Any) -> dict[int, list[str]]:
    by_page = defaultdict(list)
    for mark in pdf.get_toc():
        if (place := mark.get_dest()) and (index := place.get_index()) is not None:
            by_page[index].append(" ".join(mark.get_title().split()))
    return by_page


def _bare(line: str) -> str:
    return re.sub(r"[\W\d]+", "", line).casefold()


def _is_numbered_header(line: str, page: int) -> bool:
    return line == line.upper() and str(page) in (line.split()[0], line.split()[-1])


def _sections(pages: list[list[str]], bookmarks: dict[int, list[str]]) -> tuple[Section, ...]:
    edges = Counter(_bare(line) for lines in pages for line in {*lines[:1], *lines[-1:]})
    running = {line for line, count in edges.items() if count > max(3, len(pages) / 2)}  # headers and page numbers
    sections, heading = list[tuple[str, int, list[str]]](), ""
    for index, lines in enumerate(pages):
        headings = {_bare(name): name for name in bookmarks.get(index, ()) if _bare(name)}
        if headings and not headings.keys() & set(map(_bare, lines)):
            heading = next(iter(headings.values()))
        sections.append((heading, index + 1, []))
        width = max(map(len, lines), default=0)
        for number, line in enumerate(lines):
            if _bare(line) in headings:
                heading = headings.pop(_bare(line))
                sections.append((heading, index + 1, []))
            elif number in (0, len(lines) - 1) and (_bare(line) in running or _is_numbered_header(line, index + 1)):
                continue
            elif not _CONTENTS_LINE.search(line):
                before = lines[number - 1]
                wrapped = line[0].islower() or (len(before) > 0.6 * width and not _ITEM.match(line))
                scrap = not (_WORDY.search(line) and _WORDY.search(before))  # a formula comes in bits
                sections[-1][2].append((" " if wrapped or scrap else "\n") + line)
    return tuple(Section(heading=name, page=page, text="".join(text).strip()) for name, page, text in sections if text)
