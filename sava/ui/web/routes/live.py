"""The conversation: its past by pages, and its present as it happens."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any

from litestar import get
from litestar.exceptions import NotAuthorizedException
from litestar.params import Parameter
from litestar.response import Stream
from pydantic_core import to_json

from sava.commands.sealed import unsealed_messages
from sava.core.envelope import ConsentEvent
from sava.core.events import Event, Record
from sava.core.messages import Message
from sava.core.notices import NoticeIssued
from sava.core.people import PEOPLE, PersonRemoved, RequestRefused, Role
from sava.core.practice import PracticeAsked, PracticeReplied
from sava.core.runs import RunEnded, RunReviewed, RunStarted
from sava.core.signin import AccessRevoked
from sava.core.turns import ReplyComposed, RequestReceived
from sava.core.values import Failed, Value
from sava.projections import conversations
from sava.projections.views import Views
from sava.ui import feed
from sava.ui.web.access import Caller, door_of, gateway_of, site_of

Seq = Annotated[int | None, Parameter(ge=0, le=2**62)]
TICK_S = 0.5
LINGER_S = 0.05
HEARTBEAT_S = 2
ASKED = (RequestReceived, PracticeAsked)
ANSWERED = (ReplyComposed, PracticeReplied, RequestRefused)
FOR_ALL = (NoticeIssued, ConsentEvent, RunStarted, RunEnded, RunReviewed)


class Page(Value):
    messages: list[Message]
    more: bool
    seq: int  # go on from here with /api/live


@get("/api/conversation", role=Role.KNOWLEDGE)
async def conversation(
    request: Caller, before: Seq = None, limit: Annotated[int, Parameter(ge=1, le=500)] = 40
) -> Page:
    """The caller's latest messages, or those before a sequence, oldest first."""
    site, name = site_of(request), request.user.name
    seq = site.log.position
    end = seq + 1 if before is None else before
    found = await (await site.port(Views)).query(lambda db: conversations.before(db, name, end, limit + 1))
    return Page(messages=await unsealed_messages(site, found[-limit:]), more=len(found) > limit, seq=seq)


@get("/api/live", role=Role.KNOWLEDGE, media_type="text/event-stream")
async def live(request: Caller, after: Seq = None, for_s: Annotated[float, Parameter(ge=0, le=3600)] = 0) -> Stream:
    """Server-sent events for `for_s` seconds: the caller's `messages` since `after`, and the `seq` to go on from.

    Also their `practice` when it changes; a first frame without one means that they have none.
    From the observer role up, also `board` and `orbit` when they change, and the types of new `events`.
    """
    position = await site_of(request).log.catch_up()
    frames = _Follower(request, position if after is None else min(after, position)).frames(for_s)
    return Stream(
        frames, media_type="text/event-stream", headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    )


class _Follower:
    """It holds a position and no queue, so a slow client costs no memory and misses nothing."""

    def __init__(self, request: Caller, after: int) -> None:
        self._request, self._site, self._after = request, site_of(request), after
        self._news = asyncio.Event()
        self._events: set[str] = set()
        self._sent: dict[str, Any] = {}
        self._checked_s = time.monotonic()

    def _hear(self, record: Record[Event]) -> None:
        event = record.event
        self._events.add(record.type)
        if isinstance(event, AccessRevoked | PersonRemoved):
            self._checked_s = 0
        own = record.actor == self._request.user.name
        if own and isinstance(event, ASKED):
            # A quick reply then goes with its request, and the page draws once.
            asyncio.get_running_loop().call_later(LINGER_S, self._news.set)
        elif isinstance(event, FOR_ALL) or (own and isinstance(event, ANSWERED)):
            self._news.set()

    async def frames(self, for_s: float) -> AsyncIterator[bytes]:
        end_s, state = time.monotonic() + for_s, self._request.app.state
        with self._site.log.listen(self._hear), suppress(NotAuthorizedException, Failed):
            first = True
            while not state.closing:
                self._news.clear()
                if beat := time.monotonic() - self._checked_s >= HEARTBEAT_S:
                    self._checked_s = time.monotonic()
                    await door_of(self._request).identify(self._request)
                frame = await self._changes()
                if frame or beat or first:
                    yield b"data: %s\n\n" % to_json(frame | {"seq": self._after, "now": self._site.now()})
                first = False
                if len(frame.get("messages", ())) < feed.BATCH:
                    if time.monotonic() >= end_s:
                        return
                    with suppress(TimeoutError):
                        async with asyncio.timeout(TICK_S):
                            await self._news.wait()

    async def _changes(self) -> dict[str, Any]:
        name, glance = self._request.user.name, self._request.app.state.glance
        messages, self._after = await feed.since(self._site, name, self._after)
        messages = await unsealed_messages(self._site, messages)
        role = (await self._site.state(PEOPLE)).get(name, Role.KNOWLEDGE)
        present: dict[str, Any] = {"role": role}
        present["practice"] = await gateway_of(self._request).practice.glance(self._request.user)
        events, self._events = sorted(self._events), set()
        if role.includes(Role.OBSERVER):
            present |= {"board": await glance.board(), "orbit": glance.orbit()}
        else:
            events = []
        changed = {key: value for key, value in present.items() if value != self._sent.get(key)}
        self._sent = present
        return changed | {key: news for key, news in (("messages", messages), ("events", events)) if news}


routes = [conversation, live]
