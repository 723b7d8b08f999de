"""Proposing new setpoints."""

from typing import Self

from pydantic import Field, StrictFloat, StrictStr, model_validator

from sava.commands.calls import Call
from sava.commands.propose import propose
from sava.core.channels import Pv
from sava.core.drafts import Draft, Want
from sava.core.people import Role
from sava.core.procedures import WriteEach
from sava.core.registry import Args
from sava.core.reply import Reply
from sava.core.values import Text, Unclear, Value
from sava.core.words import finder, slots
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.controller import agent

RAISE, LOWER = "raise|increase|увеличь|подними", "lower|decrease|reduce|уменьши|опусти"
BY = Phrases("by|на")


class Setpoint(Value):
    pv: Pv
    to: StrictFloat | StrictStr | None = Field(default=None, description="A number, an enum's label, or a text.")
    by: StrictFloat | None = Field(default=None, description="A change of the present value.")
    units: str = Field(default="", max_length=20, description="Of `to` or `by`; empty for the channel's own.")

    @model_validator(mode="after")
    def _one_of(self) -> Self:
        if (self.to is None) == (self.by is None):
            raise ValueError("give either `to` or `by`")
        return self


class SetPV(Args):
    """Propose new values for channels. Nothing is written until a person confirms."""

    writes: tuple[Setpoint, ...] = Field(min_length=1)


def _hear_setpoint(sentence: Sentence, sign: int | None) -> SetPV | None:
    relative = sign is not None and sentence.take(BY)
    pvs = finder.channels(sentence)
    quoted = [(index, token.text[1:-1]) for index, token in sentence if token.kind == "quoted"]
    if not pvs or (sign is not None and not relative):
        return None
    if len(pvs) > 1:
        raise Unclear("which", en=f"Which channel: {', '.join(pvs[:6])}?", ru=f"Какой канал: {', '.join(pvs[:6])}?")
    if quoted and sign is None:
        sentence.drop(quoted[0][0])
        return SetPV(writes=(Setpoint(pv=pvs[0], to=quoted[0][1]),))
    if (amount := slots.quantity(sentence)) is None:
        return None
    change = {"to": amount.value} if sign is None else {"by": sign * amount.value}
    return SetPV(writes=(Setpoint(pv=pvs[0], units=amount.units, **change),))


agent.hears("set|=|поставь|установи|задай|выставь")(lambda sentence: _hear_setpoint(sentence, None))
agent.hears(RAISE)(lambda sentence: _hear_setpoint(sentence, 1))
agent.hears(LOWER)(lambda sentence: _hear_setpoint(sentence, -1))


@agent.tool(Role.OPERATOR, Text(en="Set CL1 HKICK to 0.03", ru="Поставь CL1 HKICK в 0,03"), writes=True)
async def set_pv(args: SetPV, call: Call) -> Reply:
    wants = tuple(Want(write.pv, write.to, write.by, write.units) for write in args.writes)
    purpose = Text(en=f"Set {wants[0].pv}", ru=f"Установить {wants[0].pv}")
    if len(wants) > 1:
        purpose = Text(en=f"Set {len(wants)} channels", ru=f"Установить каналы: {len(wants)}")
    return await propose(call, Draft(purpose, WriteEach(), wants))
