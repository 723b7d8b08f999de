"""Telling what happened during a shift."""

from datetime import timedelta

from pydantic import AwareDatetime, Field

from sava.commands.calls import Call
from sava.core.facility import FACILITY, About
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.runs import MACHINE
from sava.core.values import Text
from sava.core.words import finder, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.projections.shift import summarise, tell_shift
from sava.projections.views import Views
from sava.services.agents.secretary import agent

SUMMARY = (
    "shift|handover|hand over|handoff|summary|summarise|summarize|sum up|recap|rundown|digest|catch me up|brief me",
    "fill me in|what happened|what has happened|what's happened|what went on|what did i miss|what have i missed",
    "what was done|what has been done|what's been done|what did we do|what have we done|what's new|anything happen",
    "what's been going on|what's been happening|bring me up to speed",
    "смена|смену|сводка|итог|итоги|пересменка|пересменок|резюме|подытожь|отчет|рапорт|дайджест|саммари|что произошло",
    "что случилось|что было|что происходило|что делали|что сделано|что сделали|что нового|что я пропустил",
    "введи в курс дела|введи меня в курс дела",
)
AROUND = Phrases(
    *SUMMARY,
    "what|what's|happened|happen|this|current|during|over|show|give|get|make|prepare|write|write up|generate|draft",
    "tell",
    "report|notes|overview|short|brief|quick|how|did|go|went|was|is|has|going|been|so far|end|next|incoming|crew|i|we",
    "i'm|starting|taking over|since i left|log|operator|events|activity|day|while|away|about|do|need|know|should",
    "anything|important|status|up",
    "что|было|за|произошло|случилось|эту|этой|текущую|покажи|дай|сделай|составь|подготовь|сформируй|подведи|выведи|как",
    "прошла|идет|краткий|кратко|коротко|вкратце|расскажи|о|об|про|передача|передай|сдача|сдаю|сдать|принимаю|приема",
    "я|заступил|заступаю|чем|закончилась|события|нужна|следующей|сменщика|нас|мы|тут|вообще|важного|интересного",
    "время|дневную|конец|к",
)
EARLIER = Phrases("last|previous|прошлую|прошлой|предыдущую")
PARTICULAR = Phrases("who|why|when|find|search|not|don't|alarm|incident|кто|почему|когда|найди|не|тревога|инцидент")
SHIFT = timedelta(hours=12)


class ShiftSummary(Args):
    """Summarise a shift: open runs, logbook entries and refusals."""

    start: AwareDatetime | None = Field(default=None, description="By default, 12 hours before the end.")
    end: AwareDatetime | None = Field(default=None, description="By default, now.")


@agent.hears(*SUMMARY)
def hear_summary(sentence: Sentence) -> ShiftSummary | None:
    period, now = slots.period(sentence), sentence.world.now
    sentence.take_all(AROUND)
    earlier = sentence.take(EARLIER)
    if sentence.leftover() and (sentence.find(PARTICULAR) or finder.channels(sentence.copy())):
        return None
    if period:
        return ShiftSummary(start=period.start, end=period.end)
    # Whenever the last shift ended, it lies within two shifts of now.
    return ShiftSummary(start=now - 2 * SHIFT) if earlier else ShiftSummary()


@agent.tool(Role.OBSERVER, Text(en="What happened this shift?", ru="Что было за смену?"))
async def shift_summary(args: ShiftSummary, call: Call) -> Reply:
    site = call.site
    end, machine = args.end or site.now(), await site.state(MACHINE)
    start = args.start or end - SHIFT
    shift = await (await site.port(Views)).query(lambda connection: summarise(connection, machine, start, end))
    blocks = tell_shift(shift, (await site.state(FACILITY))[About], call.lang)
    return say(*blocks, data=shift.model_dump(mode="json"))
