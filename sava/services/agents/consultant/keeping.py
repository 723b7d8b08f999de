"""Adding, removing and listing documents."""

import asyncio
from collections import Counter

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.doctor import check
from sava.commands.documents import change, progress
from sava.commands.site import Site
from sava.core.document_settings import EmbeddingSettings, WeaviateSettings
from sava.core.documents import CORPUS, Document, DocumentsChanged
from sava.core.people import Role
from sava.core.ports import Blobs
from sava.core.registry import Args
from sava.core.reply import Reply, say, table
from sava.core.values import Failed, Refused, Text, Value
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.consultant import agent
from sava.services.agents.consultant.indexer import RETRY_S
from sava.services.agents.consultant.library import Librarian

LISTING = Phrases("list|show|what|which|do|you|we|have|are|is|there", "список|покажи|какие|есть|тебя|нас")


class Upload(Value):
    source: str = Field(min_length=1, max_length=1000, description="Its path or name; its ending tells how to read it.")
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    updated: str = Field(default="", pattern=r"^(\d{4}-\d\d-\d\d[\dT:.+Z-]{0,25})?$")


class AddDocuments(Args):
    """Add uploaded files to the documents. Each replaces the one with the same source."""

    files: tuple[Upload, ...] = Field(min_length=1, max_length=100)
    base: str = Field(default="files", pattern=r"^\S(.{0,58}\S)?$", description="The knowledge base.")


class RemoveDocuments(Args):
    """Remove documents, by their sources or by folders of them. Old citations still open."""

    sources: tuple[str, ...] = Field(min_length=1, max_length=1000)


class ListDocuments(Args):
    """Tell which knowledge bases there are, and how far they are indexed."""


@agent.tool(Role.OPERATOR, for_model=False, deadline_s=170)
async def add_documents(args: AddDocuments, call: Call) -> Reply:
    site, added, failed, warnings = call.site, list[Document](), {}, {}
    librarian, blobs = await site.port(Librarian), await site.port(Blobs)
    corpus = await librarian.corpus()
    for upload in args.files:
        facts = {"source": upload.source, "base": args.base, "updated": upload.updated or site.now().isoformat()}
        try:
            if (file := await blobs.get(upload.sha256)) is None:
                raise Refused("no_file", en="it was not uploaded", ru="файл не загружен")
            document, pictures = await librarian.read(upload.source, file, keep=True, **facts)
        except Refused as refusal:
            failed[upload.source] = refusal.problem(call.lang)
            continue
        added.append(corpus.current.get(document.version, document))
        if pages := ", ".join(map(str, pictures[:30])) + "…" * (len(pictures) > 30):
            warnings[upload.source] = call.t(f"no text on pages {pages}", f"нет текста на страницах {pages}")
    await change(site, call.origin, added)
    await librarian.indexer.wake(retry=True)
    data = {"added": [document.source for document in added], "failed": failed, "warnings": warnings, "seq": corpus.seq}
    named = (f"{source}: {reason}" for source, reason in (failed | warnings).items())
    return say(call.t(f"Documents added: {len(added)}.", f"Добавлено документов: {len(added)}."), *named, data=data)


@agent.tool(Role.OPERATOR, for_model=False, deadline_s=60)
async def remove_documents(args: RemoveDocuments, call: Call) -> Reply:
    corpus, removed = await (await call.site.port(Librarian)).corpus(), dict[str, Document]()
    for wanted in args.sources:
        folder = wanted.rstrip("/") + "/"
        found = {
            source: one for source, one in corpus.documents.items() if source == wanted or source.startswith(folder)
        }
        if not wanted or not found:
            raise Refused("no_document", en=f"There is no document {wanted}.", ru=f"Документа {wanted} нет.")
        removed |= found
    if followed := next((one for one in removed.values() if one.remote_id), None):
        raise Refused(
            "followed",
            en=f"{followed.source} follows {followed.feed}, and would come back: remove it there.",
            ru=f"{followed.source} берётся из {followed.feed} и появится снова: удалите его там.",
        )
    await change(call.site, call.origin, removed=removed)
    said = call.t(f"Documents removed: {len(removed)}.", f"Удалено документов: {len(removed)}.")
    return say(said, data={"removed": list(removed)})


@agent.hears("documents|knowledge bases", "документы|базы знаний", whole=True)
def hear_listing(sentence: Sentence) -> ListDocuments:
    sentence.take_all(LISTING)
    return ListDocuments()


@agent.tool(Role.KNOWLEDGE, Text(en="Which documents do you have?", ru="Какие есть документы?"), deadline_s=60)
async def list_documents(args: ListDocuments, call: Call) -> Reply:
    corpus, state = await (await call.site.port(Librarian)).corpus(), await progress(call.site)
    bases = Counter(document.base for document in corpus.current.values())
    lead = call.t(f"Documents: {len(corpus.current)}", f"Документов: {len(corpus.current)}")
    notes = [state.problem(call.lang)] if state.problem else []
    if state.seq != corpus.seq:
        notes.append(call.t("Indexing is under way.", "Идёт индексация."))
    return say(
        lead, table((), ((base, str(count)) for base, count in sorted(bases.items()))), *notes, data={"bases": bases}
    )


@check("documents")
async def check_index(site: Site) -> str | None:
    outside = site.settings[EmbeddingSettings].url or site.settings[WeaviateSettings].url
    if not outside and not (await site.state(CORPUS)).current:
        return None
    if outside:
        await (await site.port(Librarian)).workshop.searcher.call("probe")
    if problem := (await progress(site)).problem:
        raise Failed(problem.code, en=problem.en, ru=problem.ru)
    return f"Documents: {len((await site.state(CORPUS)).current)}."


@agent.chore
async def keep_indexed(site: Site) -> None:
    """Follow every change, and finish what a restart cut short. An index that was whole waits for its first search."""
    corpus, state = await site.state(CORPUS), await progress(site)
    librarian, seen = await site.port(Librarian), corpus.seq
    needed = bool(seen and (state.problem or (state.seq, state.signature) != (seen, librarian.workshop.signature)))
    while True:
        with site.expect(lambda event: isinstance(event, DocumentsChanged)) as changed:
            if needed := needed or corpus.seq != seen:
                await librarian.indexer.wake()
            await asyncio.wait([changed], timeout=RETRY_S)
