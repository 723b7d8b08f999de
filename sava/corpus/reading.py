"""Turning a file into sections of plain text."""

import io
import re
import zipfile
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from sava.core.documents import ENDINGS, Content, unreadable
from sava.core.values import Refused
from sava.corpus.markup import Outline, read_html
from sava.corpus.pdf import read_pdf

LARGEST_UNPACKED_BYTES = 500 * 2**20
LONGEST_TEXT = 20_000_000
OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n)*?)---[ \t]*\n")
_TITLE = re.compile(r"^title:\s*['\"]?(.*?)['\"]?[ \t]*$", re.MULTILINE)
_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:\d\d?[.)]|[•*-]) )")  # an empty line, or a list's next item
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # as in a saved console log


def read_document(name: str, file: bytes) -> Content:
    """Raises `Refused` with the reason if there is nothing to index."""
    path = PurePath(name)
    if (reader := _READERS.get(path.suffix.lower())) is None:
        known = ", ".join(ENDINGS)
        raise unreadable(f"this kind of file is not read (only {known})", f"такие файлы не читаются (только {known})")
    try:
        content = reader(file) if file else Content(sections=())
    except Refused:
        raise
    except Exception as error:  # each parser has errors of its own for a damaged file
        cause = str(error)[:200] or type(error).__name__
        raise unreadable(f"the file is damaged ({cause})", f"файл повреждён ({cause})") from error
    if not content.sections:
        raise unreadable("there is no text in it", "в нём нет текста")
    if sum(len(section.text) for section in content.sections) > LONGEST_TEXT:
        raise unreadable("it has over 20 million characters: split it", "в нём больше 20 млн знаков: разделите его")
    return content.model_copy(update={"title": (content.title or path.stem.replace("_", " "))[:200]})


def _text(file: bytes) -> str:
    # No encoding is guessed: a wrong guess would be quoted as the document's own words.
    text = file.decode("utf-8-sig", errors="surrogateescape")
    if re.search("[\0\udc80-\udcff]", text):
        raise unreadable("it is not UTF-8 text: save it as UTF-8", "это не текст в UTF-8: сохраните его в UTF-8")
    text = _COLOUR.sub("", text).replace("\xa0", " ")  # a no-break space would not end a list's mark
    return "\n".join(text.splitlines())


def _plain(file: bytes) -> Content:
    outline = Outline()
    for paragraph in _PARAGRAPH_END.split(_text(file)):
        outline.paragraph(paragraph)
    return outline.content()


def _markdown(file: bytes) -> Content:
    from markdown_it import MarkdownIt

    text, title = _text(file) + "\n", None
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE.search(front[1])
    # Operators write <name> for a placeholder, which HTML would swallow.
    parser = MarkdownIt().enable("table").disable("html_inline")
    return read_html(parser.render(text), title[1] if title else "")


def _rst(file: bytes) -> Content:
    from docutils import nodes  # type: ignore[import-untyped]
    from docutils.core import publish_doctree  # type: ignore[import-untyped]

    outline = Outline()

    def walk(node: Any, level: int) -> None:
        if isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
            outline.heading(level, node.astext())
        elif isinstance(node, nodes.enumerated_list) and node["enumtype"] == "arabic":
            for number, item in enumerate(node.children, node.get("start", 1)):
                if item.children and isinstance(item[0], nodes.paragraph):
                    item[0].insert(0, nodes.Text(f"{number}) "))
                walk(item, level)
        elif isinstance(node, nodes.row):
            outline.paragraph(" | ".join(cell.astext() for cell in node.children))
        elif isinstance(node, nodes.system_message):  # Sphinx's directives are unknown here, but their text counts
            for block in node.findall(nodes.literal_block):
                outline.paragraph(re.sub(r"^\.\. \S+::", "", block.astext()))
        elif isinstance(node, nodes.TextElement) and not isinstance(node, nodes.Invisible):
            outline.paragraph(node.astext(), keep_lines=isinstance(node, nodes.literal_block))
        else:
            for child in node.children:
                walk(child, level + isinstance(node, nodes.section))

    closed = {"file_insertion_enabled": False, "raw_enabled": False, "_disable_config": True}
    quiet = {"report_level": 5, "halt_level": 5, "doctitle_xform": False, "syntax_highlight": "none"}
    walk(publish_doctree(_text(file), settings_overrides=closed | quiet), 0)
    return outline.content()


def _docx(file: bytes) -> Content:
    import mammoth  # type: ignore[import-untyped]

    if file.startswith(OFFICE_CONTAINER):
        raise unreadable(
            "it is encrypted, or an old .doc: save it as .docx with no password",
            "он зашифрован или это старый .doc: сохраните его как .docx без пароля",
        )
    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(file)).infolist()) > LARGEST_UNPACKED_BYTES:
        raise unreadable("it unpacks to over 500 MB", "в распакованном виде он больше 500 МБ")
    options = {"convert_image": lambda image: [], "style_map": "p[style-name='Title'] => h1:fresh"}
    return read_html(mammoth.convert_to_html(io.BytesIO(file), **options).value)


def _html(file: bytes) -> Content:
    declared = re.search(rb"<meta[^<>]+charset=[\"']?(windows-125\d|koi8-r|iso-8859-\d+)", file[:4096], re.IGNORECASE)
    return read_html(file.decode(declared[1].decode()) if declared else _text(file))


_READERS: dict[str, Callable[[bytes], Content]] = {
    ".pdf": read_pdf,
    ".docx": _docx,
    ".md": _markdown,
    ".markdown": _markdown,
    ".rst": _rst,
    ".html": _html,
    ".htm": _html,
    ".txt": _plain,
}
