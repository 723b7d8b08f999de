"""Log lines as JSON objects, with the request's correlation id and without secrets."""

import json
import logging
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import unquote

from sava.core.config import Settings
from sava.infra.home import Home
from sava.services.runner import CORRELATION

HIDDEN, SHORTEST = "[hidden]", 4
SECRET_KEY = re.compile(r"token$|password|secret|_key$")
CREDENTIAL = re.compile(r"""(://[^\s/:@]*:(?=\S*@)|\bBearer |\bBasic |[?&#](?:password|token|code)=)([^\s@&'"]+)""")
_secrets: set[str] = set()


def hide_secrets_of(home: Home, settings: Settings) -> None:
    """Errors from other libraries quote addresses and headers, so every line is cleaned, whoever wrote it."""
    found = set(_secrets_in("", tomllib.loads(settings.toml.removeprefix("\ufeff"))))
    for path in home.folder("secrets").iterdir():
        with suppress(OSError, UnicodeError):  # a folder, or another service's
            found.add(path.read_text().strip())
    _secrets.update(secret for secret in found if len(secret) >= SHORTEST)


def _secrets_in(key: str, value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _secrets_in(*inner)
    elif isinstance(value, str):
        yield from (unquote(found[2]) for found in CREDENTIAL.finditer(value))
        if SECRET_KEY.search(key):
            yield from (value, value.rpartition(":")[2])  # a bot's token is also quoted with its colon escaped


def _cleaned(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return CREDENTIAL.sub(rf"\1{HIDDEN}", text)


class JsonLines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "message": _cleaned(record.getMessage()),
            "correlation": getattr(record, "correlation", CORRELATION.get()),
            "seq": getattr(record, "seq", None),
            "exception": record.exc_info and _cleaned(self.formatException(record.exc_info)),
        }
        return json.dumps({key: value for key, value in line.items() if value}, ensure_ascii=False)
