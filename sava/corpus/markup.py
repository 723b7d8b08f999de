"""Collecting paragraphs under their headings, from HTML above all."""

import html
import itertools
import re
import unicodedata

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sava.core.documents import Content, Section

BLOCKS = re.compile(
    r"p|div|li|[uod]l|d[dt]|tr|table|br|hr|blockquote|section|article|main|header|footer|figcaption|caption|summary"
    r"|ac:(task|rich-text-body|structured-macro)"
)
UNSEEN = {"script", "style", "nav", "template", "noscript", "svg", "ac:parameter", "ac:task-id", "ac:task-status"}
_CDATA = re.compile(r"<!\[CDATA\[(.*?)]]>", re.DOTALL)
_POWER = re.compile(r"[-+−–]?\d+")
_SELF_CLOSED = re.compile(r"<((?:ac|ri):[\w-]+)([^<>]*)/>")
_TYPOGRAPHY = str.maketrans({"\xad": None, "\u200b": None, "\u2011": "-"})


def _as_typed(text: str) -> str:
    """Without soft and no-break hyphens, and with «й» as one letter: else a word is not found by its spelling."""
    return unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)


class Outline:
    def __init__(self, title: str = "") -> None:
        self._title = " ".join(_as_typed(title).split())
        self._headings: dict[int, str] = {}
        self._sections: list[tuple[str, list[str]]] = [("", [])]

    def heading(self, level: int, text: str) -> None:
        text = " ".join(_as_typed(text).split()).rstrip("¶ ")[:200]
        self._headings = {above: name for above, name in self._headings.items() if above < level} | {level: text}
        if not self._title and len(self._sections) == 1:
            self._title = text
        self._sections.append((" › ".join(name for name in self._headings.values() if name != self._title), []))

    def paragraph(self, text: str, keep_lines: bool = False) -> None:
        if text := text.strip() if keep_lines else " ".join(text.split()):
            self._sections[-1][1].append(_as_typed(text))

    def content(self) -> Content:
        sections = (Section(heading=heading, text="\n".join(lines)) for heading, lines in self._sections if lines)
        return Content(title=self._title, sections=tuple(sections))


def read_html(markup: str, title: str = "") -> Content:
    """Confluence's storage format too, which is XML: an HTML parser would drop its CDATA and misnest its tags."""
    markup = _SELF_CLOSED.sub(r"<\1\2></\1>", _CDATA.sub(lambda data: f"<pre>{html.escape(data[1])}</pre>", markup))
    tree = LexborHTMLParser(markup)
    named = tree.css_first("head > title")
    outline, words = Outline(title or (named.text() if named else "")), list[str]()
    step = ""  # the number of a list's item, until its first paragraph ends

    def end_paragraph() -> None:
        nonlocal step
        if text := "".join(words).strip().removesuffix("|"):
            outline.paragraph(step + text)
            step = ""
        words.clear()

    def walk(parent: LexborNode, in_row: bool) -> None:
        nonlocal step
        start = (parent.attributes.get("start") or "") if parent.tag == "ol" else ""
        numbers = itertools.count(int(start) if start.isdecimal() else 1)
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text":
                words.append(node.text())
            elif re.fullmatch("h[1-6]", tag):
                end_paragraph()
                outline.heading(int(tag[1]), node.text())
            elif tag == "pre" and not in_row:
                end_paragraph()
                outline.paragraph(node.text(), keep_lines=True)
            elif tag == "sup" and "".join(words[-3:])[-1:].isdecimal() and _POWER.fullmatch(node.text().strip()):
                words.append(f"^{node.text()}")  # or 10⁵ would read as 105
            elif tag in ("s", "del", "strike"):  # what is struck out must not be quoted as if it held
                words.append(f"~~{node.text()}~~")
            elif tag == "ri:page":
                words.append(node.attributes.get("ri:content-title") or "")
            elif tag not in UNSEEN and not tag.startswith("-"):
                block = BLOCKS.fullmatch(tag)
                if block and not in_row:
                    end_paragraph()
                if tag == "li" and parent.tag == "ol" and not in_row:
                    step = f"{next(numbers)}) "
                walk(node, in_row or tag == "tr")  # a row stays one line, or its cells would lose their meaning
                if block and not in_row:
                    end_paragraph()
                words.append(" | " if tag in ("td", "th") else " " if block else "")

    if tree.body:
        walk(tree.body, False)
    end_paragraph()
    return outline.content()
