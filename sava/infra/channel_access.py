"""The `Reader` and `Writer` ports on Channel Access."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from sava.core.channels import Description, Flaw, Reading, Sample, Scalar, Severity
from sava.core.ports import PutStatus
from sava.infra.libca import Libca, Raw, Update

T = TypeVar("T")
ECA_NORMAL, ECA_DISCONN = 1, 192
PROPERTIES_KEEP_S = 60
SEARCH_AGAIN_S = 5


class Link:
    """One channel, connected or being searched for."""

    def __init__(self, libca: Libca, pv: str) -> None:
        self._libca, self.pv = libca, pv
        self.shape: Description | None = None
        self.waiting: dict[object, Callable[[], None]] = {}
        self.watchers: list[Callable[[Sample], None]] = []
        self._described: tuple[float, Description] | None = None
        self._unsubscribe: Callable[[], None] | None = None
        self._last: Sample | None = None
        self._open()

    def _open(self) -> None:
        self.chid, self._opened_s = self._libca.open(self.pv, self._connection_changed), time.monotonic()

    def close(self) -> None:
        self._end_subscription()
        self._libca.clear(self.chid)

    def search_again(self, unless_within_s: float) -> None:
        """libca's own searches back off to minutes, and a new channel searches at once."""
        if self.shape is None and time.monotonic() - self._opened_s > unless_within_s:
            self.close()
            self._open()

    def _connection_changed(self, up: bool) -> None:
        self.shape, self._described = self._libca.shape(self.chid) if up else None, None
        if self.shape is None:
            self._tell(Sample(self.pv, time.time(), math.nan, Severity.INVALID, connected=False))
            return
        self._subscribe()
        while self.waiting:
            self.waiting.popitem()[1]()

    def describe(self, take: Callable[[Description | None], None], *, fresh: bool = True) -> None:
        if not fresh and self._described and time.monotonic() - self._described[0] < PROPERTIES_KEEP_S:
            return take(self._described[1])
        if (shape := self._libca.shape(self.chid)) is None:
            return take(None)

        def got(properties: dict[str, Any] | None) -> None:
            if properties is None:
                return take(None)
            self._described = time.monotonic(), shape.model_copy(update=properties)
            return take(self._described[1])

        return self._libca.get_properties(self.chid, shape, got)

    def read(self, take: Callable[[Reading | None], None]) -> None:
        def described(channel: Description | None) -> None:
            if channel is None:
                return take(None)
            return self._libca.get(self.chid, channel, lambda raw: take(raw and _reading(self.pv, channel, raw)))

        self.describe(described, fresh=False)

    def watch(self, take: Callable[[Sample], None]) -> None:
        self.watchers.append(take)
        if self._last:
            take(self._last)
        self._subscribe()

    def unwatch(self, take: Callable[[Sample], None]) -> None:
        self.watchers.remove(take)
        if not self.watchers:
            self._end_subscription()

    def _subscribe(self) -> None:
        if self.watchers and self.shape and self.shape.type != "string" and not self._unsubscribe:
            self._unsubscribe = self._libca.subscribe(self.chid, self._updated)

    def _end_subscription(self) -> None:
        if self._unsubscribe:
            self._unsubscribe()
        self._unsubscribe = self._last = None

    def _updated(self, update: Update) -> None:
        time_s, value, severity = update
        self._tell(Sample(self.pv, time.time() if math.isnan(time_s) else time_s, value, severity))

    def _tell(self, sample: Sample) -> None:
        self._last = sample if self.watchers else None
        for take in self.watchers:
            take(sample)


def _reading(pv: str, channel: Description, raw: Raw) -> Reading:
    values, time_s, severity = raw
    finite = [None if isinstance(value, float) and not math.isfinite(value) else value for value in values]
    value: Any = finite[0] if channel.count == 1 and finite else tuple(finite)
    if channel.type == "enum" and channel.count == 1 and value < len(channel.states):
        value = channel.states[value] or value
    flaw: Flaw | None = "not_finite" if value is None else "invalid" if severity == Severity.INVALID else None
    at = None if math.isnan(time_s) else datetime.fromtimestamp(time_s, UTC)
    return Reading(pv=pv, value=value, units=channel.units, at=at, severity=severity, valid=not flaw, flaw=flaw)


class ChannelAccess:
    def __init__(self, addresses: Sequence[str]) -> None:
        self._libca = Libca(addresses)
        self._links: dict[str, Link] = {}
        self._searching = asyncio.create_task(self._keep_searching())

    def close(self) -> None:
        self._searching.cancel()
        self._libca.close()

    async def read(self, pvs: Sequence[str], timeout_s: float) -> list[Reading]:
        readings = await self._ask_each(pvs, timeout_s, Link.read)
        return [reading or Reading(pv=pv, flaw="no_answer") for pv, reading in zip(pvs, readings, strict=True)]

    async def describe(self, pvs: Sequence[str], timeout_s: float) -> list[Description | None]:
        return await self._ask_each(pvs, timeout_s, Link.describe)

    @contextmanager
    def monitor(self, pvs: Sequence[str], take: Callable[[list[Sample]], None]) -> Iterator[None]:
        batch: list[Sample] = []
        loop, links = asyncio.get_running_loop(), [self._link(pv) for pv in dict.fromkeys(pvs)]

        def deliver() -> None:
            nonlocal batch
            ready, batch = batch, []
            if ready:
                take(ready)

        def collect(sample: Sample) -> None:
            if not batch:
                loop.call_soon(deliver)
            batch.append(sample)

        for link in links:
            link.watch(collect)
        self._libca.flush()
        try:
            yield
        finally:
            batch.clear()
            for link in links:
                link.unwatch(collect)

    def _link(self, pv: str) -> Link:
        if pv not in self._links:
            self._links[pv] = Link(self._libca, pv)
        return self._links[pv]

    async def _ask_each(
        self, pvs: Sequence[str], timeout_s: float, ask: Callable[[Link, Callable[[T | None], None]], None]
    ) -> list[T | None]:
        """Ask each channel as soon as it is connected, so that dead ones delay nobody beyond the one timeout."""
        links, answers = [self._link(pv) for pv in dict.fromkeys(pvs)], dict[str, T | None]()
        complete = asyncio.get_running_loop().create_future()

        def take(pv: str, answer: T | None) -> None:
            answers[pv] = answer
            if len(answers) == len(links) and not complete.done():
                complete.set_result(None)

        for link in links:
            if link.shape:
                ask(link, partial(take, link.pv))
            else:
                link.search_again(unless_within_s=0.5)
                link.waiting[complete] = partial(ask, link, partial(take, link.pv))
        self._libca.flush()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s if links else 0):
                    await complete
        finally:
            for link in links:
                link.waiting.pop(complete, None)
        return [answers.get(pv) for pv in pvs]

    async def _keep_searching(self) -> None:
        while True:
            await asyncio.sleep(1)
            for link in [link for link in self._links.values() if link.shape is None and not link.waiting]:
                if link.watchers:
                    link.search_again(SEARCH_AGAIN_S)
                else:  # a mistyped name must not be searched for ever
                    self._links.pop(link.pv).close()
            self._libca.flush()


class ChannelWriter:
    """Apart from the reader, so that holding one gives no means to write."""

    def __init__(self, channels: ChannelAccess) -> None:
        self._libca, self._links = channels._libca, channels._links

    async def put(self, pv: str, value: Scalar, timeout_s: float) -> PutStatus:
        # Never waits for a connection: a put must not be sent long after it was decided.
        link, completion = self._links.get(pv), asyncio.get_running_loop().create_future()

        def completed(status: int) -> None:
            if not completion.done():
                completion.set_result(status)

        if link is None or not self._libca.put(link.chid, value, completed):
            return "not_sent"
        try:
            async with asyncio.timeout(timeout_s):
                status = await completion
        except TimeoutError:
            return "timeout"
        return "completed" if status == ECA_NORMAL else "disconnected" if status == ECA_DISCONN else "rejected"
