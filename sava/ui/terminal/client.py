"""Calling the HTTP API with the standard library alone."""

import getpass
import http.client
import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit


class Stop(Exception):
    """Ends the command with one sentence and exit status 1."""


class Gone(Stop):
    """The connection broke after the request was sent, so it may have taken effect."""


class SignedOut(Stop):
    """The session has expired or was revoked."""


def home_path() -> Path:
    default = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "sava"
    return Path(os.environ.get("SAVA_HOME") or default).expanduser().absolute()


def owner_name() -> str:
    return getpass.getuser()


def login_path() -> Path:
    return home_path() / "secrets/login.json"


class Client:
    """Acts as whoever `sava login` signed in, and otherwise as the owner of the local installation."""

    def __init__(self, login: dict[str, str] | None = None) -> None:
        """`login` has `web` and `token`, each by default the local installation's; so `{}` is always its owner."""
        home = home_path()
        if login is None:
            login = json.loads(login_path().read_bytes()) if login_path().exists() else {}
        remote = login.get("web")
        local = f"SAVA is not running in {home}: start it with `sava up`."
        self._absent = f"SAVA does not answer at {remote}" if remote else local
        self._remote = bool(remote)
        self.silence_s: float | None = None  # how long to wait for an answer; a run may take very long
        try:
            self.running = {"web": remote} if remote else json.loads((home / "running.json").read_bytes())
            self._token = login["token"] if "token" in login else (home / "secrets/token").read_text()
        except FileNotFoundError:
            raise Stop(local) from None

    def open(self, method: str, path: str, body: object = None, /, **query: object) -> http.client.HTTPResponse:
        """`body` goes as JSON, unless it is bytes."""
        try:
            url = urlsplit(self.running["web"])
            connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
            connection = connect(url.netloc, timeout=10)
            connection.connect()
        except (OSError, ValueError, http.client.InvalidURL) as cause:
            raise Stop(f"{self._absent}: {cause}." if self._remote else self._absent) from None
        connection.sock.settimeout(self.silence_s)
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        target = f"{path}?{urlencode({k: v for k, v in query.items() if v is not None}, doseq=True)}"
        try:
            connection.request(
                method, target, content, {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
            )
            response = connection.getresponse()
        except (OSError, http.client.HTTPException):
            raise Gone("The connection to SAVA broke before it answered.") from None
        if response.status >= 400:
            is_json = response.getheader("Content-Type", "").startswith("application/json")
            error = json.load(response).get("error") if is_json else None
            if response.status == 401 and self._token:
                raise SignedOut(f"{error} Use `sava login` again, or `sava logout`.")
            raise (Gone if response.status >= 500 else Stop)(error or f"SAVA failed: {response.reason}.")
        return response

    def call(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        return json.loads(b"".join(pieces(self.open(method, path, body, **query))) or "null")

    def tool(self, name: str, lang: str | None = None, /, **args: object) -> Any:
        """Call a tool outside the conversation. A refusal or failure stops the command."""
        call = {"tool": name, "args": {key: value for key, value in args.items() if value is not None}}
        reply = self.call("POST", "/api/ask", {"call": call, "aside": True, "lang": lang})
        if reply["problem"]:
            raise Stop(reply["text"])
        return reply


def pieces(response: http.client.HTTPResponse) -> Iterator[bytes]:
    """All of the answer, or an error: reading it by lines would take a broken one for the whole."""
    try:
        while piece := response.read(2**16):
            yield piece
    except (OSError, http.client.HTTPException):
        whole = False
    else:
        whole = not response.length
    if not whole:
        raise Gone("SAVA's answer broke off. `sava status` may say why.")


def texts(words: list[str]) -> Iterator[str]:
    """The command's TEXT, or with `-` each line of the input."""
    return (line.rstrip("\r\n") for line in sys.stdin) if words == ["-"] else iter([" ".join(words)])


def tell(args: Namespace, data: object, text: str) -> None:
    print(json.dumps(data, ensure_ascii=False) if args.json else harmless(text), flush=True)


def harmless(text: str) -> str:
    """Other people's text must not steer this terminal."""
    return text.translate(dict.fromkeys((*range(9), *range(11, 32), *range(127, 160)), "�"))


def read_file(path: Path, most_mb: int) -> bytes:
    with path.open("rb") as file:
        content = file.read(most_mb * 2**20 + 1)
    if len(content) > most_mb * 2**20:
        raise Stop(f"{path} is larger than {most_mb} MB.")
    return content


def read_upload(path: Path) -> bytes:
    if not (content := read_file(path, most_mb=20)):
        raise Stop(f"{path} is empty.")
    return content


def read_utf8(path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_file(path, most_mb=4)), "utf-8-sig").read()
    except UnicodeError:
        raise Stop(f"{path} is not UTF-8: save it as UTF-8.") from None
