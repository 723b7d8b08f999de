"""How people ask for present values."""

import re

from sava.core.procedures import MOST_READ
from sava.core.words import finder, slots
from sava.core.words.changes import MISTAKE, SAME
from sava.core.words.sentence import Phrases, Sentence
from sava.core.words.siblings import related, switches
from sava.services.agents.controller import agent
from sava.services.agents.controller.reading import Extreme, GetPV

VERBS = Phrases(
    "read|read out|read off|read me|check|check on|check if|check whether|show|get|caget|give|tell|display|print|fetch",
    "query|poll|see|look|look at|have a look|take a look|let me see|pull up|bring up|grab|report|view|know|verify|list",
    "what|what's|whats|where|where's|how's|how is|how are|how much|how high|how hot|how big|how does|how far",
    "double check|recheck|measure|sample|перепроверь|измерь|замерь|померь|насколько|интересует",
    "pull|bring me|dump|remind me|any idea|wonder|curious|напомни|кинь|скинь|сориентируй|опрос|интересно|любопытно",
    "проверь|проверить|покажи|показать|прочитай|прочти|прочитать|считай|считать|сними|снять|опроси|опросить|выведи",
    "вывести|дай|выдай|скажи|подскажи|узнай|узнать|знать|посмотри|посмотреть|смотри|глянь|глянуть|взгляни|чекни|кагет",
    "отобрази|запроси|увидеть|что|че|чо|какой|какая|какие|каков|какова|сколько|чему|где|как там|как дела|как стоит",
    "не подскажешь|не подскажете|можно глянуть|можно посмотреть|можно узнать|just checking",
)
AROUND = Phrases(
    "is|are|does|do|we|i|have|got|there|it|them|their|they|that|those|these|this|value|reading|readout|data|current",
    "currently|present|presently|latest|live|at the moment|like|looking|doing|say|sitting|sit|set to|set at|from|along",
    "across|through|both|each|every|only|number|pv|channel|signal|up|out|level|here|can i|one|ones",
    "running at|output|выходная",
    "на месте ли|still|showing|numbers|far|off axis|все еще|по прежнему|yet|already|actually|anyway|уже|вообще|в итоге",
    "значение|величина|показания|показывает|показывают|кажет|данные|текущий|текущее|нынешний|равен|равна|равно|стоит",
    "стоят|выставлено|выставлен|там|тут|нас|него|нее|них|нем|его|ее|их|он|она|они|это|этот|момент|данный момент|из|от",
    "вдоль|оба|обе|каждый|только|канал|канала|пв|сигнал|уровень|есть|идет|выглядит|творится|ось|оси|координата|щас",
)
VALUES = Phrases("read|poll|value|опроси|прочитай|считай|значения|показания")
MORE = Phrases(
    "what about|how about|same|the same for|same thing|as well|как насчет|что насчет|то же|то же самое|также"
)
AGAIN = Phrases(
    "again|once more|refresh|repeat|reread|update|and now|еще разок|еще раз|снова|обнови|повтори|а сейчас|а теперь"
)
TOO = Phrases("too|also|тоже")
OTHER_PLANE = Phrases("other plane|other axis|other direction|другой плоскости|другую плоскость|другой оси")
STATE = Phrases(
    "on or off|open or closed|on|off|open|closed|running|enabled|opened|shut",
    "switched on|switched off|turned on|turned off",
    "включен|включена|выключен|выключена|открыт|открыта|закрыт|закрыта|работает|открылся|закрылся|включился|выключился",
)
EXTREMES: dict[Extreme, Phrases] = {
    "highest": Phrases(
        "highest|largest|biggest|greatest|maximum|max|hottest|warmest|strongest",
        "самый высокий|самый большой|наибольший|максимальный|максимум|самый горячий|выше всего|больше всего",
    ),
    "lowest": Phrases(
        "lowest|smallest|minimum|min|coldest|coolest|weakest",
        "самый низкий|самый маленький|наименьший|минимальный|минимум|самый холодный|ниже всего|меньше всего",
    ),
}
HEAT = Phrases("hottest|warmest|coldest|coolest|горячий|холодный")
WHICH = Phrases("which|has|among|среди|кого")
IS = Phrases("is|are|if|whether|ли|или")
# Each of these makes it another kind of request, whatever channels it names.
OTHER_KIND = Phrases(
    "how|why|when|whenever|who|if|unless|once|until|not|don't|dont|never|would|should|will|was|were|did|which|mean",
    "explain|describe|define|work|purpose|used|name|called|find|search|notify|alert|warn|watch|monitor|keep|alarm",
    "limit|allowed|safe|manual|procedure|instructions|docs|documentation|logbook|log|entries|incident|train|practice",
    "set|change|move|put|make|turn|switch|raise|lower|zero|correct|fix|scan|calibrate|reset|restart|replace|happen",
    "как|почему|зачем|отчего|когда|кто|если|пока|не|нельзя|будет|был|была|было|были|такое|значит|означает|объясни",
    "расскажи|опиши|нужен|называется|имя|название|найди|сообщи|предупреди|уведоми|следи|тревога|аларм|предел|лимит",
    "допустимый|можно|инструкция|документация|журнал|записи|инцидент|тренировка|поставь|установи|измени|включи",
    "выключи|обнули|исправь|скорректируй|делать|устроен|заменили|измеряет|меряет|случилось|произошло",
)
EXPLAIN = Phrases("what is a|what is an|what's a|what's an|what does a|what does an|how does a|how is a|что есть")
_ORDER = re.compile(r"turn|switch|set|включи\w*|выключи\w*|отключи\w*|установи(?:те)?|задай(?:те)?|выставь(?:те)?")
_ABOUT_NAMES = re.compile(r"\b(?:channels|pvs|каналы|каналов)\b|сколько (?:всего )?\w+(?:ов|ей)\b", re.I)
_GENERAL = re.compile(r"what (?:are|is) \w+\W*", re.IGNORECASE)


@agent.hears()
def hear_read(sentence: Sentence) -> GetPV | None:
    specific = any(token.kind != "word" or not token.text.isalpha() for token in sentence.tokens)
    if sentence.find(EXPLAIN) or (not specific and _GENERAL.fullmatch(sentence.text[:200])):
        return None
    focus, opening, whole = sentence.world.focus, sentence.word(0), sentence.copy()
    if _ORDER.fullmatch(sentence.word(next((i for i in sentence.unread if i not in sentence.idle), 0))):
        return None
    if _ABOUT_NAMES.search(sentence.text, 0, 200) and not sentence.find(VALUES) and ":" not in sentence.text:
        return None
    specific = specific or any(map(sentence.find, slots.PLANES.values()))
    more, again = sentence.take_all(MORE), sentence.take_all(AGAIN)
    verb = sentence.take_all(VERBS)
    if not verb and focus.call and focus.call.tool == "SetPV" and ((more and whole.find(SAME)) or whole.find(MISTAKE)):
        return None
    state, extreme = _state_asked(sentence), slots.choices(sentence, EXTREMES)
    if heat := whole.find(HEAT):  # it names the quantity too
        sentence.unread = dict.fromkeys(sorted({*sentence.unread, *heat}))
    _drop_expected(sentence)
    # "And PK7?" keeps the plane of the last read, while "read PK7" stands alone, unless it names no device.
    follows = more or not verb or opening in ("and", "а", "и") or sentence.find(TOO)
    for like in (focus.pvs,) if follows or not focus.pvs else ((), focus.pvs):
        own = sentence.copy()
        if pvs := finder.channels(own, like=like, writing=bool(state)):
            sentence.unread = own.unread
            break
    if not pvs and sentence.take(OTHER_PLANE):
        pvs = next((found for plane in "xy" if (found := related(sentence, plane, focus.pvs)) != focus.pvs), ())
    if extreme:
        sentence.take_all(WHICH)
    pvs = (switches(sentence, pvs, state) or pvs) if state else pvs
    pronoun = verb and any(token.word in ("it", "them", "они", "он", "его", "их") for _, token in sentence)
    sentence.take_all(AROUND)
    if verb and "_" in sentence.text and sentence.leftover() and (names := _bare_names(whole)):
        sentence.unread.clear()
        return GetPV(pvs=names)
    if not pvs:
        repeats = (again and focus.call and (verb or focus.call.tool == GetPV.__name__)) or pronoun
        pvs = focus.pvs if repeats and not sentence.leftover() else ()
    if not pvs or len(pvs) > MOST_READ:
        return None
    if left := sentence.leftover():
        rest = sentence.only(index for index, token in sentence if token in left)
        # With no particular device named, an unknown word is likelier the point: "what is orbit feedback?"
        most = 1 + verb if specific else verb and not opening.startswith(("wh", "how", "что", "как"))
        if len(left) > most or rest.find(OTHER_KIND) or any(token.kind != "word" for token in left):
            return None
    if extreme and (len(extreme) > 1 or len(pvs) < 3):  # of one device it asks about the past
        return None
    return GetPV(pvs=pvs, first=extreme[0]) if extreme else GetPV(pvs=pvs)


def _drop_expected(sentence: Sentence) -> None:
    """ "Is CL2 at zero?" is answered by its value."""
    check = sentence.copy()
    expected = slots.quantity(check) if sentence.word(0) in ("is", "are") else None
    if expected and (expected.units or not expected.value or not expected.value.is_integer()):
        sentence.unread = check.unread


def _state_asked(sentence: Sentence) -> str:
    """ "Is the valve open?" asks for its state; "on" in "what is on PK3" does not."""
    spans = [s for s in sentence.find_all(STATE) if sentence.word(s.start) != "on" or not sentence.word(s.start + 1)]
    spans = [s for s in spans if sentence.word(s.stop) != "at"]  # "running at" asks for a figure
    if not spans or not (sentence.find(IS) or "?" in sentence.text):
        return ""
    opens = sentence.word(spans[0].start).startswith(("open", "clos", "shut", "откр", "закр"))
    sentence.drop(*(index for span in spans for index in span))
    sentence.take_all(IS)
    return "Open" if opens else "On"


def _bare_names(sentence: Sentence) -> tuple[str, ...]:
    """Names without a colon, such as TEMP_1, that the catalogue lacks."""
    sentence.take_all(VERBS)
    left = sentence.leftover()
    typed = sentence.text[left[0].start : left[-1].end].replace(",", " ").split()
    return tuple(typed) if all(name.isascii() and "_" in name for name in typed) else ()
