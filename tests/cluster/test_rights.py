"""The generated rights, as three real nodes enforce them."""

import asyncio
import json
import ssl
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import nats
import pytest

from sava.core.envelope import EnvelopeRejected
from sava.core.events import SYSTEM, BrokenLog, Stored, encode
from sava.core.rights import genuine
from tests.support.cluster import Cluster, cluster_settings

API = "$JS.API"


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("home"), settings=cluster_settings("postgresql://127.0.0.1/unused"))
    try:
        cluster.start_nats()
        assert cluster.json("cluster", "init") == cluster.json("cluster", "init") == {"events": 0}
        yield cluster
    finally:
        cluster.down()


@asynccontextmanager
async def trying(nodes, user):
    """Gives a function that tells whether the server let a message through."""
    async with nodes.connected(user) as client:

        async def allowed(subject, body=b"{}"):
            before = client.last_error
            await client.publish(subject, body, reply=client.new_inbox())
            for _ in range(2):  # the first ping can overtake the message
                await client.flush()
            return client.last_error is before

        yield allowed


def everyone(registry):
    return ["admin", "gateway", *registry.agents]


async def test_only_its_owner_records_a_reserved_event(nodes, registry):
    owners = {
        "sava.log.consent.x": "gateway",
        "sava.log.policy": "gateway",
        "sava.log.people": "gateway",
        "$KV.shelf.pass.x": "gateway",
        "sava.log.machine": "controller",
        "sava.log.seal": "sealer",
        f"{API}.CONSUMER.DELETE.SAVA.controller": "controller",
        "sava.live.consent.x": None,
        "sava.deliver.controller": None,
    }
    for user in everyone(registry):
        async with trying(nodes, user) as allowed:
            assert {subject for subject in owners if await allowed(subject)} == {s for s in owners if owners[s] == user}
            assert await allowed("sava.log.brand-new.x") == (user != "admin")


async def test_nobody_can_alter_purge_or_delete_the_log(nodes, registry):
    async with nodes.connected("gateway") as client:
        js = client.jetstream(timeout=30)
        await js.publish("sava.log.note.x", b"{}")
        before = await js.stream_info("SAVA")
        for user in everyone(registry):
            async with trying(nodes, user) as allowed:
                for verb in ("UPDATE", "DELETE", "PURGE", "MSG.DELETE", "PEER.REMOVE"):
                    assert not await allowed(
                        f"{API}.STREAM.{verb}.SAVA", json.dumps({"name": "SAVA", "seq": 1}).encode()
                    )
        with pytest.raises(nats.js.errors.APIError, match="rollup"):
            await js.publish("sava.log.note.x", b"{}", headers={"Nats-Rollup": "all"})
        after = await js.stream_info("SAVA")
    assert (after.config, after.state.messages, after.config.num_replicas) == (before.config, before.state.messages, 3)


@pytest.mark.parametrize("certificate", [None, "nats-2"])
async def test_a_client_needs_a_services_certificate(nodes, certificate):
    tls = ssl.create_default_context(cafile=nodes.home / "cluster/nodes.crt")
    if certificate:
        tls.load_cert_chain(nodes.home / f"secrets/cluster/{certificate}.pem")
    address = json.loads((nodes.home / "cluster/nats-1.conf").read_text())["listen"]
    with pytest.raises((nats.errors.Error, OSError)):
        await asyncio.wait_for(nats.connect(f"tls://{address}", tls=tls, allow_reconnect=False), 60)


def test_a_reserved_event_counts_only_on_its_own_subject():
    body = encode(event := EnvelopeRejected(id="x", via="web"), SYSTEM, "id", datetime.now(UTC))
    assert genuine(Stored(1, "consent.x", body)).event == event
    with pytest.raises(BrokenLog, match="claims to be EnvelopeRejected"):
        genuine(Stored(1, "call.controller.x", body))
