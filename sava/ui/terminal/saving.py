"""Saving a download."""

import http.client
from pathlib import Path

from sava.ui.terminal.client import Stop


def save(response: http.client.HTTPResponse, path: Path) -> int:
    """The file appears only when it is whole. Gives its size in bytes."""
    part = path.with_name(path.name + ".part")
    try:
        with part.open("wb") as file:
            while piece := response.read(2**16):
                file.write(piece)
        return part.replace(path).stat().st_size
    except http.client.HTTPException:
        raise Stop(f"The download broke off, so {path} was not written. `sava status` may say why.") from None
    finally:
        part.unlink(missing_ok=True)
