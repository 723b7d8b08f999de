"""What an embedding model makes of a chunk, packed small: a byte per dimension of a sentence, a bit of a word."""

import struct
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sava.corpus.chunking import Chunk, sentences
from sava.corpus.terms import term

Floats = NDArray[np.float32]
WORD_BITS = 192
_SHAPE = struct.Struct("<HH")
_SIZE = struct.Struct("<I")


class Embedding(NamedTuple):
    vector: Floats
    words: Sequence[tuple[str, Floats]] = ()  # each word in its context, if the model shows that

    def keywords(self) -> tuple[list[str], Floats]:
        """The terms, each with what sets its word apart from the rest of the sentence."""
        kept = [(term(word), vector - 0.7 * self.vector) for word, vector in self.words if term(word)]
        vectors = np.array([vector[:WORD_BITS] for _, vector in kept], np.float32).reshape(-1, WORD_BITS)
        return [word for word, _ in kept], vectors


Embedder = Callable[[Sequence[str]], list[Embedding]]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9), np.float32)


def embed(chunks: Sequence[Chunk], embedder: Embedder) -> list[bytes]:
    """Sentence by sentence, since small models lose a detail in a long text. The context comes last, if it has one."""
    texts = [[*(c.text[start:end] for start, end in sentences(c.text)), *filter(None, [c.context])] for c in chunks]
    embeddings, packed = iter(embedder([text for group in texts for text in group])), []
    for group in texts:
        own = list(islice(embeddings, len(group)))
        vectors = np.stack([embedding.vector for embedding in own])
        scaled = np.rint(vectors * 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)).astype(np.int8)
        bits = np.packbits(np.concatenate([embedding.keywords()[1] for embedding in own]) > 0)
        packed.append(_SHAPE.pack(*vectors.shape) + scaled.tobytes() + bits.tobytes())
    return packed


def sentence_vectors(meaning: bytes) -> Floats:
    count, width = _SHAPE.unpack_from(meaning)
    return unit(np.frombuffer(meaning, np.int8, count * width, _SHAPE.size).reshape(count, width).astype(np.float32))


def chunk_vector(meaning: bytes) -> Floats:
    return unit(sentence_vectors(meaning).mean(axis=0))


def word_signs(meaning: bytes) -> Floats:
    count, width = _SHAPE.unpack_from(meaning)
    bits = np.unpackbits(np.frombuffer(meaning, np.uint8, offset=_SHAPE.size + count * width))
    return bits.reshape(-1, WORD_BITS).astype(np.float32) * 2 - 1


def join(meanings: Iterable[bytes]) -> bytes:
    """A document's meanings as one object. Joined objects can be concatenated."""
    return b"".join(_SIZE.pack(len(meaning)) + meaning for meaning in meanings)


def split(joined: bytes) -> list[bytes]:
    meanings, start = [], 0
    while start < len(joined):
        end = start + _SIZE.size + _SIZE.unpack_from(joined, start)[0]
        meanings.append(joined[start + _SIZE.size : end])
        start = end
    return meanings
