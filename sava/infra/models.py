"""The one place where models are downloaded. They are kept per user, ready to load."""

import fcntl
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from sava.core.values import Failed, digest
from sava.infra.home import cache_folder


def model_folder(name: str) -> Path:
    """Where the prepared model is or will be. The folder exists only once it is whole."""
    return cache_folder() / "models" / f"{Path(name).name}-{digest(name)[:8]}"


def fetch_model(name: str, files: Sequence[str], prepare: Callable[[Path, Path], None]) -> Path:
    """The folder that `prepare(downloaded, target)` filled, once, from those `files` of a model.

    `name` is a Hugging Face repository or a local folder. This blocks, perhaps for minutes: call it in a child process.
    """
    folder = model_folder(name)
    if folder.exists():
        return folder
    folder.parent.mkdir(exist_ok=True)
    lock_file, download, draft = (Path(f"{folder}.{ending}") for ending in ("lock", "download", "draft"))
    with lock_file.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another installation may be fetching it right now
        if not folder.exists():
            source = Path(name) if Path(name).is_absolute() else _download(name, files, download)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                prepare(source, draft)
            except (OSError, KeyError, ValueError) as error:
                raise _not_at_hand(name, error) from error
            draft.rename(folder)
            shutil.rmtree(download, ignore_errors=True)
    return folder


def _download(name: str, files: Sequence[str], folder: Path) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download

    try:
        for file in files:
            hf_hub_download(name, file, local_dir=folder)
    except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
        raise _not_at_hand(name, error) from error
    return folder


def _not_at_hand(name: str, error: Exception) -> Failed:
    cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
    return Failed(
        "no_model", en=f"Can't get the model {name}: {cause}", ru=f"Не удалось получить модель {name}: {cause}"
    )
