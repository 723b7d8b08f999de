"""Proposing the setpoints from before a run."""

import re

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.consent import ending, load_proposal
from sava.commands.propose import propose
from sava.commands.read import read
from sava.commands.site import Site
from sava.core.deciders import require_free, same
from sava.core.drafts import Draft, Want
from sava.core.listing import some_of
from sava.core.people import Role
from sava.core.procedures import WriteEach
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.core.runs import MACHINE
from sava.core.talk import TALKS, Talk
from sava.core.values import Refused, Text
from sava.core.words.saved import numbered
from sava.core.words.sentence import Phrases, Sentence
from sava.projections import logbook
from sava.projections.views import Views
from sava.services.agents.controller import agent
from sava.services.agents.controller.arguments import Label

DONE = "change|correction|action|write|run|step|коррекция|изменение|действие|запуск|правка"
CORRECTION = Phrases("correction|коррекция")
SOMETHING_DONE = Phrases("last change|last write|last action|коррекция|изменение|последнее действие")
AS_IT_WAS = Phrases(
    DONE,
    "it|that|this|them|everything|last|previous|old|orbit|setpoints|settings|values|back|from|before|logbook|log",
    "as it was|how it was|the way it was|as they were|what i did|what i just did|what you did|what you just did",
    "как было|обратно|назад|это|последний|прежний|предыдущий|старый|орбиты|уставки|значения|журнала|из|до|мою|мое",
)
ENTRY = Phrases("entry|record|item|action|#|№|number|запись|записи|пункт|действие|номер")


class Restore(Args):
    """Propose the setpoints from before a run: by default this person's last one."""

    run: Label | None = None
    entry: int | None = Field(default=None, ge=1, lt=2**62, description="The number of the run's logbook entry.")
    subsystem: Label | None = Field(default=None, description="Undo the last run of this subsystem, such as orbit.")


@agent.hears(
    "put it back|put that back|put them back|put everything back|set it back|change it back|take that back|go back",
    "undo|revert|roll back|rollback|reverse|restore",
    "верни|вернуть|верните|вернись|откати|откатить|откатись|откат|восстанови|восстановить|сделай как было",
)
def hear_restore(sentence: Sentence) -> Restore:
    entry, run, correction = _entry(sentence), _run(sentence), sentence.find(CORRECTION)
    sentence.take_all(AS_IT_WAS)
    if entry or run:
        return Restore(entry=entry) if entry else Restore(run=run)
    return Restore(subsystem="orbit") if correction else Restore()


@agent.hears("cancel|отмени|отменить|отмените")
def hear_cancel(sentence: Sentence) -> Restore | None:
    """Alone, the word rejects a proposal."""
    done, heard = sentence.find(SOMETHING_DONE), hear_restore(sentence)
    return heard if done or heard.entry else None


def _entry(sentence: Sentence) -> int | None:
    if len(found := numbered(sentence.copy(), ENTRY)) == 1:
        return numbered(sentence, ENTRY)[0][1]
    left = sentence.leftover()
    if not found and len(left) == 1 and left[0].text.isdecimal() and 0 < int(left[0].text[:20]) < 10**15:  # "undo 12"
        sentence.rest()
        return int(left[0].text)
    return None


def _run(sentence: Sentence) -> str | None:
    if run := re.search(r"\b[0-9a-f]{12}\b", sentence.text):
        sentence.drop(*(index for index, token in sentence if run.start() <= token.start < run.end()))
    return run[0] if run else None


async def _logged_run(site: Site, args: Restore) -> str:
    number, column = args.entry, logbook.entries.c
    wanted = column.number == number if number else (column.subsystem == args.subsystem) & (column.writes > 0)
    found = await (await site.port(Views)).query(lambda connection: logbook.find(connection, wanted, limit=1))
    if not found and not number:
        raise Refused("no_run", en="There is no such run to undo.", ru="Такого запуска не было, отменять нечего.")
    if not found:
        raise Refused("no_entry", en=f"There is no logbook entry {number}.", ru=f"В журнале нет записи {number}.")
    if not found[0].run:
        raise Refused(
            "not_an_action",
            en=f"Entry {number} is not a run of SAVA's, so there are no setpoints to put back.",
            ru=f"Запись {number} не является запуском SAVA, возвращать нечего.",
        )
    return found[0].run


@agent.tool(Role.OPERATOR, Text(en="Put it back", ru="Верни как было"), writes=True)
async def restore(args: Restore, call: Call) -> Reply:
    site = call.site
    machine, talk = await site.state(MACHINE), (await site.state(TALKS)).get(call.actor) or Talk()
    run = await _logged_run(site, args) if args.entry or args.subsystem else args.run
    run = run or (machine.run and machine.run.id) or talk.last_run or machine.last_run
    if run is None:
        raise Refused("no_run", en="There is no run to undo.", ru="Нет запуска, который можно отменить.")
    require_free(machine, run)
    proposed = await load_proposal(site, run)
    ended, bounds = await ending(site, proposed), proposed.event.envelope.bound_of
    changes = [change for change in (ended.changes if ended else ()) if not bounds[change.pv].rule.command]
    if proposed.event.envelope.procedure == WriteEach.__name__:  # "beam off, close the valve" is undone from its end
        changes.reverse()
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
    details: tuple[str, ...] = (call.t(f"That run: {ended.purpose.en}.", f"Тот запуск: {ended.purpose.ru}."),)
    if args.entry:
        purpose = Text(en=f"Undo logbook entry {args.entry}", ru=f"Отменить запись журнала {args.entry}")
    left_at, wanted = {change.pv: change.to for change in changes}, {want.pv for want in wants}
    moved = [
        r.pv
        for r in present
        if r.pv in wanted and left_at[r.pv] is not None and not same(r.value, left_at[r.pv], bounds[r.pv].precision)
    ]
    if names := some_of(moved):
        details += (
            call.t(
                f"Changed again since, which this undoes too: {names}.",
                f"С тех пор менялись, и это тоже отменится: {names}.",
            ),
        )
    return await propose(call, Draft(purpose, WriteEach(), wants, details=details, restores=run))
