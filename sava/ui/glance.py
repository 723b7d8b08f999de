"""The machine at a glance. It is worked out once for all who are looking, and not at all while nobody is."""

import asyncio
import logging
import time
from datetime import datetime, timedelta

from sava.commands.consent import load_proposal
from sava.commands.read import read
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Flaw, Reading
from sava.core.envelope import ConsentEvent
from sava.core.events import Fold, Record
from sava.core.facility import FACILITY, Orbit, Plane
from sava.core.messages import Answer, answer_of
from sava.core.policy import POLICY
from sava.core.reply import Proposal
from sava.core.runs import MACHINE, Machine, RunProgress
from sava.core.values import Text, Value
from sava.projections.shift import OpenRun, open_runs
from sava.ui.gateway import Gateway

ORBIT_EVERY_S = 1
STALE_AFTER_S = 5
logger = logging.getLogger(__name__)


class Pickup(Value):
    pv: str
    label: str
    value: float | None
    flaw: Flaw | None
    severity: int
    stale: bool


class Trace(Value):
    line: Text
    plane: Plane
    units: str
    pickups: list[Pickup]


class Board(Value):
    run: OpenRun | None
    progress: RunProgress | None
    answers: list[Answer]  # to the latest proposals
    waiting: list[Proposal]  # for a second operator
    blocked: str  # why nothing can be written, if so


def _remember(answers: dict[str, Answer], record: Record[ConsentEvent]) -> dict[str, Answer]:
    answers.pop(record.event.id, None)
    answers[record.event.id] = answer_of(record)
    if len(answers) > 100:
        del answers[min(answers, key=lambda id: answers[id].state == "waiting")]
    return answers


_ANSWERS: Fold[dict[str, Answer]] = Fold((ConsentEvent,), dict, _remember, recent=100_000)


def progress_of(gateway: Gateway, machine: Machine) -> RunProgress | None:
    """The latest that was heard, unless its run is over."""
    progress = gateway.progress
    return progress if progress and machine.running and progress.run == machine.running.id else None


class Glance:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._proposals: dict[str, Proposal] = {}
        self._traces: list[Trace] | None = None
        self._reading: asyncio.Task[None] | None = None
        self._read_at_s = 0.0
        self._changed: dict[str, tuple[datetime | None, datetime]] = {}  # the IOC's timestamp, and since when

    async def board(self) -> Board:
        site = self._gateway.site
        machine, answers = await site.state(MACHINE), list((await site.state(_ANSWERS)).values())
        self._proposals = waiting = {
            id: self._proposals.get(id) or (await load_proposal(site, id)).event.envelope.proposal
            for id in (answer.proposal for answer in answers if answer.state == "waiting")
        }
        return Board(
            run=next(iter(open_runs(machine)), None),
            progress=progress_of(self._gateway, machine),
            answers=answers,
            waiting=[proposal for proposal in waiting.values() if proposal.expires_at > site.now()],
            blocked=(await site.state(POLICY)).broken or "",
        )

    def orbit(self) -> list[Trace] | None:
        """The latest reading, unless it is old. It never waits, so a silent IOC holds up no message."""
        age_s = time.monotonic() - self._read_at_s
        if age_s >= ORBIT_EVERY_S and (self._reading is None or self._reading.done()):
            self._reading = asyncio.create_task(self._read(self._gateway.site))
        return self._traces if age_s < STALE_AFTER_S else None

    async def _read(self, site: Site) -> None:
        try:
            self._traces = await self._trace(site)
        except Exception:  # the page then greys out what it has
            logger.exception("could not read the orbit")
            self._traces = None
        self._read_at_s = time.monotonic()

    async def _trace(self, site: Site) -> list[Trace]:
        rules, catalogue = await site.state(POLICY), await site.state(CATALOGUE)
        planes = [
            (line, plane, pvs)
            for line in (await site.state(FACILITY))[Orbit].lines.values()
            for plane, optics in (("x", line.x), ("y", line.y))
            if (pvs := [pv for pv in optics.pickups if rules.readable(pv)])
        ]
        readings = {r.pv: r for r in await read(site, [pv for *_, pvs in planes for pv in pvs])} if planes else {}

        def pickup(reading: Reading, period_s: float) -> Pickup:
            stale = self._unchanged_for(reading, site.now()) > timedelta(seconds=STALE_AFTER_S + 2 * period_s)
            state = {"flaw": reading.flaw, "severity": reading.severity or 0, "stale": stale}
            return Pickup(pv=reading.pv, label=catalogue.label(reading.pv), value=reading.number, **state)

        return [
            Trace(
                line=line.title,
                plane=plane,
                units=max(readings[pv].units for pv in pvs),
                pickups=[pickup(readings[pv], line.period_s) for pv in pvs],
            )
            for line, plane, pvs in planes
        ]

    def _unchanged_for(self, reading: Reading, now: datetime) -> timedelta:
        """By our clock, since an IOC's may be wrong; only at first sight is its timestamp taken at its word."""
        stamp, since = self._changed.get(reading.pv, (reading.at, reading.at or now))
        if reading.at != stamp:
            since = now
        self._changed[reading.pv] = reading.at, since
        return now - since
