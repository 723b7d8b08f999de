"""The words that name snapshots."""

from functools import lru_cache

from sava.core.words import numbers
from sava.core.words.sentence import Phrases, Sentence, tokenize

SNAPSHOT_WORDS = (
    "snapshot|snap|snap shot|save set|saveset|backup|checkpoint",
    "снимок|снимка|снимке|снимком|снимку|снимки|снимков|снимками|снапшот|снэпшот|слепок|слепка|слепком|бэкап",
)
SNAPSHOT = Phrases(*SNAPSHOT_WORDS)
SETTINGS = Phrases(
    "setpoints|set points|settings|state|machine|configuration|config|setup|values|everything|current|present",
    "уставки|уставок|настройки|настроек|режим|состояние|машина|установка|конфигурация|значения|текущий",
)
LATEST = Phrases("last|latest|most recent|saved|newest", "последний|сохраненный|свежий")
NUMBER = Phrases("#|№|no|number|номер")


@lru_cache(maxsize=5000)
def _spelling(name: str) -> tuple[list[str], list[str]]:
    tokens = tokenize(name)
    return [token.word for token in tokens], [token.stem for token in tokens]


def numbered(sentence: Sentence, noun: Phrases) -> list[tuple[int, int]]:
    """Take each "snapshot 3" or "entry #12". Gives where it stood, and its number."""
    found = []
    for span in sentence.find_all(noun):
        place = span.stop + bool(sentence.only({span.stop} & sentence.unread.keys()).find(NUMBER))
        if (number := numbers.at(sentence, place)) and number.value == int(number.value) and 0 < number.value < 1e15:
            sentence.drop(*range(span.start, number.span.stop))
            found.append((span.start, int(number.value)))
    return found


def known_names(sentence: Sentence) -> list[str]:
    """Take the snapshots that are named, in the order said: in quotes, by number, or in any inflection."""
    found = [(index, token.text[1:-1].strip()) for index, token in sentence if token.kind == "quoted"]
    sentence.drop(*(index for index, _ in found))
    spelt = [token.word for token in sentence.tokens], [token.stem for token in sentence.tokens]
    names = [name for name in dict.fromkeys(reversed(sentence.world.snapshots)) if _spelling(name)[1]]
    names = [name for name in names if _spelling(name)[1][0] in sentence.every_stem]
    for size in sorted({len(_spelling(name)[0]) for name in names}, reverse=True):
        for form in (0, 1):  # as it is spelt, and only then inflected
            for name in (name for name in names if len(_spelling(name)[form]) == size):
                for start, _ in sentence:
                    span = range(start, start + size)
                    if spelt[form][start : span.stop] == _spelling(name)[form] and all(map(sentence.word, span)):
                        sentence.drop(*span)
                        found.append((start, name))
    found += [(start, f"#{number}") for start, number in numbered(sentence, SNAPSHOT)]
    return [name for _, name in sorted(found) if 0 < len(name) <= 80]
