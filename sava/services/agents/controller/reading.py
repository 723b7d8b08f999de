"""Reading channels now."""

from typing import Literal

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.read import read
from sava.core.catalogue import CATALOGUE, Catalogue
from sava.core.channels import Pv, Reading
from sava.core.facility import FACILITY, Orbit
from sava.core.orbit import orbit_plot, small
from sava.core.people import Role
from sava.core.procedures import MOST_READ
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say, table
from sava.core.runs import MACHINE
from sava.core.values import Text
from sava.services.agents.controller import agent

Extreme = Literal["highest", "lowest"]


class GetPV(Args):
    """Read channels now: value, units, timestamp and validity."""

    pvs: tuple[Pv, ...] = Field(min_length=1, max_length=MOST_READ)
    first: Extreme | None = Field(default=None, description="Sorts by value, to find the highest or the lowest.")


@agent.tool(Role.OBSERVER, Text(en="Check the orbit in x", ru="Проверь орбиту по x"))
async def get_pv(args: GetPV, call: Call) -> Reply:
    site, pvs = call.site, tuple(dict.fromkeys(args.pvs))
    running = (await site.state(MACHINE)).running
    readings, catalogue = await read(site, pvs), await site.state(CATALOGUE)
    if args.first and (ranked := _ranked(readings, args.first)):
        top = f"{ranked[0].pv} = {ranked[0].show(call.lang)}"
        en, ru = ("Highest", "Наибольшее") if args.first == "highest" else ("Lowest", "Наименьшее")
        blocks: list[Block] = [call.t(f"{en} of {len(ranked)}: {top}", f"{ru} из {len(ranked)}: {top}")]
        blocks.append(table((), ((reading.pv, reading.show(call.lang)) for reading in ranked)))
    elif len(readings) == 1:
        blocks = [_one(readings[0], catalogue, call)]
    else:
        count = call.t(f"Channels: {len(readings)}", f"Каналов: {len(readings)}")
        values = table((), ((reading.pv, reading.show(call.lang)) for reading in readings))
        blocks = [count, values, *await _orbits(readings, catalogue, call)]
    if running and any(reading.flaw == "busy" for reading in readings):
        what, who = running.started.event.purpose(call.lang), running.started.actor
        blocks.append(call.t(f"Equipment busy: {what} ({who}).", f"Оборудование занято: {what} ({who})."))
    return say(*blocks, readings=tuple(readings), pvs=pvs)


def _ranked(readings: list[Reading], first: Extreme) -> list[Reading]:
    """Those with no number come last. Values in different units can't be ranked."""
    numbers = [reading for reading in readings if reading.number is not None]
    if len({reading.units for reading in numbers}) != 1:
        return []
    numbers.sort(key=lambda reading: reading.number or 0, reverse=first == "highest")
    return [*numbers, *(reading for reading in readings if reading.number is None)]


def _one(reading: Reading, catalogue: Catalogue, call: Call) -> str:
    pv = reading.pv
    if reading.flaw != "no_answer":
        return f"{pv} = {reading.show(call.lang)}" if reading.value is not None else f"{pv}: {reading.show(call.lang)}"
    if catalogue.channels and pv not in catalogue.channels:
        return call.t(f"{pv} is not in the catalogue, and did not answer.", f"{pv} нет в каталоге, и он не ответил.")
    return call.t(f"{pv} did not answer: is its IOC running?", f"{pv} не ответил: работает ли его IOC?")


async def _orbits(readings: list[Reading], catalogue: Catalogue, call: Call) -> list[Block]:
    """Wherever the readings hold several pickups of one plane, name the largest offset and draw them."""
    by_pv, blocks = {reading.pv: reading for reading in readings}, list[Block]()
    for line in (await call.site.state(FACILITY))[Orbit].lines.values():
        for plane, optics in (("x", line.x), ("y", line.y)):
            orbit = [by_pv[pv] for pv in optics.pickups if pv in by_pv]
            if len(valid := [reading for reading in orbit if reading.number is not None]) < 2:
                continue
            worst = max(valid, key=lambda reading: abs(reading.number or 0))
            offset = f"{catalogue.label(worst.pv)}, {small(worst.number or 0, worst.units, call.lang)}"
            labels, title = [catalogue.label(reading.pv) for reading in orbit], f"{line.title(call.lang)}, {plane}"
            blocks += [
                call.t(f"Largest offset in {plane}: {offset}.", f"Наибольшее отклонение по {plane}: {offset}."),
                orbit_plot(title, labels, worst.units, {plane: [reading.number for reading in orbit]}),
            ]
    return blocks
