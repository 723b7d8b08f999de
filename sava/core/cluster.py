"""Which processes a cluster has, and where they run."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple, Self

from pydantic import Field, StringConstraints, model_validator

from sava.core.config import Setting
from sava.core.rights import GATEWAY
from sava.core.values import Refused

HOST = r"[A-Za-z0-9][A-Za-z0-9.-]{0,200}"
ROUTE_PORT_ABOVE = 2000  # as 6222 is above 4222


class Node(NamedTuple):
    name: str
    host: str
    port: int

    @property
    def route(self) -> str:
        return f"{self.host}:{self.port + ROUTE_PORT_ABOVE}"


class Replica(NamedTuple):
    service: str
    name: str
    host: str
    monitor: str  # the address of its metrics and health checks


class ClusterSettings(Setting):
    key = "cluster"
    nats: tuple[Annotated[str, StringConstraints(pattern=rf"^{HOST}:[0-9]{{1,5}}$")], ...] = Field(
        default=(), description="HOST:PORT of three NATS nodes; none for one process with its own server."
    )
    hosts: tuple[Annotated[str, StringConstraints(pattern=f"^{HOST}$")], ...] = Field(
        default=("127.0.0.1",), min_length=1, max_length=9, description="Each runs one replica of every service."
    )
    replicas: dict[str, Annotated[int, Field(ge=1, le=9)]] = Field(
        default={}, description="Another number of replicas for some services; they are dealt out to the hosts."
    )
    first_port: int = Field(default=9400, ge=1024, le=64000, description="Metrics and health checks, a port each.")

    @model_validator(mode="after")
    def _three_nodes(self) -> Self:
        if self.nats and not len(self.nats) == len(set(self.nats)) == 3:
            raise ValueError("nats takes three different addresses")
        if not all(0 < node.port < 2**16 - ROUTE_PORT_ABOVE for node in self.nodes):
            raise ValueError(f"a port in nats must be from 1 to {2**16 - ROUTE_PORT_ABOVE - 1}")
        return self

    @property
    def nodes(self) -> list[Node]:
        addresses = (address.split(":") for address in self.nats)
        return [Node(f"nats-{number}", host, int(port)) for number, (host, port) in enumerate(addresses, 1)]

    def plan(self, agents: Iterable[str]) -> list[Replica]:
        services, planned = [GATEWAY, *sorted(agents)], list[Replica]()
        if unknown := ", ".join(self.replicas.keys() - services):
            known = ", ".join(services)
            raise Refused(
                "bad_file",
                en=f"[cluster] replicas names {unknown}, but the services are: {known}.",
                ru=f"В [cluster] replicas указано {unknown}, а службы такие: {known}.",
            )
        for service in services:
            for index in range(self.replicas.get(service, len(self.hosts))):
                host = self.hosts[index % len(self.hosts)]
                monitor = f"{host}:{self.first_port + len(planned)}"
                planned.append(Replica(service, f"{service}-{index + 1}", host, monitor))
        return planned
