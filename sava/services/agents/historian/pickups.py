"""Checking the pickups, and the orbit against a saved one."""

import asyncio
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from sava.commands.calls import Call
from sava.commands.read import read
from sava.commands.site import Site
from sava.commands.snapshots import load_snapshot
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Reading
from sava.core.checks import Health, judge_pickups
from sava.core.deciders import require_free
from sava.core.facility import FACILITY, About, Line, Orbit, Plane
from sava.core.listing import some_of
from sava.core.orbit import orbit_plot, rms, small
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say, table
from sava.core.runs import MACHINE
from sava.core.setpoints import Checks
from sava.core.snapshots import Name, as_number
from sava.core.values import Refused, Text
from sava.services.agents.historian import agent

FEWEST_ROUNDS, MOST_ROUNDS, WATCH_S = 4, 16, 8


class OrbitArgs(Args):
    lines: tuple[str, ...] = Field(default=(), description="By default, all.")
    planes: tuple[Plane, ...] = Field(default=("x", "y"), min_length=1)


class CheckPickups(OrbitArgs):
    """Watch the pickups for a few seconds, and name those that are dead, frozen or noisy."""


class CompareOrbit(OrbitArgs):
    """Compare the orbit with the one in a snapshot."""

    reference: Name | None = Field(default=None, description="A snapshot's name or number; by default the latest.")


async def _planes(args: OrbitArgs, site: Site) -> list[tuple[Line, Plane, list[str]]]:
    known, readable = (await site.state(FACILITY))[Orbit].lines, (await site.state(POLICY)).readable
    if not known or set(args.lines) - set(known):
        names = ", ".join(known) or "—"
        raise Refused(
            "no_line",
            en=f"The lines that the facility file describes under [orbit]: {names}.",
            ru=f"Участки, описанные в [orbit] файла установки: {names}.",
        )
    planes = [(known[name], plane) for name in args.lines or known for plane in args.planes]
    return [(line, plane, list(filter(readable, line.optics(plane).pickups))) for line, plane in planes]


async def _watch(site: Site, pvs: Sequence[str], period_s: float) -> list[list[Reading]]:
    """Fresh reads, since a monitor falls silent exactly when a value sticks."""
    rounds = [await read(site, pvs)]
    live = [reading.pv for reading in rounds[0] if reading.flaw != "no_answer"]
    for _ in range(int(np.clip(WATCH_S / period_s, FEWEST_ROUNDS, MOST_ROUNDS)) - 1):
        await asyncio.sleep(period_s)
        fresh = {reading.pv: reading for reading in await read(site, live)}
        rounds.append([fresh.get(reading.pv, reading) for reading in rounds[-1]])
        live = [pv for pv in live if fresh[pv].flaw != "no_answer"]
    if any(reading.flaw == "busy" for readings in rounds for reading in readings):
        require_free(await site.state(MACHINE), None)
    return rounds


@agent.tool(
    Role.OBSERVER, Text(en="Which pickups are frozen or noisy?", ru="Какие пикапы зависли или шумят?"), deadline_s=90
)
async def check_pickups(args: CheckPickups, call: Call) -> Reply:
    site, lang = call.site, call.lang
    factor = (await site.state(FACILITY))[Checks].noisy_factor
    watched = await asyncio.gather(*(_watch(site, pvs, line.period_s) for line, _, pvs in await _planes(args, site)))
    verdicts = [health for rounds in watched for health in judge_pickups(rounds, factor)]
    # Of each pickup, a flawed reading if it gave any.
    seen = {
        one.pv: one for one in sorted((r for rounds in watched for rs in rounds for r in rs), key=lambda r: not r.valid)
    }

    def why(health: Health) -> str:
        shown = seen[health.pv].show(lang)
        if health.state == "noisy":
            own, usual = (
                small(scatter or 0, seen[health.pv].units, lang) for scatter in (health.scatter, health.usual)
            )
            return call.t(f"noisy: {own} rms, the others {usual}", f"шумит: СКО {own}, у остальных {usual}")
        return call.t(f"frozen at {shown}", f"завис на {shown}") if health.state == "frozen" else shown

    bad, count = [health for health in verdicts if health.state != "ok"], len(verdicts)
    blocks: list[Block] = [
        call.t(
            f"None of {count} pickup channels is dead, frozen or noisy.",
            f"Неисправных, зависших и шумящих пикапов нет (каналов: {count}).",
        )
    ]
    if bad:
        blocks = [
            call.t(
                f"Suspect pickup channels: {len(bad)} of {count}.",
                f"Подозрительных каналов пикапов: {len(bad)} из {count}.",
            )
        ]
        blocks.append(table((), ((health.pv, why(health)) for health in bad)))
    if len(bad) == count > 1:
        blocks.append(call.t("That is all of them: is there beam?", "Это все каналы: есть ли пучок?"))
    data = {state: [health.pv for health in bad if health.state == state] for state in ("dead", "frozen", "noisy")}
    pvs = tuple(health.pv for health in bad)
    return say(*blocks, readings=tuple(seen[pv] for pv in pvs), pvs=pvs, data=data)


@agent.tool(Role.OBSERVER, Text(en="Compare the orbit with the reference", ru="Сравни орбиту с опорной"))
async def compare_orbit(args: CompareOrbit, call: Call) -> Reply:
    site, lang = call.site, call.lang
    record, saved = await load_snapshot(site, args.reference, with_orbit=True)
    name, when = record.event.name, (await site.state(FACILITY))[About].clock(record.at)
    label, rows, plots, missing, shown, data = (await site.state(CATALOGUE)).label, [], [], [], [], []
    then = {
        pv: value
        for pv, one in saved.items()
        if isinstance(value := as_number(one.value), int | float) and np.isfinite(value)
    }
    for line, plane, pvs in await _planes(args, site):
        if then.keys().isdisjoint(pvs):
            continue
        shown += (readings := await read(site, pvs))
        moved = {r.pv: r.number - then[r.pv] for r in readings if r.number is not None and r.pv in then}
        missing += [
            f"{r.pv} ({r.show(lang) if r.pv in then else call.t('not saved', 'не сохранён')})"
            for r in readings
            if r.pv not in moved
        ]
        if moved:
            title, worst = f"{line.title(lang)}, {plane}", max(moved, key=lambda pv: abs(moved[pv]))
            units, spread = readings[pvs.index(worst)].units, rms(np.array(list(moved.values())))
            rows.append((title, small(spread, units, lang), f"{label(worst)}, {small(moved[worst], units, lang)}"))
            orbits: dict[str, Sequence[float | None]] = {
                call.t(f"now − {name}", f"сейчас − {name}"): [moved.get(pv) for pv in pvs]
            }
            plots.append(orbit_plot(title, list(map(label, pvs)), units, orbits))
            data.append({"line": line.title.en, "plane": plane, "rms": spread, "units": units, "differences": moved})
    if not shown:
        raise Refused("no_orbit", en=f"“{name}” holds no such orbit.", ru=f"В снимке «{name}» нет такой орбиты.")
    blocks: list[Block] = [call.t(f"The orbit against “{name}” of {when}:", f"Орбита относительно «{name}» от {when}:")]
    if rows:
        blocks.append(table(call.t("|Rms|Largest", "|СКО|Наибольшее").split("|"), rows))
    if missing:
        blocks.append(call.t(f"Left out: {some_of(missing)}.", f"Не учтены: {some_of(missing)}."))
    return say(*blocks, *plots, readings=tuple(shown), data={"reference": name, "planes": data})
