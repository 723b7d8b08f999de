"""Bringing the summary to the incoming crew, and recording that they took the shift over."""

import asyncio
from contextlib import suppress

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.site import Site
from sava.core.events import SYSTEM
from sava.core.facility import FACILITY, About, FacilityDescribed
from sava.core.notes import When
from sava.core.notices import NoticeIssued
from sava.core.people import PEOPLE, Role
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.rota import Staff
from sava.core.shifts import Shift, ShiftAccepted, Shifts, shift_at, shift_before, taken_over
from sava.core.subsystems import OTHER
from sava.core.values import LANGS, Lang, Refused, Text, digest
from sava.core.words.sentence import Sentence
from sava.projections.shift import Open
from sava.projections.shift_words import open_items, tell_shift
from sava.services.agents.secretary import agent
from sava.services.agents.secretary.summary import ACCEPT, accepting, accepts, present, summary_of

LONGEST_SLEEP_S = 60  # so that a clock that was set is noticed


class AcceptShift(Args):
    """Record that the person has read the handover and takes the shift over."""

    shift: When | None = Field(default=None, description="When it starts; by default, the one being handed over.")


@agent.hears("shift|handover|смена", whole=True)
def hear_acceptance(sentence: Sentence) -> AcceptShift | None:
    return AcceptShift() if accepts(sentence) else None


def _name(shift: Shift, about: About, lang: Lang) -> str:
    return f"{shift.turn.title(lang)}, {about.clock(shift.start)}"


@agent.tool(Role.OPERATOR, ACCEPT, for_model=False)
async def accept_shift(args: AcceptShift, call: Call) -> Reply:
    now = await present(call.site)
    about, incoming = now.facility[About], taken_over(now.facility, call.record.at)
    shift = shift_at(now.facility, args.shift) if args.shift else incoming
    name = _name(shift, about, call.lang)
    if shift.end <= call.record.at or shift.start > incoming.start:
        raise Refused(
            "other_shift",
            en=f"That shift ({name}) is not the one being handed over. Ask for the summary again.",
            ru=f"Эта смена ({name}) сейчас не передаётся. Запросите сводку заново.",
        )
    items = (map(": ".join, open_items(Open.of(now), about, lang)) for lang in LANGS)
    still = tuple(Text(en=en, ru=ru) for en, ru in zip(*items, strict=True))
    listed = "; ".join(item(call.lang) for item in still) or call.t("nothing", "ничего")
    text = call.t(f"Shift accepted ({name}). Open: {listed}.", f"Смена принята ({name}). Открыто: {listed}.")
    acceptance = ShiftAccepted(id=digest(shift.id, call.actor)[:24], shift=shift.start, text=text, open=still)
    record = await call.site.once(acceptance, call.origin)
    if record.causation != call.record.id:
        at = about.clock(record.at)
        text = call.t(f"You accepted this shift at {at}.", f"Вы уже приняли эту смену: {at}.")
    return say(text, data={"shift": shift.start.isoformat(), "at": record.at.isoformat()})


async def _crew(site: Site, shift: Shift) -> tuple[str, ...]:
    people = await site.state(PEOPLE)
    named = [name for name in shift.turn.crew if people.get(name, Role.KNOWLEDGE).includes(Role.OBSERVER)]
    ladder = Staff(await site.state(FACILITY), people, {}, shift.start).ladder(OTHER)
    return tuple(named or next(iter(ladder), ()))


async def _hand_over(site: Site, shift: Shift) -> None:
    facility, id = await site.state(FACILITY), f"handover-{shift.id}"
    first = await site.log.next(FacilityDescribed.aggregate)
    if not facility[Shifts].deliver or not first or first.at > shift.start or await site.log.last(f"notice.{id}"):
        return
    summary = await summary_of(site, shift_before(facility, shift).start, shift.start)
    news = summary.open_runs, summary.incidents, summary.shelved, summary.entries, summary.changes, summary.trips
    if not any(news) and "schedule" not in facility[Shifts].model_fields_set:
        return  # nobody asked for shifts, and there is nothing to tell

    def reply(lang: Lang) -> Reply:
        name = _name(shift, facility[About], lang)
        lead = Text(en=f"Handover to your shift ({name}).", ru=f"Передача вашей смене ({name}).")(lang)
        blocks = tell_shift(summary, facility[About], lang)
        return say(lead, *blocks, offers=(accepting(shift, lang),), lang=lang, machine=site.machine)

    notice = NoticeIssued(id=id, to=await _crew(site, shift), replies={lang: reply(lang) for lang in LANGS})
    await site.once(notice, SYSTEM)


@agent.task
async def deliver(site: Site) -> None:
    """Once for each shift, and late if SAVA was down when it began."""
    done = None
    while True:
        with site.expect(lambda event: isinstance(event, FacilityDescribed)) as described:
            shift = shift_at(await site.state(FACILITY), site.now())
            if shift != done:
                await _hand_over(site, done := shift)
            with suppress(TimeoutError):
                await asyncio.wait_for(described, min((shift.end - site.now()).total_seconds(), LONGEST_SLEEP_S))
