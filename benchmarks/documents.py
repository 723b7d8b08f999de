"""Searching 100,000 chunks, and reading a channel while documents are being indexed.

Embedding that many takes hours, so the chunks are drawn from the manual's words and a Zipf vocabulary, with random
vectors of the true size. Questions go through the real model. SAVA_BENCHMARK_CHUNKS sets another size.
"""

import os
import resource
import struct
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import installation, spread, timed_ms
from sava.core.document_settings import DEFAULT_MODEL
from sava.corpus import chunking
from sava.corpus.index import Shard
from sava.corpus.search import search
from sava.corpus.terms import WORD
from sava.infra.embedded_index import EmbeddedIndex
from sava.infra.transformer import LocalEmbedder

CHUNKS = int(os.environ.get("SAVA_BENCHMARK_CHUNKS", 100_000))
PER_DOCUMENT, SENTENCES, WORDS = 100, 15, 15
MANUAL_FOLDER = Path(chunking.__file__).with_name("manual")
MANUAL = "\n".join(path.read_text() for path in sorted(MANUAL_FOLDER.glob("*.md")))


def shards():
    random = np.random.default_rng(1)
    known = random.permutation(sorted(set(WORD.findall(MANUAL.casefold())))).tolist()
    invented = ["".join(letters) for letters in random.choice(list("aeioubdgklmnprst"), (100_000, 7)).tolist()]
    vocabulary = np.array(known + invented, dtype=object)
    shares = np.cumsum(1 / np.arange(10, len(vocabulary) + 10))
    for number in range(CHUNKS // PER_DOCUMENT):
        drawn = np.searchsorted(shares, random.uniform(0, shares[-1], (PER_DOCUMENT, SENTENCES, WORDS)))
        texts = [". ".join(" ".join(words).capitalize() for words in one) for one in vocabulary[drawn].tolist()]
        counts = (len(chunking.sentences(text)) for text in texts)
        meanings = (struct.pack("<HH", count, 384) + random.bytes(count * (384 + 24 * WORDS)) for count in counts)
        pairs = zip(texts, meanings, strict=True)
        yield Shard(str(number), True, [chunking.Chunk(0, 0, "", "", 1, text, str(number), own) for text, own in pairs])


def at_scale():
    with tempfile.TemporaryDirectory() as folder:
        index, made, began = EmbeddedIndex(Path(folder), "s"), shards(), time.perf_counter()
        while batch := [shard for _, shard in zip(range(10), made, strict=False)]:
            index.put(batch)
        disk_mb = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6
        print(f"{CHUNKS:,} chunks made and loaded in {time.perf_counter() - began:.0f} s; {disk_mb:.0f} MB on disk")
        embedder, times, cpu = LocalEmbedder(DEFAULT_MODEL), [], []
        for question in [line[3:] for line in MANUAL.splitlines() if line.startswith("## ")] * 3:
            began = time.process_time()
            times.append(timed_ms(lambda text=question: search(index, text, embedder([text])[0])))
            cpu.append(1e3 * (time.process_time() - began))
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(f"search with its embedding: {spread(times)} (target p95 100); CPU {spread(cpu)}")
        print(f"peak memory: {peak_mb:.0f} MB (target 2,000)")


def while_indexing():
    with installation() as sava, tempfile.TemporaryDirectory() as folder:

        def read_ms():
            time.sleep(0.02)
            return timed_ms(lambda: sava.ask("read PK3 x"))

        sava.ask("what is emittance")
        print(f"a read at rest: {spread([read_ms() for _ in range(100)])}")
        for number in range(8):
            Path(folder, f"{number}.txt").write_text(f"{number}\n{MANUAL}")
        began, adding, times = time.perf_counter(), sava.start("docs", "add", folder), []
        while adding.poll() is None:
            times.append(read_ms())
        rate = 8 * len(MANUAL) / chunking.CHUNK_CHARACTERS / (time.perf_counter() - began)
        print(f"a read while indexing: {spread(times)}; {rate:.1f} full chunks indexed a second")


def main():
    while_indexing()
    at_scale()
