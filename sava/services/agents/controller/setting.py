"""Proposing new setpoints."""

import asyncio
from typing import Self

from pydantic import Field, StrictFloat, StrictStr, model_validator

from sava.commands.calls import Call
from sava.commands.propose import MOST_CHANNELS, propose
from sava.commands.read import read
from sava.commands.site import Site
from sava.core.channels import Pv
from sava.core.drafts import Draft, Want
from sava.core.people import Role
from sava.core.ports import Reader
from sava.core.procedures import WriteEach
from sava.core.registry import Args
from sava.core.reply import Reply
from sava.core.settings import ControlSettings
from sava.core.values import Refused, Text, Value
from sava.services.agents.controller import agent

# What IOCs call the states that people ask for.
LABELS = (
    ("on", "enable", "enabled", "start", "run", "вкл", "включено"),
    ("off", "disable", "disabled", "stop", "выкл", "выключено"),
    ("open", "opened", "открыт", "открыто"),
    ("closed", "close", "закрыт", "закрыто"),
)


class Setpoint(Value):
    pv: Pv
    to: StrictFloat | StrictStr | None = Field(default=None, description="A number, an enum's label, or a text.")
    by: StrictFloat | None = Field(default=None, description="A change of the present value.")
    times: StrictFloat | None = Field(default=None, description="A factor for the present value.")
    units: str = Field(default="", max_length=20, description="Of `to` or `by`; empty for the channel's own.")

    @model_validator(mode="after")
    def _one_of(self) -> Self:
        if [self.to, self.by, self.times].count(None) != 2:
            raise ValueError("give one of `to`, `by` and `times`")
        return self


class SetPV(Args):
    """Propose new values for channels. Nothing is written until a person confirms."""

    writes: tuple[Setpoint, ...] = Field(min_length=1, max_length=MOST_CHANNELS)


async def _want(site: Site, write: Setpoint) -> Want:
    if write.times is not None:
        (present,) = await read(site, [write.pv])
        if present.number is None:
            en, ru = "the present value is no valid number", "текущее значение не является достоверным числом"
            raise Refused("invalid_start", en=f"{write.pv}: {en}.", ru=f"{write.pv}: {ru}.")
        return Want(write.pv, float(f"{present.number * write.times:.14g}"))
    alike = next((labels for labels in LABELS if isinstance(write.to, str) and write.to.casefold() in labels), None)
    if alike:
        (channel,) = await (await site.port(Reader)).describe([write.pv], site.settings[ControlSettings].read_timeout_s)
        states = [state for state in (channel.states if channel else ()) if state.casefold() in alike]
        if len(states) == 1:
            return Want(write.pv, states[0])
    return Want(write.pv, write.to, write.by, write.units)


@agent.tool(Role.OPERATOR, Text(en="Set CL1 HKICK to 0.03", ru="Поставь CL1 HKICK в 0,03"), writes=True)
async def set_pv(args: SetPV, call: Call) -> Reply:
    wants = tuple(await asyncio.gather(*(_want(call.site, write) for write in args.writes)))
    purpose = Text(en=f"Set {wants[0].pv}", ru=f"Установить {wants[0].pv}")
    if len(wants) > 1:
        purpose = Text(en=f"Set {len(wants)} channels", ru=f"Установить каналы: {len(wants)}")
    return await propose(call, Draft(purpose, WriteEach(), wants))
