"""What every index must do. SAVA_TEST_WEAVIATE=http://HOST:PORT adds a real server, with gRPC on 50051."""

import gc
import os
import uuid
from contextlib import ExitStack

import numpy as np
import pytest

from sava.core.document_settings import WeaviateSettings
from sava.core.values import Failed
from sava.corpus.chunking import Chunk
from sava.corpus.index import Shard
from sava.corpus.meaning import Embedding, embed, unit
from sava.corpus.search import search
from sava.infra.embedded_index import EmbeddedIndex
from sava.infra.weaviate_index import WeaviateIndex
from tests.support.documents import bag_of_words
from tests.support.weaviate import Weaviate

REAL = os.environ.get("SAVA_TEST_WEAVIATE")


def embedder(texts):
    return [Embedding(np.array(bag_of_words(text), np.float32)) for text in texts]


def shard(version, *texts, embedded=True):
    chunks = [Chunk(number, 0, "", "", number + 1, text, version) for number, text in enumerate(texts)]
    meanings = embed(chunks, embedder) if embedded else [b""] * len(chunks)
    return Shard(version, embedded, [one._replace(meaning=own) for one, own in zip(chunks, meanings, strict=True)])


@pytest.fixture(params=["embedded", "stand-in", *(["real"] if REAL else [])])
def index(request, tmp_path):
    if request.param == "embedded":
        yield EmbeddedIndex(tmp_path, "s")
        return
    with ExitStack() as stack:
        settings, signature = WeaviateSettings(url=REAL or "", collection="Test"), uuid.uuid4().hex
        if request.param == "stand-in":
            server = stack.enter_context(Weaviate().running())
            settings = WeaviateSettings(url=server.url, grpc_port=server.grpc_port)
        index = WeaviateIndex(settings, signature)
        stack.callback(index.client.close)
        yield index
        if request.param == "real":
            index.client.collections.delete([f"TestChunks{signature}", f"TestShards{signature}"])


def test_chunks_come_back_whole_by_words_or_by_vector(index):
    pumps, magnets = shard("a", "The pumps hum.", "Насосы шумят."), shard("b", "Magnets glow.", embedded=False)
    index.put([pumps, magnets])
    assert index.held() == {"a": True, "b": False}
    assert index.candidates({"насос": 1}, None, None) == [pumps.chunks[1]]
    assert index.candidates({"magnet": 1}, None, None) == [magnets.chunks[0]]
    assert set(index.candidates({}, unit(embedder(["pumps"])[0].vector), None)) == set(pumps.chunks)
    assert index.frequencies(["pump", "klystron"]) == (3, [1, 0])


def test_a_search_keeps_to_the_chosen_versions(index):
    index.put([shard("a", *(f"pump {n}" for n in range(60))), shard("b", "A pump, among other things.")])
    assert {one.version for one in index.candidates({"pump": 1}, unit(embedder(["pump"])[0].vector), {"b"})} == {"b"}


def test_replaced_and_removed_text_is_gone_and_its_neighbour_stays(index):
    index.put([shard("ops/rf.md", *(f"cavity {n}" for n in range(20))), shard("ops/rf/old.md", "old cavity")])
    index.put([shard("ops/rf.md", "short cavity")])
    vector = unit(embedder(["cavity"])[0].vector)
    assert {one.text for one in index.candidates({"caviti": 1}, vector, None)} == {"short cavity", "old cavity"}
    index.remove(["ops/rf.md"])
    assert [one.text for one in index.candidates({"caviti": 1}, vector, None)] == ["old cavity"]
    assert (index.held(), index.frequencies(["caviti"])) == ({"ops/rf/old.md": True}, (1, [1]))


@pytest.mark.parametrize("name", ["SR:C01:BPM1:X", "SR:C01:BPM10:X", "BR-RF{Xmtr-PLC}ICS:Down-Sts", "E-4471"])
def test_a_name_or_code_is_matched_exactly(index, name):
    names = ["SR:C01:BPM1:X", "SR:C01:BPM10:X.VAL", "SR:C01:BPM1:Y", "BR-RF{Xmtr-PLC}ICS:Down-Sts", "E-4471", "E-4472"]
    index.put([shard("a", *(f"When {one} misbehaves, call the expert." for one in names))])
    best, second, _ = search(index, f"what if {name} misbehaves?", embedder(["misbehaves"])[0])
    assert name in best.judged.chunk.text
    assert best.judged.confidence > 0.5 > second.judged.confidence


def test_the_embedded_index_is_kept_and_a_damaged_one_starts_afresh(tmp_path):
    EmbeddedIndex(tmp_path, "s").put([shard("a", "pump")])
    gc.collect()
    assert EmbeddedIndex(tmp_path, "s").held() == {"a": True}
    gc.collect()
    (tmp_path / "0/s/words/meta.json").write_text("{")
    assert EmbeddedIndex(tmp_path, "s").held() == {}


def test_one_rejected_chunk_fails_its_document_until_a_retry():
    with Weaviate().running() as server:
        index = WeaviateIndex(WeaviateSettings(url=server.url, grpc_port=server.grpc_port), "s")
        with index.client:
            document, server.rejects = shard("a", *(f"pump p{n}" for n in range(10))), "p7"
            with pytest.raises(Failed, match="rejected"):
                index.put([document])
            assert (index.held(), index.candidates({"pump": 1}, None, None)) == ({}, [])
            server.rejects = None
            index.put([document])
            assert len(index.candidates({"pump": 1}, None, None)) == 10


def test_a_replica_counts_what_another_has_put():
    with Weaviate().running() as server:
        one, other = (WeaviateIndex(WeaviateSettings(url=server.url, grpc_port=server.grpc_port), "s") for _ in "12")
        with one.client, other.client:
            assert other.frequencies(["pump"]) == (0, [0])
            one.put([shard("a", "pump")])
            assert (other.held(), other.frequencies(["pump"])) == ({"a": True}, (1, [1]))
