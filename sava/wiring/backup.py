"""Moving a whole installation as one ZIP file: its settings, secrets, data and every NATS stream."""

import json
import os
import shutil
import sqlite3
from contextlib import AbstractAsyncContextManager, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from nats.aio.client import Client

from sava.core.cluster import ClusterSettings
from sava.infra.home import Home
from sava.infra.nats_cluster import Cluster
from sava.infra.nats_rights import ADMIN
from sava.infra.nats_snapshots import restore_stream, save_stream, stream_names
from sava.infra.nats_stream import STREAM
from sava.ui.terminal.client import Stop
from sava.wiring.assembly import discover, load_settings
from sava.wiring.local_nats import own_server

FORMAT = 1
MANIFEST = "sava-backup.json"
# What is rebuilt, belongs to running processes, or is saved through NATS itself.
LEFT_OUT = (
    "logs/",
    "cache/",
    "data/index/",  # it is rebuilt from the object store
    "cluster/",
    "practice/",
    "data/nats",
    "data/views.db",
    "data/lock",
    "data/tmp",
    "running.json",
    "secrets/nats.conf",
)


def _admin(home: Home) -> AbstractAsyncContextManager[Client]:
    if not home.in_cluster:
        return own_server(home)
    discover()
    return Cluster(home, load_settings(home)[ClusterSettings]).connected(ADMIN)


async def back_up(home: Home, target: Path) -> int:
    """Returns the number of events saved."""
    if not home.installation.exists():
        raise Stop(f"There is no installation in {home.path}.")
    if target.exists():
        raise Stop(f"{target} already exists, and a backup never overwrites.")
    with TemporaryDirectory(dir=target.absolute().parent) as scratch:
        draft = Path(scratch, "backup")
        draft.touch(0o600)  # it holds the secrets
        with ZipFile(draft, "w") as archive:
            # Each part may refer only to what is saved after it: the latest seal to the log, and the log to blobs.
            _save_files(home, archive, Path(scratch))
            async with _admin(home) as admin:
                streams = {}
                for name in await stream_names(admin):
                    with archive.open(f"streams/{name}", "w", force_zip64=True) as file:
                        streams[name] = await save_stream(admin, name, file)
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "streams": streams}))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    return int(streams[STREAM]["state"]["messages"])


def _save_files(home: Home, archive: ZipFile, scratch: Path) -> None:
    for path in sorted(home.path.rglob("*")):
        name = path.relative_to(home.path).as_posix()
        if (
            not path.is_file()
            or name.startswith(LEFT_OUT)
            or name.endswith(("-wal", "-shm"))
            or scratch in path.parents
        ):
            continue
        if path.suffix == ".db":  # a plain copy of a database that is being written can be torn
            with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(path := scratch / path.name)) as copy:
                live.backup(copy)
        archive.write(path, f"home/{name}", ZIP_DEFLATED)


async def restore(home: Home, source: Path) -> int:
    """Returns the number of events restored. The home appears whole or not at all."""
    if home.path.exists() and any(home.path.iterdir()):
        raise Stop(f"{home.path} is not empty, and a restore never overwrites: set SAVA_HOME to a new folder.")
    home.path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with ZipFile(source) as archive, TemporaryDirectory(dir=home.path.parent) as scratch:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise Stop(f"{source} was made by a newer SAVA.")
            archive.extractall(scratch, [name for name in archive.namelist() if name.startswith("home/")])
            draft = Home(Path(scratch, "home"))
            for path in (draft.path, *draft.path.rglob("*")):
                path.chmod(0o700 if path.is_dir() else 0o600)
            async with own_server(draft) as admin:
                for name, described in manifest["streams"].items():
                    with archive.open(f"streams/{name}") as file:
                        await restore_stream(admin, described, file)
            shutil.rmtree(draft.folder("logs"))
            draft.path.replace(home.path)
    except (BadZipFile, KeyError) as error:
        raise Stop(f"{source} is damaged, or is not a backup of SAVA: {error}.") from None
    return int(manifest["streams"][STREAM]["state"]["messages"])
