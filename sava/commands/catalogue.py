"""Changing and searching the catalogue, without holding up the event loop."""

import asyncio
import re
from collections.abc import Sequence
from threading import Lock

from sava.commands.site import Site
from sava.core.catalogue import (
    CATALOGUE,
    LONGEST_TEXT,
    MOST_CHANNELS,
    Catalogue,
    Channel,
    ChannelsImported,
    ChannelsRemoved,
)
from sava.core.events import Origin
from sava.core.facility import FACILITY, About
from sava.core.finding.choice import Choice
from sava.core.finding.index import Index, index_of, is_indexed
from sava.core.finding.search import search
from sava.core.globs import matching
from sava.core.values import Refused

_NAME = re.compile(r"[!-~]{1,120}")
_indexing = Lock()


async def indexed(site: Site) -> Index:
    catalogue, facility = await site.state(CATALOGUE), await site.state(FACILITY)

    def build() -> Index:
        with _indexing:
            return index_of(catalogue, facility).warmed()

    return index_of(catalogue, facility) if is_indexed(catalogue, facility) else await asyncio.to_thread(build)


async def find(site: Site, text: str) -> Choice:
    return search(await indexed(site), text, (await site.state(FACILITY))[About].prefix)


async def add(site: Site, source: str, channels: Sequence[Channel], origin: Origin) -> dict[str, int]:
    """Only what is new enters the log, so importing twice changes nothing."""
    catalogue = await site.state(CATALOGUE)
    added, events = await asyncio.to_thread(_news, catalogue, source, channels)
    for event in events:
        await site.decide(CATALOGUE, lambda _, event=event: event, origin)  # type: ignore[misc]
    return {"added": added, "changed": sum(event.count for event in events) - added}


def _news(catalogue: Catalogue, source: str, channels: Sequence[Channel]) -> tuple[int, list[ChannelsImported]]:
    for channel in channels:
        if not _NAME.fullmatch(channel.name):
            name = repr(channel.name[:130])
            raise Refused(
                "bad_name",
                en=f"{name} is not a channel's name: use up to 120 Latin letters, digits and signs, without spaces.",
                ru=f"{name} — не имя канала: в имени до 120 латинских букв, цифр и знаков, без пробелов.",
            )
    news = catalogue.news(map(_shortened, channels))
    added = sum(channel.name not in catalogue.everything for channel in news)
    if len(catalogue.everything) + added > MOST_CHANNELS:
        raise Refused(
            "too_many",
            en=f"The catalogue holds at most {MOST_CHANNELS} channels.",
            ru=f"В каталоге не больше {MOST_CHANNELS} каналов.",
        )
    return added, list(ChannelsImported.of(source, news))


def _shortened(channel: Channel) -> Channel:
    name, description, units, device, main, keywords = channel
    return Channel(name, description[:LONGEST_TEXT], units[:40], device[:120], main, keywords[:LONGEST_TEXT])


async def remove(site: Site, pattern: str, origin: Origin) -> int:
    catalogue = await site.state(CATALOGUE)
    if count := len(await asyncio.to_thread(lambda: matching(catalogue.everything, pattern))):
        await site.decide(CATALOGUE, lambda _: ChannelsRemoved(pattern=pattern), origin)
    return count
