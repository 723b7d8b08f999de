"""How an installation's twin is started."""

import sys
from typing import Any

from sava.infra.home import Home


def twin_command(home: Home, installation: dict[str, Any]) -> list[object]:
    autosave = home.folder("data") / "twin.json"
    options = "--port", installation["ports"]["twin"], "--seed", installation["seed"], "--autosave", autosave
    return [sys.executable, "-P", "-m", "sava.digital_twin", *options]
