"""The recorder's store, and the archiver where there is one."""

from collections.abc import AsyncIterator
from pathlib import Path

from sava.commands.site import Site
from sava.core.history import Archive, ArchiverSettings, History, RecorderSettings, Recording
from sava.core.ports import Signals
from sava.infra.histories import FirstThatKnows, Recorded
from sava.infra.home import Home
from sava.infra.sample_store import SampleReader, SampleWriter
from sava.wiring.assembly import provides


async def _store(site: Site) -> Path:
    return (await site.port(Home)).folder("data") / "samples.db"


@provides(Recording, only_for="historian")
async def _recording(site: Site) -> AsyncIterator[Recording]:
    yield SampleWriter(await _store(site), site.settings[RecorderSettings])


@provides(Archive)
async def _archive(site: Site) -> AsyncIterator[Archive]:
    from sava.infra.archiver import Archiver

    async with Archiver.opened(site.settings[ArchiverSettings]) as archiver:
        yield archiver


@provides(History)
async def _history(site: Site) -> AsyncIterator[History]:
    recorded = Recorded(SampleReader(await _store(site)), await site.port(Signals))
    yield FirstThatKnows(await site.port(Archive), recorded) if site.settings[ArchiverSettings].url else recorded
