"""Explaining each incident unasked, and any incident on request."""

import asyncio
import logging
import re
import time
from contextlib import suppress

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.documents import best_passages
from sava.commands.incidents import settle
from sava.commands.model import word
from sava.commands.site import Site
from sava.core.diagnosis.aftermath import headline
from sava.core.diagnosis.findings import Findings, findings_of
from sava.core.diagnosis.telling import Teller, summary
from sava.core.documents import Passage
from sava.core.events import Origin
from sava.core.incidents import INCIDENTS, Board, Incident, IncidentExplained
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Offer, Reply, Source, ToolCall, plain, say
from sava.core.values import LANGS, Failed, Lang, Refused, Text, Trouble
from sava.services.agents.analyst import agent
from sava.services.agents.analyst.inquiry import Inquiry, find, investigate, recall

SETTLE_S = 4  # slow channels must have shown their part
AGAIN_S, UNSURE_AGAIN_S, UNSURE_FOR_S = 10, 30, 100
MANUAL_S = 8
WORDING = (
    "You are given findings about an accelerator incident. Retell them to an operator in at most three sentences. "
    "Add no cause, advice or number of your own, and keep every doubt. Write in "
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
logger = logging.getLogger(__name__)


class AboutIncident(Args):
    number: int | None = Field(default=None, ge=1, lt=10**9, description="By default, the latest open incident.")


class ExplainIncident(AboutIncident):
    """Rank the possible causes of an incident, with the evidence for each."""


async def meant(args: AboutIncident, site: Site) -> Incident:
    board = await site.state(INCIDENTS)
    if number := args.number or max(board.open, key=lambda n: (not board.open[n].passed_at, n), default=0):
        return await find(site, number)
    last = board.last_number
    en, ru = (f" The last was incident {last}.", f" Последним был инцидент {last}.") if last else ("", "")
    raise Refused("no_incident", en="No incident is open." + en, ru="Открытых инцидентов нет." + ru)


async def _manual(site: Site, inquiry: Inquiry, lang: Lang) -> Passage | None:
    """An explanation is worth more now than with its quotation later."""
    with suppress(TimeoutError, Failed):
        async with asyncio.timeout(MANUAL_S):
            for best in inquiry.ranking.hypotheses[:1]:
                for topic in (best.topic(lang), best.topic("en" if lang == "ru" else "ru")):
                    if passages := await best_passages(site, topic):
                        return passages[0]
    return None


def _offers(inquiry: Inquiry, lang: Lang) -> tuple[Offer, ...]:
    incident, scene, ranking, _ = inquiry
    if incident.passed_at:
        return ()
    if ranking.cause and ranking.cause.remedy:
        call = ToolCall(tool="RemedyIncident", args={"number": incident.number})
        words = Text(en=f"Fix incident {incident.number}", ru=f"Устранить инцидент {incident.number}")
        return (Offer(words=words(lang), call=call),)
    if not ranking.cause and scene.unmeasured:
        line, plane = scene.unmeasured[0]
        call = ToolCall(tool="MeasureResponse", args={"line": line, "planes": [plane]})
        return (Offer(words=Text(en="Measure the response matrix", ru="Измерь матрицу отклика")(lang), call=call),)
    return ()


async def _worded(site: Site, inquiry: Inquiry, findings: Findings) -> IncidentExplained:
    incident, scene, ranking, _ = inquiry
    past, blocks, sources = await recall(site, incident, findings), {}, {}
    passages = await asyncio.gather(*(_manual(site, inquiry, lang) for lang in LANGS))
    for lang, passage in zip(LANGS, passages, strict=True):
        teller = Teller(scene, ranking, lang)
        blocks[lang] = (*teller.measured(), *teller.remembered(past), *teller.quoted(passage))
        if findings.outcome:
            blocks[lang] += (headline(findings.outcome)(lang),)
        elif ranking.cause and (remedy := ranking.cause.remedy) and not incident.passed_at:
            blocks[lang] += (Text(en="Remedy: ", ru="Что сделать: ")(lang) + remedy.title(lang) + ".",)
        sources[lang] = (Source(**passage.model_dump(include=set(Source.model_fields))),) if passage else ()
    return IncidentExplained(
        number=incident.number,
        summary=summary(ranking),
        blocks=blocks,
        offers={lang: _offers(inquiry, lang) for lang in LANGS},
        sources=sources,
        data=findings.model_dump(mode="json"),
        news=bool(findings.cause),
    )


def _findings(inquiry: Inquiry) -> Findings:
    return Findings.of(inquiry.ranking, (findings_of(inquiry.incident) or Findings()).outcome)


def _is_news(incident: Incident | None, findings: Findings) -> bool:
    if incident is None or incident.closed_at:
        return False
    if known := findings_of(incident):
        return known.conclusion != findings.conclusion
    return bool(findings.cause) or not incident.personal  # whoever set a watch did not ask why


async def _record(site: Site, event: IncidentExplained, findings: Findings, origin: Origin) -> None:
    def decide(board: Board) -> IncidentExplained | None:
        return event if _is_news(board.get(event.number), findings) else None

    await settle(site, decide, origin)


@agent.task
async def explain_all(site: Site) -> None:
    looked: dict[int, tuple[int, float]] = {}  # by incident: how many signs it had, and when
    while True:
        await asyncio.sleep(1)
        board = await site.state(INCIDENTS)
        looked = {number: last for number, last in looked.items() if number in board.open}
        for number, incident in reversed(list(board.open.items())):
            signs, last_s = looked.get(number, (0, 0))
            age_s, idle_s = time.time() - incident.opened_at.timestamp(), time.time() - last_s
            grown = signs != (count := sum(sign.notify for sign in incident.signs))
            unsure = age_s < UNSURE_FOR_S and not (findings_of(incident) or Findings()).cause
            # An incident that never stops growing is looked at ever more seldom.
            if age_s < SETTLE_S or not (
                (grown and idle_s > max(AGAIN_S, age_s / 10)) or (unsure and idle_s > UNSURE_AGAIN_S)
            ):
                continue
            looked[number] = count, time.time()
            try:
                inquiry = await investigate(site, incident)
                if _is_news(incident, findings := _findings(inquiry)):
                    origin = incident.records[0].sequel(agent.spec.name)
                    await _record(site, await _worded(site, inquiry, findings), findings, origin)
            except Exception as error:  # one incident must not cost the others their explanations
                logger.warning(
                    "Incident %d is not explained: %s", number, error, exc_info=not isinstance(error, Trouble)
                )
                if isinstance(error, Failed):
                    looked[number] = 0, time.time()


async def _retold(inquiry: Inquiry, call: Call) -> list[str]:
    """A model's version, if there is a model and it has made up no number."""
    measured = Teller(inquiry.scene, inquiry.ranking, call.lang).measured()
    facts = plain((summary(inquiry.ranking)(call.lang), *measured))
    text = await word(call.site, call.origin, "incident", WORDING + call.t("English.", "Russian."), facts, seconds=20)
    if not text or not {n.replace(",", ".") for n in _NUMBER.findall(text)} <= set(_NUMBER.findall(facts)):
        return []
    return [call.t("In the language model's words: ", "Словами языковой модели: ") + text[:1000]]


@agent.tool(Role.OBSERVER, Text(en="Explain the incident", ru="Объясни инцидент"), deadline_s=90)
async def explain_incident(args: ExplainIncident, call: Call) -> Reply:
    site, lang = call.site, call.lang
    inquiry = await investigate(site, await meant(args, site))
    event = await _worded(site, inquiry, findings := _findings(inquiry))
    await _record(site, event, findings, call.record.sequel(agent.spec.name))
    return say(
        f"{call.t('Incident', 'Инцидент')} {event.number}. {event.summary(lang)}",
        *event.blocks[lang],
        *await _retold(inquiry, call),
        offers=event.offers[lang],
        sources=event.sources[lang],
        data={"incident": event.number} | event.data,
        pvs=(findings.cause.pvs if findings.cause else tuple(inquiry.scene.symptoms))[:1],
    )
