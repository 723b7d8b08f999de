"""Three NATS nodes with TLS: their keys and configuration, and connecting to them."""

import json
import logging
import ssl
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from nats.aio.client import Client

from sava.core.cluster import ClusterSettings, Node
from sava.core.values import Failed
from sava.infra.home import Home
from sava.infra.nats_rights import ADMIN, users
from sava.infra.nats_server import storage
from sava.infra.nats_stream import connected, inbox_of

# nats-py's TLS connections make asyncio say this as they close, and it means nothing.
logging.getLogger("asyncio").addFilter(lambda record: "eof_received()" not in str(record.msg))


class Cluster:
    def __init__(self, home: Home, settings: ClusterSettings) -> None:
        self._home, self.nodes = home, settings.nodes
        self.files, self.keys = home.path / "cluster", home.path / "secrets/cluster"

    def key_of(self, name: str) -> Path:
        return self.keys / f"{name}.pem"

    def file_of(self, node: Node) -> Path:
        return self.files / f"{node.name}.conf"

    def issue_keys(self, services: Collection[str]) -> None:
        from sava.infra.certificates import Authority

        self._home.folder("secrets")
        self._home.folder("secrets/cluster")
        # With one authority, a service's certificate would let it join as a node, which has no limits.
        nodes, clients = (Authority(self.key_of(f"{kind}-authority")) for kind in ("nodes", "clients"))
        (self.files / "nodes.crt").write_text(nodes.public)
        (self.files / "clients.crt").write_text(clients.public)
        for node in self.nodes:
            nodes.issue(self.key_of(node.name), node.host)
        for name in (ADMIN, *services):
            clients.issue(self.key_of(name))

    def configuration(self, node: Node, services: Collection[str]) -> str:
        tls = {"cert_file": str(self.key_of(node.name)), "key_file": str(self.key_of(node.name)), "timeout": 10}
        settings = storage(self._home.path / "data" / node.name) | {
            "server_name": node.name,
            "listen": f"{node.host}:{node.port}",
            "ping_interval": "5s",  # a frozen replica stops getting its share of the work
            "tls": tls | {"ca_file": str(self.files / "clients.crt"), "verify_and_map": True},
            "cluster": {
                "name": "sava",
                "listen": node.route,
                "routes": [f"nats-route://{other.route}" for other in self.nodes if other != node],
                "no_advertise": True,
                "tls": tls | {"ca_file": str(self.files / "nodes.crt")},
            },
            "authorization": {"timeout": 15, "users": users(services)},
        }
        return json.dumps(settings, indent=2, ensure_ascii=False)

    def connected(self, user: str) -> AbstractAsyncContextManager[Client]:
        if not (self.key_of(user).exists() and (self.files / "nodes.crt").exists()):
            raise Failed(
                "no_key",
                en=f"The {user} has no certificate in {self.keys}: run `sava cluster generate`.",
                ru=f"Для {user} нет сертификата в {self.keys}: выполните `sava cluster generate`.",
            )
        tls = ssl.create_default_context(cafile=self.files / "nodes.crt")
        tls.load_cert_chain(self.key_of(user))
        urls = [f"tls://{node.host}:{node.port}" for node in self.nodes]
        # A host that loses power closes no connection, so only unanswered pings show that it is gone.
        return connected(urls, tls=tls, inbox_prefix=inbox_of(user), ping_interval=1, max_outstanding_pings=4)
