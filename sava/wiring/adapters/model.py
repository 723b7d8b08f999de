"""The language model. Its client takes a second to import, so that waits for the first use."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from sava.commands.site import Site
from sava.core.model import Model, ModelSettings
from sava.wiring.assembly import provides

if TYPE_CHECKING:
    from sava.infra.model_server import ModelServer


@provides(Model)
async def _model(site: Site) -> AsyncIterator[Model]:
    def load() -> "ModelServer":
        from sava.infra.model_server import ModelServer

        return ModelServer(site.settings[ModelSettings])

    server = await asyncio.to_thread(load)
    try:
        yield server
    finally:
        await server.close()
