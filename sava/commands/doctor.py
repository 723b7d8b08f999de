"""Checking each configured service, and saying what to fix."""

import asyncio
from collections.abc import Awaitable, Callable

from sava.commands.site import Site
from sava.core.values import Trouble, Value

# Returns what it found, or None if its service is not configured. Raises `Failed` with what to fix.
Check = Callable[[Site], Awaitable[str | None]]
CHECKS: dict[str, Check] = {}
PATIENCE_S = 30


class Finding(Value):
    name: str
    ok: bool
    text: str


def check(name: str) -> Callable[[Check], Check]:
    return lambda function: CHECKS.setdefault(name, function)


async def examine(site: Site) -> list[Finding]:
    async def run(name: str) -> Finding | None:
        try:
            text = await asyncio.wait_for(CHECKS[name](site), PATIENCE_S)
        except Trouble as trouble:
            return Finding(name=name, ok=False, text=trouble.problem.en)
        except TimeoutError:
            return Finding(name=name, ok=False, text=f"No answer in {PATIENCE_S} s: check its address and its load.")
        return None if text is None else Finding(name=name, ok=True, text=text)

    return [finding for finding in await asyncio.gather(*map(run, sorted(CHECKS))) if finding]
