"""Proposing plain writes: new setpoints, or those from before a run."""

from typing import Self

from pydantic import Field, StrictFloat, StrictStr, model_validator

from sava.commands.calls import Call
from sava.commands.consent import ending, load_proposal
from sava.commands.propose import propose
from sava.commands.read import read
from sava.core.channels import Pv
from sava.core.deciders import require_free, same
from sava.core.drafts import Draft, Want
from sava.core.people import Role
from sava.core.procedures import WriteEach
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.runs import MACHINE
from sava.core.talk import TALKS, Talk
from sava.core.values import Refused, Text, Unclear, Value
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


class Restore(Args):
    """Propose the setpoints from before a run: by default this person's last one."""

    run: str | None = None


@agent.hears(
    "put it back|put them back|put everything back|undo|undo that|undo it|revert|roll back|restore|restore it",
    "верни как было|верни все как было|вернуть как было|верни обратно|верни назад|откати|отмени коррекцию",
)
def hear_restore(sentence: Sentence) -> Restore:
    return Restore()


@agent.tool(Role.OPERATOR, Text(en="Put it back", ru="Верни как было"), writes=True)
async def restore(args: Restore, call: Call) -> Reply:
    site = call.site
    machine, talk = await site.state(MACHINE), (await site.state(TALKS)).get(call.actor) or Talk()
    run = args.run or (machine.run and machine.run.id) or talk.last_run or machine.last_run
    if run is None:
        raise Refused("no_run", en="There is no run to undo.", ru="Нет запуска, который можно отменить.")
    require_free(machine, run)
    proposed = await load_proposal(site, run)
    ended, bounds = await ending(site, proposed), proposed.event.envelope.bound_of
    changes = [change for change in (ended.changes if ended else ()) if not bounds[change.pv].rule.command]
    present = await read(site, [change.pv for change in changes])
    # A put of unknown outcome can still land, so its channel is written whatever it reads now.
    wants = tuple(
        Want(change.pv, change.start, ramped=True)
        for change, reading in zip(changes, present, strict=True)
        if change.to is None or not same(reading.value, change.start, bounds[change.pv].precision)
    )
    if not ended or not wants:
        return say(call.t(f"Everything is as it was before run {run}.", f"Всё так, как было до запуска {run}."))
    purpose = Text(en=f"Restore the setpoints from before run {run}", ru=f"Вернуть уставки, бывшие до запуска {run}")
    details = (call.t(f"That run: {ended.purpose.en}.", f"Тот запуск: {ended.purpose.ru}."),)
    return await propose(call, Draft(purpose, WriteEach(), wants, details=details, restores=run))
