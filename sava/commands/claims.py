"""Holding on to delivered events while they are worked on."""

import asyncio
from collections.abc import Mapping

from sava.core.ports import Delivery


async def keep_claims(working: Mapping[int, Delivery]) -> None:
    """While this process lives, its events go to nobody else; when it dies, they do within seconds."""
    while True:
        await asyncio.sleep(0.7)
        for delivery in list(working.values()):
            await delivery.still_working()
