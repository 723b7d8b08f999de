"""Comparing a snapshot with the machine or with another, and proposing its setpoints."""

import asyncio
from collections import defaultdict

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.propose import propose
from sava.commands.read import read
from sava.commands.snapshots import load_snapshot
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Description, Pv, Reading, show
from sava.core.deciders import require_free
from sava.core.drafts import Draft, Unwritable, Want, decide_bound
from sava.core.events import Record
from sava.core.facility import FACILITY, About
from sava.core.globs import any_of
from sava.core.listing import some_of
from sava.core.people import Role
from sava.core.policy import POLICY, Rules
from sava.core.ports import Reader
from sava.core.procedures import WriteEach
from sava.core.registry import Args
from sava.core.reply import Block, Offer, Reply, say, table
from sava.core.runs import MACHINE
from sava.core.setpoints import Checks, pairs
from sava.core.settings import ControlSettings
from sava.core.snapshots import MOST_SAVED, SNAPSHOTS, Name, Saved, SnapshotSaved, alike, as_number
from sava.core.subsystems import Subsystems
from sava.core.values import Refused, Text
from sava.services.agents.controller import agent
from sava.services.agents.controller.arguments import Label

SHOWN = 200
UNSAVED = Text(en="no value was saved", ru="значение не сохранено")


class SnapshotPart(Args):
    name: Name | None = Field(default=None, description="A snapshot's name or number; by default the latest.")
    pvs: tuple[Pv, ...] = Field(default=(), max_length=MOST_SAVED, description="Only these channels.")
    subsystem: Label = Field(default="", description="Only this subsystem, such as magnets.")


class CompareSnapshot(SnapshotPart):
    """List the setpoints that differ between a snapshot and now, or between two snapshots."""

    other: Name | None = Field(default=None, description="The second snapshot; by default, the machine now.")


class RestoreSnapshot(SnapshotPart):
    """Propose a snapshot's setpoints, where they differ from the present ones."""


async def _part(args: SnapshotPart, call: Call) -> tuple[Record[SnapshotSaved], list[Saved], list[str]]:
    """The snapshot, the chosen part of it, and the channels that were named but are not in it."""
    site = call.site
    record, saved = await load_snapshot(site, args.name)
    facility, wanted = await site.state(FACILITY), dict.fromkeys(args.pvs)
    if wanted.keys() - saved.keys():  # a device's name often means its readback
        paired = await asyncio.to_thread(pairs, await site.state(CATALOGUE), await site.state(POLICY), facility[Checks])
        setpoint_of = {pair.readback: pv for pv, pair in paired.items()}
        wanted = dict.fromkeys(pv if pv in saved else setpoint_of.get(pv, pv) for pv in wanted)
    inside = any_of(facility[Subsystems].channels.get(args.subsystem, ()) if args.subsystem else ("*",))
    part = [one for pv, one in saved.items() if one.kind != "pickup" and inside(pv) and (not wanted or pv in wanted)]
    if not part:
        name = record.event.name
        raise Refused("not_saved", en=f"“{name}” holds no such setpoints.", ru=f"В снимке «{name}» нет таких уставок.")
    return record, part, [pv for pv in wanted if pv not in saved or saved[pv].kind == "pickup"]


def _typed(saved: Saved, present: object) -> object:
    """The saved value in the form that the channel reads in. BURT's empty text means no value for a number."""
    if not isinstance(saved.value, str) or isinstance(present, str):
        return saved.value
    return as_number(saved.value) if saved.value else None


@agent.tool(Role.OBSERVER, Text(en="What changed since the last snapshot?", ru="Что изменилось с последнего снимка?"))
async def compare_snapshot(args: CompareSnapshot, call: Call) -> Reply:
    record, part, unknown = await _part(args, call)
    name, other = record.event.name, call.t("now", "сейчас")
    if args.other:
        second, theirs = await load_snapshot(call.site, args.other)
        other = second.event.name
        if not (args.pvs or args.subsystem):
            own = {one.pv for one in part}
            unknown += [pv for pv, one in theirs.items() if one.kind != "pickup" and pv not in own]
    else:
        theirs = {reading.pv: Saved.of(reading) for reading in await read(call.site, [one.pv for one in part])}
    differences, compared = [], 0
    for one in part:
        second_value = theirs[one.pv].value if one.pv in theirs else None
        value = _typed(one, second_value)
        if value is None or second_value is None or (second_value == "" and not isinstance(value, str)):
            unknown.append(one.pv)
            continue
        compared += 1
        if not alike(one.value, second_value):
            differences.append((one.pv, as_number(value), as_number(second_value), one.units or theirs[one.pv].units))
    counts = len(differences), compared
    blocks: list[Block] = [
        call.t("“{}” against {}: {} of {} differ.", "«{}» и {}: отличаются {} из {}.").format(name, other, *counts)
    ]
    if differences:
        rows = (
            (pv, *(show(v, units, call.lang, digits=9) for v in (old, new)))
            for pv, old, new, units in differences[:SHOWN]
        )
        blocks.append(table((call.t("Channel", "Канал"), name, other), rows))
    if len(differences) > SHOWN:
        blocks.append(call.t(f"The first {SHOWN} are shown.", f"Показаны первые {SHOWN}."))
    if unknown:
        blocks.append(
            call.t(f"No value on one side: {some_of(unknown)}.", f"Нет значения с одной из сторон: {some_of(unknown)}.")
        )
    number = (await call.site.state(SNAPSHOTS)).index(record) + 1
    restore = RestoreSnapshot(name=f"#{number}", pvs=args.pvs, subsystem=args.subsystem).call()
    offer = Offer(words=call.t(f"Restore snapshot {number}", f"Восстанови снимок {number}"), call=restore)
    listed = [{"pv": pv, "saved": old, "other": new} for pv, old, new, _ in differences[:2000]]
    return say(
        *blocks,
        offers=(offer,) if differences and not args.other else (),
        pvs=tuple(pv for pv, *_ in differences[:SHOWN]),
        data={"compared": compared, "differences": listed, "unknown": unknown[:2000]},
    )


def _want(saved: Saved, rules: Rules, channel: Description | None, present: Reading) -> Want | Text | None:
    """What to write, or why not; None if the channel is already there."""
    value = _typed(saved, "" if channel and channel.type == "string" else None)
    if channel and channel.type == "enum" and saved.value in channel.states and saved.value:
        value = saved.value
    if saved.kind == "read_only":
        return Text(en="marked as not to be restored", ru="помечены как невосстанавливаемые")
    if value is None:
        return UNSAVED
    if (rule := rules.rule_for(saved.pv)) is None:
        return Text(en="the policy does not allow writing", ru="политика не разрешает запись")
    if rule.command:
        return Text(en="a command, not a setpoint", ru="это команда, а не уставка")
    equal = present.valid and (value == present.value if isinstance(value, str) else alike(saved.value, present.value))
    if not isinstance(value, int | float | str):
        return None if equal else Text(en="arrays can only be read", ru="массивы доступны только для чтения")
    want = Want(saved.pv, value, units=saved.units, ramped=True)
    if equal and channel and channel.writable and saved.units in ("", channel.units):
        return None
    try:
        bound = decide_bound(want, rule, channel, present)
    except Unwritable as refusal:
        return refusal.why
    return None if present.valid and bound.to == bound.start else want


@agent.tool(Role.OPERATOR, Text(en="Restore the last snapshot", ru="Восстанови последний снимок"), writes=True)
async def restore_snapshot(args: RestoreSnapshot, call: Call) -> Reply:
    site, rules = call.site, await call.site.state(POLICY)
    rules.require_sound()
    require_free(await site.state(MACHINE), None)
    record, part, absent = await _part(args, call)
    pvs, timeout_s = [one.pv for one in part], site.settings[ControlSettings].read_timeout_s
    channels, present = await asyncio.gather((await site.port(Reader)).describe(pvs, timeout_s), read(site, pvs))
    wants, left_out = [], defaultdict(list, {UNSAVED: absent} if absent else {})
    for one, channel, reading in zip(part, channels, present, strict=True):
        if isinstance(verdict := _want(one, rules, channel, reading), Want):
            wants.append(verdict)
        elif verdict:
            left_out[verdict].append(one.pv)
    name, when = record.event.name, (await site.state(FACILITY))[About].clock(record.at)
    details = [call.t(f"Snapshot of {when}, by {record.actor}.", f"Снимок от {when}, {record.actor}.")]
    for why, names in left_out.items():
        details.append(f"{call.t('Left out', 'Пропущены')} ({why(call.lang)}): {some_of(names, SHOWN)}.")
    data = {"left_out": {pv: why.en for why, names in left_out.items() for pv in names[:2000]}}
    if not wants:
        same = call.t(
            f"Nothing to write: no setpoint that can be restored differs from “{name}”.",
            f"Записывать нечего: ни одна восстанавливаемая уставка не отличается от «{name}».",
        )
        return say(same, *details, data=data)
    purpose = Text(en=f"Restore snapshot “{name}”", ru=f"Восстановить снимок «{name}»")
    reply = await propose(call, Draft(purpose, WriteEach(), tuple(wants), details=tuple(details)))
    return reply.model_copy(update={"data": data})
