"""After a summary has gone out, letting the model put it in a few sentences, within the task's budget."""

import asyncio
import re
import time
from contextlib import suppress

from sava.commands.model import has_model
from sava.commands.sealed import seal
from sava.commands.site import Site
from sava.commands.tasks import see_task
from sava.core.events import Record
from sava.core.facility import FACILITY, About
from sava.core.model import Completion, Message, Model, ModelCalled, ModelSettings
from sava.core.tasks.events import BudgetCharged, BudgetExhausted, SummaryWorded, TaskReported
from sava.core.tasks.state import TASKS, Tasks
from sava.core.tasks.telling import Teller
from sava.core.values import Failed, Refused
from sava.core.window import fit, size
from sava.services.agents.coordinator import ACTOR, agent
from sava.services.agents.coordinator.leading import send_summary

BRIEF = "Retell this status summary for a shift leader in three sentences, in its own language. Add nothing."
NUMBER = re.compile(r"\d+")


@agent.on(TaskReported)
async def word_summary(site: Site, record: Record[TaskReported]) -> None:
    if not has_model(site) or not record.event.answered:
        return
    task, origin = (await site.state(TASKS)).by_id[record.event.task], record.sequel(ACTOR)
    settings, contract, ids = site.settings[ModelSettings], task.contract, {"task": task.id, "report": record.seq}
    teller = Teller((await site.state(FACILITY))[About], task.opened.event.lang)
    summary = "\n".join(map(str, teller.task(await see_task(site, task, task.asker, drafts=False)).blocks[:-1]))
    asked = [Message("system", BRIEF), Message("user", summary, spare="material")]
    sent = fit(asked, settings.window_tokens - settings.room_for_answer)
    most = size(sent) + settings.room_for_answer

    def charge(_: Tasks) -> BudgetCharged | BudgetExhausted:
        if task.considered >= record.seq or (task.reported and task.reported.seq > record.seq):
            raise Refused("done", en="It is worded already.", ru="Уже изложено.")
        if task.model_calls >= contract.model_calls or task.tokens + most > contract.tokens:
            return BudgetExhausted.model_validate(ids)
        return BudgetCharged.model_validate(ids | {"tokens": most})

    with suppress(Refused):
        if isinstance((await site.decide(TASKS, charge, origin)).event, BudgetCharged):
            completion = await _complete(site, record, sent)
            text, used = completion.text, completion.prompt_tokens + completion.answer_tokens
            usable = text and not completion.cut_short and set(NUMBER.findall(text)) <= set(NUMBER.findall(summary))
            box = await seal(site, text[:2000], f"wording {task.id} {record.seq}") if usable else None
            worded = SummaryWorded.model_validate(ids | {"refund": most - used if used > 0 else 0, "box": box})
            await site.decide(TASKS, lambda _: worded, origin)
    if task.worded and task.worded.box and not task.report_due:
        await send_summary(site, task, "wording")


async def _complete(site: Site, record: Record[TaskReported], sent: list[Message]) -> Completion:
    """Like any model call it is recorded, but without its text, which is as private as the answers."""
    settings, began, completion, problem = site.settings[ModelSettings], time.monotonic(), Completion(), None
    try:
        completion = await asyncio.wait_for((await site.port(Model)).complete(sent, ()), settings.seconds)
    except TimeoutError:
        problem = Failed("model_slow", en="it took too long", ru="она не ответила вовремя").problem
    except Failed as failure:
        problem = failure.problem
    called = ModelCalled(
        id=record.id,
        purpose="task summary",
        model=settings.name,
        seconds=round(time.monotonic() - began, 3),
        shortened=False,
        completion=None if problem else completion.model_copy(update={"text": "", "calls": ()}),
        problem=problem,
    )
    await site.once(called, record.sequel(ACTOR))
    return completion
