"""Who may open a stored file. Every role but `knowledge` may open them all, as it may read the whole log."""

from sava.commands.room import require_room
from sava.commands.site import Site
from sava.core.people import Role
from sava.core.ports import Blobs, Shelf
from sava.core.reply import File
from sava.core.talk import TALKS, Talk
from sava.core.values import digest


def _key(sha256: str, name: str | None) -> str:
    return f"file.{sha256}.{digest(name) if name else 'all'}"


async def store(site: Site, content: bytes, for_name: str | None) -> str:
    """Keep a file that this person may open whatever their role; with None, a document that everyone may."""
    await require_room(site)
    sha256 = await (await site.port(Blobs)).put(content)
    await (await site.port(Shelf)).put(_key(sha256, for_name), b"1")
    return sha256


async def may_open(site: Site, sha256: str, name: str, role: Role) -> bool:
    if role.includes(Role.OBSERVER):
        return True
    shelf, talk = await site.port(Shelf), (await site.state(TALKS)).get(name) or Talk()
    blocks = (block for exchange in talk.exchanges if exchange.reply for block in exchange.reply.blocks)
    if any(isinstance(block, File) and block.sha256 == sha256 for block in blocks):
        return True
    return bool(await shelf.get(_key(sha256, name)) or await shelf.get(_key(sha256, None)))
