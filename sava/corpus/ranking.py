"""Judging candidates on one absolute scale, so that languages compare fairly and "nothing fits" can be told.

The weights are logistic fits to half of XQuAD and, for ANSWERS, to model-labelled questions on technical documents.
In RANK, the weight of headings is a judgement, and the reader's own language is favoured.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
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
    heading: float  # the same for its title and heading
    same_language: float  # against it, since like languages look alike whatever they say
    length: float  # the logarithm of its words, since a long chunk matches more by chance


RANK = Evidence(whole=6.7, sentence=8.8, words=17.7, bm25=0.5, covered=5.2, heading=3, same_language=-1.5, length=-1.4)
ANSWERS = Evidence(
    whole=10.5, sentence=2.6, words=12.1, bm25=6.3, covered=3.1, heading=0, same_language=-2.5, length=0.7
)
ANSWERS_BASE, PER_LOG_CHUNKS = -16.1, -0.4  # the more chunks, the better the best of them matches by chance
NAME_WEIGHT = 12
SYNONYM = 0.8  # of the word itself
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
    among: int = 1  # how many chunks there are

    def __post_init__(self) -> None:
        self.russian, self.shares = is_russian(self.text), np.array(list(self.rarity.values()), np.float32)
        vectors = dict(zip(*self.embedding.keywords(), strict=True)) if self.embedding else {}
        rows = [vectors.get(term, np.zeros(WORD_BITS)) for term in self.rarity]
        self.words = unit(np.array(rows, np.float32).reshape(-1, WORD_BITS))
        self.prior = ANSWERS_BASE + PER_LOG_CHUNKS * math.log(max(self.among / 100, 1))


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
    matches = _matches(question, [*counts, *(set(stems(chunk.context)) for chunk in chunks)])
    wanted, judged = {name for name in names(question.text) if _STRICT.search(name)}, []
    for chunk, count, in_text, in_heading in zip(chunks, counts, matches, matches[len(chunks) :], strict=False):
        evidence = _evidence(question, chunk, count, in_text, in_heading)
        score, odds = float(np.dot(RANK, evidence)), float(np.dot(ANSWERS, evidence)) + question.prior
        # The model may not know the jargon, but every word is there.
        if len(in_text) and in_text.min() > SYNONYM - 0.01:
            odds = max(odds, 0)
        if wanted:
            held = {part for name in names(chunk.wording) for part in (name, name.partition(".")[0])}
            share = len(wanted & held) / len(wanted)
            score, odds = score + NAME_WEIGHT * share, odds + (3 if share else -NAME_WEIGHT)
        judged.append(Judged(score, 1 / (1 + math.exp(-odds)), chunk))
    return sorted(judged, key=lambda one: (-one.score, one.chunk[:2], one.chunk.version))


def _evidence(question: Question, chunk: Chunk, count: Counter[str], in_text: Floats, in_heading: Floats) -> Evidence:
    shares, length = question.shares, count.total()
    damping, covered = 0.3 + 0.3 * min(length, 140) / 70, float(in_text @ shares)
    bm25 = sum(share * count[term] / (count[term] + damping) for term, share in question.rarity.items())
    # With no vectors, each cosine is taken to be what usually goes with such a match of words.
    whole, sentence = 0.15 + 0.45 * covered, 0.2 + 0.5 * covered
    if question.embedding and chunk.meaning:
        own, asked, (slope, shift) = sentence_vectors(chunk.meaning), unit(question.embedding.vector), question.scale
        whole, sentence = (slope * float(c) + shift for c in (unit(own.mean(axis=0)) @ asked, (own @ asked).max()))
    near = 0.17 + 0.3 * sentence + 0.25 * in_text
    if question.words.any() and chunk.meaning and len(signs := word_signs(chunk.meaning)):
        near = (signs @ question.words.T).max(axis=0) / (0.8 * WORD_BITS**0.5)
    return Evidence(
        whole=whole,
        sentence=sentence,
        words=float(near @ shares),
        bm25=bm25,
        covered=covered,
        heading=float(in_heading @ shares),
        same_language=is_russian(chunk.text) == question.russian,
        length=math.log(max(length, 30)),
    )


def _matches(question: Question, texts: Sequence[Collection[str]]) -> Floats:
    """For each text and each term of the question, from 0 to 1: it is there, in any alphabet or by the glossary."""
    terms, vocabulary = list(question.rarity), {word: n for n, word in enumerate(set().union(*texts))}
    matches = np.zeros((len(texts), len(terms)), np.float32)
    if not terms or not vocabulary:
        return matches
    likeness = cdist(list(map(sound, terms)), list(map(sound, vocabulary)), scorer=Indel.normalized_similarity)
    exactly = np.array([[len(sound(term)) < 4 or not term.isalpha()] for term in terms])
    likeness = np.where(exactly, likeness == 1, np.clip((likeness - 0.7) / 0.25, 0, 1))
    listed = list(vocabulary)
    for row, column in zip(*likeness.nonzero(), strict=True):
        # Within one alphabet another beginning is another word: «включить» and «выключить».
        if terms[row].isascii() == listed[column].isascii() and terms[row][:2] != listed[column][:2]:
            likeness[row, column] = 0
    for found, words in zip(matches, texts, strict=True):
        found[:] = likeness[:, [vocabulary[word] for word in words]].max(axis=1, initial=0)
        for row, term in enumerate(terms):
            if any(all(word in words for word in phrase) for phrase in question.synonyms.get(term, ())):
                found[row] = max(found[row], SYNONYM)
    return matches


def quote(question: Question, chunk: Chunk) -> tuple[int, int]:
    """Where in the chunk the sentences that answer stand. A procedure is quoted with its steps."""
    spans = sentences(chunk.text)
    texts = [*(chunk.text[start:end] for start, end in spans), *filter(None, [chunk.context])]
    fit = _matches(question, [set(stems(text)) for text in texts]) @ question.shares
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
