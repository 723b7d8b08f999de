"""How people ask for the checks."""

from typing import Any

from sava.core.facility import Orbit
from sava.core.subsystems import Subsystems
from sava.core.words import finder, saved, slots
from sava.core.words.past import ORBIT
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.historian import agent
from sava.services.agents.historian.following import CheckFollowing
from sava.services.agents.historian.pickups import CheckPickups, CompareOrbit
from sava.services.agents.historian.vacuum import CheckVacuum

ASKING = Phrases(
    "which|what|what's|where|where's|how|how's|is|are|do|does|any|anything|there|has|have|we|show|list|find|tell|check",
    "right|currently|moment|or|that|ones|their|machine|look|seem|gone|got|whether|if|every|reading",
    "какой|какие|каких|где|что|как|есть|ли|нет|нибудь|то|покажи|найди|перечисли|проверь|проверка|или|нас|там|из|свои",
)
NOT = Phrases("not|aren't|isn't|don't|doesn't|arent|dont|fail|не")
FINE = Phrases(
    "ok|okay|fine|good|healthy|health|alive|working|work|behaving|happy|alright|sane|properly|status|problems|issues",
    "в порядке|норме|нормально|исправны|исправность|живы|живые|работают|состояние|проблемы|порядок|штатно|ок",
)
VACUUM = Phrases("vacuum|pressure|gauge|вакуум|вакуумный|давление|вакуумметр|датчик|датчиков")
WORST = (
    "worst|highest|poorest|bad|poor|high|max|maximum|rank|top",
    "худший|наихудший|хуже|хуже всего|плохой|самый высокий|выше всего|наибольший|максимальный|больше всего|высокое",
)
FOLLOWING = (
    "follow|track|off setpoint|at setpoint|at their setpoints|off their setpoints|reach|match|mismatch|mismatched",
    "disagree|agree|differ|deviate|deviation|discrepancy|out of tolerance|within tolerance|in tolerance|hold",
    "setpoints vs|setpoints versus|setpoints against|readbacks vs|readbacks against|compare",
    "держат|держит|отрабатывают|отрабатывает|следуют|следует|следят|вышли|вышел|соответствуют|совпадают|совпадает",
    "расходятся|расходится|расхождение|отличаются|отличается|рассогласование|отклонение|вне допуска|в допуске",
    "на уставке|на уставках|сравни",
)
FOLLOWS = Phrases("are following|not following|aren't following|correctors following|magnets following|отрабатывают")
SETPOINT = Phrases(
    "setpoint|set point|setting|set value|demand|readback|read back|tolerance",
    "уставка|уставок|задание|заданный|измеренный|допуск",
)
DEVICES = Phrases(
    "power supplies|supplies|supply|devices|channels|current|values|from|between|off|away",
    "источники|источников|питания|устройства|каналы|ток|токи|значения|за|от|между",
)
MAGNETS = Phrases("magnet|магнит|магнитов")
PICKUPS = Phrases(
    "pickup|pick up|bpm|bpms|beam position monitor|position monitor",
    "пикап|пикапов|бпм|дпп|датчик положения пучка|датчик положения|датчиков положения|датчик|датчиков",
)
FAULTY = Phrases(
    "frozen|freeze|stuck|noisy|noise|noisiest|dead|bad|broken|faulty|stale|flat|flatlined|suspect|suspicious|updating",
    "misbehaving|unreliable|hung|jittery",
    "завис|зависли|зависший|замер|замерли|замерший|застыл|застывший|залип|залипли|залипший|шум|шумят|шумит|шумный",
    "шумящий|мертвый|неисправный|сломан|сломанный|плохой|врут|врет|глючат|глючит|обновляются|обновляется|сбоят|битый",
)
REFERENCE = Phrases(
    "reference|golden|gold|saved|ref|baseline", "опорный|эталон|эталонный|золотой|сохраненный|референс|референсный"
)
COMPARING = Phrases(
    "compare|comparison|against|vs|versus|relative|difference|diff|differ|deviation|minus|far|from|since|moved|drifted",
    "changed|much|off|current|last|latest|one|plot",
    "сравни|сравнение|относительно|отличается|отличие|разница|разность|отклонение|насколько|ушла|уехала|сместилась",
    "изменилась|от|минус|текущий|последний|сильно",
)
STEERING = Phrases("correct|steer|restore|save|as|скорректируй|коррекция|верни|восстанови|сохрани|запомни|приведи")


def _where(sentence: Sentence) -> dict[str, Any]:
    return {key: said for key, said in (("lines", slots.lines(sentence)), ("planes", slots.planes(sentence))) if said}


@agent.hears("vacuum|pressure|gauge|вакуум|давление", whole=True)
def hear_vacuum(sentence: Sentence) -> CheckVacuum | None:
    asked = sentence.take_all(slots.phrases(*WORST)) | sentence.take_all(FINE)
    if not (asked or sentence.find(slots.phrases("how|how's|как|что с"))):
        return None
    for words in (ASKING, slots.phrases("самый|всего|point|spot|место|показывает")):
        sentence.take_all(words)
    everywhere = sentence.copy()
    everywhere.take_all(VACUUM)
    if not everywhere.leftover():
        sentence.rest()
        return CheckVacuum()
    # A place is named. The finder needs the word that brought us here too.
    sentence.unread = dict.fromkeys(sorted({*sentence.unread, *_places(sentence, VACUUM)}))
    pvs = finder.channels(sentence)
    return CheckVacuum(pvs=pvs) if 1 < len(pvs) <= 5000 else None


def _places(sentence: Sentence, words: Phrases) -> list[int]:
    return [index for span in sentence.only(range(len(sentence.tokens))).find_all(words) for index in span]


@agent.hears(*FOLLOWING, whole=True)
def hear_following(sentence: Sentence) -> CheckFollowing | None:
    plainly = _places(sentence, SETPOINT) or _places(sentence, FOLLOWS)
    if not (plainly or (sentence.find(NOT) and sentence.find(MAGNETS))):
        return None
    for words in (slots.phrases(*FOLLOWING), SETPOINT, DEVICES, NOT, ASKING):
        sentence.take_all(words)
    if not sentence.leftover():
        return CheckFollowing()
    subsystems = sentence.world.facility[Subsystems]
    alone = sentence.copy()
    titles = {name: slots.phrases(one.title.en, one.title.ru) for name, one in subsystems.all.items()}
    if len(named := slots.choices(alone, titles | {"magnets": MAGNETS})) == 1 and not alone.leftover():
        sentence.rest()
        return CheckFollowing(subsystem=named[0])
    return CheckFollowing(pvs=pvs) if 0 < len(pvs := finder.channels(sentence)) <= 10_000 else None


@agent.hears(whole=True)
def hear_pickups(sentence: Sentence) -> CheckPickups | None:
    if not (sentence.find(FAULTY) or sentence.find(FINE)):
        return None
    faulty, named = sentence.take_all(FAULTY), sentence.take_all(PICKUPS)
    for words in (FINE, NOT, ASKING):
        sentence.take_all(words)
    if not named and faulty:  # "is PK5 stuck?" is answered beside its neighbours
        pvs, known = set(finder.channels(sentence)), sentence.world.facility[Orbit].lines
        lines = [name for name, line in known.items() if pvs & {*line.x.pickups, *line.y.pickups}]
        return CheckPickups(lines=lines) if lines else None
    return CheckPickups(**_where(sentence)) if named else None


@agent.hears(whole=True)
def hear_orbit_against(sentence: Sentence) -> CompareOrbit | None:
    if not sentence.find(ORBIT) or sentence.find(STEERING):
        return None
    names = saved.known_names(sentence)
    sentence.take_all(ORBIT)
    reference = sentence.take_all(REFERENCE) | sentence.take_all(saved.SNAPSHOT)
    if len(names) > 1 or not (names or reference) or not sentence.take_all(COMPARING):
        return None
    sentence.take_all(ASKING)
    return CompareOrbit(**_where(sentence), **{"reference": names[0]} if names else {})
