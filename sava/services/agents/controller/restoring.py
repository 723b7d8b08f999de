"""Proposing the setpoints from before a run."""

from sava.commands.calls import Call
from sava.commands.consent import ending, load_proposal
from sava.commands.propose import propose
from sava.commands.read import read
from sava.core.deciders import require_free, same
from sava.core.drafts import Draft, Want
from sava.core.people import Role
from sava.core.procedures import WriteEach
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.runs import MACHINE
from sava.core.talk import TALKS, Talk
from sava.core.values import Refused, Text
from sava.core.words.sentence import Sentence
from sava.services.agents.controller import agent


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
