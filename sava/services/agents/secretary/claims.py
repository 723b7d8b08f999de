"""What a note's own words give: when it happened, and the channels that SAVA can measure beside it."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from sava.commands.calls import Call
from sava.commands.history import history
from sava.commands.read import read
from sava.core.catalogue import CATALOGUE
from sava.core.channels import Reading, Severity
from sava.core.facility import FACILITY
from sava.core.finding.grammar import ordinal
from sava.core.history import GAP, Trace
from sava.core.reply import Focus
from sava.core.values import Trouble, Unclear
from sava.core.words import finder, slots
from sava.core.words.sentence import Sentence, World
from sava.services.agents.secretary.vocabulary import HAPPENINGS

EXAMINED, MOST_MEASURED, PATIENCE_S = 1000, 10, 0.7
JUST_NOW, SAME_EVENT = timedelta(seconds=30), timedelta(minutes=15)
LONGEST_UNDATED = timedelta(hours=16)  # a bare time further back is more likely still to come
_PLAN = re.compile(
    r"\b(?:will|shall|going to|tomorrow|planned|scheduled|expected|due|must|should|every|daily|буд[еу]т|будем|завтра"
    r"|\w*планир\w+|ожида\w+|придут|придёт|приедут|надо|нужно|кажд\w+)\b|'ll\b",
    re.I,
)
_DEADLINE = re.compile(r"(?:until|till|by|before|to|до|к)\b", re.I)
_CLOCK = re.compile(
    r"\d:\d\d|\d ?[ap]m\b|ago|назад|noon|midnight|полдень|полночь|\d ?(?:час|утра|вечера|ночи|дня)", re.I
)
_DATED = re.compile(r"\d{4}|[^\W\d]{3}", re.I)
_DEVICE = re.compile(r".*\d\D")  # a name up to its last number


async def read_text(call: Call, text: str) -> Sentence:
    world = World(await call.site.state(CATALOGUE), await call.site.state(FACILITY), Focus(), call.record.at)
    return Sentence.of(text[:EXAMINED], call.lang, world)


def event_time(sentence: Sentence) -> datetime | None:
    """Only a time on the clock, or so long ago. A plan or a deadline is no event."""
    before, now = set(sentence.unread), sentence.world.now
    try:
        at = slots.moment(sentence)
    except (Unclear, OverflowError):
        return None
    if not at or not (taken := sorted(before - set(sentence.unread))):
        return None
    first, last = sentence.tokens[taken[0]].start, sentence.tokens[taken[-1]].end
    said, clause = sentence.text[first:last], re.split(r"[,;.] ", sentence.text[:first])[-1]
    clause += re.split(r"[,;.] ", sentence.text[first:])[0]
    if not _CLOCK.search(said) or _DEADLINE.match(said) or _PLAN.search(clause) or at > now or at.year < 1970:
        return None
    return at if now - at < LONGEST_UNDATED or _DATED.search(said) else None


def channels(sentence: Sentence, most: int = MOST_MEASURED) -> tuple[str, ...]:
    """Those of a particular device: "the klystron" could be any, and "klystron 2" is one. It takes their words."""
    known = sentence.world.catalogue.channels
    named = {index: token.text for index, token in sentence if token.kind == "name"}
    sentence.drop(*named)
    own, found = sentence.copy(), tuple[str, ...]()
    happened = own.take_all(HAPPENINGS)
    counting = {index for index, token in own if any(map(str.isdigit, token.text))}
    counting |= {index for index, token in own if (ordinal(token.word) or 0) > 0}
    before = set(own.unread)
    with suppress(Unclear):
        found = finder.channels(own) if counting else ()
    if counting <= set(own.unread) or len(found) > most:
        found = ()
    elif found:
        sentence.drop(*before - set(own.unread))
        whole = whole_devices(sentence, found) if happened else found
        found = whole if len(whole) <= most else found
    return tuple(dict.fromkeys(pv for pv in (*named.values(), *found) if pv in known))[:most]


def whole_devices(sentence: Sentence, pvs: Sequence[str]) -> tuple[str, ...]:
    """A klystron is read for its power, but it is its interlock that trips."""
    devices = tuple({device[0] for pv in pvs if (device := _DEVICE.match(pv))})
    return tuple(dict.fromkeys((*pvs, *(pv for pv in sentence.world.catalogue.channels if pv.startswith(devices)))))


async def measure(call: Call, pvs: Sequence[str], at: datetime | None) -> tuple[Reading, ...]:
    """A note never waits long for this, and never fails with it."""
    known = (await call.site.state(CATALOGUE)).channels
    with suppress(Trouble, TimeoutError):
        async with asyncio.timeout(PATIENCE_S):
            if pvs and at and call.record.at - at > JUST_NOW:
                traces = await history(call.site, pvs, at - timedelta(seconds=1), at)
                return tuple(_level(trace, at, known[trace.pv].units) for trace in traces)
            return tuple(one for one in await read(call.site, pvs) if not isinstance(one.value, tuple)) if pvs else ()
    return tuple(Reading(pv=pv) for pv in pvs)


def _level(trace: Trace, at: datetime, units: str) -> Reading:
    last = int(trace.time_s.searchsorted(at.timestamp(), side="right")) - 1
    if last < 0 or trace.severity[last] == GAP or not trace.valid[last]:
        return Reading(pv=trace.pv)
    number = float(trace.value[last])
    value = trace.states[int(number)] if number in range(len(trace.states)) else number
    return Reading(pv=trace.pv, value=value, units=units, at=at, severity=Severity(trace.severity[last]), valid=True)
