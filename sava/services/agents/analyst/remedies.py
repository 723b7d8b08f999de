"""Proposing a remedy, and telling afterwards whether it helped."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from sava.commands.calls import Call
from sava.commands.history import aligned
from sava.commands.incidents import settle
from sava.commands.propose import propose
from sava.commands.read import read
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.diagnosis import aftermath
from sava.core.diagnosis.aftermath import Recovery
from sava.core.diagnosis.findings import Findings, Outcome, findings_of
from sava.core.diagnosis.hypotheses import Nudge
from sava.core.diagnosis.scene import Write
from sava.core.diagnosis.telling import summary
from sava.core.drafts import Draft, Want
from sava.core.events import Origin, Record
from sava.core.incidents import INCIDENTS, Board, Incident, IncidentExplained
from sava.core.outside import ChangedOutside
from sava.core.people import Role
from sava.core.procedures import WriteEach
from sava.core.reply import Offer, Reply, ToolCall, say
from sava.core.runs import RunFinished
from sava.core.values import LANGS, Refused, Text
from sava.services.agents.analyst import agent
from sava.services.agents.analyst.explaining import AboutIncident, meant
from sava.services.agents.analyst.inquiry import Inquiry, investigate

CHECKS_S = (6, 30, 240)  # after the write; water and vacuum take their time
LATELY_S = 3
MOST_FOLLOWED = 5


class RemedyIncident(AboutIncident):
    """Propose the remedy for an incident's likely cause. Nothing is written until a person confirms."""


class CheckRemedy(AboutIncident):
    """Say whether what was done about an incident has brought its channels back."""


async def _nudged(site: Site, nudge: Nudge) -> Want:
    readings = await read(site, list(nudge.shown_by))
    if bad := next((reading for reading in readings if reading.number is None), None):
        en, ru = f"{bad.pv}: {bad.show('en')}", f"{bad.pv}: {bad.show('ru')}"
        raise Refused("invalid", en=f"The remedy can't be sized. {en}.", ru=f"Поправку не рассчитать. {ru}.")
    return Want(nudge.pv, by=nudge.by({reading.pv: reading.number or 0 for reading in readings}))


async def _recoveries(site: Site, inquiry: Inquiry, pvs: Sequence[str]) -> list[Recovery]:
    now, active = site.now(), inquiry.incident.active.values()
    lately, alarmed = (
        await aligned(site, pvs, now - timedelta(seconds=LATELY_S), now),
        {s.pv for s in active if s.is_alarm},
    )
    if unrecorded := [row for row, values in enumerate(lately.values) if np.isnan(values).all()]:
        present = await read(site, [pvs[row] for row in unrecorded])
        lately.values[unrecorded] = np.array([[reading.number] for reading in present], dtype=float)
    courses = inquiry.scene.courses
    return [aftermath.recovery(courses[pv], row, pv in alarmed) for pv, row in zip(pvs, lately.values, strict=True)]


@agent.tool(Role.OPERATOR, Text(en="Fix the incident", ru="Устрани инцидент"), writes=True, deadline_s=60)
async def remedy_incident(args: RemedyIncident, call: Call) -> Reply:
    site = call.site
    number = (await meant(args, site)).number
    inquiry = await investigate(site, (await site.state(INCIDENTS)).require_open(number))
    cause, found = inquiry.ranking.cause, summary(inquiry.ranking)
    if cause is None or (remedy := cause.remedy) is None:
        en, ru = f"I have no remedy for incident {number}.", f"Для инцидента {number} мне нечего предложить."
        raise Refused("no_remedy", en=f"{en} {found.en}", ru=f"{ru} {found.ru}")
    shown = [pv for pv in cause.pvs if pv in inquiry.scene.troubled]
    if inquiry.incident.passed_at or (shown and all(one.back for one in await _recoveries(site, inquiry, shown))):
        en, ru = f"The cause of incident {number} has passed", f"Причина инцидента {number} уже исчезла"
        raise Refused("passed", en=f"{en}; nothing is proposed.", ru=f"{ru}; ничего не предлагаю.")
    wants = [await _nudged(site, remedy.nudge)] if remedy.nudge else [Want(*write) for write in remedy.writes.items()]
    purpose = Text(en=f"{remedy.title.en} (incident {number})", ru=f"{remedy.title.ru} (инцидент {number})")
    return await propose(call, Draft(purpose, WriteEach(), tuple(wants), details=(found(call.lang),)))


def _last_attempt(inquiry: Inquiry) -> list[Write]:
    """The last run, or the last outside write, that could have been meant as a cure."""
    acts: dict[str | float, list[Write]] = {}
    for write in inquiry.since:
        acts.setdefault(write.run or write.at_s, []).append(write)
    cures = (act for act in reversed(acts.values()) if aftermath.is_cure(inquiry.scene, inquiry.ranking, act))
    return next(cures, [])


async def _assess(
    site: Site, inquiry: Inquiry, attempt: list[Write], origin: Origin
) -> tuple[Outcome, IncidentExplained]:
    """It is recorded unless the same has been said already."""
    incident, scene, ranking, _ = inquiry
    recoveries = await _recoveries(site, inquiry, aftermath.judged_by(scene, ranking))
    outcome = aftermath.outcome(scene, attempt[0].run or str(attempt[0].at_s), attempt, recoveries)
    again = ToolCall(tool="ExplainIncident", args={"number": incident.number})
    words = Text(en=f"Explain incident {incident.number}", ru=f"Объясни инцидент {incident.number}")
    event = IncidentExplained(
        number=incident.number,
        summary=aftermath.headline(outcome),
        blocks={lang: (aftermath.details(recoveries, lang), summary(ranking)(lang)) for lang in LANGS},
        offers={lang: (Offer(words=words(lang), call=again),) for lang in LANGS},
        data=Findings.of(ranking, outcome).model_dump(mode="json"),
        news=True,
    )

    def decide(board: Board) -> IncidentExplained | None:
        if (known := board.open.get(incident.number)) is None:
            return None
        said = (findings_of(known) or Findings()).outcome
        # A feedback loop writes without end, so outside writes are news only when the verdict changes.
        same = said and said.verdict == outcome.verdict and (said.act == outcome.act or not attempt[0].run)
        return None if same else event

    await settle(site, decide, origin)
    return outcome, event


@agent.tool(Role.OBSERVER, Text(en="Did it help?", ru="Помогло?"), deadline_s=60)
async def check_remedy(args: CheckRemedy, call: Call) -> Reply:
    site = call.site
    inquiry = await investigate(site, await meant(args, site))
    number, name = inquiry.incident.number, call.t("Incident", "Инцидент")
    if inquiry.incident.closed_at and (outcome := (findings_of(inquiry.incident) or Findings()).outcome):
        data = {"incident": number, "outcome": outcome.model_dump(mode="json")}
        return say(f"{name} {number}. {aftermath.headline(outcome)(call.lang)}", data=data)
    if inquiry.incident.closed_at or not (attempt := _last_attempt(inquiry)):
        en = f"I know of no write that was meant to mend incident {number}."
        return say(call.t(en, f"Не знаю ни одной записи, которая устраняла бы инцидент {number}."))
    await asyncio.sleep(attempt[-1].at_s + CHECKS_S[0] - site.now().timestamp())
    _, event = await _assess(site, inquiry, attempt, call.record.sequel(agent.spec.name))
    text = f"{name} {number}. {event.summary(call.lang)}"
    return say(text, event.blocks[call.lang][0], data={"incident": number} | event.data)


async def _follow(site: Site, incident: Incident, record: Record[RunFinished | ChangedOutside]) -> None:
    for after_s in CHECKS_S:
        await asyncio.sleep(after_s - (site.now() - record.at).total_seconds())
        inquiry = await investigate(site, incident)
        attempt = _last_attempt(inquiry)
        own = record.event.run if isinstance(record.event, RunFinished) else record.at.timestamp()
        if not attempt or (attempt[0].run or attempt[0].at_s) != own:
            return
        outcome, _ = await _assess(site, inquiry, attempt, record.sequel(agent.spec.name))
        if outcome.verdict == "helped":
            return


@agent.on(RunFinished, ChangedOutside)
async def follow_up(site: Site, record: Record[RunFinished | ChangedOutside]) -> None:
    if not record.event.changes or (site.now() - record.at).total_seconds() > 2 * CHECKS_S[-1]:
        return
    standing = [
        incident
        for incident in (await site.state(INCIDENTS)).open.values()
        if incident.explained
        and incident.opened_at < record.at <= (incident.passed_at or record.at) + timedelta(seconds=5)
    ]
    if isinstance(record.event, ChangedOutside):  # these are many, so only those at a suspect are looked into
        labels = set(map((await site.state(CATALOGUE)).label, (change.pv for change in record.event.changes)))
        standing = [i for i in standing if any(h.device in labels for h in (findings_of(i) or Findings()).hypotheses)]
    await asyncio.gather(*(_follow(site, incident, record) for incident in standing[-MOST_FOLLOWED:]))
