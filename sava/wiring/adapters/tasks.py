"""The keys of the lead and of the groups' agents, and checking the entries that they cite."""

from collections.abc import AsyncIterator

from sava.commands.site import Site
from sava.core.tasks.contract import LogbookNumbers
from sava.core.tasks.keys import Keyring
from sava.projections import logbook
from sava.projections.views import Views
from sava.wiring.assembly import provides


@provides(Keyring)
async def _keyring(site: Site) -> AsyncIterator[Keyring]:
    from sava.infra.keyring import FolderKeyring, key_folder

    yield FolderKeyring(key_folder(site.home))


class _InViews:
    def __init__(self, views: Views) -> None:
        self._views = views

    async def among(self, numbers: list[int]) -> list[int]:
        cited = logbook.entries.c.number.in_(numbers)
        return [entry.number for entry in await self._views.query(lambda connection: logbook.find(connection, cited))]


@provides(LogbookNumbers)
async def _logbook_numbers(site: Site) -> AsyncIterator[LogbookNumbers]:
    yield _InViews(await site.port(Views))
