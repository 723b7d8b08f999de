"""A watched folder. It is polled, which also works on network shares."""

import asyncio
import os
from datetime import UTC, datetime
from pathlib import Path

from sava.core.documents import LARGEST_DOCUMENT_BYTES, is_document, unreadable
from sava.core.feeds import Fetched, Listed
from sava.core.values import Failed


class FolderFeed:
    def __init__(self, path: str, period_s: float) -> None:
        self.name, self.base, self.period_s = str(Path(path)), Path(path).name or "files", period_s

    async def listing(self) -> list[Listed]:
        try:
            return await asyncio.to_thread(self._walk, self.name)
        except OSError as error:
            cause = f"{error.filename!r}: {error.strerror}"
            raise Failed("feed", en=f"Can't read {cause}.", ru=f"Не удалось прочитать {cause}.") from None

    def _walk(self, folder: str) -> list[Listed]:
        """Links are not followed: whoever can write to the folder must not publish SAVA's own files through one."""
        listed = []
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                    listed += self._walk(entry.path)
                elif entry.is_file(follow_symlinks=False) and is_document(entry.name):
                    status, source = entry.stat(), os.fsencode(entry.path).decode(errors="replace")
                    listed.append(Listed(entry.path, source, f"{status.st_mtime_ns}-{status.st_size}"))
        return listed

    async def fetch(self, id: str) -> Fetched | None:
        return await asyncio.to_thread(self._read, Path(id))

    def _read(self, path: Path) -> Fetched | None:
        try:
            if path.is_symlink() or not path.is_file():
                return None
            if (status := path.stat()).st_size > LARGEST_DOCUMENT_BYTES:
                raise unreadable("it is over 100 MB", "он больше 100 МБ")
            updated = datetime.fromtimestamp(status.st_mtime, UTC).astimezone().isoformat(timespec="seconds")
            name = os.fsencode(path.name).decode(errors="replace")
            return Fetched(name, path.read_bytes(), updated, is_original=True)
        except OSError as error:
            raise unreadable(str(error.strerror), str(error.strerror)) from None
