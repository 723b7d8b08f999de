"""Looking at incidents, and answering them."""

from datetime import timedelta
from typing import Annotated

from pydantic import AwareDatetime, Field, StringConstraints

from sava.commands.calls import Call
from sava.commands.incidents import settle
from sava.commands.site import Site
from sava.core.bulletins import Bulletin
from sava.core.channels import Pv
from sava.core.facility import FACILITY, About
from sava.core.incidents import (
    INCIDENTS,
    Board,
    Incident,
    IncidentAcknowledged,
    IncidentAnnotated,
    IncidentClosed,
    decide_close,
)
from sava.core.listing import some_of
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Block, Offer, Reply, say, table
from sava.core.values import Failed, Refused, Text, Unclear
from sava.core.watches import WATCHES
from sava.projections import incidents as past
from sava.projections.views import Views
from sava.services.agents.watchdog import agent
from sava.services.agents.watchdog.paging import plots, titled

MOST_LISTED, MOST_STEPS, MOST_PLOTTED = 100, 60, 6
Number = Annotated[int, Field(ge=1, lt=10**9)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class Incidents(Args):
    """List the open incidents and active alarms, or those of a past time, or show one with what tripped first."""

    number: Number | None = Field(default=None, description="Show this one, with its timeline and plots.")
    latest: bool = Field(default=False, description="Show the latest one.")
    start: AwareDatetime | None = Field(default=None, description="List those opened since then, closed ones too.")
    end: AwareDatetime | None = None
    subsystem: str = Field(default="", description="Such as vacuum.")
    pvs: tuple[Pv, ...] = Field(default=(), max_length=1000, description="Only those with one of these channels.")


class AcknowledgeIncident(Args):
    """Say that you have seen an incident and will deal with it, which stops its escalation."""

    numbers: tuple[Number, ...] = Field(default=(), max_length=100, description="By default, the one that is waiting.")
    all: bool = False
    seen: int | None = Field(default=None, ge=1, description="How many of its signs you were shown; by default, all.")


class AnnotateIncident(Args):
    """Add a note to an incident's timeline."""

    number: Number | None = Field(default=None, description="By default, the only open one.")
    text: Note = Field(min_length=1)


class CloseIncident(Args):
    """Close an incident in which no alarm stands."""

    number: Number | None = Field(default=None, description="By default, the only open one.")
    note: Note = Field(default="", description="What fixed it.")


async def _find(site: Site, number: int) -> Incident:
    board = await site.state(INCIDENTS)
    board.require_known(number)
    return board.get(number) or (await (await site.port(Views)).query(lambda db: past.numbered(db, [number])))[0]


def the_one(numbers: list[int]) -> int:
    if not numbers:
        raise Refused("no_incident", en="No incident is waiting for that.", ru="Таких инцидентов сейчас нет.")
    if len(numbers) > 1:
        which = some_of(list(map(str, numbers)))
        raise Unclear("which_incident", en=f"Which incident: {which}?", ru=f"Какой инцидент: {which}?")
    return numbers[0]


async def _show(incident: Incident, call: Call) -> Reply:
    t, bulletin = call.t, Bulletin(incident, (await call.site.state(FACILITY))[About], call.lang)
    first, steps, why, leading = incident.first, bulletin.timeline(), bulletin.explanation(), bulletin.leading
    try:
        drawn: list[Block] = [*titled(await plots(call.site, incident, leading, 600), incident, call.lang)]
    except (Failed, Refused, TimeoutError):
        drawn = [t("The history did not answer, so there is no plot.", "История не ответила, графика нет.")]
    shown = steps if len(steps) <= MOST_STEPS else [*steps[: MOST_STEPS // 2], *steps[-MOST_STEPS // 2 :]]
    guidance = list(dict.fromkeys(sign.guidance for sign in leading if sign.guidance))[:3]
    data = bulletin.facts() | {
        "timeline": [step._asdict() for step in (steps if len(steps) <= 500 else [*steps[:250], *steps[-250:]])],
        "standing": [bulletin.sign(sign) for sign in incident.active.values()][:MOST_LISTED],
        "guidance": guidance,
        "explanation": why and why.model_dump(mode="json"),
    }
    return say(
        bulletin.headline,
        t("First: ", "Первым: ") + f"{bulletin.clock(first.began_at)} {bulletin.sign(first)}",
        *guidance,
        table((), ((bulletin.clock(step.at), step.text) for step in shown)),
        *[t(f"Steps left out: {len(steps) - len(shown)}.", f"Пропущено шагов: {len(steps) - len(shown)}.")]
        * (shown is not steps),
        *drawn,
        offers=(*bulletin.offers()[:-1], *(why.offers if why and not incident.passed_at else ())),
        pvs=incident.pvs[:MOST_PLOTTED],
        data={"incident": data},
    )


@agent.tool(Role.OBSERVER, Text(en="Any active alarms?", ru="Есть активные тревоги?"))
async def incidents(args: Incidents, call: Call) -> Reply:
    site, t, now = call.site, call.t, call.site.now()
    board, about = await site.state(INCIDENTS), (await site.state(FACILITY))[About]
    if number := args.number or (args.latest and board.last_number):
        return await _show(await _find(site, number), call)
    found, title = list(board.open.values()), t("Open incidents", "Открытых инцидентов")
    if args.start or args.end:
        end = args.end or now
        start = args.start or end - timedelta(days=1)
        found = await (await site.port(Views)).query(lambda db: past.between(db, start, end, 500))
        since, until = about.clock(start), about.clock(end)
        title = t(f"Incidents from {since} to {until}", f"Инцидентов с {since} по {until}")
    if args.subsystem or args.pvs:
        pvs, title = set(args.pvs), title + t(" there", " там")
        found = [one for one in found if any(s.subsystem == args.subsystem or s.pv in pvs for s in one.signs)]
    listed = [Bulletin(one, about, call.lang) for one in found[::-1][:MOST_LISTED]]
    blocks: list[Block] = [f"{title}: {len(found)}." if found else title + t(": none.", " нет.")]
    for one in listed:
        first, more = one.incident.first, len(one.incident.pvs) - 1
        when = about.clock(first.began_at, "%Y-%m-%d %H:%M:%S")
        blocks.append(f"{one.headline}\n{when} {one.sign(first)}" + f" (+{more})" * (more > 0))
    shelf = (await site.state(WATCHES)).shelved(now)
    shelved = [{"pv": pv, "until": until, "by": by} for pv, (until, by) in shelf.items() if isinstance(pv, str)]
    if shelved:
        names = [f"{pv} → {about.clock(until)} ({by})" for pv, (until, by) in shelf.items() if isinstance(pv, str)]
        blocks.append(t("Shelved: ", "Отложено: ") + some_of(names, 10))
    offers = tuple(offer for one in listed[:3] for offer in one.offers())
    return say(*blocks, offers=offers, data={"incidents": [one.facts() for one in listed], "shelved": shelved[:500]})


@agent.tool(Role.OPERATOR, Text(en="Acknowledge incident 1", ru="Квитируй инцидент 1"), for_model=False)
async def acknowledge(args: AcknowledgeIncident, call: Call) -> Reply:
    board, about = await call.site.state(INCIDENTS), (await call.site.state(FACILITY))[About]
    waiting = [number for number, one in board.open.items() if one.waiting_since and not one.personal]
    numbers = args.numbers or (waiting if args.all and waiting else [the_one(waiting)])
    # What comes in after the request is not covered by it.
    seen = {n: min(args.seen or 10**9, len(board.require_open(n).signs)) for n in numbers}

    def decide(board: Board) -> IncidentAcknowledged | None:
        unseen = (n for n, count in seen.items() if n in board.open and board.open[n].seen < count)
        return next((IncidentAcknowledged(number=n, seen=seen[n]) for n in unseen), None)

    await settle(call.site, decide, call.origin)
    blocks, offers = list[Block](), list[Offer]()
    for incident in filter(None, map(board.get, numbers)):
        bulletin = Bulletin(incident, about, call.lang)
        blocks.append(bulletin.headline)
        if incident.waiting_since:
            blocks.append(call.t("There is more since that message:", "После того сообщения появилось новое:"))
            later = sorted(incident.signs[incident.seen :], key=lambda sign: -sign.weight)
            blocks += map(bulletin.sign, later[:5])
            offers.append(bulletin.offers()[0])
        else:
            blocks.append(bulletin.sign(incident.first))
    return say(*blocks, offers=tuple(offers), data={"waiting": [n for n, i in board.open.items() if i.waiting_since]})


@agent.tool(Role.OPERATOR, Text(en="Note on incident 1: called the RF group", ru="К инциденту 1: вызвали группу ВЧ"))
async def annotate(args: AnnotateIncident, call: Call) -> Reply:
    number = args.number or the_one(list((await call.site.state(INCIDENTS)).open))
    incident, note = await _find(call.site, number), IncidentAnnotated(number=number, id=call.id, text=args.text)
    if all(record.event != note for record in incident.records):
        await call.site.decide(INCIDENTS, lambda _: note, call.origin)
    return say(call.t(f"Added to incident {number}: ", f"Добавлено к инциденту {number}: ") + args.text)


@agent.tool(
    Role.OPERATOR, Text(en="Close incident 1: reset KL2", ru="Закрой инцидент 1: сбросили KL2"), for_model=False
)
async def close(args: CloseIncident, call: Call) -> Reply:
    number = args.number or the_one(list((await call.site.state(INCIDENTS)).open))

    def decide(board: Board) -> IncidentClosed:
        return decide_close(board, number, args.note)

    await call.site.decide(INCIDENTS, decide, call.origin)
    return say(call.t(f"Incident {number} is closed.", f"Инцидент {number} закрыт."))
