"""`sava` with two more tools: one that breaks while a file exists, and one slower than the acknowledgement wait."""

import asyncio
import sys

from sava.__main__ import main
from sava.core.people import Role
from sava.core.ports import Writer
from sava.core.registry import Args
from sava.core.reply import say
from sava.services.agent import Agent

agent = Agent("flaky")


class Brittle(Args):
    pass


class Slow(Args):
    pass


@agent.tool(Role.OBSERVER, deadline_s=15)
async def brittle(args: Brittle, call):
    with (call.site.home / "tries").open("a") as tries:
        tries.write("x")
    if (call.site.home / "broken").exists():
        await call.site.port(Writer)  # only the controller may
    return say("mended")


@agent.tool(Role.OBSERVER)
async def slow(args: Slow, call):
    with (call.site.home / "slow").open("a") as tries:
        tries.write("x")
    await asyncio.sleep(5)
    return say("at last")


sys.exit(main())
