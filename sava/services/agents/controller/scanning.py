"""Proposing a scan of a setpoint, and an emittance measurement."""

import asyncio

import numpy as np
from pydantic import Field

from sava.commands.calls import Call
from sava.commands.propose import check
from sava.commands.read import read
from sava.core.channels import Pv, Reading, show
from sava.core.deciders import require_free
from sava.core.digits import show_span
from sava.core.drafts import Draft, Parameter, Want
from sava.core.emittance import COARSE, FINE, Emittance, QuadrupoleScan
from sava.core.facility import FACILITY, PLANES, Orbit
from sava.core.listing import first_to_last, some_of
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Reply
from sava.core.runs import MACHINE
from sava.core.scan import ScanSetpoint
from sava.core.units import convert
from sava.core.values import Refused, Text, Unclear
from sava.core.words import scans as words
from sava.core.words.sentence import Sentence
from sava.services.agents.controller import agent
from sava.services.agents.controller.arguments import Channels, Label, Planes
from sava.services.agents.controller.planning import propose_timed

MOST_VALUES = 10_000  # points times readings, so that the result fits in one event
SETTLE_S = 0.5  # for a setpoint that is no line's corrector
FAST_S, SLOW_S = 0.1, 1.0  # between samples
GOES_BACK = Text(en="At the end it returns to its present value.", ru="В конце уставка вернётся к нынешнему значению.")
POINTS, SAMPLES = Text(en="Points", ru="Точек"), Text(en="Samples at each", ru="Отсчётов в точке")


class Scan(Args):
    """Propose stepping a setpoint through a range while other channels are read. It returns to its start."""

    pv: Pv
    start: float
    stop: float
    relative: bool = Field(default=False, description="`start` and `stop` are offsets from the present value.")
    units: str = Field(default="", max_length=20, description="Of `start` and `stop`; empty for the channel's own.")
    points: int = Field(default=11, ge=2, le=1001)
    readings: Channels = Field(default=(), description="For a corrector, by default its line's pickups.")
    samples: int = Field(default=3, ge=1, le=100, description="Averaged at each point; by default 1 of slow channels.")
    settle_s: float | None = Field(default=None, ge=0, le=600, description="The wait after each write.")


class MeasureEmittance(Args):
    """Propose an emittance measurement by quadrupole scan. The quadrupole returns to its start."""

    station: Label | None = Field(default=None, description="By default the facility's first.")
    planes: Planes = Field(default=(), description="By default both.")
    samples: int = Field(default=3, ge=1, le=100, description="Averaged at each point.")


@agent.hears(*words.SCAN)
def hear_scan(sentence: Sentence) -> Scan | None:
    heard = words.scan(sentence)
    return None if heard is None else Scan.model_validate(heard)


@agent.hears(*words.EMITTANCE)
def hear_emittance(sentence: Sentence) -> MeasureEmittance | None:
    heard = words.emittance(sentence)
    return None if heard is None else MeasureEmittance.model_validate(heard)


@agent.tool(
    Role.OPERATOR,
    Text(
        en="Scan KL2 phase from -10 to 10 against the beam energy",
        ru="Просканируй фазу KL2 от -10 до 10, измеряя энергию пучка",
    ),
    writes=True,
)
async def scan(args: Scan, call: Call) -> Reply:
    site, pv, asked = call.site, args.pv, args.model_fields_set
    require_free(await site.state(MACHINE), None)
    (now,) = await check(site, [Want(pv, reach=0)])
    ends = [
        convert(end, args.units or now.units, now.units, difference=args.relative) for end in (args.start, args.stop)
    ]
    if ends[0] is None or ends[1] is None:
        own = now.units or "—"
        raise Refused("wrong_units", en=f"{pv} is in {own}, not {args.units}.", ru=f"{pv}: {own}, а не {args.units}.")
    first, last = (float(f"{end + args.relative * float(now.start):.14g}") for end in (ends[0], ends[1]))
    (bound,) = await check(site, [want := Want(pv, span=(first, last))])
    settings = np.linspace(first, last, args.points).tolist()
    if not bound.precision:
        settings = sorted(
            {round(v) for v in settings if min(first, last) <= round(v) <= max(first, last)}, reverse=first > last
        )
    if len(set(settings)) < 2:
        raise Refused("no_range", en="A scan needs two different ends.", ru="Для скана нужны два разных конца.")
    lines = (await site.state(FACILITY))[Orbit].lines.values()
    steered = [(line, line.optics(p).pickups) for line in lines for p in PLANES if pv in line.optics(p).correctors]
    if not (readings := tuple(dict.fromkeys(args.readings or (steered[0][1] if steered else ())))):
        en, ru = f"What shall I read while {pv} is scanned?", f"Что измерять при скане {pv}?"
        raise Unclear(
            "scan_what", en=f"{en} Add “against …” to the request.", ru=f"{ru} Добавьте к запросу «измеряя …»."
        )
    if len(readings) * len(settings) > MOST_VALUES:
        en, ru = f"A scan takes at most {MOST_VALUES} points × channels.", f"В скане не более {MOST_VALUES} значений."
        raise Refused("too_many", en=en, ru=ru)
    present = await read(site, readings)
    _require_numbers(present)
    settle_s = args.settle_s if args.settle_s is not None else steered[0][0].settle_s if steered else SETTLE_S
    await asyncio.sleep(2.5 * FAST_S)
    slow = any(first.at == then.at for first, then in zip(present, await read(site, readings), strict=True))
    samples = 1 if slow and "samples" not in asked else args.samples
    # A slow channel's value may be a whole period old, and must still be from after the settling.
    timing = {"settle_s": settle_s + SLOW_S * slow, "period_s": SLOW_S if slow else FAST_S}
    plan = ScanSetpoint(pv=pv, readings=readings, settings=settings, samples=samples, **timing)
    parameters = (
        Parameter(Text(en="Range", ru="Диапазон"), show_span(first, last, now.units, call.lang), True),
        Parameter(POINTS, str(len(settings)), "points" in asked),
        Parameter(SAMPLES, str(samples), "samples" in asked),
        Parameter(Text(en="Settling, s", ru="Ожидание, с"), show(settle_s), args.settle_s is not None),
        Parameter(Text(en="Readings", ru="Измеряются"), first_to_last(readings, 6), bool(args.readings)),
    )
    purpose, writes = Text(en=f"Scan {pv}", ru=f"Скан {pv}"), plan.writes(bound, len(settings))
    draft = Draft(purpose, plan, (want,), writes, parameters, (GOES_BACK(call.lang),), readings)
    return await propose_timed(call, draft, plan.seconds(len(settings)), present)


@agent.tool(Role.OPERATOR, Text(en="Measure the emittance", ru="Измерь эмиттанс"), writes=True)
async def measure_emittance(args: MeasureEmittance, call: Call) -> Reply:
    site, planes = call.site, tuple(dict.fromkeys(args.planes or PLANES))
    stations = (await site.state(FACILITY))[Emittance].stations
    if (station := stations.get(name := args.station or next(iter(stations), ""))) is None:
        raise Refused(
            "no_station",
            en="The facility's description has no such quadrupole and screen under [emittance]: see `sava facility`.",
            ru="В описании установки, в разделе [emittance], нет такого квадруполя с экраном: см. `sava facility`.",
        )
    require_free(await site.state(MACHINE), None)
    (bound,) = await check(site, [want := Want(station.quadrupole, span=(station.low, station.high))])
    present = await read(site, sizes := tuple(map(station.size, planes)))
    for reading in present:
        if reading.number is None or convert(reading.number, reading.units, "m") is None:
            en, ru = f"The screen gives no beam size. {reading.pv}", f"Экран не даёт размер пучка. {reading.pv}"
            raise Refused("no_size", en=f"{en}: {reading.show('en')}.", ru=f"{ru}: {reading.show('ru')}.")
    timing = station.model_dump(include={"settle_s", "period_s"})
    plan = QuadrupoleScan(pv=want.pv, readings=sizes, planes=planes, station=station, samples=args.samples, **timing)
    points, which = COARSE + FINE * len(planes), ", ".join(planes)
    parameters = (
        Parameter(Text(en="Plane", ru="Плоскость"), which, bool(args.planes)),
        Parameter(Text(en="Screen", ru="Экран"), ", ".join(sizes), bool(args.station)),
        Parameter(POINTS, str(points), False),
        Parameter(SAMPLES, str(args.samples), "samples" in args.model_fields_set),
    )
    purpose = Text(
        en=f"Emittance by quadrupole scan: {name}, {which}", ru=f"Эмиттанс, скан квадруполя: {name}, {which}"
    )
    draft = Draft(purpose, plan, (want,), plan.writes(bound, points, 2), parameters, (GOES_BACK(call.lang),), sizes)
    return await propose_timed(call, draft, plan.seconds(points), present)


def _require_numbers(readings: list[Reading]) -> None:
    """One that is invalid now may be valid at another setting."""
    if useless := [r for r in readings if r.flaw == "no_answer" or isinstance(r.value, str | tuple)]:
        names = some_of([reading.pv for reading in useless])
        raise Refused(
            "not_a_number", en=f"No answer, or not a number: {names}.", ru=f"Нет ответа или не число: {names}."
        )
