"""The rows of a spreadsheet, a separated file or a plain list."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sava.infra.channel_lists import require_small, text_of, unreadable

Row = tuple[int, list[str]]  # its line, and its cells
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def tables(path: Path) -> Iterator[tuple[str, list[Row]]]:
    """Each sheet, with where it is."""
    if path.suffix.casefold() in SPREADSHEETS:
        yield from _sheets(path)
        return
    text = re.sub(r'\A"?sep=.*', "", text_of(path))
    if re.match(r"\s*<[?!a-zA-Z]", text):
        raise unreadable(path, "it is XML or HTML; save a table as CSV or XLSX, or use `sava alarms import` for a tree")
    text = re.sub(r"^[ \t]*#(?![,;\t|]).*", "", text, flags=re.MULTILINE)
    try:
        if separator := _separator(text):
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            rows = [(reader.line_num, cells) for cells in reader]
        else:
            lines = (re.sub(r"\s#.*", "", line).strip().strip('"') for line in text.split("\n"))
            rows = [(number, line.split(None, 1)) for number, line in enumerate(lines, start=1)]
    except csv.Error as error:
        raise unreadable(path, f"a quotation mark is not closed ({error})") from None
    yield str(path), _tidy(rows)


def _separator(text: str) -> str | None:
    """The one that gives most lines the same number of cells."""
    sample = [line for line in islice(io.StringIO(text), 300) if line.strip()]
    votes = {}
    for separator in "\t;,|":
        rows = list(csv.reader(sample, delimiter=separator))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        # In "NAME current, measured" the comma is the description's.
        spaced = sum(bool(re.fullmatch(r"\S+:\S+ +\S.*", row[0])) for row in rows if len(row) > 1)
        if widths and spaced * 2 <= widths.total() and (len(rows[0]) > 1 or widths.total() * 2 > len(rows)):
            width, count = widths.most_common(1)[0]
            votes[separator] = count, width
    return max(votes, key=lambda separator: votes[separator], default=None)


def _sheets(path: Path) -> Iterator[tuple[str, list[Row]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(require_small(path))
        for name in book.sheet_names:
            cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            rows = [(number, [_cell(cell) for cell in row]) for number, row in enumerate(cells, start=1)]
            yield f"{path}, sheet {name}", _tidy(rows)
    except CalamineError as error:
        raise unreadable(path, f"it is not a spreadsheet that can be opened ({error})") from None


def _cell(value: object) -> str:
    return (
        str(int(value)) if isinstance(value, float) and value.is_integer() else unicodedata.normalize("NFC", str(value))
    )


def _tidy(rows: list[Row]) -> list[Row]:
    tidied = ((line, [" ".join(cell.replace("\u200b", "").split()) for cell in cells]) for line, cells in rows)
    return [row for row in tidied if any(row[1])]
