"""One installation, as the code that acts on it sees it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from sava.commands.mirror import Mirror
from sava.core.config import Settings
from sava.core.events import Event, Fold, Origin, Record, State
from sava.core.ports import AnEvent, Conflict, Log
from sava.core.registry import Registry
from sava.core.values import Failed, MachineKind

Port = TypeVar("Port")


@dataclass(frozen=True)
class Site:
    home: Path
    machine: MachineKind
    settings: Settings
    registry: Registry
    log: Log
    provide: Callable[[type[Any], str], Awaitable[Any]]
    listeners: ExitStack
    alone: bool  # every service is in this process
    service: str = "gateway"
    _mirrors: dict[Fold[Any], Mirror[Any]] = field(default_factory=dict)
    _loading: dict[Fold[Any], asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    def now(self) -> datetime:
        return datetime.now(UTC)

    async def port(self, kind: type[Port]) -> Port:
        """The adapter for a port, started at its first use."""
        adapter: Port = await self.provide(kind, self.service)
        return adapter

    async def mirror(self, fold: Fold[State]) -> Mirror[State]:
        if fold not in self._mirrors:
            async with self._loading[fold]:
                if fold not in self._mirrors:
                    mirror = Mirror(fold)
                    await mirror.follow(self.log, self.listeners)
                    self._mirrors[fold] = mirror
        return self._mirrors[fold]

    async def state(self, fold: Fold[State]) -> State:
        """Includes every event up to the one being handled."""
        return (await self.mirror(fold)).state

    async def decide(self, fold: Fold[State], decider: Callable[[State], AnEvent], origin: Origin) -> Record[AnEvent]:
        """Append what `decider` makes of the state; if someone else wrote first, ask it again."""
        mirror = await self.mirror(fold)
        while True:
            event = decider(mirror.state)
            if record := await self.append_at(mirror, event, origin, mirror.heads.get(event.subject, 0)):
                return record

    async def append_at(self, mirror: Mirror[Any], event: AnEvent, origin: Origin, head: int) -> Record[AnEvent] | None:
        """None if the subject has moved past `head`. Either way, the mirror is up to date afterwards."""
        try:
            record = await self.log.append(event, origin, after=head)
        except Conflict:
            await self.log.catch_up()
            if mirror.heads.get(event.subject, 0) == head:
                raise Failed(
                    "broken_log",
                    en=f"The log's last event about {event.subject} is unreadable: run `sava audit verify`.",
                    ru=f"Последнее событие {event.subject} в журнале не читается: выполните `sava audit verify`.",
                ) from None
            return None
        await self.log.reach(record.seq)
        return record

    async def once(self, event: Event, origin: Origin) -> Record[Any]:
        """Append as the first event of its subject, or return the one that is there: a repeat changes nothing."""
        try:
            return await self.log.append(event, origin)
        except Conflict:
            first = await self.log.next(event.subject)
            assert first is not None
            return first

    async def history(self, subject: str) -> list[Record[Any]]:
        """All events of one small aggregate."""
        records: list[Record[Any]] = []
        while record := await self.log.next(subject, records[-1].seq if records else 0):
            records.append(record)
        return records

    @contextmanager
    def expect(self, wanted: Callable[[Any], bool]) -> Iterator[asyncio.Future[Record[Any]]]:
        """A future for the next wanted event. Enter before appending whatever causes it."""
        future: asyncio.Future[Record[Any]] = asyncio.get_running_loop().create_future()

        def take(record: Record[Event]) -> None:
            if not future.done() and wanted(record.event):
                future.set_result(record)

        with self.log.listen(take):
            yield future
