"""Keeps the views up with the log."""

import asyncio
import logging
from collections import deque
from contextlib import suppress

from prometheus_client import Gauge
from sqlalchemy.exc import OperationalError

from sava.commands.site import Site
from sava.core.events import SYSTEM, BrokenLog, Event, Record
from sava.core.health import ProjectionStopped
from sava.core.ports import Conflict, Signals
from sava.core.values import digest
from sava.projections.views import HURRY, Views, commit, position, replay
from sava.services.agent import Agent

agent = Agent("projector")
# Unless someone is waiting, rows are written in batches, out of the way of the requests that caused them.
BATCH_EVERY_S = 0.5
LAG = Gauge("sava_projection_lag_events", "Events that are in the log and not yet in the views.")
logger = logging.getLogger(__name__)


@agent.task
async def project(site: Site) -> None:
    views, signals, hurry = await site.port(Views), await site.port(Signals), asyncio.Event()
    arrived: deque[Record[Event]] = deque(maxlen=5000)
    done: int | None = None
    LAG.set_function(lambda: site.log.position - (done or 0))
    async with signals.receive(HURRY, lambda _: hurry.set()):
        with site.log.listen(arrived.append):
            while True:
                try:
                    if done != site.log.position or hurry.is_set():
                        hurry.clear()
                        done = await _advance(site, views, arrived)
                except Conflict:
                    done = None
                except OperationalError as error:
                    logger.warning("the database is not answering: %s", error.orig)
                    await asyncio.sleep(1)
                except BrokenLog as broken:
                    logger.error("the views have stopped: %s", broken)
                    await site.once(ProjectionStopped(id=digest(str(broken))[:16], cause=str(broken)), SYSTEM)
                    await asyncio.sleep(30)
                with suppress(TimeoutError):
                    await asyncio.wait_for(hurry.wait(), BATCH_EVERY_S)


async def _advance(site: Site, views: Views, arrived: deque[Record[Event]]) -> int:
    engine = views.database.engine
    done = await asyncio.to_thread(position, engine)
    # Views ahead of the log belong to another one, such as the one before a restore.
    if done is None or (done > site.log.position and done > await site.log.catch_up()):
        done = await views.rebuild()
    fresh = [record for record in arrived if record.seq > done]
    arrived.clear()
    if fresh and fresh[0].seq == done + 1:
        return await asyncio.to_thread(commit, engine, done, fresh)
    return await replay(engine, site.log, done, site.log.position)
