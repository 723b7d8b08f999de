"""A reply for a person at a terminal."""

import os
import shutil
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sava.ui.terminal.client import harmless
from sava.ui.terminal.sketch import Span, sketch

LOOKS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}
MARK_LOOKS = {"twin": "dim", "real": "red", "practice": "magenta"}


def painted(*spans: Span) -> str:
    """The only escape codes in the result are these looks."""
    plain = os.environ.get("NO_COLOR") or not sys.stdout.isatty()
    runs = ((look, harmless("".join(text for _, text in run))) for look, run in groupby(spans, lambda span: span[0]))
    line = "".join(text if plain or not look else f"\x1b[{LOOKS[look]}m{text}\x1b[0m" for look, text in runs)
    return line.rstrip(" ")


def draw(reply: dict[str, Any], web: str = "") -> str:
    """`web` is the address that files are at."""
    proposal, look = reply["proposal"], "red" if reply["problem"] else ""
    lines = [line for block in reply["blocks"] for line in _lines(block, look, web)]
    if proposal:
        first, *rest = (line for block in proposal["blocks"] for line in _lines(block, "", web))
        lines += [[("bold", text) for _, text in first], *rest]
    elif reply["machine"]:
        mark = MARK_LOOKS[reply["machine"]], reply["text"].partition("]")[0] + "] "
        if lines and isinstance(reply["blocks"][0], str):
            lines[0].insert(0, mark)
        else:
            lines.insert(0, [mark])
    for number, source in enumerate(reply["sources"], start=1):
        page = f"{'с.' if reply['lang'] == 'ru' else 'p.'} {source['page']}" if source["page"] else ""
        cited = source["title"], source["heading"], page, source["url"] or source["source"]
        if source["source"] not in reply["text"]:  # an answer from the documents names them itself
            lines.append([("dim", f"[{number}] {', '.join(filter(None, cited))}")])
    return "\n".join(painted(*line) for line in lines)


def _lines(block: Any, look: str, web: str) -> Iterator[list[Span]]:
    if isinstance(block, str):
        yield [(look, block)]
    elif block["kind"] == "plot":
        yield from sketch(block, shutil.get_terminal_size().columns)
    elif block["kind"] == "file":
        yield [("", f"{block['name']}: {web}/api/files/{block['sha256']}")]
    else:
        rows = [block["header"], *block["rows"]] if block["header"] else block["rows"]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            yield [("dim" if row is block["header"] else "", "  " + "  ".join(map(str.ljust, row, widths)).rstrip())]
