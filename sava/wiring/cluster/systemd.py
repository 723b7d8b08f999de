"""A systemd unit for every process of a cluster, and a target for every host."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sava.core.cluster import Replica
from sava.core.rights import GATEWAY
from sava.infra.home import Home
from sava.infra.nats_cluster import Cluster
from sava.infra.nats_server import find_server
from sava.ui.terminal.client import owner_name
from sava.wiring.local_twin import twin_command

TARGET = """\
[Unit]
Description=SAVA on {host}
Wants={units}

[Install]
WantedBy=multi-user.target
"""
SERVICE = """\
[Unit]
Description=SAVA {name}
PartOf=sava.target
Wants=network-online.target
After=network-online.target {after}
StartLimitIntervalSec=0

[Service]
Type=exec
User={user}
Environment={environment}
ExecStart={command}
Restart=always
RestartSec=1
TimeoutStopSec=30
KillMode=mixed
SyslogIdentifier=sava-{name}
NoNewPrivileges=yes
ProtectSystem=full
TemporaryFileSystem={keys}:ro
BindReadOnlyPaths={key}
InaccessiblePaths={hidden}
"""
# Each of the home's secrets that gives power, and the services that need it.
NEEDED_BY = {
    "token": (GATEWAY,),
    "login.json": (),
    "seal": (GATEWAY, "sealer"),
    "keys": (GATEWAY, "coordinator", "groups"),
}


class Process(NamedTuple):
    name: str
    host: str
    identity: str  # whose key it has
    command: Sequence[object]


def units(home: Home, cluster: Cluster, replicas: Sequence[Replica]) -> Iterator[tuple[Path, str]]:
    """Each file's place, under its host's name, and its text."""
    server, sava = find_server(), (sys.executable, "-P", "-m", "sava", "run")
    processes = [Process(n.name, n.host, n.name, [server, "-c", cluster.file_of(n)]) for n in cluster.nodes]
    processes += [Process(r.name, r.host, r.service, [*sava, r.service, "--monitor", r.monitor]) for r in replicas]
    if (installation := home.load(home.installation))["machine"] == "twin":
        processes.append(Process("twin", replicas[0].host, "", twin_command(home, installation)))
    for host in {process.host for process in processes}:
        here = {f"sava-{process.name}.service": process for process in processes if process.host == host}
        yield Path(host, "sava.target"), TARGET.format(host=host, units=" ".join(here))
        nodes = [unit for unit, process in here.items() if process.command[0] == server]
        for unit, process in here.items():
            yield Path(host, unit), _service(home, cluster, process, after=() if unit in nodes else nodes)


def _service(home: Home, cluster: Cluster, process: Process, after: Sequence[str]) -> str:
    hidden = (home.path / "secrets" / name for name, users in NEEDED_BY.items() if process.identity not in users)
    return SERVICE.format(
        name=process.name,
        after=" ".join(after),
        user=owner_name(),
        environment=_quoted(f"SAVA_HOME={home.path}"),
        command=" ".join(_quoted(word).replace("$", "$$") for word in process.command),
        keys=_quoted(cluster.keys),
        key=_quoted(cluster.key_of(process.identity)) if process.identity else "",
        hidden=" ".join(_quoted(f"-{path}") for path in hidden),
    )


def _quoted(word: object) -> str:
    return json.dumps(str(word), ensure_ascii=False).replace("%", "%%")
