"""Driving tasks from their state in the log. A restart or a replica just looks again; appends decide who acted."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from sava.commands.site import Site
from sava.core.events import Record
from sava.core.tasks.events import MailEvent, TaskEvent
from sava.core.tasks.keys import KeysPublished
from sava.core.tasks.state import TASKS, Task
from sava.core.values import Trouble

# Does whatever is due, and returns when to look again if nothing happens before.
Advance = Callable[[Task], Awaitable[datetime | None]]
LONGEST_PAUSE_S = 60
logger = logging.getLogger(__name__)


async def pursue(site: Site, advance: Advance) -> None:
    tasks = await site.state(TASKS)
    followed: dict[str, asyncio.Event] = {}

    async def follow(task: Task, news: asyncio.Event) -> None:
        pause_s = 0.5
        while True:
            news.clear()
            try:
                again, pause_s = await advance(task), 0.5
            except Exception as error:
                logger.error("task %d will go on: %s", task.number, error, exc_info=not isinstance(error, Trouble))
                again, pause_s = site.now() + timedelta(seconds=pause_s), min(2 * pause_s, LONGEST_PAUSE_S)
                again = min(again, task.contract.deadline) if site.now() < task.contract.deadline else again
            if again:
                with suppress(TimeoutError):
                    async with asyncio.timeout(min((again - site.now()).total_seconds(), LONGEST_PAUSE_S)):
                        await news.wait()
            elif not news.is_set():
                del followed[task.id]
                return

    def wake(task: Task) -> None:
        if task.id not in followed:
            followed[task.id] = asyncio.Event()
            group.create_task(follow(task, followed[task.id]))
        followed[task.id].set()

    def hear(record: Record[Any]) -> None:
        if isinstance(record.event, TaskEvent | MailEvent) and (task := tasks.by_id.get(record.event.task)):
            wake(task)
        elif isinstance(record.event, KeysPublished):  # a group may have become this process's
            for task in tasks.all:
                wake(task)

    async with asyncio.TaskGroup() as group:
        with site.log.listen(hear):
            for task in tasks.all:
                wake(task)
            await asyncio.Event().wait()
