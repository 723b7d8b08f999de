"""The everyday words of a logbook, in both languages. The lexicon has those of devices and signals."""

from collections import defaultdict
from functools import lru_cache

from sava.core.config import Facility
from sava.core.lexicon import glossary
from sava.core.words.sentence import Phrases
from sava.corpus.glossary import PROSE
from sava.corpus.terms import STOP
from sava.projections.terms import term, words

Phrase = tuple[str, ...]
_HAPPENINGS = """
trip|отключился|отключилась|отключение|отключался|выбило|выбивало|вылетел|сработал|срабатывание|срабатывал
fault|failure|fail|broken|broke|отказ|отказал|сбой|неисправность|сломался|поломка|авария
replace|replacement|swap|заменил|заменили|замена|заменен|меняли|поменял|поменяли
restart|reboot|power cycle|перезапуск|перезапустил|перезагрузка|перезагрузил
repair|fix|починил|ремонт|отремонтировал
reset|сброс|сбросил
leak|течь|течи|течет|протечка|протекает|утечка|натекание|потек
noise|noisy|hum|buzz|шум|шумит|шумел|гул|гудит|гудел
overheat|hot|перегрев|перегрелся|греется|горячий
stuck|frozen|froze|hang|hung|завис|зависание|застыл|залип
lost|loss|lose|потеря|потеряли|пропал|пропадал
unstable|jitter|oscillation|нестабильный|колебания|дрожит
spike|burst|jump|всплеск|скачок|выброс
smoke|дым|дымит
smell|запах|пахнет
check|inspect|inspection|проверка|проверил|осмотр|осмотрел
clean|чистка|почистил|очистка
install|установил|монтаж
tune|tuning|настройка|настроил
"""
_THINGS = """
fuse|предохранитель
cable|кабель
connector|разъем
fan|вентилятор
filter|фильтр
hose|шланг
door|дверь
key|ключ
rack|стойка|шкаф
board|card|плата
sensor|датчик
oil|масло
thyratron|тиратрон
waveguide|волновод
power cut|outage|blackout|отключение питания|обесточивание
access|доступ
network|сеть
server|сервер
computer|компьютер
by hand|manually|вручную|руками
correct|correction|коррекция|скорректировал|исправил
"""
HAPPENINGS = Phrases(*_HAPPENINGS.split("\n"))


def _phrase(spelling: str) -> Phrase:
    return tuple(term(word) for word in words(spelling) if word.casefold() not in STOP)


@lru_cache(maxsize=2)
def synonyms(facility: Facility) -> dict[Phrase, set[Phrase]]:
    everyday = (line.split("|") for line in f"{PROSE}{_HAPPENINGS}{_THINGS}".splitlines())
    known: dict[Phrase, set[Phrase]] = defaultdict(set)
    for group in (*glossary(facility), *everyday):
        for phrase in (phrases := set(map(_phrase, group)) - {()}):
            known[phrase] |= phrases
    return dict(known)
