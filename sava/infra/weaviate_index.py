"""The index in Weaviate, for a corpus that outgrows one machine. SAVA brings the terms and the vectors."""

import base64
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from sava.core.document_settings import WeaviateSettings
from sava.core.values import Failed, digest
from sava.corpus.chunking import Chunk
from sava.corpus.index import BY_MEANING, BY_WORDS, Shard, dump, load
from sava.corpus.meaning import Floats, chunk_vector
from sava.corpus.terms import index_terms

try:
    import weaviate
    from weaviate.classes.config import Configure, DataType, Property, Tokenization
    from weaviate.classes.data import DataObject
    from weaviate.classes.query import Filter
    from weaviate.util import generate_uuid5
except ImportError:
    raise Failed(
        "index", en="[weaviate] needs `pip install sava[weaviate]`.", ru="Для [weaviate] нужен пакет sava[weaviate]."
    ) from None

BATCH = 100


def _failure(cause: object) -> Failed:
    said = " ".join(str(cause).split())[:300]
    return Failed("index", en=f"Weaviate failed: {said}", ru=f"Ошибка Weaviate: {said}")


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except weaviate.exceptions.WeaviateBaseError as error:
        raise _failure(error) from None


class WeaviateIndex:
    def __init__(self, settings: WeaviateSettings, signature: str) -> None:
        url = urlsplit(settings.url)
        host, secure = url.hostname or "", url.scheme == "https"
        key = settings.api_key.get_secret_value()
        with _talking():
            self.client = weaviate.connect_to_custom(
                http_host=host,
                http_port=url.port or (443 if secure else 80),
                http_secure=secure,
                grpc_host=host,
                grpc_port=settings.grpc_port,
                grpc_secure=secure,
                auth_credentials=weaviate.classes.init.Auth.api_key(key) if key else None,
                skip_init_checks=True,  # they would also ask PyPI for the latest version
            )
            # Any other tokenization would split at punctuation, and a filter would hit other documents.
            version = Property(name="version", data_type=DataType.TEXT, tokenization=Tokenization.FIELD)
            terms = Property(name="terms", data_type=DataType.TEXT, tokenization=Tokenization.WHITESPACE)
            body = Property(name="body", data_type=DataType.BLOB, index_filterable=False)
            embedded = Property(name="embedded", data_type=DataType.BOOL)
            self._chunks = self._collection(f"{settings.collection}Chunks{signature}", version, terms, body)
            self._shards = self._collection(f"{settings.collection}Shards{signature}", version, embedded)
        self._frequency = lru_cache(maxsize=10_000)(self._count)

    def _collection(self, name: str, *properties: Property) -> Any:
        if not self.client.collections.exists(name):
            self.client.collections.create(
                name,
                properties=properties,
                vector_config=Configure.Vectors.self_provided(),
                inverted_index_config=Configure.inverted_index(
                    stopwords_preset=weaviate.classes.config.StopwordsPreset.NONE
                ),
            )
        return self.client.collections.use(name)

    def held(self) -> dict[str, bool]:
        self._frequency.cache_clear()  # a replica may have made the change that this is asked after
        with _talking():
            shards = self._shards.iterator(return_properties=["version", "embedded"], cache_size=1000)
            return {shard.properties["version"]: shard.properties["embedded"] for shard in shards}

    def put(self, shards: Sequence[Shard]) -> None:
        self.remove([shard.version for shard in shards])
        chunks = [
            DataObject(
                {"version": version, "terms": " ".join(index_terms(one.wording)), "body": _encoded(one)},
                generate_uuid5(digest(version, str(number))),
                {"default": chunk_vector(one.meaning).tolist()} if embedded else None,
            )
            for version, embedded, own in shards
            for number, one in enumerate(own)
        ]
        marks = [DataObject({"version": v, "embedded": embedded}, generate_uuid5(v)) for v, embedded, _ in shards]
        with _talking():
            # Last, since a mark says that the version is whole.
            for collection, objects in ((self._chunks, chunks), (self._shards, marks)):
                for start in range(0, len(objects), BATCH):
                    # The client raises only if every object fails.
                    if errors := collection.data.insert_many(objects[start : start + BATCH]).errors:
                        self.remove([shard.version for shard in shards])
                        raise _failure(next(iter(errors.values())).message)

    def remove(self, versions: Collection[str]) -> None:
        self._frequency.cache_clear()
        listed = list(versions)
        with _talking():
            for start in range(0, len(listed), BATCH):
                for collection in (self._shards, self._chunks):
                    # One call deletes at most 10,000 objects.
                    while (result := collection.data.delete_many(_among(listed[start : start + BATCH]))).matches:
                        if result.failed:
                            raise _failure(f"{result.failed} objects were not deleted")

    def _count(self, term: str | None) -> int:
        holding = Filter.by_property("terms").contains_any([term]) if term else None
        return int(self._chunks.aggregate.over_all(filters=holding, total_count=True).total_count or 0)

    def frequencies(self, terms: Sequence[str]) -> tuple[int, list[int]]:
        with _talking():
            return self._frequency(None), [self._frequency(term) for term in terms]

    def candidates(
        self, terms: Mapping[str, float], vector: Floats | None, among: Collection[str] | None
    ) -> list[Chunk]:
        # Not its hybrid search: that rescales scores for each query, and then nothing can be called irrelevant.
        common = {"filters": None if among is None else _among(among), "return_properties": ["body"]}
        names, found = [term for term, weight in terms.items() if weight > 1], []
        with _talking():
            for words in filter(None, (" ".join(terms), " ".join(names))):  # it has no weights, so names go again
                found += self._chunks.query.bm25(words, query_properties=["terms"], limit=BY_WORDS, **common).objects
            if vector is not None:
                found += self._chunks.query.near_vector(vector.tolist(), limit=BY_MEANING, **common).objects
        return [load(base64.b64decode(body)) for body in dict.fromkeys(one.properties["body"] for one in found)]


def _encoded(chunk: Chunk) -> str:
    return base64.b64encode(dump(chunk)).decode()


def _among(versions: Collection[str]) -> Any:
    return Filter.by_property("version").contains_any(list(versions))
