"""The three jobs that run in child processes. Each loads only what it uses."""

import logging
import os
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sava.core.document_settings import DEFAULT_MODEL, EmbeddingSettings, WeaviateSettings
from sava.core.documents import Content
from sava.core.values import Failed
from sava.corpus import meaning
from sava.corpus.chunking import Chunk, chunk
from sava.corpus.index import Index, Shard
from sava.infra.models import model_folder

if TYPE_CHECKING:
    from sava.corpus.search import Reranker


class Reading:
    """On its own, since a parser can crash or hang on a bad file."""

    def read(self, name: str, file: bytes) -> tuple[bytes, str, tuple[int, ...]]:
        from sava.corpus.reading import read_document

        content = read_document(name, file)
        return content.model_dump_json().encode(), content.title, content.unread_pages


def _embedder(settings: EmbeddingSettings, threads: int) -> meaning.Embedder:
    if settings.url:
        from sava.infra.embeddings_endpoint import EndpointEmbedder

        return EndpointEmbedder(settings)
    from sava.infra.transformer import LocalEmbedder

    local = LocalEmbedder(settings.model, threads)
    if settings.model == DEFAULT_MODEL:
        return local
    return lambda texts: [meaning.Embedding(one.vector) for one in local(texts)]  # words are weighed for one model only


def _chunks(content: bytes, version: str = "", meanings: bytes | None = None) -> list[Chunk]:
    chunks = chunk(Content.model_validate_json(content))
    each = meaning.split(meanings) if meanings else [b""] * len(chunks)
    return [one._replace(version=version, meaning=own) for one, own in zip(chunks, each, strict=True)]


class Embedding:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self._settings = settings

    @cached_property
    def _model(self) -> meaning.Embedder:
        return _embedder(self._settings, threads=max(1, min(4, (os.cpu_count() or 1) // 2)))

    def fetch(self) -> None:
        _ = self._model

    def fetch_reranker(self, name: str) -> None:
        from sava.infra.transformer import Reranker

        Reranker(name)

    def chunks(self, content: bytes) -> list[Chunk]:
        return _chunks(content)

    def embed(self, chunks: Sequence[Chunk]) -> bytes:
        return meaning.join(meaning.embed(chunks, self._model))


class Searching:
    def __init__(self, folder: Path, signature: str, settings: EmbeddingSettings, weaviate: WeaviateSettings) -> None:
        self._settings, self._rerankers = settings, dict[str, "Reranker"]()
        self._index: Index
        if weaviate.url:
            from sava.infra.weaviate_index import WeaviateIndex

            self._index = WeaviateIndex(weaviate, signature)
        else:
            from sava.infra.embedded_index import EmbeddedIndex

            self._index = EmbeddedIndex(folder, signature)

    def held(self) -> dict[str, bool]:
        return self._index.held()

    def put(self, documents: Sequence[tuple[str, bytes, bytes | None]]) -> None:
        """Each is a version, its content, and its meanings if it has any."""
        self._index.put([Shard(v, bool(meanings), _chunks(text, v, meanings)) for v, text, meanings in documents])

    def remove(self, versions: Collection[str]) -> None:
        self._index.remove(versions)

    @cached_property
    def _model(self) -> tuple[meaning.Embedder, tuple[float, float]]:
        from sava.corpus.search import scale_of

        embedder, is_default = _embedder(self._settings, threads=1), self._settings == EmbeddingSettings()
        return embedder, (1, 0) if is_default else scale_of(embedder)

    def probe(self) -> None:
        """Raises `Failed` if an outside index or model does not answer."""
        self._index.candidates({"probe": 1}, None, None)
        if self._settings.url:
            self._model[0](["probe"])

    def _reranker(self, name: str) -> "Reranker | None":
        if name and name not in self._rerankers and model_folder(name).exists():
            from sava.infra.transformer import Reranker

            self._rerankers[name] = Reranker(name)
        return self._rerankers.get(name)

    def search(
        self, text: str, options: dict[str, Any], attached: Sequence[tuple[str, bytes, bytes | None]], reranker: str
    ) -> tuple[list[tuple[float, float, Chunk, tuple[int, int]]], bool, bool]:
        """The hits, whether the question was embedded, and whether they were reranked."""
        from sava.corpus.search import search

        embedding, settings = None, self._settings
        if settings.model and (settings.url or model_folder(settings.model).exists()):
            try:
                embedder, options["scale"] = self._model
                (embedding,) = embedder([text])
            except Failed as failure:
                logging.warning("searching by keywords only: %s", failure)
        extra = [one for version, content, meanings in attached for one in _chunks(content, version, meanings)]
        second = self._reranker(reranker)
        hits = search(self._index, text, embedding, attached=extra, reranker=second, **options)
        plain = [(*hit.judged[:2], hit.judged.chunk._replace(meaning=b""), hit.quote) for hit in hits]
        return plain, embedding is not None, second is not None
