"""Proposing an orbit correction, and previewing one."""

import asyncio
from typing import Any

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.propose import MOST_CHANNELS
from sava.commands.snapshots import load_snapshot
from sava.core.channels import Pv, show
from sava.core.correction import CorrectOrbit
from sava.core.drafts import Parameter
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, Offer, Reply, ToolCall, say, table
from sava.core.values import Refused, Text
from sava.core.words import steering as words
from sava.core.words import steering_words as vocabulary
from sava.core.words.sentence import Sentence
from sava.services.agents.controller import agent
from sava.services.agents.controller.arguments import Channels, Label, Planes, Position
from sava.services.agents.controller.steering import Survey, choose_correctors, find_line, require_among

ITERATIONS = 6
ENDS = Text(
    en="If the orbit gets worse or the pickups lose the beam, the correctors return to their present values.",
    ru="Если орбита ухудшится или пикапы потеряют пучок, корректоры вернутся к нынешним значениям.",
)


class Correction(Args):
    line: Label | None = Field(default=None, description="By default the facility's first.")
    planes: Planes = Field(default=(), description="By default both.")
    correctors: Channels = Field(default=(), description="By default all of the line's.")
    pickups: Channels = Field(default=(), description="By default all of the line's that work.")
    without: Channels = Field(default=(), description="Correctors and pickups to leave out.")
    reference: Label | None = Field(default=None, description="Aim at this snapshot's orbit; empty for the latest.")
    target: dict[Pv, Position] = Field(
        default={}, max_length=MOST_CHANNELS, description="Aim at these positions, in the pickups' units, not at 0."
    )
    fraction: float = Field(default=1, gt=0, le=1, description="The share of each computed step that is made.")
    iterations: int = Field(default=ITERATIONS, ge=1, le=20, description="At most; with a `fraction`, 1 by default.")
    cutoff: float = Field(default=0, ge=0, lt=1, description="Ignore singular values below this share of the largest.")
    remeasure: bool = Field(default=False, description="Measure the response matrix even if one is stored.")


class CalculateCorrection(Correction):
    """Propose an orbit correction. Nothing is written until a person confirms."""


class PreviewCorrection(Correction):
    """Show what an orbit correction would do, from the stored response matrix. It proposes and writes nothing."""


@agent.hears(*vocabulary.CORRECT_WORDS, *vocabulary.ADJUST_WORDS, *vocabulary.GOAL_WORDS)
def hear_correction(sentence: Sentence) -> CalculateCorrection | None:
    heard = words.correction(sentence)
    return None if heard is None else CalculateCorrection.model_validate(heard)


@agent.hears(*vocabulary.PREVIEW_WORDS, whole=True)
def hear_preview(sentence: Sentence) -> PreviewCorrection | None:
    heard = words.preview(sentence)
    return None if heard is None else PreviewCorrection.model_validate(heard)


@agent.hears(whole=True)
def hear_amendment(sentence: Sentence) -> Correction | None:
    if (heard := words.amendment(sentence)) is None or (last := sentence.world.focus.call) is None:
        return None
    return (PreviewCorrection if last.tool == "PreviewCorrection" else CalculateCorrection).model_validate(heard)


@agent.tool(Role.OPERATOR, Text(en="Correct the orbit in x", ru="Скорректируй орбиту по x"), writes=True, deadline_s=60)
async def calculate_correction(args: CalculateCorrection, call: Call) -> Reply:
    survey, plan, parameters = await _prepare(args, call)
    shown: list[Block] = []
    for side in survey.sides:
        orbits = {"now": side.orbit}
        if not side.unmeasured.any():
            orbits["predicted"] = side.orbit + side.matrix @ await asyncio.to_thread(plan.predict, side)
        shown += side.show(orbits, call.lang)
    return await survey.propose(survey.purpose("Orbit correction", "Коррекция орбиты"), plan, parameters, shown, ENDS)


@agent.tool(Role.OBSERVER, Text(en="Preview an orbit correction", ru="Предпросмотр коррекции орбиты"), deadline_s=60)
async def preview_correction(args: PreviewCorrection, call: Call) -> Reply:
    (survey, plan, _), t, lang = await _prepare(args, call), call.t, call.lang
    blocks: list[Block] = [survey.purpose("Preview, nothing is written", "Предпросмотр, без записи")(lang)]
    offers = [
        Offer(words=t("Correct it", "Скорректируй"), call=ToolCall(tool="CalculateCorrection", args=args.call().args))
    ]
    data: dict[str, Any] = {}
    for side in survey.sides:
        orbits, kicks, plane = {"now": side.orbit}, {}, side.plan.plane
        if side.unmeasured.any():
            en = f"Nothing can be predicted in {plane} until the response matrix is measured, which moves correctors."
            blocks.append(t(en, f"Для прогноза по {plane} нужно измерить матрицу отклика, а это двигает корректоры."))
        else:
            change = await asyncio.to_thread(plan.predict, side)
            orbits["predicted"] = side.orbit + side.matrix @ change
            kicks = dict(zip(side.plan.correctors, (side.start + change).tolist(), strict=True))
            moves = ((survey.bounds[pv], kick) for pv, kick in kicks.items())
            rows = ((b.pv, show(b.start, b.units, lang, 4), "→", show(to, b.units, lang, 4)) for b, to in moves)
            blocks.append(table((t("Corrector", "Корректор"), t("Now", "Сейчас"), "", t("Would be", "Стало бы")), rows))
        blocks += side.show(orbits, lang)
        data[plane] = side.facts(orbits) | {"correctors": kicks}
    if any(side.unmeasured.any() for side in survey.sides):
        same = {key: value for key, value in args.call().args.items() if key in ("planes", "correctors")}
        measure = ToolCall(tool="MeasureResponse", args=same | {"line": survey.name})
        offers.insert(0, Offer(words=t("Measure the response matrix", "Измерь матрицу отклика"), call=measure))
    readings, pvs = tuple(survey.readings), tuple(reading.pv for reading in survey.readings)
    return say(*blocks, *survey.notes, offers=tuple(offers), readings=readings, pvs=pvs, data={"orbit": data})


async def _prepare(args: Correction, call: Call) -> tuple[Survey, CorrectOrbit, list[Parameter]]:
    name, line = await find_line(call, args.line, (*args.correctors, *args.pickups, *args.without, *args.target))
    correctors = choose_correctors(line, args.planes, args.correctors, args.without)
    require_among((*args.pickups, *args.target), {*line.x.pickups, *line.y.pickups}, "pickups", "пикапов")
    if args.pickups:
        correctors = {p: pvs for p, pvs in correctors.items() if set(args.pickups) & set(line.optics(p).pickups)}
    require_among(() if correctors else args.pickups, (), "pickups", "пикапов")
    pickups = [pv for plane in correctors for pv in line.optics(plane).pickups]
    goal, aim = await _goal(args, call, pickups)
    excluded = {pv for pv in pickups if pv in args.without or pv not in goal or pv not in (args.pickups or pickups)}
    survey, required = Survey(call, name, line), bool(args.correctors)
    await survey.take(
        correctors, required=required, reach=line.reach, afresh=args.remeasure, excluded=excluded, goal=goal
    )
    asked = args.model_fields_set
    iterations = 1 if args.fraction < 1 and "iterations" not in asked else args.iterations
    plan = CorrectOrbit(**await survey.plan_fields(), iterations=iterations, cutoff=args.cutoff, fraction=args.fraction)
    chosen = required or (
        len(survey.correctors) < sum(len(line.optics(p).correctors) for p in correctors) and bool(args.without)
    )
    damping = show(args.cutoff) if args.cutoff else call.t("by the noise", "по уровню шума")
    parameters = [
        *await survey.parameters(line=bool(args.line), planes=bool(args.planes), correctors=chosen),
        Parameter(Text(en="Target", ru="Цель"), aim, args.reference is not None or bool(args.target)),
        Parameter(Text(en="Share of the step", ru="Доля шага"), f"{100 * args.fraction:.3g}%", "fraction" in asked),
        Parameter(Text(en="Most iterations", ru="Итераций, не более"), str(iterations), "iterations" in asked),
        Parameter(Text(en="SVD cut-off", ru="Порог SVD"), damping, "cutoff" in asked),
    ]
    return survey, plan, parameters


async def _goal(args: Correction, call: Call, pickups: list[str]) -> tuple[dict[str, float], str]:
    """A pickup that the reference has no value for has no goal, and is left out."""
    if args.reference is None:
        return dict.fromkeys(pickups, 0.0) | args.target, call.t("as given", "заданная") if args.target else "0"
    record, saved = await load_snapshot(call.site, args.reference or None, with_orbit=True)
    values = {pv: saved[pv].value for pv in pickups if pv in saved}
    goal, name = {pv: float(v) for pv, v in values.items() if isinstance(v, int | float)}, record.event.name
    if not goal:
        raise Refused("no_reference", en=f"“{name}” holds no orbit of this line.", ru=f"В «{name}» нет этой орбиты.")
    return goal | args.target, name
