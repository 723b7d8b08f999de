"""Reading documents in, and searching them."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from sava.commands.documents import change
from sava.commands.files import store
from sava.commands.site import Site
from sava.core.document_settings import DocumentSettings
from sava.core.documents import CORPUS, LONGEST_QUESTION, Corpus, Document, Found, Passage, unreadable
from sava.core.events import SYSTEM
from sava.core.facility import FACILITY, About
from sava.core.ports import Blobs
from sava.core.reply import File
from sava.core.values import Failed, Refused, digest
from sava.corpus import chunking
from sava.corpus.glossary import synonyms
from sava.services.agents.consultant.indexer import MANUAL, Indexer, Shard, Workshop

MANUAL_FOLDER = Path(chunking.__file__).with_name("manual")
READ_S, SEARCH_S = 150, 60
ANSWERS_FROM = 0.27  # the least confidence that counts as an answer
SUPPORTS_WITHIN = 4  # a further passage is cited only if it scores this near the best
MOST_ATTACHED_CHUNKS = 100  # a longer attachment is searched by keywords only
ATTACHMENTS_KEPT = 20


class Librarian:
    def __init__(self, site: Site, workshop: Workshop) -> None:
        self._site, self.workshop, self.indexer = site, workshop, Indexer(site, workshop)
        self._furnished, self._furnishing = site.machine == "real", asyncio.Lock()
        self._attachments: dict[File, tuple[Document, Shard]] = {}
        self._fetching: asyncio.Task[Any] | None = None

    async def _parse(self, name: str, file: bytes) -> tuple[bytes, str, tuple[int, ...]]:
        try:
            content, title, unread_pages = await self.workshop.reader.call("read", name, file, timeout_s=READ_S)
        except Failed as failure:
            en, ru = failure.problem.en, failure.problem.ru
            raise unreadable(f"it could not be read: {en}", f"не удалось прочитать: {ru}") from None
        return content, title, unread_pages

    async def read(self, name: str, file: bytes, *, keep: bool, **facts: str) -> tuple[Document, tuple[int, ...]]:
        """Store a document, not yet as part of the corpus, and name its pages without text. `keep` the file too."""
        content, title, unread_pages = await self._parse(name, file)
        original = await store(self._site, file, None) if keep else ""
        sha256 = await (await self._site.port(Blobs)).put(content)
        return Document(title=title, content=sha256, original=original, **facts), unread_pages

    async def corpus(self) -> Corpus:
        """The twin's manual joins it here, at first use, so that starting costs nothing."""
        corpus = await self._site.state(CORPUS)
        async with self._furnishing:
            if not self._furnished:
                await self._add_manual(corpus)
                self._furnished = True
        return corpus

    async def _add_manual(self, corpus: Corpus) -> None:
        pages = {f"{MANUAL}/{path.name}": path.read_text("utf-8") for path in sorted(MANUAL_FOLDER.glob("*.md"))}
        # Comparing with every version there was leaves out a page that the staff have removed.
        known = {(one.source, one.stamp) for one in corpus.versions.values() if one.feed == MANUAL}
        added = []
        for source, text in pages.items():
            if (source, stamp := digest(text)) not in known:
                facts = {"source": source, "base": MANUAL, "feed": MANUAL, "stamp": stamp}
                added.append((await self.read(source, text.encode(), keep=False, **facts))[0])
        dropped = {source for source, _ in known} - pages.keys()
        await change(self._site, SYSTEM, added, dropped)

    async def search(
        self, question: str, *, within: str = "", rerank: bool = False, attached: Sequence[File] = (), limit: int = 3
    ) -> Found:
        corpus, facility = await self.corpus(), await self._site.state(FACILITY)
        files, unread = [], []
        for file in attached:
            try:
                files.append(await self._attachment(file))
            except Refused as refusal:
                en, ru = refusal.problem.en, refusal.problem.ru
                unread.append(unreadable(f"Left out {file.name}: {en}.", f"Не учтён {file.name}: {ru}.").problem)
        if not corpus.current and not files:
            return Found(unread=tuple(unread))
        await self.indexer.settle()
        question = question[:LONGEST_QUESTION].replace(facility[About].prefix or "\0", "")
        # The index may be behind, so ask for more, and cite only what the corpus holds now.
        options = {"among": _chosen(corpus, within), "synonyms": synonyms(question, facility), "limit": limit + 2}
        reranker = self._site.settings[DocumentSettings].reranker if rerank else ""
        shards = [shard for _, shard in files]
        hits, embedded, reranked = await self.workshop.searcher.call(
            "search", question, options, shards, reranker, timeout_s=SEARCH_S
        )
        if rerank and not reranked and (self._fetching is None or self._fetching.done()):
            self._fetching = asyncio.create_task(self.workshop.embedder.call("fetch_reranker", reranker))
        passages, own = list[Passage](), {shard[0]: document for document, shard in files}
        for score, confidence, chunk, span in hits:
            if (document := own.get(chunk.version) or corpus.current.get(chunk.version)) and len(passages) < limit:
                near = not passages or score > passages[0].score - SUPPORTS_WITHIN
                judged = {"score": score, "confidence": confidence, "answers": near and confidence >= ANSWERS_FROM}
                passages.append(_passage(document, chunk, span, judged))
        return Found(
            answerable=any(passage.answers for passage in passages),
            passages=tuple(passages),
            method="hybrid" if embedded else "keywords",
            reranked=reranked,
            unread=tuple(unread),
            indexing=self.indexer.busy or (embedded and self.indexer.progress.problem is not None),
        )

    async def _attachment(self, file: File) -> tuple[Document, Shard]:
        """It never enters the corpus or the index, so nobody else's search can find it."""
        if file in self._attachments:
            return self._attachments[file]
        stored = await (await self._site.port(Blobs)).get(file.sha256)
        content, title, _ = await self._parse(file.name, stored or b"")
        vectors, embedder = None, self.workshop.embedder
        if self.workshop.has_model and self.workshop.model_at_hand():
            chunks = await embedder.call("chunks", content)
            with suppress(Failed):
                vectors = await embedder.call("embed", chunks) if len(chunks) <= MOST_ATTACHED_CHUNKS else None
        document = Document(source=file.name, title=title, base="", content="", original=file.sha256)
        self._attachments = dict(list(self._attachments.items())[-ATTACHMENTS_KEPT:])
        self._attachments[file] = document, (file.sha256, content, vectors)
        return self._attachments[file]


def _chosen(corpus: Corpus, within: str) -> set[str] | None:
    if not (wanted := within.casefold()):
        return None
    documents = corpus.current.items()
    bases = {version for version, one in documents if wanted in (one.base.casefold(), *one.base.casefold().split(":"))}
    if chosen := bases or {version for version, one in documents if wanted in f"{one.source}\n{one.title}".casefold()}:
        return chosen
    known = ", ".join(sorted({one.base for _, one in documents}))
    raise Refused(
        "no_such_source",
        en=f"No knowledge base or document matches “{within}”. The bases are: {known}.",
        ru=f"Нет базы знаний или документа «{within}». Есть базы: {known}.",
    )


def _passage(document: Document, chunk: chunking.Chunk, span: tuple[int, int], judged: dict[str, Any]) -> Passage:
    place = f"section={chunk.section}&start={chunk.start + span[0]}&end={chunk.start + span[1]}"
    url = f"/api/documents/versions/{document.version}?{place}#quote"
    if document.original and (chunk.page or not document.content):
        name = quote(PurePath(document.source).name[-200:], safe="")
        url = f"/api/files/{document.original}?name={name}" + (f"#page={chunk.page}" if chunk.page else "")
    return Passage(
        source=document.source,
        title=document.title,
        page=chunk.page,
        heading=chunk.heading,
        date=document.updated[:10],
        url=url,
        text=chunk.text,
        quote=chunk.text[slice(*span)],
        base=document.base,
        **judged,
    )
