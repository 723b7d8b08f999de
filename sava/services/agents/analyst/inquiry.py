"""Gathering the evidence about one incident."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from sava.commands.history import history
from sava.commands.responses import load_response
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.diagnosis.findings import Findings, Precedent, precedents
from sava.core.diagnosis.layout import Layout
from sava.core.diagnosis.ranking import Ranking, rank
from sava.core.diagnosis.scene import KnownResponse, Scene, Write, window_of
from sava.core.facility import FACILITY, PLANES, Orbit
from sava.core.history import Trace
from sava.core.incidents import INCIDENTS, Incident
from sava.core.policy import POLICY
from sava.core.ports import Reader
from sava.projections import incidents
from sava.projections.setpoints import setpoints
from sava.projections.views import Views

MOST_WRITES, MOST_PAST, PAST = 20_000, 200, timedelta(days=730)
AT_ONCE, DESCRIBE_S = 100, 0.3


class Inquiry(NamedTuple):
    incident: Incident
    scene: Scene
    ranking: Ranking
    since: list[Write]  # after the incident was opened


def moment(at_s: float) -> datetime:
    return datetime.fromtimestamp(at_s, UTC)


async def find(site: Site, number: int) -> Incident:
    board = await site.state(INCIDENTS)
    board.require_known(number)
    return board.get(number) or (await (await site.port(Views)).query(lambda db: incidents.numbered(db, [number])))[0]


def _writes(connection: Connection, start: datetime, end: datetime) -> list[Write]:
    c = setpoints.c
    latest = select(setpoints).where(c.source != "seen", c.at.between(start, end)).order_by(c.number.desc())
    rows = connection.execute(latest.limit(MOST_WRITES)).all()[::-1]
    return [
        Write(row.pv, row.at.timestamp(), row.change[0], row.change[1], row.operator or "", row.run or "")
        for row in rows
    ]


async def _traces(site: Site, pvs: list[str], start_s: float, end_s: float, step_s: float) -> list[Trace]:
    traces = []
    for first in range(0, len(pvs), AT_ONCE):
        traces += await history(site, pvs[first : first + AT_ONCE], moment(start_s), moment(end_s), step_s)
    # The recorder keeps an enum's numbers, and people know it by its labels.
    channels = (await site.state(CATALOGUE)).channels
    bare = [t.pv for t in traces if not t.states and len(t) > 1 and not (t.pv in channels and channels[t.pv].units)]
    described = zip(bare, await (await site.port(Reader)).describe(bare, DESCRIBE_S), strict=True)
    states = {pv: channel.states for pv, channel in described if channel}
    return [replace(trace, states=trace.states or states.get(trace.pv, ())) for trace in traces]


async def investigate(site: Site, incident: Incident) -> Inquiry:
    rules, facility, now = await site.state(POLICY), await site.state(FACILITY), site.now()
    layout, signs = Layout(facility, await site.state(CATALOGUE), rules), list(incident.signs)
    board = await site.state(INCIDENTS)
    start, end = moment(window_of(incident, board, now.timestamp()).writes_from_s), incident.closed_at or now
    every = await (await site.port(Views)).query(lambda connection: _writes(connection, start, end))
    writes = [write for write in every if rules.readable(write.pv)]
    runs_s = {write.run: write.at_s for write in reversed(writes) if write.run}
    window = window_of(incident, board, end.timestamp(), runs_s.values())
    pvs = await asyncio.to_thread(layout.worth_reading, incident.pvs)
    traces, responses = await _traces(site, pvs, window.start_s, window.end_s, window.step_s), {}
    for name, line in facility[Orbit].lines.items():
        for plane in PLANES:
            if not set(line.optics(plane).pickups).isdisjoint(pvs) and (got := await load_response(site, name, plane)):
                responses[name, plane] = KnownResponse(got.matrix, got.doubt)
    before = [write for write in writes if write.at_s <= window.end_s]
    scene = await asyncio.to_thread(Scene, layout, signs, window, traces, before, responses)
    since = [write for write in writes if runs_s.get(write.run, write.at_s) > incident.opened_at.timestamp()]
    return Inquiry(incident, scene, await asyncio.to_thread(rank, scene), since)


async def recall(site: Site, incident: Incident, findings: Findings) -> list[Precedent]:
    def search(connection: Connection) -> list[Precedent]:
        past = incidents.between(connection, incident.opened_at - PAST, incident.opened_at, MOST_PAST)
        return precedents(incident, findings, past)

    return await (await site.port(Views)).query(search)
