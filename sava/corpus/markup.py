"""Collecting paragraphs under their headings, from HTML above all."""

import html
import itertools
import re
import unicodedata

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sava.core.documents import Content, Section

BLOCKS = re.compile(
    r"p|div|li|[uod]l|d[dt]|tr|table|br|hr|blockquote|section|article|main|header|footer|figcaption|caption|summary"
    r"|ac:(task|rich-text-body|adf-content)"
)
CODE = {"pre", "ac:plain-text-body"}
UNSEEN = {"script", "style", "nav", "template", "noscript", "svg"}
UNSEEN |= {"ac:task-id", "ac:task-uuid", "ac:task-status", "ac:placeholder", "ac:adf-attribute", "ac:adf-fallback"}
_CDATA = re.compile(r"<!\[CDATA\[(.*?)]]>", re.DOTALL)
_POWER = re.compile(r"[-+−–]?\d+")
_SELF_CLOSED = re.compile(r"<((?:ac|ri):[\w-]+|time\b)([^<>]*)/>")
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


class _Reader:
    """Walks a page's tree into an outline."""

    def __init__(self, outline: Outline) -> None:
        self._outline, self._words = outline, list[str]()
        self._step = ""  # the number of a list's item, until its first paragraph ends

    def end_paragraph(self) -> None:
        if text := "".join(self._words).strip().removesuffix("|"):
            self._outline.paragraph(self._step + text)
            self._step = ""
        self._words.clear()

    def walk(self, parent: LexborNode, in_row: bool = False) -> None:
        """A row stays one line, or its cells would lose their meaning."""
        start = parent.attributes.get("start") or ""
        numbers = itertools.count(int(start) if start.isdecimal() else 1)
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if (words := self._inline(node, tag)) is not None:
                self._words.append(words)
            elif re.fullmatch("h[1-6]", tag):
                self.end_paragraph()
                self._outline.heading(int(tag[1]), node.text())
            elif tag in CODE and not in_row:
                self.end_paragraph()
                self._outline.paragraph(node.text(), keep_lines=True)
            elif BLOCKS.fullmatch(tag) and not in_row:
                self.end_paragraph()
                if tag == "li" and parent.tag == "ol":
                    self._step = f"{next(numbers)}) "
                self.walk(node, tag == "tr")
                self.end_paragraph()
            elif tag not in UNSEEN and not tag.startswith("-"):
                self.walk(node, in_row)
                self._words.append(" | " if tag in ("td", "th") else " " if BLOCKS.fullmatch(tag) else "")

    def _inline(self, node: LexborNode, tag: str) -> str | None:
        """The words that stand for the whole of a node, if any do."""
        match tag:
            case "-text":
                return node.text()
            case "sup" if "".join(self._words[-3:])[-1:].isdecimal() and _POWER.fullmatch(node.text().strip()):
                return f"^{node.text()}"  # or 10⁵ would read as 105
            case "s" | "del" | "strike":
                return f"~~{node.text()}~~"  # what is struck out must not be quoted as if it held
            case "time":
                return node.text() or node.attributes.get("datetime")
            case "ac:link" if node.text().strip():
                return node.text()
            case "ri:page":
                return node.attributes.get("ri:content-title")
            case "ac:parameter":  # a macro shows its title, such as a status, and an issue's key
                return f"{node.text()} " if node.attributes.get("ac:name") in ("title", "key") else ""
        return None


def read_html(markup: str, title: str = "") -> Content:
    """Confluence's storage format too, which is XML: an HTML parser would drop its CDATA and misnest its tags."""
    tree = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", _CDATA.sub(lambda data: html.escape(data[1]), markup)))
    named = tree.css_first("head > title")
    reader = _Reader(outline := Outline(title or (named.text() if named else "")))
    if tree.body:
        reader.walk(tree.body)
    reader.end_paragraph()
    return outline.content()
