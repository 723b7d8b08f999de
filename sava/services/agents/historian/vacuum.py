"""Finding the worst vacuum."""

import asyncio

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.read import read
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Pv
from sava.core.checks import worst_first
from sava.core.facility import FACILITY
from sava.core.listing import some_of
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say, table
from sava.core.setpoints import Checks, gauges_of
from sava.core.values import Refused, Text
from sava.services.agents.historian import agent

MOST_GAUGES, SHOWN = 5000, 5


class CheckVacuum(Args):
    """Rank the vacuum gauges, worst first."""

    pvs: tuple[Pv, ...] = Field(default=(), max_length=MOST_GAUGES, description="By default, all gauges.")


@agent.tool(Role.OBSERVER, Text(en="Worst vacuum right now?", ru="Где сейчас худший вакуум?"))
async def check_vacuum(args: CheckVacuum, call: Call) -> Reply:
    site = call.site
    catalogue, checks = await site.state(CATALOGUE), (await site.state(FACILITY))[Checks]
    pvs = list(args.pvs)
    if not pvs:
        found = await asyncio.to_thread(gauges_of, catalogue, checks)
        pvs = list(filter((await site.state(POLICY)).readable, found))
    if not 0 < len(pvs) <= MOST_GAUGES:
        raise Refused(
            "no_gauges",
            en=f"Gauges found: {len(pvs)}. Name 1 to {MOST_GAUGES} in the facility file, as `vacuum` under [checks].",
            ru=f"Найдено датчиков: {len(pvs)}. Укажите от 1 до {MOST_GAUGES} в файле установки: `vacuum` в [checks].",
        )
    readings = await read(site, pvs)
    ranked, blocks = worst_first(readings), list[Block]()
    shown = [reading for place, reading in enumerate(ranked) if place < SHOWN or reading.severity][:100]
    if ranked:
        worst, count = f"{ranked[0].pv}, {ranked[0].show(call.lang)}", len(ranked)
        blocks.append(
            call.t(f"Worst vacuum of {count} gauges: {worst}.", f"Худший вакуум (датчиков: {count}): {worst}.")
        )
        blocks.append(table((), ((reading.pv, reading.show(call.lang)) for reading in shown)))
    compared = {reading.pv for reading in ranked}
    if unranked := [reading for reading in readings if reading.pv not in compared]:
        names = some_of([f"{reading.pv} ({reading.show(call.lang)})" for reading in unranked])
        blocks.append(call.t(f"Not ranked, and may be worse: {names}.", f"Не учтены и могут быть хуже: {names}."))
    data = {"ranked": [reading.pv for reading in ranked], "unranked": [reading.pv for reading in unranked]}
    return say(*blocks, readings=(*shown, *unranked[:100]), pvs=tuple(data["ranked"][:1]), data=data)
