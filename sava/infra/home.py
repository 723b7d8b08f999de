"""The folder of one installation."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


def cache_folder() -> Path:
    """Servers and models are kept per user, not per installation."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sava"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and for the owner's eyes only."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "settings.toml"
        self.installation = path / "installation.json"  # what it is bound to, and the ports that it last used
        self.running = path / "running.json"  # how clients reach it, while it is up

    @property
    def in_cluster(self) -> bool:
        """Its log is on a cluster's nodes, and not in its own folder."""
        return (self.path / "cluster").exists() and not (self.path / "data/nats").exists()

    def folder(self, name: str) -> Path:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    def secret(self, name: str) -> str:
        path = self.folder("secrets") / name
        if not path.exists():
            write_private(draft := path.with_name(f".{secrets.token_hex(8)}"), secrets.token_hex(32))
            with suppress(FileExistsError):  # of two services that start at once, the first decides
                path.hardlink_to(draft)
            draft.unlink()
        return path.read_text()

    def load(self, path: Path) -> dict[str, Any]:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def save(self, path: Path, facts: dict[str, Any]) -> None:
        write_private(path, json.dumps(facts))

    @contextmanager
    def lock(self) -> Iterator[bool]:
        """Whether this process got the installation for itself. The system frees the lock however it dies."""
        with (self.folder("data") / "lock").open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield False
            else:
                file.truncate(0)
                print(os.getpid(), file=file, flush=True)
                yield True

    def holder(self) -> int | None:
        """The process that has the lock."""
        if not self.path.exists():
            return None
        with self.lock() as free:
            return None if free else int((self.folder("data") / "lock").read_text() or 0)
