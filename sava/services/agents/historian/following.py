"""Finding the readbacks that do not follow their setpoints."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.read import read
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Pv, Reading, show
from sava.core.facility import FACILITY
from sava.core.globs import any_of
from sava.core.listing import some_of
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.ports import Reader
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say, table
from sava.core.setpoints import Checks, Pair, pairs
from sava.core.subsystems import Subsystems
from sava.core.units import convert
from sava.core.values import Refused, Text
from sava.services.agents.historian import agent

MOST_PAIRS, SHOWN = 5000, 100
MAGNET_SHARE, OTHER_SHARE = 1e-3, 1e-2  # of the setpoint's range, where no tolerance is given
SECOND_LOOK_S = 1.2


class CheckFollowing(Args):
    """Find the magnets, or other devices, whose readback is not at its setpoint."""

    subsystem: str = Field(default="", description="Such as magnets; by default, all.")
    pvs: tuple[Pv, ...] = Field(default=(), max_length=2 * MOST_PAIRS, description="Only these setpoints or readbacks.")


class Look(NamedTuple):
    setpoint: Reading
    readback: Reading

    @property
    def off(self) -> float | None:
        """In the setpoint's units; None if the two can't be compared."""
        wanted, got = self.setpoint.number, self.readback.number
        if wanted is None or got is None:
            return (
                0
                if self.setpoint.valid and self.readback.valid and self.setpoint.value == self.readback.value
                else None
            )
        if self.setpoint.units and self.readback.units:
            got = convert(got, self.readback.units, self.setpoint.units)
        return None if got is None else got - wanted

    def strays(self, tolerance: float) -> bool:
        states = [one.valid and isinstance(one.value, str) for one in self]
        return self.off is None if all(states) else abs(self.off or 0) > tolerance


async def _look(site: Site, paired: dict[str, Pair], pvs: Sequence[str]) -> dict[str, Look]:
    readings = await read(site, [*pvs, *(paired[pv].readback for pv in pvs)])
    return dict(zip(pvs, map(Look, readings, readings[len(pvs) :]), strict=True))


async def _tolerances(site: Site, paired: dict[str, Pair], looks: dict[str, Look]) -> dict[str, float]:
    is_magnet = any_of((await site.state(FACILITY))[Subsystems].channels.get("magnets", ("*",)))
    rules, largest, tolerances = await site.state(POLICY), defaultdict[str, float](float), {}
    for look in looks.values():
        largest[look.setpoint.units] = max(largest[look.setpoint.units], abs(look.setpoint.number or 0))
    for pv, channel in zip(looks, await (await site.port(Reader)).describe(list(looks), 0.5), strict=True):
        if (tolerance := paired[pv].tolerance) is None:
            rule = None if channel and channel.drive_limits else rules.rule_for(pv)
            low, high = (channel and channel.drive_limits) or ((rule.min or 0, rule.max or 0) if rule else (0, 0))
            share = MAGNET_SHARE if is_magnet(pv) else OTHER_SHARE
            tolerance = share * (high - low or largest[looks[pv].setpoint.units])
        tolerances[pv] = tolerance
    return tolerances


async def _chosen(args: CheckFollowing, site: Site) -> dict[str, Pair]:
    facility, catalogue = await site.state(FACILITY), await site.state(CATALOGUE)
    paired = await asyncio.to_thread(pairs, catalogue, await site.state(POLICY), facility[Checks])
    # A facility that has not said which channels are magnets has all of its pairs checked.
    inside, named = any_of(facility[Subsystems].channels.get(args.subsystem, ("*",))), set(args.pvs)
    paired = {pv: pair for pv, pair in paired.items() if inside(pv) and (not named or named & {pv, pair.readback})}
    if not paired:
        raise Refused(
            "no_readbacks",
            en="No readback is known for these setpoints. Pair them in the facility file: `readbacks` under [checks].",
            ru="Для этих уставок не известны каналы измерения. Задайте пары в файле установки: `readbacks` в [checks].",
        )
    if len(paired) > MOST_PAIRS:
        en, ru = f"That is over {MOST_PAIRS} setpoints: name fewer.", f"Уставок больше {MOST_PAIRS}: назовите часть."
        raise Refused("too_many", en=en, ru=ru)
    return paired


@agent.tool(
    Role.OBSERVER, Text(en="Which magnets aren't following their setpoints?", ru="Какие магниты не держат уставку?")
)
async def check_following(args: CheckFollowing, call: Call) -> Reply:
    site, lang = call.site, call.lang
    paired = await _chosen(args, site)
    looks = await _look(site, paired, list(paired))
    tolerances = await _tolerances(site, paired, looks)
    if suspects := [pv for pv, look in looks.items() if look.strays(tolerances[pv])]:
        await asyncio.sleep(SECOND_LOOK_S)  # a readback may only have been on its way
        looks |= await _look(site, paired, suspects)
    strays = [pv for pv in suspects if looks[pv].strays(tolerances[pv])]
    unjudged = [pv for pv, look in looks.items() if look.off is None and pv not in strays]
    checked, blocks = len(looks) - len(unjudged), list[Block]()
    if strays:
        header = call.t("Channel|Setpoint|Readback|Tolerance", "Канал|Уставка|Измерено|Допуск").split("|")
        rows = (
            (pv, *(one.show(lang) for one in looks[pv]), show(tolerances[pv], digits=3) if looks[pv].off else "")
            for pv in strays[:SHOWN]
        )
        blocks += [
            call.t(f"Not following: {len(strays)} of {checked}.", f"Не держат уставку: {len(strays)} из {checked}."),
            table(header, rows),
        ]
    elif checked:
        blocks.append(
            call.t(
                f"All {checked} readbacks follow their setpoints.",
                f"Все уставки отрабатываются (проверено: {checked}).",
            )
        )
    if args.pvs:
        names = some_of(list(dict.fromkeys(map((await site.state(CATALOGUE)).label, looks))))
        blocks.append(call.t(f"Looked at: {names}.", f"Проверялись: {names}."))
    if unjudged:
        names = some_of([f"{pv} ({' / '.join(one.show(lang) for one in looks[pv])})" for pv in unjudged])
        blocks.append(call.t(f"Could not be checked: {names}.", f"Не удалось проверить: {names}."))
    readings = tuple(one for pv in strays[:SHOWN] for one in looks[pv])
    data = {"checked": checked, "not_following": strays, "unchecked": unjudged}
    return say(*blocks, readings=readings, pvs=tuple(reading.pv for reading in readings), data=data)
