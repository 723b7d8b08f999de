"""Other ways to say a question's words."""

from collections import defaultdict
from functools import lru_cache

from sava.core.config import Facility
from sava.core.lexicon import glossary
from sava.corpus.terms import stems

Phrase = tuple[str, ...]
# The lexicon names devices and signals. These are the words of manuals and reports.
PROSE = """
postmortem|post mortem|постмортем|разбор аварии
response matrix|orm|матрица отклика
orbit|trajectory|орбита|траектория
correct|correction|коррекция|корректировать|скорректировать
measure|measurement|измерить|измерять|измерение|померить|замерить
trip|interlock|отключение|отключился|блокировка|выбило
reset|сброс|сбросить
leak|течь|течи|натекание|утечка
drift|дрейф|дрейфует|уплывает
stuck|frozen|завис|застыл|залип
beam|пучок|пучка
loss|lost|потеря|потери|пропал
handover|передача смены
snapshot|снимок|снимка
logbook|журнал
startup|start up|запуск|пуск
arc|breakdown|spark|пробой|пробои|пробоев|искрение
fill|заполнить|заполнять|заправить|заправка
replace|replacement|заменить|замена|поменять
calibrate|calibration|калибровка|откалибровать|калибровать
bake|bakeout|прогрев|прогреть|отжиг
conditioning|тренировка
alignment|юстировка|выставка
maintenance|обслуживание|профилактика
repair|ремонт|починить
shutdown|shut down|остановка
"""


@lru_cache(maxsize=2)
def _by_first(facility: Facility) -> dict[str, list[tuple[Phrase, list[Phrase]]]]:
    by_first = defaultdict(list)
    for group in (*glossary(facility), *(line.split("|") for line in PROSE.strip().splitlines())):
        phrases = [phrase for phrase in dict.fromkeys(tuple(stems(spelling)) for spelling in group) if phrase]
        for phrase in phrases:
            by_first[phrase[0]].append((phrase, [other for other in phrases if other != phrase]))
    return by_first


def synonyms(question: str, facility: Facility) -> dict[str, list[Phrase]]:
    """For each term of the question that is part of a known phrase, the other phrases of its group."""
    terms, found = stems(question), dict[str, list[Phrase]]()
    for start, first in enumerate(terms):
        for phrase, others in _by_first(facility).get(first, ()):
            if tuple(terms[start : start + len(phrase)]) == phrase:
                found |= {term: [*found.get(term, ()), *others] for term in phrase}
    return found
