"""Telling what the detectors watch, and what they have found."""

from collections import deque
from datetime import timedelta

from pydantic import AwareDatetime, Field

from sava.commands.calls import Call
from sava.core.anomalies import AnomalyDetected, Detection
from sava.core.events import decode
from sava.core.facility import FACILITY, About
from sava.core.people import Role
from sava.core.policy import POLICY
from sava.core.ports import Shelf
from sava.core.registry import Args
from sava.core.reply import Block, Reply, say, table
from sava.core.values import Text
from sava.core.words import slots
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.detector import agent
from sava.services.agents.detector.memory import COVERAGE, Coverage

MOST_SHOWN = 20
AROUND = Phrases(
    "any|anomaly|anomalies|detector|detectors|what|show|list|found|find|have|did|were|there|status|recent",
    "аномалия|аномалии|детектор|детекторы|есть|были|ли|какие|что|покажи|нашли|состояние|последние",
)


class Anomalies(Args):
    """List the anomalies that the detectors found, and say how many channels they watch."""

    start: AwareDatetime | None = Field(default=None, description="By default, 12 hours before the end.")
    end: AwareDatetime | None = Field(default=None, description="By default, now.")


@agent.hears("anomaly|anomalies|detectors", "аномалия|аномалии|детекторы")
def hear_anomalies(sentence: Sentence) -> Anomalies:
    period = slots.period(sentence)
    sentence.take_all(AROUND)
    return Anomalies(start=period.start, end=period.end) if period else Anomalies()


@agent.tool(Role.OBSERVER, Text(en="Any anomalies in the last hour?", ru="Были аномалии за последний час?"))
async def anomalies(args: Anomalies, call: Call) -> Reply:
    site, t = call.site, call.t
    facility, policy, end = await site.state(FACILITY), await site.state(POLICY), args.end or site.now()
    start, count, latest = args.start or end - timedelta(hours=12), 0, deque[AnomalyDetected](maxlen=MOST_SHOWN)
    until = site.log.position
    async for batch in site.log.read(await site.log.last_before(start, until), until, [AnomalyDetected.subjects()]):
        for event in (decode(stored).event for stored in batch):
            if isinstance(event, AnomalyDetected) and start <= event.fired_at <= end and policy.readable(event.pv):
                count += 1
                latest.append(event)
    item = await (await site.port(Shelf)).get(COVERAGE)
    seen = Coverage.model_validate_json(item.value) if item else Coverage()
    clock = facility[About].clock
    blocks: list[Block] = [
        t(
            f"Channels watched: {seen.watched}; with a value: {seen.with_value}; learned: {seen.learned}.",
            f"Каналов под наблюдением: {seen.watched}; со значением: {seen.with_value}; изучено: {seen.learned}.",
        )
        if facility[Detection].channels
        else t(
            "The detectors watch nothing. List channels under [detection] in the facility's description.",
            "Детекторы ни за чем не следят. Перечислите каналы в разделе [detection] описания установки.",
        ),
        t(
            f"Anomalies from {clock(start)} to {clock(end)}: {count}.",
            f"Аномалий с {clock(start)} по {clock(end)}: {count}.",
        ),
    ]
    if count > MOST_SHOWN:
        blocks.append(t(f"The last {MOST_SHOWN}:", f"Последние {MOST_SHOWN}:"))
    if latest:
        blocks.append(table((), ((clock(e.fired_at, "%H:%M:%S"), e.pv, e.describe(call.lang)) for e in latest)))
    data = seen.model_dump() | {"count": count, "anomalies": [event.model_dump(mode="json") for event in latest]}
    return say(*blocks, data=data, pvs=tuple(dict.fromkeys(event.pv for event in latest)))
