"""Surveying a line before a correction, a bump or a response measurement is proposed."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sava.commands.calls import Call
from sava.commands.propose import check
from sava.commands.read import read
from sava.commands.responses import load_response, shaping_channels
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Reading, show
from sava.core.deciders import require_free
from sava.core.drafts import Draft, Parameter, Want
from sava.core.envelope import Bound
from sava.core.facility import FACILITY, PLANES, About, Line, Orbit, Plane
from sava.core.listing import first_to_last, some_of
from sava.core.orbit import numbers
from sava.core.pickups import SURVEY
from sava.core.policy import POLICY
from sava.core.probing import MeasureMatrix, require_orbit
from sava.core.reply import Block, Reply
from sava.core.response import Matrix
from sava.core.runs import MACHINE
from sava.core.side import LISTED, PlanePlan, Side
from sava.core.units import convert
from sava.core.values import Refused, Text
from sava.services.agents.controller.planning import propose_timed

LONGEST_PERIOD_S = 2


async def find_line(call: Call, name: str | None, pvs: Sequence[str] = ()) -> tuple[str, Line]:
    """The named line, or else the first that has one of these channels, or else the first."""
    lines = (await call.site.state(FACILITY))[Orbit].lines
    having = [key for key, line in lines.items() if set(pvs) & set(line.channels())]
    if (name := name or next(iter(having or lines), "")) not in lines:
        raise Refused(
            "no_line",
            en="The facility's description has no such line of pickups and correctors: see `sava facility`.",
            ru="В описании установки нет такого участка с пикапами и корректорами: см. `sava facility`.",
        )
    return name, lines[name]


def require_among(pvs: Sequence[str], known: Collection[str], en: str, ru: str) -> None:
    if strangers := some_of([pv for pv in pvs if pv not in known]):
        raise Refused(
            "not_in_line",
            en=f"Not among the {en} of that line and plane: {strangers}.",
            ru=f"Нет среди {ru} этого участка и плоскости: {strangers}.",
        )


def choose_correctors(
    line: Line, planes: Sequence[Plane], only: Sequence[str], without: Sequence[str]
) -> dict[Plane, list[str]]:
    everything = {plane: line.optics(plane).correctors for plane in planes or PLANES}
    require_among(only, {pv for pvs in everything.values() for pv in pvs}, "correctors", "корректоров")
    require_among(without, line.channels(), "pickups and correctors", "пикапов и корректоров")
    chosen = {p: [pv for pv in pvs if pv in (only or pvs) and pv not in without] for p, pvs in everything.items()}
    if not any(chosen.values()):
        raise Refused("no_correctors", en="There is no corrector for that.", ru="Для этого нет корректоров.")
    return {plane: pvs for plane, pvs in chosen.items() if pvs}


def _require_same_units(units: Mapping[str, str]) -> None:
    """One fit weighs them all alike, and one probe serves all correctors."""
    examples = {unit: pv for pv, unit in units.items() if unit}
    if any(convert(1, unit, next(iter(examples))) != 1 for unit in examples):
        both = ", ".join(f"{pv} ({unit})" for unit, pv in examples.items())
        raise Refused("mixed_units", en=f"Their units differ: {both}.", ru=f"Единицы различаются: {both}.")


@dataclass
class Survey:
    call: Call
    name: str
    line: Line
    sides: list[Side] = field(default_factory=list)
    bounds: dict[str, Bound] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reach: float = 0

    async def take(
        self,
        correctors: Mapping[Plane, Sequence[str]],
        *,
        required: bool,
        reach: float,
        afresh: bool = False,
        excluded: Collection[str] = (),
        goal: Mapping[str, float] | None = None,
    ) -> None:
        """Unless the correctors are `required`, those that can't be written are left out and named."""
        site, line, self.reach = self.call.site, self.line, reach
        require_free(await site.state(MACHINE), None)
        wanted = [pv for pvs in correctors.values() for pv in pvs]
        usable = wanted if required else await self._writable(wanted)
        self.bounds = {bound.pv: bound for bound in await check(site, [Want(pv, reach=reach) for pv in usable])}
        samples = await self._sample([pv for plane in correctors for pv in line.optics(plane).pickups])
        label = (await site.state(CATALOGUE)).label
        for plane, pvs in correctors.items():
            pickups, own = line.optics(plane).pickups, tuple(pv for pv in pvs if pv in self.bounds)
            if not own:
                continue
            _require_same_units({pv: samples[-1][pv].units for pv in pickups if samples[-1][pv].valid})
            _require_same_units({pv: self.bounds[pv].units for pv in own})
            facts, matrix = ({}, Matrix()) if afresh else await self._stored(plane)
            plan = PlanePlan(
                plane=plane,
                pickups=pickups,
                labels=tuple(map(label, pickups)),
                units=max((samples[-1][pv].units for pv in pickups), key=len),
                correctors=own,
                excluded=tuple(pv for pv in pickups if pv in excluded),
                goal={pv: goal[pv] for pv in pickups if goal and pv in goal},
                **facts,
            )
            orbits = [numbers([sample[pv] for pv in pickups]) for sample in samples]
            self.sides.append(Side(plan, self.bounds, orbits, matrix, line.probe))
            require_orbit(self.sides[-1])
        self.readings = list(samples[-1].values())

    async def _writable(self, pvs: list[str]) -> list[str]:
        policy, allowed = await self.call.site.state(POLICY), []
        for pv in pvs:
            with suppress(Refused):
                policy.require_writable(pv)
                allowed.append(pv)
        usable = [reading.pv for reading in await read(self.call.site, allowed) if reading.valid]
        if usable and (names := ", ".join(pv for pv in pvs if pv not in usable)):
            en, ru = "Not used, being unwritable or without a valid value", "Не используются (нет записи или значения)"
            self.notes.append(f"{self.call.t(en, ru)}: {names}.")
        return usable or pvs  # with none, the usual check names the cause

    async def _sample(self, pvs: list[str]) -> list[dict[str, Reading]]:
        samples = [{reading.pv: reading for reading in await read(self.call.site, pvs)}]
        answering = [pv for pv in pvs if samples[0][pv].flaw != "no_answer"]
        for _ in range(SURVEY - 1):
            await asyncio.sleep(min(self.line.period_s, LONGEST_PERIOD_S))
            samples.append(samples[0] | {reading.pv: reading for reading in await read(self.call.site, answering)})
        return samples

    async def _stored(self, plane: Plane) -> tuple[dict[str, Any], Matrix]:
        call = self.call
        if (stored := await load_response(call.site, self.name, plane)) is None:
            return {}, Matrix()
        date = (await call.site.state(FACILITY))[About].clock(stored.response.at)
        which = call.t(
            f"The response matrix in {plane} dates from {date}", f"Матрица отклика по {plane} измерена {date}"
        )
        if stored.doubt:
            self.notes.append(f"{which}{call.t(', and is out of date', ' и устарела')}: {stored.doubt(call.lang)}.")
            return {}, Matrix()
        self.notes.append(f"{which}.")
        return {"matrix": stored.response.sha256, "measured_at": stored.response.at}, stored.matrix

    async def plan_fields(self) -> dict[str, Any]:
        """Those of `MeasureMatrix`."""
        own = self.line.model_dump(include={"probe", "settle_s", "period_s", "beam"})
        depends_on = await shaping_channels(self.call.site, self.line)
        return own | {"line": self.name, "planes": [side.plan for side in self.sides], "depends_on": depends_on}

    @property
    def planes(self) -> str:
        return ", ".join(side.plan.plane for side in self.sides)

    def purpose(self, en: str, ru: str) -> Text:
        return Text(en=f"{en}: {self.line.title.en}, {self.planes}", ru=f"{ru}: {self.line.title.ru}, {self.planes}")

    async def parameters(self, *, line: bool, planes: bool, correctors: bool) -> tuple[Parameter, ...]:
        """The arguments say which were requested."""
        labels = list(dict.fromkeys(map((await self.call.site.state(CATALOGUE)).label, self.correctors)))
        return (
            Parameter(Text(en="Line", ru="Участок"), self.line.title(self.call.lang), line),
            Parameter(Text(en="Plane", ru="Плоскость"), self.planes, planes),
            Parameter(Text(en="Correctors", ru="Корректоры"), first_to_last(labels, LISTED), correctors),
        )

    @property
    def correctors(self) -> list[str]:
        return [pv for side in self.sides for pv in side.plan.correctors]

    async def propose(
        self, purpose: Text, plan: MeasureMatrix, parameters: Sequence[Parameter], shown: Sequence[Block], ends: Text
    ) -> Reply:
        """`ends` says when the correctors return to their start."""
        t, notes = self.call.t, list(self.notes)
        probe = show(self.line.probe, self.bounds[self.correctors[0]].units, self.call.lang)
        if columns := sum(int(side.unmeasured.sum()) for side in self.sides):
            en = f"The response matrix will be measured, with kicks of ±{probe}."
            ru = f"Будет измерена матрица отклика, шагом ±{probe}."
            if all(side.plan.matrix for side in self.sides):
                en = f"The response of {columns} correctors will be measured, with kicks of ±{probe}."
                ru = f"Будет измерен отклик корректоров ({columns}), шагом ±{probe}."
            notes.append(t(en, ru))
        if any(side.inherited.any() for side in self.sides):
            en = f"A small step tries the stored matrix. If it fails, it is measured again, with kicks of ±{probe}."
            ru = f"Сохранённая матрица проверяется малым шагом; при расхождении измеряется заново, шагом ±{probe}."
            notes.append(t(en, ru))
        draft = Draft(
            purpose=purpose,
            plan=plan,
            wants=tuple(Want(pv, reach=self.reach) for pv in self.correctors),
            max_writes=sum(plan.most_writes(self.bounds[pv]) for pv in self.correctors),
            parameters=tuple(parameters),
            details=(*shown, *notes, ends(self.call.lang)),
            disturbs=tuple(pv for side in self.sides for pv in side.plan.pickups),
            subsystem="orbit",
        )
        return await propose_timed(self.call, draft, plan.seconds(columns), self.readings)
