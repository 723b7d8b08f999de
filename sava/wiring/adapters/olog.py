"""Phoebus Olog."""

from collections.abc import AsyncIterator

from sava.commands.site import Site
from sava.core.olog import Olog, OlogSettings
from sava.wiring.assembly import provides


@provides(Olog)
async def _olog(site: Site) -> AsyncIterator[Olog]:
    from sava.infra.olog import OlogClient

    async with OlogClient.opened(site.settings[OlogSettings]) as olog:
        yield olog
