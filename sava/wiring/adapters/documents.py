"""The library and its child processes, none of which starts before it has work."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from sava.commands.site import Site
from sava.core.document_settings import (
    ConfluenceSettings,
    DocumentSettings,
    EmbeddingSettings,
    JiraSettings,
    WeaviateSettings,
)
from sava.core.documents import Library
from sava.core.feeds import Feeds
from sava.core.values import digest
from sava.corpus.chunking import RULES
from sava.infra.folder_feed import FolderFeed
from sava.infra.home import Home, cache_folder
from sava.infra.models import model_folder
from sava.infra.worker import Worker
from sava.services.agents.consultant.indexer import Workshop
from sava.services.agents.consultant.library import Librarian
from sava.wiring.assembly import provides

JOBS = "sava.infra.document_workers"


@provides(Librarian)
async def _librarian(site: Site) -> AsyncIterator[Librarian]:
    model, folder = site.settings[EmbeddingSettings], (await site.port(Home)).folder("data") / "index"
    signature = digest(RULES, model.model, str(bool(model.url)))[:16]
    workers = (
        Worker(f"{JOBS}:Reading", nice=15, idle_s=20),
        Worker(f"{JOBS}:Embedding", model, nice=15, idle_s=60),
        Worker(f"{JOBS}:Searching", folder, signature, model, site.settings[WeaviateSettings], nice=5, idle_s=1800),
    )

    def at_hand() -> bool:
        return bool(model.url) or model_folder(model.model).exists()

    librarian = Librarian(site, Workshop(*workers, signature, bool(model.model), at_hand, cache_folder() / "vectors"))
    try:
        yield librarian
    finally:
        librarian.indexer.close()
        for worker in workers:
            worker.close()


@provides(Library)
async def _library(site: Site) -> AsyncIterator[Library]:
    yield await site.port(Librarian)


@provides(Feeds)
async def _feeds(site: Site) -> AsyncIterator[Feeds]:
    documents, wiki, tickets = (
        site.settings[DocumentSettings],
        site.settings[ConfluenceSettings],
        site.settings[JiraSettings],
    )
    feeds, period_s = (
        Feeds(FolderFeed(path, documents.folder_seconds) for path in documents.folders),
        60 * documents.sync_minutes,
    )
    async with AsyncExitStack() as stack:
        if wiki.spaces or tickets.projects:
            from sava.infra.atlassian import Atlassian, ConfluenceSpace, JiraProject

            confluence, jira = Atlassian("Confluence", wiki), Atlassian("Jira", tickets)
            for server in (confluence, jira):
                stack.push_async_callback(server.http.aclose)
            feeds += [ConfluenceSpace(confluence, key, period_s) for key in wiki.spaces]
            feeds += [JiraProject(jira, key, period_s) for key in tickets.projects]
        yield feeds
