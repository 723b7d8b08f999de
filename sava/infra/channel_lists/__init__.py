"""Reading the channel lists that facilities already have."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from charset_normalizer import from_bytes

from sava.core.values import Refused

LARGEST_FILE_BYTES = 200 * 2**20
# A few Russian words among English ones would pass for Western, which has no words of accented letters alone.
_RUSSIAN_WORD = re.compile(rb"[\xc0-\xff]{3}|(?<![A-Za-z])[\xc0-\xff]{2}(?![A-Za-z])")


@dataclass
class Options:
    macros: dict[str, str] = field(default_factory=dict)
    folders: tuple[Path, ...] = ()  # where templates and included files are looked for, after the file's own folder
    columns: tuple[str, ...] = ()  # those of a table that hold channel names
    warnings: list[str] = field(default_factory=list)


def unreadable(where: object, cause: str) -> Refused:
    return Refused("bad_file", en=f"{where}: {cause}.", ru=f"Не удалось прочитать {where}: {cause}.")


def require_small(path: Path) -> Path:
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise unreadable(path, f"it is larger than {LARGEST_FILE_BYTES // 2**20} MB; split it")
    return path


def _decoded(file: bytes) -> str | None:
    with suppress(UnicodeDecodeError):  # a guess would take UTF-8 with few Russian words for Western
        return file.decode()
    saved_as = ["utf_16", "cp1251", *([] if _RUSSIAN_WORD.search(file) else ["cp1252"])]
    match = from_bytes(file, cp_isolation=saved_as, threshold=1).best()
    return None if match is None else str(match)


def text_of(path: Path) -> str:
    text = _decoded(require_small(path).read_bytes())
    if text is None or "\0" in text:
        raise unreadable(path, "it is not a text file")
    return unicodedata.normalize("NFC", text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
