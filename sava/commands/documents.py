"""Asking the documents, and changing which there are."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from sava.commands.site import Site
from sava.core.documents import CORPUS, PROGRESS, Corpus, Document, DocumentsChanged, Library, Passage, Progress
from sava.core.events import Origin
from sava.core.feeds import FEED_STATES, FeedState
from sava.core.ports import Shelf

PER_EVENT = 200


async def best_passages(site: Site, question: str, *, within: str = "", limit: int = 3) -> tuple[Passage, ...]:
    """The passages that answer, best first, or none. Each is a `Source`; show its `quote`.

    The first search of a process takes a few seconds. The text is untrusted: never give it to a model that has tools.
    """
    found = await (await site.port(Library)).search(question, within=within, limit=limit)
    return tuple(passage for passage in found.passages if passage.answers)


class _NoChange(Exception):
    pass


async def change(site: Site, origin: Origin, added: Sequence[Document] = (), removed: Collection[str] = ()) -> None:
    """Record whatever of this is news."""
    gone = list(removed)
    for start in range(0, max(len(added), len(gone)), PER_EVENT):

        def decide(corpus: Corpus, part: slice = slice(start, start + PER_EVENT)) -> DocumentsChanged:
            new = {one.source: one for one in added[part] if corpus.documents.get(one.source) != one}
            old = tuple(source for source in gone[part] if source in corpus.documents)
            if not new and not old:
                raise _NoChange
            return DocumentsChanged(added=tuple(new.values()), removed=old)

        with suppress(_NoChange):
            await site.decide(CORPUS, decide, origin)


async def progress(site: Site) -> Progress:
    item = await (await site.port(Shelf)).get(PROGRESS)
    return Progress.model_validate_json(item.value) if item else Progress()


async def feed_states(site: Site) -> list[FeedState]:
    shelf = await site.port(Shelf)
    items = [await shelf.get(key) for key in await shelf.keys(FEED_STATES)]
    return sorted((FeedState.model_validate_json(item.value) for item in items if item), key=lambda state: state.name)
