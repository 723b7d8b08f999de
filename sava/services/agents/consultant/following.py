"""Keeping in step with watched folders, Confluence and Jira."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

from sava.commands.calls import Call
from sava.commands.doctor import check
from sava.commands.documents import change, feed_states
from sava.commands.site import Site
from sava.core.documents import CORPUS, Document
from sava.core.events import Origin
from sava.core.feeds import FEED_STATES, Feed, Feeds, FeedState, Listed
from sava.core.people import Role
from sava.core.ports import Shelf
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.values import Failed, Problem, Refused, Text, digest
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.consultant import agent
from sava.services.agents.consultant.library import Librarian

ORIGIN = Origin("consultant")
RECORD_EVERY = 50  # documents, so that a restart loses little of a long first sync
MOST_NAMED = 200
PATIENCE_S = 120
WHAT = Phrases("documents|docs|wiki|confluence|jira", "документы|документация|вики")
_syncing: dict[Feed, asyncio.Lock] = defaultdict(asyncio.Lock)
_refused: dict[Feed, dict[Listed, Problem]] = {}  # not read again until they change, or somebody asks
_under_way: set[asyncio.Task[FeedState]] = set()


class SyncDocuments(Args):
    """Look for changes in the watched folders, Confluence and Jira now."""


async def sync(site: Site, feed: Feed, *, retry: bool = False) -> FeedState:
    """`retry` reads again what could not be read: mending a file's permissions does not change its stamp."""
    async with _syncing[feed]:
        problem, unread = None, {} if retry else _refused.get(feed, {})
        try:
            listed = {one.source: one for one in await feed.listing()}
            unread = _refused[feed] = {one: why for one, why in unread.items() if listed.get(one.source) == one}
            await _drop_missing(site, feed, listed)
            await _take_changed(site, feed, listed, unread)
        except Failed as failure:
            problem = failure.problem
        named = {one.source: why for one, why in islice(unread.items(), MOST_NAMED)}
        state = FeedState(name=feed.name, at=site.now(), problem=problem, unread=named)
        await (await site.port(Shelf)).put(f"{FEED_STATES}.{digest(feed.name)}", state.model_dump_json().encode())
        return state


async def _drop_missing(site: Site, feed: Feed, listed: Mapping[str, Listed]) -> None:
    corpus, listed_ids, removed = await site.state(CORPUS), {one.id for one in listed.values()}, []
    for missing in [one for one in corpus.documents.values() if one.feed == feed.name and one.source not in listed]:
        # A list read in pages can skip an entry when another is deleted meanwhile, so ask for each by itself.
        with suppress(Refused):
            if missing.remote_id in listed_ids or not await feed.fetch(missing.remote_id):
                removed.append(missing.source)
    await change(site, ORIGIN, removed=removed)


async def _take_changed(site: Site, feed: Feed, listed: Mapping[str, Listed], unread: dict[Listed, Problem]) -> None:
    corpus, added = await site.state(CORPUS), list[Document]()
    try:
        for one in listed.values():
            known = corpus.documents.get(one.source)
            if one in unread or (known and known.stamp == one.stamp):
                continue
            try:
                if document := await _read(site, feed, one):
                    added.append(document)
            except Refused as refusal:  # what it used to say is no longer what it says
                await change(site, ORIGIN, removed=[one.source])
                unread[one] = refusal.problem
            if len(added) >= RECORD_EVERY:
                await change(site, ORIGIN, added)
                added.clear()
    except Failed:
        await change(site, ORIGIN, added)
        raise
    await change(site, ORIGIN, added)


async def _read(site: Site, feed: Feed, one: Listed) -> Document | None:
    if (fetched := await feed.fetch(one.id)) is None:
        return None
    document, _ = await (await site.port(Librarian)).read(
        fetched.name,
        fetched.file,
        keep=fetched.is_original,
        source=one.source,
        base=feed.base,
        feed=feed.name,
        remote_id=one.id.encode(errors="replace").decode(),  # a file's name need not be UTF-8
        stamp=one.stamp,
        updated=fetched.updated,
    )
    return document


@agent.task
async def follow_feeds(site: Site) -> None:
    feeds, corpus = await site.port(Feeds), await site.state(CORPUS)
    names = {feed.name for feed in feeds}
    if unlisted := [source for source, one in corpus.documents.items() if one.remote_id and one.feed not in names]:
        await change(site, ORIGIN, removed=unlisted)
    for state in await feed_states(site) if corpus.seq else ():
        if state.name not in names:
            await (await site.port(Shelf)).delete(f"{FEED_STATES}.{digest(state.name)}")

    async def follow(feed: Feed) -> None:
        while True:
            await sync(site, feed)
            await asyncio.sleep(feed.period_s)

    async with asyncio.TaskGroup() as group:
        for feed in feeds:
            group.create_task(follow(feed))


@agent.hears("sync|synchronise|synchronize|refresh", "синхронизируй|обнови", whole=True)
def hear_sync(sentence: Sentence) -> SyncDocuments | None:
    return SyncDocuments() if sentence.take_all(WHAT) else None


@agent.tool(
    Role.OPERATOR, Text(en="Sync the documents", ru="Обнови документы"), for_model=False, deadline_s=PATIENCE_S + 10
)
async def sync_documents(args: SyncDocuments, call: Call) -> Reply:
    if not (feeds := await call.site.port(Feeds)):
        en = "No folder, Confluence space or Jira project is named in settings.toml."
        return say(call.t(en, "В settings.toml не указаны ни папки, ни пространства Confluence, ни проекты Jira."))
    tasks = {feed: asyncio.create_task(sync(call.site, feed, retry=True)) for feed in feeds}
    for task in tasks.values():  # a long one outlasts this call
        _under_way.add(task)
        task.add_done_callback(_under_way.discard)
    await asyncio.wait(tasks.values(), timeout=PATIENCE_S)
    lines, states = [], []
    for feed, task in tasks.items():
        if not task.done():
            lines.append(call.t(f"{feed.name}: still being read.", f"{feed.name}: чтение продолжается."))
            continue
        states.append(state := task.result())
        lines.append(f"{feed.name}: {state.problem(call.lang) if state.problem else call.t('in step.', 'обновлено.')}")
        lines += (f"  {source}: {problem(call.lang)}" for source, problem in state.unread.items())
    return say(*lines, data={"feeds": [state.model_dump(mode="json") for state in states]})


@check("document feeds")
async def check_feeds(site: Site) -> str | None:
    names = {feed.name for feed in await site.port(Feeds)}
    states = [state for state in await feed_states(site) if state.name in names]
    for state in states:
        if problem := state.problem:
            raise Failed("feed", en=f"{state.name}: {problem.en}", ru=f"{state.name}: {problem.ru}")
    unread = sum(len(state.unread) for state in states)
    return f"{len(states)} of {len(names)} are in step; documents that can't be read: {unread}." if names else None
