"""Saving, importing and listing snapshots."""

import asyncio

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.read import read
from sava.commands.snapshots import keep_snapshot
from sava.core.burt import read_burt
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Pv
from sava.core.deciders import require_free
from sava.core.facility import FACILITY, About, Orbit
from sava.core.globs import any_of
from sava.core.listing import some_of
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.ports import Blobs
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say, table
from sava.core.runs import MACHINE, MachineEvent
from sava.core.setpoints import Checks, setpoints
from sava.core.snapshots import MOST_SAVED, SNAPSHOTS, Name, Saved
from sava.core.subsystems import Subsystems
from sava.core.values import Failed, Refused, Text
from sava.services.agents.controller import agent
from sava.services.agents.controller.arguments import Label

LISTED = 50


class SaveSnapshot(Args):
    """Save the setpoints and the orbit under a name. It changes nothing on the machine."""

    name: Name | None = Field(default=None, description="By default, the date and time.")
    pvs: tuple[Pv, ...] = Field(default=(), max_length=MOST_SAVED, description="Only these channels.")
    subsystem: Label = Field(default="", description="Only this subsystem, such as magnets.")


class ImportSnapshot(Args):
    """Keep a BURT .snap file from the object store as a snapshot."""

    snapshot: Name = Field(description="The name to keep it under.")
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    source: str = Field(max_length=300)


class ListSnapshots(Args):
    """List the saved snapshots."""


@agent.tool(Role.OPERATOR, Text(en="Save a snapshot as golden", ru="Сохрани снимок как эталон"))
async def save_snapshot(args: SaveSnapshot, call: Call) -> Reply:
    site = call.site
    facility, rules = await site.state(FACILITY), await site.state(POLICY)
    planes = [plane for line in facility[Orbit].lines.values() for plane in (line.x, line.y)]
    pickups, pvs = dict.fromkeys(pv for plane in planes for pv in plane.pickups), list(dict.fromkeys(args.pvs))
    if not pvs:
        known = await asyncio.to_thread(setpoints, await site.state(CATALOGUE), rules, facility[Checks])
        correctors = (pv for plane in planes for pv in plane.correctors)
        pvs = list(filter(rules.readable, dict.fromkeys((*known, *correctors, *pickups))))
    if args.subsystem:
        pvs = list(filter(any_of(facility[Subsystems].channels.get(args.subsystem, ())), pvs))
    if not 0 < len(pvs) <= MOST_SAVED:
        raise Refused(
            "no_setpoints",
            en=f"Setpoints known: {len(pvs)}. Name 1 to {MOST_SAVED} channels to save, or make some writable.",
            ru=f"Известно уставок: {len(pvs)}. Назовите от 1 до {MOST_SAVED} каналов или разрешите запись.",
        )
    if (last := await site.log.last(MachineEvent.aggregate)) and pickups.keys() & pvs:
        # Straight after a run, the pickups still show the orbit from before it, which would become the reference.
        settle_s = min(10, max(line.settle_s + line.period_s for line in facility[Orbit].lines.values()))
        await asyncio.sleep(settle_s - (site.now() - last.at).total_seconds())
    readings = await read(site, pvs)
    if any(reading.flaw == "busy" for reading in readings):
        require_free(await site.state(MACHINE), None)
    unsaved = [reading for reading in readings if not reading.valid]
    flaws = some_of([f"{reading.pv} ({reading.show(call.lang)})" for reading in unsaved])
    if len(unsaved) == len(readings):
        raise Failed("nothing_saved", en=f"Nothing was saved: {flaws}.", ru=f"Ничего не сохранено: {flaws}.")
    name = args.name or facility[About].clock(call.record.at, "%Y-%m-%d %H:%M:%S")
    blocks, data = await _keep(call, name, [Saved.of(reading, pickup=reading.pv in pickups) for reading in readings])
    if unsaved:
        blocks.append(call.t(f"Not saved: {flaws}.", f"Не сохранены: {flaws}."))
    return say(*blocks, data=data)


@agent.tool(Role.OPERATOR, for_model=False)
async def import_snapshot(args: ImportSnapshot, call: Call) -> Reply:
    if (content := await (await call.site.port(Blobs)).get(args.sha256)) is None:
        raise Refused("no_file", en="There is no such file.", ru="Такого файла нет.")
    burt = await asyncio.to_thread(read_burt, content.decode(errors="replace"), args.source)
    blocks, data = await _keep(call, args.snapshot, list(burt.channels), source=args.source, comment=burt.comment)
    return say(*blocks, data=data)


async def _keep(call: Call, name: str, channels: list[Saved], **notes: str) -> tuple[list[Block], dict[str, object]]:
    number = await keep_snapshot(call, name, channels, **notes)
    *before, new = (record.event for record in (await call.site.state(SNAPSHOTS))[:number])
    blocks: list[Block] = [
        call.t(
            f"Saved snapshot {number}, “{name}”. Channels: {len(channels)}, with {new.setpoints} setpoints.",
            f"Сохранён снимок {number}, «{name}». Каналов: {len(channels)}, из них уставок: {new.setpoints}.",
        )
    ]
    if older := max((n for n, old in enumerate(before, 1) if old.name.casefold() == name.casefold()), default=0):
        blocks.append(
            call.t(
                f"The earlier one of that name stays as snapshot {older}.",
                f"Прежний с этим именем остаётся как снимок {older}.",
            )
        )
    unsaved = [saved.pv for saved in channels if saved.value is None]
    return blocks, {"number": number, "name": name, "channels": len(channels), "unsaved": unsaved}


@agent.tool(Role.OBSERVER, Text(en="List the snapshots", ru="Покажи список снимков"))
async def list_snapshots(args: ListSnapshots, call: Call) -> Reply:
    known, about = list(enumerate(await call.site.state(SNAPSHOTS), 1)), (await call.site.state(FACILITY))[About]
    listed = [
        {"number": number, "at": record.at.isoformat(), "operator": record.actor}
        | record.event.model_dump(exclude={"id", "sha256"})
        for number, record in known
    ]
    rows = [
        (str(number), r.event.name, about.clock(r.at), r.actor, str(r.event.setpoints), r.event.source)
        for number, r in known[-LISTED:]
    ]
    header = call.t("#|Name|Saved|By|Setpoints|File", "№|Имя|Сохранён|Кем|Уставок|Файл").split("|")
    count = call.t(f"Snapshots: {len(known)}", f"Снимков: {len(known)}")
    return say(count, *[table(header, rows)] * bool(rows), data={"snapshots": listed[-1000:]})
