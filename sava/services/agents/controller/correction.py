"""Proposing an orbit correction."""

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.propose import check, propose
from sava.commands.read import read
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Pv, show
from sava.core.deciders import require_free
from sava.core.drafts import Draft, Parameter, Want
from sava.core.facility import FACILITY, Line, Orbit, Plane
from sava.core.orbit import RESPONSES, CorrectOrbit, PlanePlan, most_writes, positions, predict, rms, small
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, Reply, table
from sava.core.runs import MACHINE
from sava.core.values import Refused, Text
from sava.core.words import finder, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.controller import agent

PLANES: tuple[Plane, ...] = ("x", "y")
AROUND = Phrases(
    "orbit|trajectory|it|use|using|do|run|make|only|help|is off",
    "орбита|траектория|ее|сделай|выполни|проведи|используй|используя|только|помоги|смещена|всеми",
)


class CalculateCorrection(Args):
    """Propose an orbit correction. Nothing is written until a person confirms."""

    line: str | None = Field(default=None, description="By default the facility's first.")
    planes: tuple[Plane, ...] = Field(default=(), description="By default both.")
    correctors: tuple[Pv, ...] = Field(default=(), description="By default all of the line's.")
    iterations: int = Field(default=4, ge=1, le=20)
    cutoff: float = Field(default=0.01, gt=0, lt=1, description="Singular values below this share are ignored.")


@agent.hears("correct|correction|fix|flatten", "коррекция|скорректируй|скорректировать|исправь|поправь|выровняй")
def hear_correction(sentence: Sentence) -> CalculateCorrection | None:
    known, before = sentence.world.facility[Orbit].lines, set(sentence.world.focus.pvs)
    sentence.take_all(AROUND)
    named, planes = slots.lines(sentence), slots.planes(sentence)
    # "Correct it" means the orbit that was just read.
    seen = [(name, p) for name, line in known.items() for p in PLANES if before & set(line.optics(p).pickups)]
    name = next(iter(named or [name for name, _ in seen] or known), None)
    if name is None or len(named) > 1:
        return CalculateCorrection() if name is None else None
    line, naming = known[name], sentence.copy()
    everything = [*line.x.correctors, *line.y.correctors]
    chosen = finder.channels(sentence, among=everything)
    if not chosen and finder.channels(naming):
        return None  # they named devices, but none of this line's correctors
    covered = tuple(p for p in PLANES if set(chosen) & set(line.optics(p).correctors))
    planes = planes or (covered if len(covered) == 1 else tuple(p for n, p in seen if n == name))
    chosen = tuple(pv for pv in chosen if any(pv in line.optics(p).correctors for p in planes or PLANES))
    heard = {"line": name if named or seen else None, "planes": planes, "correctors": chosen}
    return CalculateCorrection.model_validate({key: value for key, value in heard.items() if value})


@agent.tool(Role.OPERATOR, Text(en="Correct the orbit in x", ru="Скорректируй орбиту по x"), writes=True)
async def calculate_correction(args: CalculateCorrection, call: Call) -> Reply:
    site, lang = call.site, call.lang
    require_free(await site.state(MACHINE), None)
    line = _line((await site.state(FACILITY))[Orbit], args)
    label, known = (await site.state(CATALOGUE)).label, await site.state(RESPONSES)
    plans, wants, details, writes = [], list[Want](), list[Block](), 0
    for plane in dict.fromkeys(args.planes or PLANES):
        optics = line.optics(plane)
        if not (correctors := [pv for pv in optics.correctors if pv in (args.correctors or optics.correctors)]):
            continue
        readings = await read(site, optics.pickups)
        orbit, units = positions(readings), readings[0].units
        plan = PlanePlan(
            plane=plane,
            pickups=optics.pickups,
            labels=tuple(map(label, optics.pickups)),
            correctors=tuple(correctors),
            units=units,
            columns={pv: known[pv] for pv in correctors if set(optics.pickups) <= known.get(pv, {}).keys()},
        )
        bounds = await check(site, own := [Want(pv, reach=line.reach) for pv in correctors])
        plans.append(plan)
        wants += own
        writes += most_writes(plan, bounds, line.probe, args.iterations)
        orbits = {call.t("Now", "Сейчас"): orbit}
        if not plan.unmeasured:
            orbits[call.t("Predicted", "Прогноз")] = predict(plan, bounds, orbit, args.cutoff)
        columns = [[small(value, units, lang) for value in (*values, rms(values))] for values in orbits.values()]
        rows = zip((*optics.pickups, call.t("rms", "СКО")), *columns, strict=True)
        details.append(table((call.t(f"Pickups, {plane}", f"Пикапы, {plane}"), *orbits), rows))
    if not plans:
        raise Refused("no_correctors", en="There is no corrector for that.", ru="Для этого нет корректоров.")
    if any(plan.unmeasured for plan in plans):
        probe = show(line.probe, bounds[0].units, lang)
        en = f"The response matrix will be measured first, with kicks of {probe}."
        details.append(call.t(en, f"Сначала будет измерена матрица отклика, шагом {probe}."))
    en = "If the orbit gets worse, the correctors return to their present values."
    details.append(call.t(en, "Если орбита ухудшится, корректоры вернутся к нынешним значениям."))
    planes, asked = ", ".join(plan.plane for plan in plans), args.model_fields_set
    parameters = (
        Parameter(Text(en="Line", ru="Участок"), line.title(lang), bool(args.line)),
        Parameter(Text(en="Plane", ru="Плоскость"), planes, bool(args.planes)),
        Parameter(
            Text(en="Correctors", ru="Корректоры"),
            ", ".join(dict.fromkeys(label(want.pv) for want in wants)),
            bool(args.correctors),
        ),
        Parameter(Text(en="Most iterations", ru="Итераций, не более"), str(args.iterations), "iterations" in asked),
        Parameter(Text(en="SVD cut-off", ru="Порог SVD"), show(args.cutoff), "cutoff" in asked),
    )
    timing = line.model_dump(include={"probe", "settle_s", "period_s"})
    draft = Draft(
        purpose=Text(
            en=f"Orbit correction: {line.title.en}, {planes}", ru=f"Коррекция орбиты: {line.title.ru}, {planes}"
        ),
        plan=CorrectOrbit(planes=tuple(plans), iterations=args.iterations, cutoff=args.cutoff, **timing),
        wants=tuple(wants),
        max_writes=writes,
        parameters=parameters,
        details=tuple(details),
        disturbs=tuple(pv for plan in plans for pv in plan.pickups),
        subsystem="orbit",
    )
    return await propose(call, draft)


def _line(orbit: Orbit, args: CalculateCorrection) -> Line:
    line = orbit.lines.get(args.line or next(iter(orbit.lines), ""))
    if line is None:
        raise Refused(
            "no_line",
            en="The facility's description has no such line of pickups and correctors: see `sava facility`.",
            ru="В описании установки нет такого участка с пикапами и корректорами: см. `sava facility`.",
        )
    usable = {pv for plane in args.planes or PLANES for pv in line.optics(plane).correctors}
    if strangers := ", ".join(pv for pv in args.correctors if pv not in usable):
        raise Refused(
            "not_a_corrector",
            en=f"Not among the correctors of that line and plane: {strangers}.",
            ru=f"Нет среди корректоров этого участка и плоскости: {strangers}.",
        )
    return line
