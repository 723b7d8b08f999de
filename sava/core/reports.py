"""A report as one HTML file that needs nothing else, runs nothing, and prints."""

import base64
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple, Protocol

from sava.core.reply import Block, File, Plot, Table
from sava.core.values import Lang, Text

MOST_PLOTS, MOST_ROWS = 40, 1000
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
:root { color-scheme: light; font: 15px/1.45 system-ui, sans-serif; color: #17202a; background: #fff }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.7rem; margin: 0 0 .3rem; overflow-wrap: anywhere }
h2 { font-size: 1.2rem; margin: 1.8rem 0 .2rem; border-bottom: 1px solid #888; overflow-wrap: anywhere }
h2, .source, thead, p:has(+ .table) { break-after: avoid }
p { margin: .4rem 0; white-space: pre-wrap; overflow-wrap: anywhere }
a { color: inherit }
nav { margin-top: .8rem; overflow-wrap: anywhere }
.source, figcaption, footer, header p { color: #505a64; font-size: .85rem }
.mark { border: 1.5px solid; padding: 0 .4rem; font-weight: 600; color: #17202a }
.table { overflow-x: auto; margin: .5rem 0 }
table { border-collapse: collapse; width: 100%; font-size: .85rem; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .2rem .6rem .2rem 0; border-bottom: 1px solid #ddd }
th { border-bottom-color: #888 }
td.word { white-space: nowrap }
td.prose { overflow-wrap: anywhere; min-width: 9rem }
tr, figure, .short { break-inside: avoid }
figure { margin: .8rem 0 }
img { display: block; width: 100%; max-width: 44rem }
footer { margin-top: 2rem; border-top: 1px solid #888 }
@page { margin: 16mm 14mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif } }
@media print {
  :root { font-size: 9.5pt }
  body { max-width: none; margin: 0; padding: 0 }
  a { text-decoration: none }
  .table { overflow: visible }
  img { max-width: 135mm }
}
"""
FOOT = Text(
    en="An event's number is its place in SAVA's log, which can't be changed. `sava events --after 41 --json` prints "
    "event 42 first, with its figures unrounded. `sava log 7` shows logbook entry #7, and `sava export samples` "
    "saves a channel's samples.",
    ru="Номер события — его место в неизменяемом журнале событий SAVA. `sava events --after 41 --json` выведет "
    "первым событие 42 с неокруглёнными числами. `sava log 7` покажет запись #7, а `sava export samples` "
    "сохранит отсчёты канала.",
)


class Painter(Protocol):
    async def svg(self, plot: Plot) -> bytes: ...


class Section(NamedTuple):
    title: str
    source: str  # the events or channels that everything in it comes from
    blocks: Sequence[Block]


class Document(NamedTuple):
    title: str
    mark: str  # twin or real
    facts: str
    sections: Sequence[Section]
    lang: Lang

    @property
    def plots(self) -> list[Plot]:
        return [block for one in self.sections for block in one.blocks if isinstance(block, Plot)][:MOST_PLOTS]

    def html(self, pictures: Sequence[bytes]) -> str:
        """`pictures` are the SVG of `plots`."""
        drawn, numbered = enumerate(pictures, start=1), list(enumerate(self.sections, start=1))
        contents = "".join(f'<li><a href="#s{n}">{escape(one.title)}</a></li>' for n, one in numbered)
        body = "\n".join(
            f'<section id="s{n}"><h2>{n}. {escape(one.title)}</h2><p class="source">{escape(one.source)}</p>\n'
            + "\n".join(self._block(block, one, drawn) for block in one.blocks)
            + "</section>"
            for n, one in numbered
        )
        return f"""<!doctype html>
<html lang="{self.lang}"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{escape(self.title)}</title><style>{STYLE}</style></head>
<body><header><h1>{escape(self.title)}</h1>
<p><span class="mark">{escape(self.mark)}</span> {escape(self.facts)}</p></header>
<nav><ol>{contents}</ol></nav>
{body}
<footer><p>{escape(FOOT(self.lang))}</p></footer></body></html>
"""

    def _t(self, en: str, ru: str) -> str:
        return escape(Text(en=en, ru=ru)(self.lang))

    def _block(self, block: Block, section: Section, drawn: Iterator[tuple[int, bytes]]) -> str:
        if isinstance(block, str):
            return f"<p>{escape(block)}</p>"
        if isinstance(block, File):
            return f"<p>{self._t('Attachment', 'Вложение')}: {escape(block.name)}, SHA-256 {escape(block.sha256)}</p>"
        if isinstance(block, Table):
            return self._table(block)
        number, svg = next(drawn, (0, b""))
        if not svg:
            en, ru = f"A plot is left out: the most is {MOST_PLOTS}.", f"График пропущен: предел {MOST_PLOTS}."
            return f"<p>{self._t(en, ru)}</p>"
        # As an image, nothing in it can run or clash with the page.
        image = f'<img alt="{escape(block.title)}" src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'
        caption = f"{self._t('Figure', 'Рис.')} {number}. {escape(section.source.partition('. ')[0].rstrip('.'))}."
        return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"

    def _table(self, table: Table) -> str:
        def cell(text: str) -> str:
            # A name or a figure stays whole; prose and overlong words may break anywhere.
            kind = "prose" if len(text) > 40 else "word" if len(text) <= 12 or " " not in text else ""
            return f'<td class="{kind}">{escape(text)}</td>'

        head = "".join(f"<th>{escape(name)}</th>" for name in table.header)
        rows = "\n".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in table.rows[:MOST_ROWS])
        more = len(table.rows) - MOST_ROWS
        rest = f"<p>{self._t(f'Rows left out: {more}.', f'Пропущено строк: {more}.')}</p>" * (more > 0)
        look = "table short" if len(table.rows) <= 15 else "table"
        return f'<div class="{look}"><table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>{rest}'
