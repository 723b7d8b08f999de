"""How people ask about the past."""

import re
from datetime import timedelta
from typing import Any

from sava.core.values import Unclear
from sava.core.words import finder, past, slots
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
    "going up or down",
    "going up|going down|gone up|gone down|creep|crept|climb|sag|dip|wander|settle|getting worse|getting better",
    "increasing|decreasing|improving|recovering|holding|растет|падает|ползет|плывет|снижается|повышается|проседает",
    "скачет|гуляет|прыгает|прыгал|подрос|просел|поднимался|поднимается|опускается|ухудшается|улучшается",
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
HOW = Phrases("how|how's|has|did|was|been|как|ли|насколько")
WAS = Phrases("was|were|did|был|была|было|были")
# "Is it rising?" has no word for time, but only history can answer it.
_UNDER_WAY = re.compile(
    r"^(?:\w+,? )?(?:is|are)\b.*(?:ing(?: up| down| or| worse| better)*|stable|steady)\W*$|[её]т(?:ся)?\b.*\?", re.I
)
NOW = Phrases("now|currently|сейчас")
NOT_HISTORY = Phrases(
    "who|why|logbook|log|entries|how do i|how to|how can i|how should|how do we|how do you|what if|would",
    "last changed|last set|current draw",
    "кто|почему|отчего|журнал|записи|если",
)


@agent.hears()
def hear_history(sentence: Sentence) -> GetHistory | None:
    focus, how, was = sentence.world.focus, sentence.find(HOW), sentence.find(WAS)
    if sentence.find(NOT_HISTORY) or any(token.word in ("изменить", "менять") for token in sentence.tokens):
        return None
    before = focus.call.args if focus.call and focus.call.tool == GetHistory.__name__ else None
    when: dict[str, Any] = past.when(sentence)
    trend, change, figure, lately = map(sentence.take_all, (TREND, CHANGE, FIGURE, LATELY))
    under_way = change and _UNDER_WAY.search(sentence.text, 0, 200)
    if not (when or trend or lately or figure or (change and how) or under_way):
        return None
    if under_way:
        sentence.take_all(slots.phrases("still|or|не|или|он|она|оно"))
    if not when and (trend or figure) and (length := slots.duration(sentence)):
        when = {"start": sentence.world.now - length}
    sentence.take_all(past.ASKING)
    if was:
        sentence.take(slots.phrases("set to|set at"))
    against, pvs = sentence.find(past.AGAINST), past.channels(sentence)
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
