"""Finding a nats-server that syncs, and configuring it for one installation."""

import json
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from sava.core.values import Failed
from sava.infra.home import cache_folder
from sava.infra.nats_stream import DELIVER, LIVE, STREAM

OLDEST = (2, 10, 23)  # older servers acknowledge events that are not yet on disk
# `deny_delete` alone still lets a client erase the stream by updating its limits.
FORBIDDEN = [
    *(f"$JS.API.STREAM.{verb}.{STREAM}" for verb in ("UPDATE", "DELETE", "PURGE", "MSG.DELETE", "RESTORE")),
    f"{LIVE}>",
    f"{DELIVER}>",
]


def find_server() -> Path:
    cached = cache_folder() / "nats-server"
    for candidate in (shutil.which("nats-server"), cached):
        if candidate and _is_new_enough(Path(candidate)):
            return Path(candidate)
    with suppress(OSError, subprocess.SubprocessError, StopIteration):  # not Debian, or no mirror
        _unpack_debian_package(cached)
    if _is_new_enough(cached):
        return cached
    command = "brew install nats-server" if shutil.which("brew") else "conda install -c conda-forge nats-server"
    raise Failed(
        "no_nats",
        en=f"SAVA needs nats-server 2.10.23 or newer on PATH: run `{command}`.",
        ru=f"Нужен nats-server 2.10.23 или новее в PATH: выполните `{command}`.",
    )


def _is_new_enough(server: Path) -> bool:
    if not server.exists():
        return False
    said = subprocess.run([server, "--version"], capture_output=True, text=True, check=False).stdout
    return tuple(map(int, re.findall(r"\d+", said)[:3])) >= OLDEST


def _unpack_debian_package(target: Path) -> None:
    """Debian 13's build runs on older Debians too. apt checks its signature, with private state and no root."""
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:

        def run(*command: str) -> str:
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True, timeout=600).stdout

        mirrors = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
        mirror = next(uri for uri in mirrors if uri.rstrip("/").endswith(("/debian", "debian.list")))
        keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
        Path(folder, "sources.list").write_text(f"deb [signed-by={keyring}] {mirror} trixie main\n")
        Path(folder, "lists/partial").mkdir(parents=True)
        private = {
            "Dir::Etc::SourceList": f"{folder}/sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::State::Lists": f"{folder}/lists",
            "Dir::Cache": folder,
            "Acquire::Languages": "none",
        }
        options = [f"-o{name}={value}" for name, value in private.items()]
        run("apt-get", *options, "update")
        run("apt-get", *options, "download", "nats-server")
        run("dpkg-deb", "-x", next(Path(folder).glob("*.deb")).name, "package")
        next(Path(folder).glob("package/usr/*bin/nats-server")).replace(target)


def configuration(store: Path, port: int, admin_password: str, service_password: str) -> str:
    users = [
        {"user": "admin", "password": admin_password},
        {"user": "sava", "password": service_password, "permissions": {"publish": {"deny": FORBIDDEN}}},
    ]
    settings = storage(store) | {"listen": f"127.0.0.1:{port}", "authorization": {"users": users}}
    return json.dumps(settings, indent=2, ensure_ascii=False)


def storage(store: Path) -> dict[str, Any]:
    return {
        "max_payload": 8 * 2**20,
        # Left alone, the limit is a share of the space free at start, which a grown log can already exceed.
        "jetstream": {"store_dir": str(store), "sync_interval": "always", "max_file_store": 2**50},
    }
