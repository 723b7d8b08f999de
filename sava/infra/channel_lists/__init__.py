"""Reading the channel lists that facilities already have."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from charset_normalizer import from_bytes

from sava.core.values import Refused

LARGEST_FILE_BYTES = 200 * 2**20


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


def text_of(path: Path) -> str:
    file = require_small(path).read_bytes()
    # A few Russian words among English ones would pass for Western, which has no three accented letters in a row.
    saved_as = ["utf_8", "utf_16", "cp1251", *([] if re.search(rb"[\xc0-\xff]{3}", file) else ["cp1252"])]
    match = from_bytes(file, cp_isolation=saved_as, threshold=1).best()
    if match is None or "\0" in (text := str(match)):
        raise unreadable(path, "it is not a text file")
    return unicodedata.normalize("NFC", text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
