"""Keeps the views up with the log."""

import asyncio
import logging
from collections import deque
from contextlib import ExitStack, suppress

from prometheus_client import Gauge
from sqlalchemy.exc import OperationalError

from sava.commands.site import Site
from sava.core.events import SYSTEM, BrokenLog, Event, Record
from sava.core.health import LossAccepted, ProjectionStopped
from sava.core.notices import NoticeIssued
from sava.core.people import PEOPLE, Role
from sava.core.ports import Conflict, Signals
from sava.core.reply import say
from sava.core.values import LANGS, Text, digest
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
        with site.log.listen(arrived.append), ExitStack() as leaving:
            leaving.callback(LAG.set_function, lambda: 0)  # another replica has taken over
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
                    await _raise_alarm(site, str(broken))
                    with site.expect(lambda event: isinstance(event, LossAccepted)) as accepted:
                        await asyncio.wait([accepted], timeout=60)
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
    if fresh and fresh[-1].seq == done + len(fresh):
        return await asyncio.to_thread(commit, engine, done, fresh[-1].seq, fresh)
    return await replay(engine, site.log, done, site.log.position)


async def _raise_alarm(site: Site, cause: str) -> None:
    id = digest(cause)[:16]
    await site.once(ProjectionStopped(id=id, cause=cause), SYSTEM)
    words = Text(
        en=f"The logbook and the other views have stopped: {cause}. Run `sava audit verify`.",
        ru=f"Журнал и другие представления остановлены: {cause}. Выполните `sava audit verify`.",
    )
    admins = tuple(name for name, role in (await site.state(PEOPLE)).items() if role == Role.ADMIN)
    replies = {lang: say(words(lang), lang=lang, machine=site.machine) for lang in LANGS}
    await site.once(NoticeIssued(id=id, to=admins, replies=replies, urgent=True), SYSTEM)
