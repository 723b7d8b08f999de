"""The keys of the lead and of the groups' agents."""

from collections.abc import AsyncIterator

from sava.commands.site import Site
from sava.core.tasks.keys import Keyring
from sava.wiring.assembly import provides


@provides(Keyring)
async def _keyring(site: Site) -> AsyncIterator[Keyring]:
    from sava.infra.keyring import FolderKeyring, key_folder

    yield FolderKeyring(key_folder(site.home))
