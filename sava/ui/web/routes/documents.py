"""The documents, and the page that a citation opens."""

from html import escape
from pathlib import PurePath
from typing import Annotated
from urllib.parse import quote

from litestar import MediaType, Response, get, post
from litestar.exceptions import NotFoundException
from litestar.params import Parameter

from sava.commands.documents import feed_states, progress
from sava.commands.files import store
from sava.core.documents import CORPUS, LARGEST_DOCUMENT_BYTES, Content, Document, Progress
from sava.core.feeds import FeedState
from sava.core.people import Role
from sava.core.ports import Blobs
from sava.core.values import Value
from sava.ui.web.access import Caller, site_of

Place = Annotated[int, Parameter(ge=0)]
AROUND = 100  # sections shown on each side of the quoted one
STYLE = """:root { color-scheme: light dark } body { font: 1rem/1.55 system-ui; max-width: 46rem; margin: 2rem auto;
padding: 0 1rem } p { white-space: pre-wrap; overflow-wrap: anywhere } mark { scroll-margin: 30vh }
small { opacity: .75 }
[role=alert] { position: sticky; top: 0; padding: .6rem; background: #fde68a; color: #000 }"""
OLD = "This version has since been replaced or removed. Эта версия уже заменена или удалена."


class Listing(Value):
    seq: int
    progress: Progress
    total: int
    bases: tuple[str, ...]
    documents: dict[str, Document]  # by version
    feeds: tuple[FeedState, ...]


@get("/api/documents", role=Role.KNOWLEDGE)
async def documents(request: Caller, like: str = "", limit: Place = 200) -> Listing:
    """The latest documents whose title or source contains `like`, and the state of the index and of each feed."""
    site = site_of(request)
    corpus, like = await site.state(CORPUS), like.casefold()
    found = [(v, one) for v, one in reversed(corpus.current.items()) if like in f"{one.title} {one.source}".casefold()]
    return Listing(
        seq=corpus.seq,
        total=len(found),
        bases=tuple(sorted({one.base for one in corpus.current.values()})),
        documents=dict(found[:limit]),
        progress=await progress(site),
        feeds=tuple(await feed_states(site)),
    )


@get("/api/documents/progress", role=Role.KNOWLEDGE)
async def indexing(request: Caller) -> Progress:
    """Documents are indexed once `seq` has reached the one that AddDocuments gave."""
    return await progress(site_of(request))


@post("/api/documents/files", role=Role.OPERATOR, status_code=200, request_max_body_size=LARGEST_DOCUMENT_BYTES)
async def upload_document(request: Caller) -> dict[str, str]:
    """Store the request's body, of up to 100 MB. Give its `sha256` to the tool AddDocuments."""
    return {"sha256": await store(site_of(request), await request.body(), request.user.name)}


@get("/api/documents/versions/{version:str}", role=Role.KNOWLEDGE, media_type=MediaType.HTML)
async def cited(request: Caller, version: str, section: Place = 0, start: Place = 0, end: Place = 0) -> Response[str]:
    """The text of one version of a document, with a passage marked."""
    site = site_of(request)
    corpus = await site.state(CORPUS)
    document = corpus.versions.get(version)
    if not document or not (stored := await (await site.port(Blobs)).get(document.content)):
        raise NotFoundException("There is no such document.")
    link = document.source if document.source.startswith(("http://", "https://")) else ""
    if document.original:
        link = f"/api/files/{document.original}?name={quote(PurePath(document.source).name[-200:], safe='')}"
    source = f'<a href="{escape(link)}">{escape(document.source)}</a>' if link else escape(document.source)
    parts = [
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<style>{STYLE}</style><title>{escape(document.title)}</title>",
        "" if version in corpus.current else f'<p role="alert">{OLD}</p>',
        f"<h1>{escape(document.title)}</h1><p><small>{source} {escape(document.updated[:10])}</small></p>",
    ]
    sections, first = Content.model_validate_json(stored).sections, max(0, section - AROUND)
    if first:
        parts.append(f'<p><a href="?section={first}">↑ …</a></p>')
    for number, one in enumerate(sections[first : section + AROUND], start=first):
        text = escape(one.text)
        if number == section and start < end:
            before, marked, after = map(escape, (one.text[:start], one.text[start:end], one.text[end:]))
            text = f'{before}<mark id="quote">{marked}</mark>{after}'
        heading = f"<h2>{escape(one.heading)}</h2>" if one.heading else ""
        parts.append(f"{heading}<p>{text}</p>")
    if section + AROUND < len(sections):
        parts.append(f'<p><a href="?section={section + AROUND}">… ↓</a></p>')
    policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    return Response("\n".join(parts), headers={"Content-Security-Policy": policy})


routes = [documents, indexing, upload_document, cited]
