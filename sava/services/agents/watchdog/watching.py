"""Following the watched channels, and recording alarms as they come and go. No database or model is on this path."""

import asyncio
import math
import time
from collections.abc import Collection
from contextlib import ExitStack, suppress
from functools import partial

from prometheus_client import Gauge

from sava.commands.incidents import report, settle, staff
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Description, Sample, Severity
from sava.core.events import Event, Record
from sava.core.facility import FACILITY
from sava.core.grouping import MOST_AT_ONCE, located
from sava.core.guards import Alarm, Guards, all_guards
from sava.core.incidents import INCIDENTS
from sava.core.policy import POLICY
from sava.core.ports import Reader
from sava.core.runs import MACHINE
from sava.core.upkeep import Returns, anomalies, decide_clear, decide_upkeep, dropped
from sava.core.values import Failed
from sava.core.watches import WATCHES, WatchEvent
from sava.services.agents.watchdog import ORIGIN, agent
from sava.services.agents.watchdog.paging import Pager

ROUND_S, REST_S = 1, 0.005
SILENT_S = 3  # a channel that has sent no monitor is read this often
DESCRIBE_S = 0.015  # an alarm waits no longer for its units and labels
SLICE = 200  # subscriptions between two chances for everything else on the loop
HEARTBEAT = Gauge("sava_watchdog_heartbeat_seconds", "Unix time of the watchdog's last round; 0 on a standby.")
CHANNELS = Gauge("sava_watchdog_channels", "Channels that the watchdog follows.")


class Lookout(ExitStack):
    def __init__(self, site: Site, reader: Reader) -> None:
        super().__init__()
        self._site, self._reader = site, reader
        self._guards, self._returns = Guards(), Returns()
        self._monitors: list[tuple[set[str], ExitStack]] = []
        self._silent: set[str] = set()
        self._described: dict[str, Description] = {}
        self._wake, self._changed, self._chosen = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.enter_context(site.log.listen(self._hear))
        self.callback(self._close_monitors)

    def _close_monitors(self) -> None:
        for _, monitor in self._monitors:
            monitor.close()

    def _hear(self, record: Record[Event]) -> None:
        if isinstance(record.event, (WatchEvent, *FACILITY.kinds, *CATALOGUE.kinds)):
            self._changed.set()

    def _take(self, samples: list[Sample]) -> None:
        if self._silent:
            self._silent.difference_update(sample.pv for sample in samples if sample.connected)
        if self._guards.see(samples, time.time()):
            self._wake.set()

    async def _follow(self, pvs: set[str]) -> None:
        """New monitors open before old ones close, so that no channel is out of sight in between."""
        stale = [entry for entry in self._monitors if not entry[0] <= pvs]
        new = sorted(pvs.difference(*(entry[0] for entry in self._monitors if entry[0] <= pvs)))
        self._silent &= pvs
        for start in range(0, len(new), SLICE):
            part, monitor = new[start : start + SLICE], ExitStack()
            self._silent.update(part)
            self._monitors.append((set(part), monitor))
            monitor.enter_context(self._reader.monitor(part, self._take))
            await asyncio.sleep(0.002)
        for entry in stale:
            self._monitors.remove(entry)
            entry[1].close()
        self._guards.forget_all_but(pvs)
        CHANNELS.set(len(pvs))

    async def keep_choosing(self) -> None:
        site, guards, basis = self._site, self._guards, None
        while True:
            self._changed.clear()
            watches, facility, catalogue = (
                await site.state(WATCHES),
                await site.state(FACILITY),
                await site.state(CATALOGUE),
            )
            policy, now = await site.state(POLICY), site.now()
            odd = {sign.pv for _, sign in anomalies(await site.state(INCIDENTS))}
            if basis != (basis := (watches.trees, set(watches.asked(now)), facility, catalogue)):
                chosen = await asyncio.to_thread(all_guards, watches.standing(facility, now), catalogue, policy)
                guards.replace(chosen, time.time())
                self._chosen.set()
                await self._follow({*guards.by_pv, *odd})
            elif any(all(pv not in part for part, _ in self._monitors) for pv in odd):
                await self._follow({*guards.by_pv, *odd})
            self._wake.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), ROUND_S)

    async def keep_asking(self) -> None:
        """Neither a channel that was never found nor one that holds text sends a monitor."""
        while True:
            before = set(self._silent)
            await asyncio.sleep(SILENT_S)
            readings = await self._reader.read(sorted(before & self._silent), 2)
            samples = [
                Sample(r.pv, 0, math.nan, Severity.INVALID if r.severity is None else r.severity, r.flaw != "no_answer")
                for r in readings
                if r.pv in self._silent
            ]
            self._guards.see(samples, time.time())

    async def _raise(self, alarms: Collection[Alarm]) -> None:
        facility, catalogue = await self._site.state(FACILITY), await self._site.state(CATALOGUE)
        unknown = [a.guard.pv for a in alarms if a.sample.connected and a.guard.pv not in self._described]
        if unknown := unknown[:50]:
            found = await self._reader.describe(unknown, DESCRIBE_S)
            self._described |= {pv: channel for pv, channel in zip(unknown, found, strict=True) if channel}
        signs = []
        for alarm in alarms:
            pv, listed = alarm.guard.pv, catalogue.channels.get(alarm.guard.pv)
            channel = self._described.get(pv) or Description(type="double", units=listed.units if listed else "")
            signs.append(alarm.sign(channel, **located(pv, facility, catalogue, alarm.guard.watch.rule.place)))
        await report(self._site, signs, ORIGIN)

    async def _round(self) -> float:
        """Returns when the next one is due."""
        site, guards, now_s = self._site, self._guards, time.time()
        board = await site.state(INCIDENTS)
        guards.follow(board)
        guards.shelved = (await site.state(WATCHES)).shelved(site.now())
        guards.running = bool((await site.state(MACHINE)).running)
        raised, normal, unwatched, next_s = guards.judge(now_s)
        if raised:
            await self._raise(raised[:MOST_AT_ONCE])
        normal += self._returns.passed(board, guards.latest, now_s)
        await settle(site, partial(decide_clear, keys=normal, why="normal"), ORIGIN)
        unwatched += dropped(board, guards.shelved, now_s)
        await settle(site, partial(decide_clear, keys=unwatched, why="unwatched"), ORIGIN)
        if raised or normal or unwatched:
            guards.follow(board)
        await settle(site, partial(decide_upkeep, staff=await staff(site)), ORIGIN)
        return now_s if len(raised) > MOST_AT_ONCE else min(next_s, now_s + ROUND_S)

    async def go_round(self) -> None:
        await self._chosen.wait()  # or every standing alarm would look unwatched
        while True:
            self._wake.clear()
            try:
                due_s = await self._round()
            except Failed:  # the log is away; what has fired waits for it
                await asyncio.sleep(ROUND_S)
                continue
            HEARTBEAT.set_to_current_time()
            await asyncio.sleep(REST_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), due_s - time.time())


@agent.task
async def keep_watch(site: Site) -> None:
    try:
        with Lookout(site, await site.port(Reader)) as lookout:
            async with asyncio.TaskGroup() as tasks:
                pager = Pager(site, tasks)
                for work in (lookout.keep_choosing(), lookout.keep_asking(), lookout.go_round(), pager.keep_telling()):
                    tasks.create_task(work)
    finally:
        HEARTBEAT.set(0)
