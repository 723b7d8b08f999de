"""How people ask about incidents, answer them, shelve alarms, and ask who is on call."""

import re
from datetime import timedelta

from sava.core.values import Unclear
from sava.core.words import finder, slots
from sava.core.words.manner import REQUEST
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.watchdog import agent
from sava.services.agents.watchdog.incidents import AcknowledgeIncident, AnnotateIncident, CloseIncident, Incidents
from sava.services.agents.watchdog.naming import numbers_in, subsystems_in, take_end
from sava.services.agents.watchdog.oncall import OnCall, Subscribe
from sava.services.agents.watchdog.watches import ShelveAlarms

INCIDENTS = (
    "incident|alarm|alert|warning|alarming|инцидент|тревога|тревог|аларм|алярм|алерт|авария|аварий|аварийные сигналы|"
    "сигнализация|предупреждения|происшествие"
)
TROUBLE = (
    "anything tripped|anything trip|what tripped|what's tripped|what's broken|what is broken|anything broken",
    "какие то проблемы|какие нибудь проблемы|что нибудь сломалось|что сломалось|что нибудь тревожное|что сработало",
    "anything wrong|something wrong|what's wrong|what is wrong|any problems|any issues|any faults|any trouble",
    "active faults|needs attention|needs my attention|everything ok|everything okay|everything alright",
    "everything fine|all ok|all good",
    "все в порядке|все ли в порядке|все нормально|все ли нормально|все ок|есть проблемы|есть ли проблемы",
    "какие проблемы|есть неисправности|что не так|что то не так|требует внимания|что горит",
    "any trips|any interlocks|any errors|any failures|worried|worry|all quiet|all clear|all well|everything normal",
    "everything running|everything working",
    "anything red|anything down|anything fail|anything break|acting up|playing up|complaining|beeping|flashing",
    "anything gone wrong|anything go wrong|anything urgent|anything amiss|что нибудь срочное|пищит|мигает|орет|верещит",
    "все штатно|все спокойно|все тихо|все хорошо|все живо|все работает|все ли работает|все путем|ругается|красное",
    "вылетало|выбивало|ломалось|отваливалось|срабатывало|срабатывания|сбои|неполадки|беспокоиться",
)
FIRST = Phrases(
    "tripped first|went first|failed first|happened first|first fault|first out|fired first",
    "сработало первым|сработал первым|первым сработало|отключилось первым|первым отключилось|было первым|упало первым",
)
INCIDENT = Phrases(INCIDENTS)
SHELVED = "shelved|muted|snoozed|silenced|отложено|отложенные|заглушено|заглушенные"
AROUND = Phrases(
    "or|clear of|free of|triggered|fired|need|needs|attention|или|срабатывали|срабатывала|приходили|остались",
    "any|anything|are|is|there|do|we|have|has|had|got|show|list|display|give|tell|see|check|view|what|what's|whats",
    "which|how many|were|was|did|been|open|active|current|currently|ongoing|outstanding|pending|standing",
    "unacknowledged|unacked|unresolved|new|still|going|going off|firing|ringing|raised|up|status|state|summary",
    "overview|details|timeline|about|happened|moment|present|machine|linac|i|know|channels|pvs|major|minor|critical",
    "get|come|came|occurred|there's|so far|should|be|to|smoothly|more|waiting for acknowledgement|from",
    "ничего не|чем|чего|стоит|блокировок|защит",
    "есть|ли|какие|какая|какой|нибудь|то|что|покажи|показать|выведи|дай|список|сколько|активные|открытые|открой",
    "текущие|действующие|новые|неквитированные|неподтвержденные|незакрытые|висят|висит|горят|были|было|был|была|нас",
    "там|статус|состояние|сводка|подробности|подробнее|хронология|расскажи|про|об|о|случилось|произошло|данный момент",
    "машине|установке|линаке|имеются|нет|сработали|проверь|каналы|как|дела",
    SHELVED,
)
LATEST = Phrases("last|latest|most recent|последний|последнем|последнего|крайний")
PAST = Phrases("history|recent|past|closed|were|had|история|недавние|прошлые|закрытые|были|было")
EVERY = Phrases("all|everything|both|them|все|всех|оба")
THAT = Phrases("it|this|that|these|active|open|current|его|ее|это|этот|эту|активные|открытые|текущий")
WATCH = Phrases("watch|наблюдение|слежение")
_NAMED = r"(?:the |this )?(?:incident|инцидент\w*)\s*(?:#|№|no\.?|number|номер)?\s*(?P<number>\d{1,9})?"
_POLITE = r"\s*(?:(?:please|пожалуйста),? )?"
_TEXT = r"(?:\s*[:,;—–-]\s*|\s+(?:that|что|with (?:the )?note|с пометкой)\b:?\s*)(?P<text>\S.*)"
_NOTE = re.compile(
    rf"{_POLITE}(?:annotate|(?:add )?(?:a )?(?:note|comment)|add|log|(?:добавь|запиши|допиши|отметь|оставь)(?:те)?"
    rf"(?: заметку| комментарий)?|заметка|комментарий|прокомментируй)?\s*(?:on|to|for|in|к|в|по)?\s*{_NAMED}{_TEXT}",
    re.I | re.S,
)
_CLOSE = re.compile(rf"{_POLITE}(?:close|resolve|закрой(?:те)?|закрыть)\s+{_NAMED}{_TEXT}", re.I | re.S)
# "What is an incident?" is for the manual, and these orders share their stems with "closed" and "shelved".
_NO_LISTING = re.compile(
    r"^what(?:'s| is) an? (?:incident|alarm)|\b(?:close|shelve|mute|snooze|silence|(?:отлож|заглуш)и\w*|закрыть)\b",
    re.I,
)
_ASKS = re.compile(r"\?\s*$|^(?:why|what|show|explain|почему|что|покажи|объясни)\b", re.I)


def _wonders(sentence: Sentence) -> bool:
    """ "Close incident 3?" is a thought, while "could you close incident 3?" is a request."""
    return sentence.text.rstrip().endswith("?") and not sentence.find(REQUEST)


@agent.hears(INCIDENTS, *TROUBLE, SHELVED, whole=True)
def hear_incidents(sentence: Sentence) -> Incidents | None:
    if _NO_LISTING.search(sentence.text):
        return None
    period = slots.period(sentence)
    latest, past = sentence.take(FIRST) or sentence.take(LATEST), sentence.take_all(PAST)
    several = re.search(r"incidents|alarms|alerts|инциденты|тревоги|аварии", sentence.text, re.I)
    for words in (AROUND, INCIDENT):
        sentence.take_all(words)
    if numbers := numbers_in(sentence):
        return Incidents(number=numbers[0]) if len(numbers) == 1 else None
    if latest and not (several or period or sentence.leftover()):
        return Incidents(latest=True)
    start, end = period or (sentence.world.now - timedelta(days=7) if past or latest else None, None)
    own = sentence.copy()
    if len(subsystems := subsystems_in(own)) == 1 and not own.leftover():
        sentence.unread = own.unread
        return Incidents(start=start, end=end, subsystem=subsystems[0])
    return Incidents(start=start, end=end, pvs=finder.channels(sentence) if sentence.leftover() else ())


@agent.hears("first|первым", whole=True)
def hear_first(sentence: Sentence) -> Incidents | None:
    sentence.unread = dict.fromkeys(range(len(sentence.tokens)))
    return hear_incidents(sentence) if sentence.find(FIRST) else None


@agent.hears(
    "acknowledge|ack|i'm on it|i am on it|i'll take",
    "принято инцидент",
    "квитируй|квитируйте|квитировать|квитирую|заквитируй|сквитируй|подтверди тревогу|подтверди инцидент",
    "подтверди все тревоги|подтверждаю тревогу|подтверждаю инцидент|принял инцидент|принять инцидент|беру инцидент",
    whole=True,
)
def hear_acknowledge(sentence: Sentence) -> AcknowledgeIncident | None:
    if _wonders(sentence):
        return None
    every = bool(sentence.take(EVERY))
    for words in (INCIDENT, THAT):
        sentence.take_all(words)
    return AcknowledgeIncident(numbers=numbers_in(sentence), all=every)


@agent.hears("close|resolve|закрой|закройте|закрыть", whole=True)
def hear_close(sentence: Sentence) -> CloseIncident | None:
    if _wonders(sentence):
        return None
    if said := _CLOSE.fullmatch(sentence.text):
        sentence.unread.clear()
        return CloseIncident(number=said["number"], note=said["text"])
    if not sentence.take(INCIDENT):
        return None
    sentence.take_all(THAT)
    numbers = numbers_in(sentence)
    return CloseIncident(number=numbers[0] if numbers else None) if len(numbers) < 2 else None


@agent.hears("incident|инцидент", whole=True)
def hear_note(sentence: Sentence) -> AnnotateIncident | None:
    if (said := _NOTE.fullmatch(sentence.text)) and said["number"] and not _ASKS.search(said["text"]):
        sentence.unread.clear()
        return AnnotateIncident(number=said["number"], text=said["text"])
    return None


def _shelved(sentence: Sentence) -> dict[str, object]:
    watch, incident = sentence.take(WATCH), sentence.find(slots.phrases("incident|инцидент"))
    for words in (INCIDENT, THAT, EVERY, slots.phrases("from|от|оповещения|notifications")):
        sentence.take_all(words)
    if (watch or incident) and (numbers := numbers_in(sentence)):
        return {"watches": numbers} if watch else {"incident": numbers[0]} if len(numbers) == 1 else {"incident": 0}
    if watch:
        raise Unclear("which_watch", en="Which watch? Give its number.", ru="Какое наблюдение? Назовите номер.")
    return {"pvs": finder.channels(sentence) if sentence.leftover() else ()}


@agent.hears(
    "shelve|mute|snooze|silence|suppress|pause|disable alarms|ignore alarms",
    "отложи|отложить|заглуши|заглушить|замьють|приглуши|приостанови|замаскируй|отключи тревоги|отключи тревогу",
    whole=True,
)
def hear_shelve(sentence: Sentence) -> ShelveAlarms | None:
    if _wonders(sentence):
        return None
    pauses = re.search("pause|приостанови", sentence.text, re.I)  # a run can be asked that too
    if pauses and not (sentence.find(WATCH) or sentence.find(INCIDENT)):
        return None
    until, what = take_end(sentence, lengths=True), _shelved(sentence)
    if until is None:
        raise Unclear("no_time", en="Until when?", ru="До какого времени?")
    return ShelveAlarms.model_validate(what | {"until": until})


@agent.hears(
    "unshelve|unmute|unsnooze|unsilence",
    "верни тревоги|верни тревогу|включи тревоги|включи тревогу|размьють|вернуть под наблюдение|верни под наблюдение",
    whole=True,
)
def hear_unshelve(sentence: Sentence) -> ShelveAlarms:
    return ShelveAlarms.model_validate(_shelved(sentence) | {"until": None})


@agent.hears("resume|возобнови|верни", whole=True)
def hear_resume(sentence: Sentence) -> ShelveAlarms | None:
    return hear_unshelve(sentence) if sentence.find(WATCH) or sentence.find(INCIDENT) else None


@agent.hears(
    "on call|oncall|on duty|rota|duty roster|subscriptions|subscribed",
    "who to call|expert|who's covering|who to contact",
    "кому звонить|кому набрать|кого дергать|кому позвонить|кого вызывать|кого вызвать|кого будить",
    "дежурит|дежурный|дежурят|дежурство|дежурств|подписки|подписан",
    whole=True,
)
def hear_on_call(sentence: Sentence) -> OnCall | None:
    if re.search(r"subscribe\b|подписаться", sentence.text, re.I):
        return None
    sentence.take_all(
        slots.phrases(
            "who|who's|is|are|show|list|what|am|i|today|tonight|currently|schedule|person|expert|engineer|about",
            "кто|сегодня|покажи|график|мои|какие|что|я|нас|меня|насчет|поводу",
        )
    )
    return OnCall(subsystem=next(iter(subsystems_in(sentence)), ""))


@agent.hears("subscribe|unsubscribe|подпиши|подписаться|отпиши|отписаться|отмени подписку", whole=True)
def hear_subscribe(sentence: Sentence) -> Subscribe | None:
    if re.search(r"subscribed|подписан", sentence.text, re.I):
        return None
    for words in (INCIDENT, EVERY, slots.phrases("from|меня|от|всего")):
        sentence.take_all(words)
    stop = re.search(r"unsub|отпи|отмени", sentence.text, re.I)
    return Subscribe(subsystems=subsystems_in(sentence), stop=bool(stop))
