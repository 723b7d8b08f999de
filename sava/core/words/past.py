"""Which channels and which time a question about the past means."""

from datetime import datetime

from sava.core.facility import Orbit
from sava.core.words import finder, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.core.words.time_words import may_tell_time

ASKING = Phrases(
    "show|give|get|pull|pull up|bring up|display|see|want|need|i|let|let's|look|like|make|tell|check|what|what's|how",
    "much|did|does|do|has|have|had|was|were|is|are|been|value|data|reading|read|go|went|over|during|from|when|there",
    "any|about|same|together|one|both",
    "покажи|выведи|дай|построй|построить|посмотри|посмотреть|глянь|хочу|нужен|сделай|подними|достань|как|какой|каков",
    "что|сколько|чему|был|была|было|были|равен|равна|равно|значение|показания|показывал|данные|из|за|ли|когда|вместе",
    "же|одном|насколько|стоял|там|нас",
)
AGAINST = Phrases(
    "against|versus|vs|alongside|along with|together with|overlaid with|compared to|compared with",
    "на фоне|вместе с|против|в сравнении с|рядом с",
)
THAT = Phrases("it|that|this|them|those|these|its|their|это|этого|его|ее|их|он|она|они|него|нему|ним")
ORBIT = Phrases("orbit|trajectory|орбита|траектория")


def when(sentence: Sentence) -> dict[str, datetime]:
    """Of "yesterday at 03:12" a period would take only the day, so the reading that takes more words wins."""
    if not may_tell_time(sentence):
        return {}
    as_period, as_moment = sentence.copy(), sentence.copy()
    period, at = slots.period(as_period), slots.moment(as_moment)
    if at and (not period or len(as_moment.unread) < len(as_period.unread)):
        sentence.unread = as_moment.unread
        return {"at": at}
    sentence.unread = as_period.unread
    if period:
        return period.arguments(sentence.world.now)
    return {}


def channels(sentence: Sentence) -> tuple[str, ...]:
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
