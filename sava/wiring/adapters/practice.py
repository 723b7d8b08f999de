"""Private twins for practice."""

import json
import shutil
from collections.abc import AsyncIterator

from nats.aio.client import Client

from sava.commands.site import Site
from sava.core.config import Setting
from sava.core.document_settings import EmbeddingSettings
from sava.core.model import ModelSettings
from sava.core.practice import Rooms
from sava.infra.rooms import ChildRooms
from sava.wiring.assembly import provides

# A room gets these settings and no others, so it knows of no database, archiver, logbook or messenger.
SHARED: tuple[type[Setting], ...] = (ModelSettings, EmbeddingSettings)


@provides(Rooms)
async def _rooms(site: Site) -> AsyncIterator[Rooms]:
    folder = site.home / "practice"
    if site.alone:  # what a crash left
        shutil.rmtree(folder, ignore_errors=True)
    settings = "\n".join(
        f"{kind.key}.{key} = {json.dumps(value, ensure_ascii=False)}"
        for kind in SHARED
        for key, value in site.settings[kind].model_dump(exclude_unset=True).items()
    )
    rooms = ChildRooms(await site.port(Client), folder, "sava.wiring.room", settings)
    try:
        yield rooms
    finally:
        await rooms.close_own()
