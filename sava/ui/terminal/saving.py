"""Saving a download."""

import http.client
from pathlib import Path

from sava.ui.terminal.client import Gone, Stop, pieces


def save(response: http.client.HTTPResponse, path: Path) -> int:
    """The file appears only when it is whole. Gives its size in bytes."""
    part = Path(f"{path}.part")
    try:
        with part.open("wb") as file:
            file.writelines(pieces(response))
        return part.replace(path).stat().st_size
    except Gone:
        raise Stop(f"The download broke off, so {path} was not written. `sava status` may say why.") from None
    except OSError as error:
        raise Stop(f"{path} can't be written: {error.strerror}.") from None
    finally:
        if part.is_file():
            part.unlink()
