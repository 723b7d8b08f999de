"""Keeping this process's index equal to the corpus.

A document is searched by keywords as soon as it is recorded, and by meaning once it is embedded. Its vectors are kept
in the object store under a signature of its content, the model and the chunking rules, so they are made only once.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from sava.commands.site import Site
from sava.core.documents import CORPUS, PROGRESS, Document, Progress
from sava.core.ports import Blobs, Shelf
from sava.core.values import Failed, Problem, Trouble, digest

MANUAL = "manual"
CHUNKS_PER_CALL = 16
BYTES_PER_PUT = 2**19  # a search waits for at most one put
RETRY_S = 120
Shard = tuple[str, bytes, bytes | None]  # a version, its content, and its vectors
logger = logging.getLogger(__name__)


class Remote(Protocol):
    async def call(self, method: str, *args: object, timeout_s: float | None = None) -> Any: ...


@dataclass(frozen=True)
class Workshop:
    """The child processes of `sava.infra.document_workers`, and what they were set up with."""

    reader: Remote
    embedder: Remote
    searcher: Remote
    signature: str  # of the model and the chunking rules
    has_model: bool
    model_at_hand: Callable[[], bool]
    user_cache: Path


class Indexer:
    def __init__(self, site: Site, workshop: Workshop) -> None:
        self._site, self._workshop = site, workshop
        self._held: dict[str, bool] = {}
        self._task: asyncio.Task[None] | None = None
        self._began_s = self._ended_s = self._told_s = 0.0
        self._loaded_seq = 0  # every document up to this change can be found, at least by keywords
        self.progress = Progress()

    async def wake(self, retry: bool = False) -> None:
        """Start catching up, unless that is under way or there is nothing to do."""
        corpus = await self._site.state(CORPUS)
        again = self.progress.problem and (retry or time.monotonic() > self._ended_s + RETRY_S)
        if not self.busy and (self.progress.seq != corpus.seq or again):
            self._began_s, self._task = time.monotonic(), asyncio.create_task(self._work())
            # Whoever waits for the index must not take an earlier outcome for this one.
            await self._tell(Progress(done=self.progress.done, total=len(corpus.current)))

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    async def settle(self) -> None:
        """Let a short job finish before a search; a long one, or a download, is not waited for."""
        await self.wake()
        corpus = await self._site.state(CORPUS)
        while self._task and self.busy:
            embedding_s = (2 if any(self._held.values()) else 20) * self._workshop.model_at_hand()
            patience_s = embedding_s if self._loaded_seq == corpus.seq else 40
            if time.monotonic() > self._began_s + patience_s:
                return
            await asyncio.wait([self._task], timeout=0.05)

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _work(self) -> None:
        corpus = await self._site.state(CORPUS)
        while True:
            seq, problem = corpus.seq, None
            try:
                await self._load()
                self._loaded_seq = seq
                await self._embed_all(seq)
            except Trouble as trouble:
                logger.warning("indexing stopped: %s", trouble)
                problem = trouble.problem
            except Exception as error:
                logger.exception("indexing failed")
                problem = Problem(code="internal", en=repr(error), ru=repr(error))
            if seq == corpus.seq:
                total, done = len(corpus.current), sum(self._held.get(version, False) for version in corpus.current)
                await self._tell(Progress(seq=seq, done=done, total=total, problem=problem))
                self._ended_s = time.monotonic()
                if seq == corpus.seq:
                    return

    async def _load(self) -> None:
        corpus, searcher = await self._site.state(CORPUS), self._workshop.searcher
        self._held = await searcher.call("held")
        # A version that this process has not heard of may be a replica's news, so it stays.
        if stale := [version for version in self._held if version in corpus.versions and version not in corpus.current]:
            await searcher.call("remove", stale)
        batch: list[Shard] = []
        for version, document in list(corpus.current.items()):
            if version not in self._held:
                batch.append((version, await self._content(document), await self._stored(document)))
                batch = await self._put_if_full(batch)
        await self._put(batch)

    async def _embed_all(self, seq: int) -> None:
        corpus, batch = await self._site.state(CORPUS), list[Shard]()
        waiting = [document for version, document in corpus.current.items() if not self._held.get(version)]
        if not waiting or not self._workshop.has_model:
            return
        total = len(corpus.current)
        for done, document in enumerate(waiting, start=total - len(waiting)):
            if corpus.seq != seq:  # what has just come should not wait behind hours of embedding
                break
            if not self._workshop.model_at_hand():
                await self._fetch_model(Progress(done=done, total=total, fetching_model=True))
            content, vectors = await self._content(document), await self._stored(document)
            if vectors is None:
                chunks, parts = await self._workshop.embedder.call("chunks", content), []
                for start in range(0, len(chunks), CHUNKS_PER_CALL):
                    if time.monotonic() > self._told_s + 0.5:
                        await self._tell(Progress(done=done + start / len(chunks), total=total))
                    parts.append(await self._workshop.embedder.call("embed", chunks[start : start + CHUNKS_PER_CALL]))
                await self._store(document, vectors := b"".join(parts))
            batch = await self._put_if_full([*batch, (document.version, content, vectors)])
        await self._put(batch)

    async def _fetch_model(self, progress: Progress) -> None:
        await self._tell(progress)
        corpus, fetching = await self._site.state(CORPUS), asyncio.create_task(self._workshop.embedder.call("fetch"))
        while not (await asyncio.wait([fetching], timeout=0.2))[0]:
            if (seq := corpus.seq) != self._loaded_seq:  # meanwhile, new documents are found by keywords
                self._began_s = time.monotonic()
                await self._load()
                self._loaded_seq = seq
        fetching.result()

    async def _put_if_full(self, batch: list[Shard]) -> list[Shard]:
        if sum(len(content) for _, content, _ in batch) < BYTES_PER_PUT and len(batch) < 200:
            return batch
        await self._put(batch)
        return []

    async def _put(self, batch: Sequence[Shard]) -> None:
        if batch:
            await self._workshop.searcher.call("put", batch)
            self._held |= {version: vectors is not None for version, _, vectors in batch}

    async def _tell(self, progress: Progress) -> None:
        self.progress = progress = progress.model_copy(update={"signature": self._workshop.signature})
        self._told_s = time.monotonic()
        with suppress(Failed):
            await (await self._site.port(Shelf)).put(PROGRESS, progress.model_dump_json().encode())

    async def _content(self, document: Document) -> bytes:
        if (content := await (await self._site.port(Blobs)).get(document.content)) is None:
            raise Failed(
                "lost_document",
                en=f"The object store has lost {document.source}: add it again, or remove it.",
                ru=f"В хранилище объектов нет {document.source}: добавьте его заново или удалите.",
            )
        return content

    def _signature(self, document: Document) -> str:
        return digest(document.content, self._workshop.signature)

    async def _stored(self, document: Document) -> bytes | None:
        signature = self._signature(document)
        if document.feed == MANUAL:  # the same in every installation
            path = self._workshop.user_cache / signature
            return path.read_bytes() if path.exists() else None
        pointer = await (await self._site.port(Shelf)).get(f"vectors.{signature}")
        return pointer and await (await self._site.port(Blobs)).get(pointer.value.decode())

    async def _store(self, document: Document, vectors: bytes) -> None:
        signature = self._signature(document)
        if document.feed == MANUAL:
            self._workshop.user_cache.mkdir(exist_ok=True)
            draft = self._workshop.user_cache / digest(signature, str(self._site.home))
            draft.write_bytes(vectors)
            draft.replace(self._workshop.user_cache / signature)
        else:
            sha256 = await (await self._site.port(Blobs)).put(vectors)
            await (await self._site.port(Shelf)).put(f"vectors.{signature}", sha256.encode())
