"""Judging candidates on one absolute scale, so that languages compare fairly and "nothing fits" can be told.

The weights are logistic fits to half of XQuAD, checked on articles left out of the fit.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from sava.corpus.chunking import Chunk, sentences
from sava.corpus.meaning import WORD_BITS, Embedding, Floats, sentence_vectors, unit, word_signs
from sava.corpus.terms import is_russian, names, sound, stems


class Evidence(NamedTuple):
    whole: float  # the cosine of the question and the chunk
    sentence: float  # the same for its best sentence
    words: float  # how near each of the question's words comes, in meaning, to some word of the chunk
    bm25: float  # as a share of the most that the question could score
    covered: float  # the share of the question's words that it has, in any alphabet or by the glossary
    same_language: float  # against it, since like languages look alike whatever they say
    length: float  # the logarithm of its words, since a long chunk matches more by chance


RANK = Evidence(whole=6.7, sentence=8.8, words=17.7, bm25=0.5, covered=5.2, same_language=-2.0, length=-1.4)
ANSWERS = Evidence(whole=5.5, sentence=11.3, words=9.9, bm25=4.1, covered=6.6, same_language=-3.0, length=-1.1)
ANSWERS_BASE, ANSWERS_BREVITY = -10.2, 3.3
NAME_WEIGHT = 12
QUOTE_CHARACTERS, STEPS_CHARACTERS = 600, 1500
_STRICT = re.compile(r"[:_]|\d{3}")  # a channel or a code; "CL3" may well be meant by "CL1 to CL6"
_STEP = re.compile(r"^\d+[.)] ", re.MULTILINE)


@dataclass
class Question:
    text: str
    rarity: dict[str, float]  # each of its terms, with its share of their inverse document frequencies
    synonyms: Mapping[str, Sequence[Sequence[str]]]  # for a term, the terms of each phrase that stands for it
    embedding: Embedding | None = None
    scale: tuple[float, float] = (1, 0)  # brings this model's cosines to the default model's


class Judged(NamedTuple):
    score: float
    confidence: float
    chunk: Chunk


def rarity(terms: Sequence[str], chunks: int, frequencies: Sequence[int]) -> dict[str, float]:
    weights = [math.log(1 + (max(chunks - n, 0) + 0.5) / (n + 0.5)) for n in frequencies]
    return {term: weight / sum(weights) for term, weight in zip(terms, weights, strict=True)}


def judge(question: Question, chunks: Sequence[Chunk]) -> list[Judged]:
    """The best first."""
    counts = [Counter(stems(chunk.wording)) for chunk in chunks]
    covered, russian, judged = _covered(question, counts), is_russian(question.text), []
    wanted = {name for name in names(question.text) if _STRICT.search(name)}
    terms, vectors = question.embedding.keywords() if question.embedding else ([], np.zeros((0, 1), np.float32))
    shares, vectors = np.array([question.rarity.get(term, 1e-3) for term in terms]), unit(vectors)
    for chunk, count, cover in zip(chunks, counts, covered, strict=True):
        same, length = is_russian(chunk.text) == russian, count.total()
        damping = 0.3 + 0.3 * min(length, 140) / 70
        bm25 = sum(share * count[term] / (count[term] + damping) for term, share in question.rarity.items())
        # With no vectors, each cosine is taken to be what usually goes with such a match of words.
        whole, sentence = 0.15 + 0.45 * cover, 0.2 + 0.5 * cover
        if question.embedding and chunk.meaning:
            own, (slope, shift) = sentence_vectors(chunk.meaning), question.scale
            asked = unit(question.embedding.vector)
            whole, sentence = (slope * float(c) + shift for c in (unit(own.mean(axis=0)) @ asked, (own @ asked).max()))
        words = 0.17 + 0.3 * sentence + 0.25 * cover
        if terms and chunk.meaning and len(signs := word_signs(chunk.meaning)):
            words = float((signs @ vectors.T).max(axis=0) @ shares / shares.sum()) / (0.8 * WORD_BITS**0.5)
        evidence = Evidence(whole, sentence, words, bm25, cover, same, math.log(max(length, 30)))
        odds = float(np.dot(ANSWERS, evidence)) + ANSWERS_BASE + ANSWERS_BREVITY / max(len(question.rarity), 2) ** 0.5
        score = float(np.dot(RANK, evidence))
        if wanted:
            held = {part for name in names(chunk.wording) for part in (name, name.partition(".")[0])}
            share = len(wanted & held) / len(wanted)
            score, odds = score + NAME_WEIGHT * share, odds + (3 if share else -NAME_WEIGHT)
        judged.append(Judged(score, 1 / (1 + math.exp(-odds)), chunk))
    return sorted(judged, key=lambda one: (-one.score, one.chunk[:2], one.chunk.version))


def _covered(question: Question, texts: Sequence[Counter[str]]) -> list[float]:
    terms, vocabulary = list(question.rarity), {word: n for n, word in enumerate(set().union(*texts))}
    if not terms or not vocabulary:
        return [0.0] * len(texts)
    likeness = cdist(list(map(sound, terms)), list(map(sound, vocabulary)), scorer=Indel.normalized_similarity)
    exactly = np.array([[len(sound(term)) < 4 or not term.isalpha()] for term in terms])
    likeness = np.where(exactly, likeness == 1, np.clip((likeness - 0.7) / 0.25, 0, 1))
    covered = []
    for words in texts:
        best = likeness[:, [vocabulary[word] for word in words]].max(axis=1, initial=0)
        for row, term in enumerate(terms):
            if any(all(word in words for word in phrase) for phrase in question.synonyms.get(term, ())):
                best[row] = 1
        covered.append(float(best @ list(question.rarity.values())))
    return covered


def quote(question: Question, chunk: Chunk) -> tuple[int, int]:
    """Where in the chunk the sentences that answer stand. A procedure is quoted with its steps."""
    spans = sentences(chunk.text)
    texts = [*(chunk.text[start:end] for start, end in spans), *filter(None, [chunk.context])]
    fit: Floats = np.array(_covered(question, [Counter(stems(text)) for text in texts]), np.float32)
    if question.embedding and chunk.meaning:
        fit += 2 * question.scale[0] * sentence_vectors(chunk.meaning) @ unit(question.embedding.vector)
    best, steps = int(fit[: len(spans)].argmax()), bool(_STEP.search(chunk.text))
    if steps or fit[best] < fit.max():  # the heading itself answers, so the section is read from its top
        room = STEPS_CHARACTERS if steps else QUOTE_CHARACTERS
        first = 0 if fit[best] < fit.max() or spans[best][1] <= room else best
        return spans[first][0], max(end for _, end in spans[first:] if end <= spans[first][0] + room)
    near = [n for n in range(len(spans)) if fit[n] > fit[best] - 0.2 or n == best + 1]
    start, end = spans[best]
    for n in sorted(near, key=lambda n: abs(n - best)):
        if max(end, spans[n][1]) - min(start, spans[n][0]) <= QUOTE_CHARACTERS:
            start, end = min(start, spans[n][0]), max(end, spans[n][1])
    return start, end
