"""Reading the machine for a person: within the policy, and never in the middle of a run that moves it."""

from collections.abc import Sequence

from sava.commands.site import Site
from sava.core.channels import Reading
from sava.core.policy import POLICY
from sava.core.ports import Reader
from sava.core.runs import MACHINE
from sava.core.settings import ControlSettings


async def read(site: Site, pvs: Sequence[str]) -> list[Reading]:
    (await site.state(POLICY)).require_readable(*pvs)
    running = (await site.state(MACHINE)).running
    busy = set(running.started.event.touches) if running else set()
    reader = await site.port(Reader)
    free = await reader.read([pv for pv in pvs if pv not in busy], site.settings[ControlSettings].read_timeout_s)
    answers = iter(free)
    return [Reading(pv=pv, flaw="busy") if pv in busy else next(answers) for pv in pvs]
