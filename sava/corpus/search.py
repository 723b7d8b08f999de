"""One search: gather candidates from an index, judge them, and pick the sentences to quote."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sava.corpus.chunking import Chunk
from sava.corpus.index import Index
from sava.corpus.meaning import Embedder, Embedding, Floats, unit
from sava.corpus.ranking import Judged, Question, judge, quote, rarity
from sava.corpus.terms import names, sound_key, stems

MOST_TERMS = 40
RERANKED = 8
Reranker = Callable[[str, Sequence[str]], Floats]
# Each question with the sentence that answers it. They show how a model's cosines run.
PROBES = {
    "Why did the pump stop?": "The pump switches itself off when the pressure rises above its limit.",
    "Как часто меняют катод?": "Катод пушки заменяют раз в два года, во время летней остановки.",
    "Who may enter the tunnel?": "Вход в тоннель разрешён только сотрудникам с личным дозиметром.",
    "Где хранятся архивы?": "The archived data is kept on two file servers in the computer room.",
    "When was the library founded?": "The town's first public library opened its doors in 1872.",
    "Чем кормят пингвинов?": "В зоопарке пингвины получают свежую рыбу три раза в день.",
}
RELATED, UNRELATED = 0.62, 0.05  # the default model's mean cosines on them


class Hit(NamedTuple):
    judged: Judged
    quote: tuple[int, int]


def scale_of(embedder: Embedder) -> tuple[float, float]:
    """The slope and shift that make a model's cosines mean what the ranking's weights expect."""
    vectors = unit(np.stack([embedding.vector for embedding in embedder([*PROBES, *PROBES.values()])]))
    cosines = vectors[: len(PROBES)] @ vectors[len(PROBES) :].T
    related, unrelated = cosines.diagonal().mean(), cosines[~np.eye(len(PROBES), dtype=bool)].mean()
    slope = float((RELATED - UNRELATED) / max(related - unrelated, 0.02))
    return slope, float(UNRELATED - slope * unrelated)


def search(
    index: Index,
    text: str,
    embedding: Embedding | None = None,
    *,
    scale: tuple[float, float] = (1, 0),
    synonyms: Mapping[str, Sequence[Sequence[str]]] = {},
    among: Collection[str] | None = None,
    attached: Sequence[Chunk] = (),
    reranker: Reranker | None = None,
    limit: int = 3,
) -> list[Hit]:
    terms = list(dict.fromkeys(stems(text)))[:MOST_TERMS]
    total, frequencies = index.frequencies(terms)
    question = Question(text, rarity(terms, total, frequencies), synonyms, embedding, scale, total)
    weights = {word: 0.7 for phrases in synonyms.values() for phrase in phrases for word in phrase}
    weights |= dict.fromkeys(filter(None, map(sound_key, terms)), 0.4) | dict.fromkeys(terms, 1.0)
    weights |= {f"={name}": 5.0 for name in names(text)[:MOST_TERMS]}
    found = index.candidates(weights, unit(embedding.vector) if embedding else None, among)
    distinct: dict[str, Judged] = {}  # copies of one file must not fill all the places
    for one in judge(question, [*attached, *found]):
        distinct.setdefault(one.chunk.text, one)
    best = list(distinct.values())[: max(limit, RERANKED)]
    if reranker and best:
        bonuses = reranker(text, [one.chunk.wording for one in best]).tolist()
        best = [one._replace(score=one.score + bonus) for one, bonus in zip(best, bonuses, strict=True)]
        best.sort(key=lambda one: -one.score)
    return [Hit(one, quote(question, one.chunk)) for one in best[:limit]]
