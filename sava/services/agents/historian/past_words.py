"""How people ask about the past."""

from datetime import datetime, timedelta
from typing import Any

from sava.core.facility import Orbit
from sava.core.values import Unclear
from sava.core.words import finder, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.historian import agent
from sava.services.agents.historian.past import MOST_CHANNELS, GetHistory

AROUND = timedelta(minutes=15)  # each side of the moment in "plot it at 03:12"
# Each of these asks for history even when no time is named.
TREND = Phrases(
    "plot|graph|chart|trend|trending|history|historical|archive|archived|archiver|draw|strip chart|stripchart",
    "over time|time series|evolution|evolve|timeline|versus time|vs time|against time|statistics|stats",
    "график|тренд|история|архив|архивный|архиватор|динамика|нарисуй|начерти|отрисуй|статистика|во времени|от времени",
    "со временем|по времени|временной ход|временная зависимость",
)
CHANGE = Phrases(
    "change|vary|varied|variation|behave|behaviour|behavior|drift|move|fluctuate|develop|been doing|doing|stable",
    "stability|steady|rise|risen|rising|rose|fall|fallen|fell|drop|grow|grown|grew|spike|jump|happened",
    "going up|going down",
    "менялся|менялась|менялось|менялись|меняется|изменялся|изменился|изменилась|изменение|вел себя|вела себя|вели себя",
    "вело себя|ведет себя|поведение|дрейф|дрейфовал|уходил|ушел|ушла|плыл|плыла|уплыл|гулял|колебался|стабильность",
    "стабилен|стабильно|рос|росла|росло|вырос|выросло|падал|упал|упало|скачки|выбросы|происходило|творилось",
)
FIGURE = Phrases(
    "min|minimum|max|maximum|mean|average|avg|peak|highest|lowest|range|spread|extremes|how high|how low|std",
    "standard deviation|минимум|максимум|мин|макс|минимальный|максимальный|средний|в среднем|пик|пиковый|разброс",
    "worst|худший|размах|наибольший|наименьший",
)
LATELY = Phrases("lately|recently|recent|so far|overnight|в последнее время|за последнее время|недавно")
ASKING = Phrases(
    "show|give|get|pull|pull up|bring up|display|see|want|need|i|let|let's|look|like|make|tell|check|what|what's|how",
    "much|did|does|do|has|have|had|was|were|is|are|been|value|data|reading|read|go|went|over|during|from|when|there",
    "any|about|same|together|one|both",
    "покажи|выведи|дай|построй|построить|посмотри|посмотреть|глянь|хочу|нужен|сделай|подними|достань|как|какой|каков",
    "что|сколько|чему|был|была|было|были|равен|равна|равно|значение|показания|показывал|данные|из|за|ли|когда|вместе",
    "же|одном|насколько|стоял",
)
HOW = Phrases("how|how's|has|did|was|been|как|ли|насколько")
WAS = Phrases("was|were|did|был|была|было|были")
AGAINST = Phrases(
    "against|versus|vs|alongside|along with|together with|overlaid with|compared to|compared with",
    "на фоне|вместе с|против|в сравнении с|рядом с",
)
THAT = Phrases("it|that|this|them|those|these|its|their|это|этого|его|ее|их|он|она|они|него|нему|ним")
NOW = Phrases("now|currently|сейчас")
ORBIT = Phrases("orbit|trajectory|орбита|траектория")
NOT_HISTORY = Phrases(
    "who|why|logbook|log|entries|how do i|how to|how can i|how should|how do we|how do you|what if|would",
    "кто|почему|отчего|журнал|записи|если",
)


def _when(sentence: Sentence) -> dict[str, datetime]:
    """Of "yesterday at 03:12" a period would take only the day, so the reading that takes more words wins."""
    as_period, as_moment = sentence.copy(), sentence.copy()
    period, at = slots.period(as_period), slots.moment(as_moment)
    if at and (not period or len(as_moment.unread) < len(as_period.unread)):
        sentence.unread = as_moment.unread
        return {"at": at}
    sentence.unread = as_period.unread
    if period:
        return {"start": period.start} | ({} if period.end == sentence.world.now else {"end": period.end})
    return {}


def _channels(sentence: Sentence) -> tuple[str, ...]:
    """Each side of "against" is found on its own, and "that" is what was last spoken of."""
    focus, against = sentence.world.focus, sentence.take(AGAINST)
    cut, pvs = against.start if against else 0, list[str]()
    for side in (range(cut), range(cut, len(sentence.tokens))):
        own = sentence.only(index for index in side if index in sentence.unread)
        that = own.take_all(THAT)
        if own.take(ORBIT):
            known, planes = sentence.world.facility[Orbit].lines, slots.planes(own) or ("x", "y")
            lines = [known[name] for name in slots.lines(own) or list(known)[:1]]
            found = finder.channels(own) if own.leftover() else ()
            every = [pv for line in lines for plane in planes for pv in line.optics(plane).pickups]
            pvs += [pv for pv in found if pv in every] or found or every
        else:
            pvs += finder.channels(own) or (focus.pvs if that or (against and side.stop == cut) else ())
        sentence.drop(*(index for index in side if index not in own.unread))
    return tuple(dict.fromkeys(pvs))


@agent.hears()
def hear_history(sentence: Sentence) -> GetHistory | None:
    focus, how, was = sentence.world.focus, sentence.find(HOW), sentence.find(WAS)
    if sentence.find(NOT_HISTORY) or any(token.word in ("изменить", "менять") for token in sentence.tokens):
        return None
    before = focus.call.args if focus.call and focus.call.tool == GetHistory.__name__ else None
    when: dict[str, Any] = _when(sentence)
    trend, change, figure, lately = map(sentence.take_all, (TREND, CHANGE, FIGURE, LATELY))
    if not (when or trend or lately or figure or (change and how)):
        return None
    if not when and (trend or figure) and (length := slots.duration(sentence)):
        when = {"start": sentence.world.now - length}
    sentence.take_all(ASKING)
    if was:
        sentence.take(slots.phrases("set to|set at"))
    against, pvs = sentence.find(AGAINST), _channels(sentence)
    # A stray word may be a channel that was not found, or an order, so each must be outweighed by a sign of history.
    left, signs = sentence.leftover(), trend + bool(when and (trend or change or figure or was))
    if left and (against or not pvs or len(left) > signs or any(token.kind == "number" for token in left)):
        return None
    if not (when or trend or lately or change) and len(pvs) > 2 and before is None:
        return None  # "the highest pressure" compares channels now
    if not pvs and not (trend or figure or before is not None or (focus.call and focus.call.tool == "GetPV")):
        return None
    if not (pvs := pvs or focus.pvs):
        if not trend:
            return None
        raise Unclear("which", en="The history of which channel?", ru="Историю какого канала?")
    if len(pvs) > MOST_CHANNELS:
        raise Unclear(
            "which", en=f"That is {len(pvs)} channels. Which of them?", ru=f"Каналов: {len(pvs)}. Какие из них?"
        )
    if not when and before and set(pvs) & set(focus.pvs):
        when = {key: before[key] for key in ("start", "end") if key in before}
    if "at" in when and (change or figure or (trend and not sentence.text.rstrip().endswith("?"))):
        when = {"start": when["at"] - AROUND, "end": when["at"] + AROUND}
    return GetHistory(pvs=pvs, **when)


@agent.hears("and|what about|how about|same for|а|и|то же", whole=True)
def hear_follow_up(sentence: Sentence) -> GetHistory | None:
    """After a plot, "and in y?" or "and PK7?" is another plot of the same time."""
    focus = sentence.world.focus
    if not focus.call or focus.call.tool != GetHistory.__name__ or 0 in sentence.unread or sentence.find(NOW):
        return None
    sentence.take_all(slots.phrases("same|what about|же|самое|что|как"))
    pvs = finder.channels(sentence, like=focus.pvs)
    return GetHistory.model_validate(focus.call.args | {"pvs": pvs}) if 0 < len(pvs) <= MOST_CHANNELS else None
