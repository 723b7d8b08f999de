"""NATS, Channel Access and the database."""

from collections.abc import AsyncIterator

from nats.aio.client import Client

from sava.commands.site import Site
from sava.core.ports import Blobs, Reader, Shelf, Signals, Writer
from sava.core.settings import DatabaseSettings
from sava.infra.channel_access import ChannelAccess, ChannelWriter
from sava.infra.database import Postgres, Sqlite
from sava.infra.home import Home
from sava.infra.nats_stores import NatsBlobs, NatsShelf, NatsSignals
from sava.infra.nats_stream import BLOBS, SHELF, unreachable
from sava.projections.published import publish
from sava.projections.views import Views
from sava.wiring.assembly import provides


@provides(Signals)
async def _signals(site: Site) -> AsyncIterator[Signals]:
    yield NatsSignals(await site.port(Client))


@provides(Blobs)
async def _blobs(site: Site) -> AsyncIterator[Blobs]:
    client = await site.port(Client)
    with unreachable(client):
        store = await client.jetstream().object_store(BLOBS)
    yield NatsBlobs(client, store)


@provides(Shelf)
async def _shelf(site: Site) -> AsyncIterator[Shelf]:
    client = await site.port(Client)
    with unreachable(client):
        bucket = await client.jetstream().key_value(SHELF)
    yield NatsShelf(client, bucket)


@provides(Reader)
async def _reader(site: Site) -> AsyncIterator[Reader]:
    home = await site.port(Home)
    channels = ChannelAccess(home.load(home.installation)["epics"])
    try:
        yield channels
    finally:
        channels.close()


@provides(Writer, only_for="controller")
async def _writer(site: Site) -> AsyncIterator[Writer]:
    channels = await site.port(Reader)
    assert isinstance(channels, ChannelAccess)
    yield ChannelWriter(channels)


@provides(Views)
async def _views(site: Site) -> AsyncIterator[Views]:
    url = site.settings[DatabaseSettings].url
    database = Postgres(url, publish) if url else Sqlite((await site.port(Home)).folder("data") / "views.db")
    try:
        yield Views(database, site.log, await site.port(Signals))
    finally:
        database.engine.dispose()
