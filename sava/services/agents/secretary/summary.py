"""Telling what happened during a shift."""

from datetime import datetime, timedelta

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.site import Site
from sava.core.facility import FACILITY, About
from sava.core.incidents import INCIDENTS
from sava.core.notes import When
from sava.core.people import PEOPLE, Role
from sava.core.registry import Args
from sava.core.reply import Offer, Reply, ToolCall, say
from sava.core.runs import MACHINE
from sava.core.shifts import HANDING_OVER, Shift, shift_at, shift_before, taken_over
from sava.core.values import Lang, Refused, Text
from sava.core.watches import WATCHES
from sava.core.words import finder, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.projections.shift import Present, Summary, accepted, summarise
from sava.projections.shift_words import tell_shift
from sava.projections.views import Views
from sava.services.agents.secretary import agent

SUMMARY = (
    "shift|handover|hand over|handoff|summary|summarise|summarize|sum up|recap|rundown|digest|catch me up|brief me",
    "fill me in|what happened|what has happened|what's happened|what went on|what did i miss|what have i missed",
    "what was done|what has been done|what's been done|what did we do|what have we done|what's new|anything happen",
    "what's still open|what is still open|что осталось открытым",
    "what's been going on|what's been happening|bring me up to speed",
    "смена|смену|сводка|итог|итоги|пересменка|пересменок|резюме|подытожь|отчет|рапорт|дайджест|саммари|что произошло",
    "downtime|how many trips|простой|простоя",
    "что случилось|что было|что происходило|что делали|что сделано|что сделали|что нового|что я пропустил",
    "пока меня не было|введи в курс дела|введи меня в курс дела",
)
AROUND = Phrases(
    *SUMMARY,
    "what|what's|happened|happen|this|current|during|over|show|give|get|make|prepare|write|write up|generate|draft",
    "tell",
    "report|notes|overview|short|brief|quick|how|did|go|went|was|is|has|going|been|so far|end|next|incoming|crew|i|we",
    "i'm|starting",
    "taking|taking over|since i left|log|operator|events|activity|day|while|away|about|do|need|know|should",
    "anything|important|status|up",
    "что|было|за|произошло|случилось|эту|этой|текущую|покажи|дай|сделай|составь|подготовь|сформируй|подведи|выведи|как",
    "прошла|идет|краткий|кратко|коротко|вкратце|расскажи|о|об|про|передача|передай|сдача|сдаю|сдать|принимаю|приема",
    "я|заступил|заступаю|чем|закончилась|события|нужна|следующей|сменщика|нас|мы|тут|вообще|важного|интересного",
    "время|дневную|конец|к|сколько|открыто|осталось|открытым|нового|сегодняшней",
    "much|there|have|had|still|open|left|outstanding|my|night|are",
)
EARLIER = Phrases("last|previous|прошлую|прошлой|предыдущую")
PARTICULAR = Phrases("who|why|when|find|search|not|don't|alarm|incident|кто|почему|когда|найди|не|тревога|инцидент")
ACCEPT = Text(en="I accept the shift", ru="Принимаю смену")
ACCEPTING = Phrases("accept|accepted|принимаю|принимаем|принял|приняла|приняли|принять|принята")
BESIDE_ACCEPTING = Phrases("i|i've|we|have|is|this|shift|handover|day|night|я|мы|эту|дневную|ночную")


class ShiftSummary(Args):
    """Summarise a shift: what is open, net setpoint changes, actions, notes, refusals, trips and downtime."""

    start: When | None = Field(default=None, description="By default, when the shift that holds the end began.")
    end: When | None = Field(default=None, description="By default, now.")
    back: int | None = Field(default=None, ge=0, le=2000, description="Instead: 0 is this shift, 1 the one before.")


def accepts(sentence: Sentence) -> bool:
    """ "I am taking over" only announces it, and gets the summary."""
    said = sentence.take(ACCEPTING)
    sentence.take_all(BESIDE_ACCEPTING)
    return bool(said) and not sentence.leftover() and "?" not in sentence.text


@agent.hears(*SUMMARY)
def hear_summary(sentence: Sentence) -> ShiftSummary | None:
    if accepts(sentence.copy()):
        return None
    # The word that called this rule may be part of the time, as in "last shift".
    whole = sentence.only(range(len(sentence.tokens)))
    whole.take(slots.phrases("за смену|for the shift|during the shift|over the shift"))
    period, now = slots.period(whole), sentence.world.now
    sentence.drop(*(index for index in list(sentence.unread) if index not in whole.unread))
    sentence.take_all(AROUND)
    earlier = sentence.take(EARLIER)
    if sentence.leftover() and (sentence.find(PARTICULAR) or finder.channels(sentence.copy())):
        return None
    if period:
        return ShiftSummary(**period.arguments(now))
    return ShiftSummary(back=1) if earlier else ShiftSummary()


async def present(site: Site) -> Present:
    return Present(
        await site.state(FACILITY),
        await site.state(MACHINE),
        await site.state(INCIDENTS),
        await site.state(WATCHES),
        site.now(),
    )


async def summary_of(site: Site, start: datetime, end: datetime) -> Summary:
    now = await present(site)
    return await (await site.port(Views)).query(lambda connection: summarise(connection, now, start, end))


async def takers(site: Site, shift: Shift) -> list[str]:
    found = await (await site.port(Views)).query(lambda connection: accepted(connection, shift.start, shift.start))
    return [one.operator for one in found]


def accepting(shift: Shift, lang: Lang) -> Offer:
    return Offer(words=ACCEPT(lang), call=ToolCall(tool="AcceptShift", args={"shift": shift.start.isoformat()}))


async def _span(site: Site, args: ShiftSummary) -> tuple[datetime, datetime]:
    facility, now = await site.state(FACILITY), site.now()
    end = args.end or now
    shift = shift_at(facility, end - timedelta(microseconds=1))
    for _ in range(args.back or 0):
        shift = shift_before(facility, shift)
    if args.back is not None:
        return shift.start, min(shift.end, now)
    # Whoever has just come in wants to hear of the shift that is being handed over.
    if not (args.start or args.end) and now - shift.start < HANDING_OVER and not await takers(site, shift):
        shift = shift_before(facility, shift)
    return args.start or shift.start, end


@agent.tool(Role.OBSERVER, Text(en="What happened this shift?", ru="Что было за смену?"))
async def shift_summary(args: ShiftSummary, call: Call) -> Reply:
    site, (start, end) = call.site, await _span(call.site, args)
    if end < start:
        raise Refused("no_period", en="That ends before it begins.", ru="Конец раньше начала.")
    facility, summary = await site.state(FACILITY), await summary_of(site, start, end)
    incoming, offers = taken_over(facility, site.now()), []
    may_accept = (await site.state(PEOPLE))[call.actor].includes(Role.OPERATOR) and end >= incoming.start - HANDING_OVER
    if may_accept and call.actor not in await takers(site, incoming):
        offers.append(accepting(incoming, call.lang))
    if "ShiftReport" in site.registry.tools:
        report = ToolCall(tool="ShiftReport", args={"start": start.isoformat(), "end": end.isoformat()})
        offers.append(Offer(words=call.t("Printable report", "Отчёт для печати"), call=report))
    blocks = tell_shift(summary, facility[About], call.lang)
    return say(*blocks, data=summary.model_dump(mode="json"), offers=offers)
