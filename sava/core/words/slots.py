"""Parsers that each take one kind of meaning from a sentence."""

from functools import lru_cache
from typing import TypeVar

from sava.core.facility import Orbit, Plane
from sava.core.words.quantities import Quantity, quantity
from sava.core.words.sentence import Phrases, Sentence
from sava.core.words.times import Period, duration, moment, period

__all__ = ["Period", "Quantity", "choices", "duration", "lines", "moment", "period", "phrases", "planes", "quantity"]

K = TypeVar("K")
phrases = lru_cache(maxsize=1000)(Phrases)

PLANES: dict[Plane, Phrases] = {
    "x": Phrases(
        "x|horizontal|horizontally|horiz|hor|hkick|h kick|radial",
        "х|икс|иксу|иксовый|горизонталь|горизонтальный|горизонтали|горизонт|гориз|гор|радиальный",
    ),
    "y": Phrases(
        "y|vertical|vertically|vert|ver|vkick|v kick",
        "игрек|игреку|игрековый|вертикаль|вертикальный|вертикали|верт|по у|оси у|плоскости у",
    ),
}
BOTH_PLANES = Phrases(
    "both planes|both axes|both directions|both coordinates|either plane|xy",
    "обеих плоскостях|обеим плоскостям|обе плоскости|обоих плоскостях|обеим осям|обе оси|обе координаты",
    "обеим координатам|двум плоскостям|двух плоскостях",
)


def choices(sentence: Sentence, options: dict[K, Phrases]) -> tuple[K, ...]:
    """The options that the sentence names."""
    return tuple(key for key, words in options.items() if sentence.take_all(words))


def planes(sentence: Sentence) -> tuple[Plane, ...]:
    return ("x", "y") if sentence.take(BOTH_PLANES) else choices(sentence, PLANES)


def lines(sentence: Sentence) -> tuple[str, ...]:
    known = sentence.world.facility[Orbit].lines
    return choices(sentence, {name: phrases(name, line.title.en, *line.words) for name, line in known.items()})
