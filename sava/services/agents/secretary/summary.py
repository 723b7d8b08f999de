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
from sava.core.words import slots
from sava.core.words.sentence import Phrases, Sentence
from sava.projections.shift import summarise, tell_shift
from sava.projections.views import Views
from sava.services.agents.secretary import agent

AROUND = Phrases(
    "what|happened|this|during|show|give|summary|shift|handover",
    "что|было|за|произошло|случилось|эту|покажи|дай|сводка|итоги|смена",
)


class ShiftSummary(Args):
    """Summarise a shift: open runs, logbook entries and refusals."""

    start: AwareDatetime | None = Field(default=None, description="By default, 12 hours before the end.")
    end: AwareDatetime | None = Field(default=None, description="By default, now.")


@agent.hears("shift|handover|what happened", "смена|сводка|что произошло")
def hear_summary(sentence: Sentence) -> ShiftSummary:
    period = slots.period(sentence)
    sentence.take_all(AROUND)
    return ShiftSummary(start=period.start, end=period.end) if period else ShiftSummary()


@agent.tool(Role.OBSERVER, Text(en="What happened this shift?", ru="Что было за смену?"))
async def shift_summary(args: ShiftSummary, call: Call) -> Reply:
    site = call.site
    end, machine = args.end or site.now(), await site.state(MACHINE)
    start = args.start or end - timedelta(hours=12)
    shift = await (await site.port(Views)).query(lambda connection: summarise(connection, machine, start, end))
    blocks = tell_shift(shift, (await site.state(FACILITY))[About], call.lang)
    return say(*blocks, data=shift.model_dump(mode="json"))
