"""Sending files to SAVA, and waiting until they are indexed."""

import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sava.core.documents import ENDINGS, LARGEST_DOCUMENT_BYTES, is_document
from sava.ui.terminal.client import Client, tell

FILES_PER_CALL, BYTES_PER_CALL = 50, 5 * 2**20


def add(client: Client, args: Namespace) -> int:
    result: dict[str, Any] = {"added": [], "failed": {}, "warnings": {}, "skipped": []}
    paths, seq = list(dict.fromkeys(file for path in args.paths for file in _files(path.resolve(), result))), 0
    for batch in _uploaded(client, paths, result["failed"]):
        data = client.tool("AddDocuments", files=batch, base=args.base)["data"]
        result["added"] += data["added"]
        result["failed"] |= data["failed"]
        result["warnings"] |= data["warnings"]
        seq = data["seq"]
        _show(f"Read {len(result['added'])} of {len(paths)} files")
    problem = _wait(client, seq) if result["added"] else None
    _show("")
    lines = [f"Not added: {source}: {reason}." for source, reason in result["failed"].items()]
    lines += [f"{source}: {warning}." for source, warning in result["warnings"].items()]
    lines += [f"Files of other kinds, skipped: {len(result['skipped'])}."] * bool(result["skipped"])
    lines.append(f"Documents added: {len(result['added'])}.")
    keywords_only = problem is not None and problem["code"] == "no_model"
    if problem:
        state = (
            "For now they are searched by keywords only." if keywords_only else "Indexing failed, and will be retried."
        )
        lines.append(f"{state} {problem['en']}")
    tell(args, result | {"problem": problem and problem["en"]}, "\n".join(lines))
    return int(bool(result["failed"] or (problem and not keywords_only)))


def _name(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _files(path: Path, result: dict[str, Any]) -> list[Path]:
    if not path.is_dir():
        return [path]

    def name_failure(error: OSError) -> None:
        result["failed"][_name(error.filename)] = error.strerror

    files = []
    for folder, folders, names in os.walk(path, onerror=name_failure):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(folder, name) for name in sorted(names) if is_document(name)]
        result["skipped"] += [_name(Path(folder, name)) for name in names if not is_document(name)]
    if not files:
        result["failed"][_name(path)] = f"there are no documents in it ({', '.join(ENDINGS)})"
    return files


def _uploaded(client: Client, paths: list[Path], failed: dict[str, str]) -> Iterator[list[dict[str, str]]]:
    batch, size = list[dict[str, str]](), 0
    for path in paths:
        try:
            status = path.stat()
            if status.st_size > LARGEST_DOCUMENT_BYTES or not path.is_file():
                failed[_name(path)] = "it is over 100 MB" if path.is_file() else "it is not a regular file"
                continue
            content = path.read_bytes()
        except OSError as error:
            failed[_name(path)] = str(error.strerror)
            continue
        updated = datetime.fromtimestamp(status.st_mtime, UTC).astimezone().isoformat(timespec="seconds")
        batch.append(client.call("POST", "/api/documents/files", content) | {"source": _name(path), "updated": updated})
        size += len(content)
        if len(batch) == FILES_PER_CALL or size > BYTES_PER_CALL:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _wait(client: Client, seq: int) -> Any:
    """What went wrong, if anything. Stopping the command does not stop the indexing."""
    while (progress := client.call("GET", "/api/documents/progress"))["seq"] < seq:
        share = f"Indexed {progress['done']:.1f} of {progress['total']} documents"
        _show("Downloading the embedding model, once" if progress["fetching_model"] else share)
        time.sleep(0.25)
    return progress["problem"]


def _show(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
