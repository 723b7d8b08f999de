"""The sealing key."""

from collections.abc import AsyncIterator

from sava.commands.site import Site
from sava.core.seals import Notary
from sava.infra.home import Home
from sava.infra.notary import FileNotary
from sava.wiring.assembly import provides


@provides(Notary)
async def _notary(site: Site) -> AsyncIterator[Notary]:
    yield FileNotary(await site.port(Home))
