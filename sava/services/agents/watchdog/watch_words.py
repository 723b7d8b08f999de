"""How people ask to be told of something, and how they take that back."""

import re
from datetime import datetime, timedelta
from typing import Any

from sava.core.facility import Orbit
from sava.core.values import Unclear
from sava.core.words import finder, quantities, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.watchdog import agent
from sava.services.agents.watchdog.conditions import Watch
from sava.services.agents.watchdog.naming import numbers_in, take_end

# These also begin a question about the present, so they need a condition.
TELL = (
    "inform me|heads up|keep me posted|keep me informed|flag|дай мне знать|дайте мне знать|держи меня в курсе|"
    "tell me|tell us|let me know|let us know|say|message me|text me|call me|write to me|send me a message|скажи|"
    "скажите|напиши|дай знать|дайте знать"
)
WATCH = (
    "a notification|контролируй|проконтролируй|проинформируй|информируй|поставь алерт|создай алерт|добавь алерт",
    "watch|monitor|keep an eye|keep watch|keep track|look out|notify|alert|warn|ping|page me|wake me|shout|be told",
    "be notified|be alerted|alarm me|an alarm|alarm if|alarm when|alarm on|add alarm|set alarm|want to know",
    "следи|следить|последи|последить|проследи|отслеживай|отслеживать|наблюдай|понаблюдай|мониторь|помониторь",
    "присмотри|присматривай|поглядывай|сообщи|сообщай|предупреди|предупреждай|уведоми|уведомляй|оповести|оповещай",
    "разбуди|маякни|свистни|пингани|просигналь",
    "поставь тревогу|добавь тревогу|создай тревогу|настрой тревогу|заведи тревогу|поставь аларм|поставь наблюдение",
    "добавь наблюдение|создай наблюдение|на контроль|пришли уведомление|пришли сообщение|поставь оповещение",
    "настрой оповещение|подними тревогу",
)
IF = Phrases("if|when|whenever|once|as soon as|in case|should|если|когда|как только|в случае|при")
ABOVE = Phrases(
    "above|over|exceeds|exceed|more than|greater than|higher than|larger than|bigger than|hotter than|worse than|past",
    "tops|>|> =|≥|rises to|climbs to",
    "выше|больше|более|свыше|превысит|превышает|превысят|превышение|превышать|хуже|перевалит за|вырастет до",
    "поднимется до",
)
BELOW = Phrases(
    "below|under|less than|lower than|smaller than|colder than|<|< =|≤",
    "ниже|меньше|менее",
)
BEYOND = Phrases(
    "not between|not within|isn't between|не в пределах|не в диапазоне",
    "beyond|outside|out of|leaves|leave|±|+ /|выйдет за|выйдет из|выйдут за|уйдет за|за пределы|вне|покинет",
)
REACHES = Phrases(
    "threshold|порог|reaches|hits|crosses|passes|to|at|equals|becomes|достигнет|дойдет до|пересечет|до|равен|станет"
)
BY = Phrases("by|на")
GAP = Phrases("than|the|of|range|band|limits|чем|пределы|диапазон|интервал|отметку|уровень|значение|from|от|+ /|±")
MOVES = Phrases(
    "moves|changes|drifts|shifts|deviates|jumps|wanders|изменится|поменяется|сдвинется|сместится|отклонится|уплывет",
    "уедет|прыгнет|изменит|поменяет",
)
RISES = Phrases(
    "rises|grows|increases|climbs|goes up|вырастет|поднимется|увеличится|возрастет|подскочит|расти|нагреется"
)
FALLS = Phrases("falls|drops|decreases|dips|sinks|goes down|упадет|опустится|уменьшится|снизится|просядет|падать")
EITHER_SIDE = Phrases("absolute value|magnitude|either direction|either way|по модулю|любую сторону")
DISCONNECTS = Phrases(
    "disconnects|disconnected|disconnection|offline|drops out|stops responding|stops answering|loses connection",
    "lose connection|unreachable",
    "отвалится|отвалятся|пропадет связь|потеряет связь|потеряется связь|потере связи|перестанет отвечать",
    "не будет отвечать",
)
BEAM_LOST = Phrases(
    "beam is lost|beam gets lost|lose the beam|lose beam|beam loss|beam goes away|beam is gone|beam drops|beam trips",
    "beam disappears",
    "пропадет пучок|пучок пропадет|потеряем пучок|пучок потеряется|потере пучка|исчезнет пучок",
)
STATES = {
    "Tripped": Phrases("trips|faults|fails|сработает|выбьет|вылетит|отключится|откажет|сломается"),
    "Off": Phrases("turns off|switches off|goes off|turned off|switched off|shuts down|выключится|выключат"),
    "On": Phrases("turns on|switches on|comes on|back on|turned on|switched on|включится|включат"),
    "Closed": Phrases("closes|shuts|закроется|закроют"),
    "Open": Phrases("opens|откроется|откроют"),
}
TROUBLE = Phrases(
    "alarms|into alarm|in alarm|anything happens|something happens|goes wrong|misbehaves|freezes|sticks|gets stuck",
    "worse|bad",
    "тревогу|что то случится|что нибудь случится|что то не так|зависнет|залипнет|замрет|испортится|ухудшится",
)
AROUND = Phrases(
    "back|give|or more|or longer|make|suddenly|пришли|отправь|снова|вернется|и дольше|или дольше|хотя бы",
    "is|are|be|goes|go|gets|get|stays|stay|remains|ever|it|its|they|or|any|one|either|anything|anyone|anybody|someone",
    "somebody|we|i",
    "value|reading|level|longer than|more than|at least|over|straight|in a row|up|set|set up|add|create|put|new|raise",
    "send|keep|about|that|starts|threshold|limit|want|like|from",
    "меня|нас|за|ним|ней|ними|он|она|оно|они|его|будет|будут|станет|уйдет|пойдет|выйдет|держится|продержится",
    "держаться|останется|окажется|или|либо|вдруг|любой|любом|хоть|один|какой|нибудь|кто|то|значение|уровень|дольше",
    "больше|более|чем|подряд|при|о|об|поставь|возьми|начнет|порог|бы",
)
WATCHES = (
    "watches|watch|watch list|watchlist|my alerts|my alarms|watching|monitoring|наблюдения|наблюдений|наблюдение|"
    "слежение|мои оповещения|мои тревоги|следишь|наблюдаешь|отслеживаешь"
)
LISTING = Phrases(
    "list|show|what|which|what's|are|is|you|i|do|have|there|any|active|current|currently|set|up|being|got|keeping",
    "покажи|список|какие|мои|у меня|есть|за|чем|что|ты|меня|активные|стоят|выведи|перечисли",
)
REMOVE = Phrases(
    "remove|delete|cancel|drop|clear|forget|stop|end|don't|do not|no longer|quit|get rid",
    "убери|убрать|удали|удалить|сними|снять|отмени|отменить|перестань|прекрати|хватит|не|больше не|не надо|отключи",
)
_ASKS_OF_ALARMS = re.compile(
    r"^(?:any|is there|are there|was there)\b|\b(?:alarms|alerts|warnings) (?:on|in|for)\b", re.I
)
EVERY = Phrases("all|every|everything|все|всех")


def _ends_at(sentence: Sentence, phrases: Phrases, index: int) -> range | None:
    return next((span for span in sentence.find_all(phrases) if span.stop == index), None)


def _limits(sentence: Sentence) -> dict[str, Any]:
    """A number is a limit only after a word of comparison, since "pickup 5" has one too."""
    found: dict[str, Any] = {}
    amounts, moves = quantities.every(sentence), [sentence.find(words) for words in (MOVES, RISES, FALLS)]
    for place, ((value, units), span) in enumerate(amounts):
        if span.start not in sentence.unread:
            continue
        start, side, by = span.start, None, False
        while start > span.start - 6:
            by = by or bool(_ends_at(sentence, BY, start))
            both = sentence.word(start - 1) in ("±", "/")
            options = (BEYOND,) if both or side else (ABOVE, BELOW, BEYOND, *[REACHES] * (place == len(amounts) - 1))
            if said := next(((words, at) for words in options if (at := _ends_at(sentence, words, start))), None):
                side, start = said[0], said[1].start
            elif (side == BEYOND and (skipped := _ends_at(sentence, ABOVE, start))) or (
                skipped := _ends_at(sentence, GAP, start) or _ends_at(sentence, BY, start)
            ):  # "exceeds ±1"
                start = skipped.start
            else:
                break
        if not (side or (by and (any(moves) or place == len(amounts) - 1))):
            continue
        stop = span.stop
        after = amounts[place + 1] if place + 1 < len(amounts) else None
        if side == BEYOND and after and after[1].start - stop <= 1:  # "outside 1 to 2 mm"
            (other, units), stop = after[0], after[1].stop
            found |= {"below": min(value, other), "above": max(value, other)}
        elif (by and (side or any(moves))) or (
            moves[0] and side == ABOVE and sentence.word(start) not in ("above", "past", "выше")
        ):
            found |= {
                "relative": True,
                "above": None if moves[2] else abs(value),
                "below": None if moves[1] else -abs(value),
            }
        elif side == BEYOND or sentence.take(EITHER_SIDE):
            found |= {"above": abs(value), "below": -abs(value)}
        else:
            found["above" if side == ABOVE else "below" if side == BELOW else "reaches"] = value
        found |= {"units": units} if units else {}
        sentence.drop(*range(start, stop))
    return found


def _times(sentence: Sentence) -> tuple[timedelta | None, datetime | None]:
    """How long the condition must hold, and when the watch ends. A length before the "if" is the watch's own."""
    until, condition = take_end(sentence, lengths=False), sentence.find(IF)
    if condition and not until:
        head = sentence.only(index for index in sentence.unread if index < condition.start)
        until = take_end(head, lengths=True)
        sentence.drop(*(index for index in range(condition.start) if index not in head.unread))
    return slots.duration(sentence), until


def _condition(sentence: Sentence) -> dict[str, Any] | None:
    """Empty if it is trouble of any kind, and None if none is named."""
    found, trouble = _limits(sentence), sentence.take_all(TROUBLE)
    if sentence.take(DISCONNECTS):
        found["disconnects"] = True
    lines = sentence.world.facility[Orbit].lines.values()
    if not found and (beams := [line.beam for line in lines if line.beam]) and sentence.take(BEAM_LOST):
        return {"pvs": tuple(beams), "relative": True, "below": -50, "units": "%"}
    if not found and (states := slots.choices(sentence, STATES)):
        return {"state": states[0]}
    moves, rises, falls = (sentence.take_all(words) for words in (MOVES, RISES, FALLS))
    if moves and not found:
        return {"relative": True, "above": 0, "below": 0}
    return found if found or trouble or rises or falls else None


def _hear_watch(sentence: Sentence, sure: bool) -> Watch | None:
    whole = sentence.copy()
    hold, until = _times(sentence)
    condition, supposes = _condition(sentence), sentence.take_all(IF)
    # "Tell me if the valve is open" asks about the present.
    present = condition and "state" in condition and whole.find(slots.phrases("is open|is closed|are open|are closed"))
    if (not sure and (condition is None or not supposes or present)) or (condition is None and whole.word(1) == "me"):
        return None
    if condition is None and hold and not until:
        until = sentence.world.now + hold
        hold = None
    sentence.take_all(slots.phrases(TELL, *WATCH))
    found: dict[str, Any] = (condition or {}) | ({"until": until} if until else {})
    found |= {"for_s": hold.total_seconds()} if hold else {}
    # An orbit is too large on either side.
    if found.get("above", 0) and "below" not in found and sentence.find(slots.phrases("orbit|орбита")):
        found["below"] = -abs(found["above"])
    if "pvs" not in found:
        found["pvs"] = finder.channels(sentence)
    pronoun = sentence.find(slots.phrases("it|they|он|она|оно|они|ним|ней|ними"))
    sentence.take_all(AROUND)
    if not (pvs := found["pvs"] or (sentence.world.focus.pvs if pronoun else ())):
        if condition and not sentence.leftover():
            raise Unclear("which_channel", en="Which channel shall I watch?", ru="За каким каналом следить?")
        return None
    return Watch(**found | {"pvs": pvs})


@agent.hears(TELL, whole=True)
def hear_tell(sentence: Sentence) -> Watch | None:
    return _hear_watch(sentence, sure=False)


@agent.hears(*WATCH, whole=True)
def hear_watch(sentence: Sentence) -> Watch | None:
    # «Сообщи давление» and "radiation monitor" ask for a value.
    trigger = next(token.word for index, token in enumerate(sentence.tokens) if index not in sentence.unread)
    opens = min(set(range(len(sentence.tokens))) - sentence.idle, default=0) not in sentence.unread
    vague = trigger.startswith(("сообщ", "want")) or (
        trigger.startswith("monitor") and not (opens and trigger == "monitor")
    )
    return None if _ASKS_OF_ALARMS.search(sentence.text) else _hear_watch(sentence, sure=not vague)


@agent.hears(WATCHES, "следить|следи|наблюдать|отслеживать|unwatch|alert|алерт|оповещение", whole=True)
def hear_watches(sentence: Sentence) -> Watch | None:
    if not (sentence.take_all(REMOVE) or sentence.text.casefold().startswith("unwatch")):
        asks = sentence.take_all(LISTING) or not sentence.text.casefold().startswith(("след", "watch ", "alert"))
        return Watch(action="list") if asks else None
    every, numbers = bool(sentence.take(EVERY)), numbers_in(sentence)
    sentence.take_all(slots.phrases("за|мои|мое|это|that|this|больше"))
    return Watch(action="remove", numbers=numbers, pvs=() if numbers else finder.channels(sentence), all=every)
