"""A confirmed run as one message: its progress with a Stop button, and then its outcome."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from sava.commands.consent import ending, load_proposal
from sava.core.ports import Shelf
from sava.core.reply import MARKS, Reply
from sava.core.runs import MACHINE, RunProgress
from sava.core.telegram import TELEGRAM
from sava.core.values import MachineKind, Value
from sava.ui.gateway import Gateway
from sava.ui.telegram.drawing import Piece
from sava.ui.telegram.line import Away, Declined
from sava.ui.telegram.screen import Chat, Screen, keyboard
from sava.ui.telegram.visit import Visit

FIRST_S, PERIOD_S, GROUP_PERIOD_S, CELLS = 0.3, 1.5, 5, 10


class Owed(Value):
    """A chat that has yet to be told how a run ended."""

    run: str
    chat: Chat
    over: tuple[int, ...] = ()


class Runs:
    def __init__(self, gateway: Gateway, screen: Screen) -> None:
        self._gateway, self._site, self._screen = gateway, gateway.site, screen
        self._followed: list[str] = []
        self._settling = asyncio.Lock()

    async def follow(self, visit: Visit, run_id: str, confirming: Coroutine[Any, Any, Reply]) -> None:
        shelf, key = await self._site.port(Shelf), f"telegram.run.{run_id}.{visit.chat.id}"
        outcome, wait_s = asyncio.create_task(confirming), FIRST_S
        owed, shown = Owed(run=run_id, chat=visit.chat), ""
        stop = keyboard([(visit.t("⏹ Stop", "⏹ Стоп"), f"stop:{run_id}")])
        self._followed.append(key)
        try:
            while not (await asyncio.wait([outcome], timeout=wait_s))[0]:
                if (text := await self._progress(visit, run_id)) and text != shown:
                    with suppress(Away, Declined):  # the outcome matters more
                        # The Stop button must not wait its turn.
                        over, urgent = next(iter(owed.over), None), not shown
                        id = await self._screen.put(visit.chat, Piece(text), stop, over, urgent=urgent, patient=False)
                        shown, wait_s = text, GROUP_PERIOD_S if visit.chat.id < 0 else PERIOD_S
                        if id != over:
                            owed = owed.model_copy(update={"over": (id,)})
                            if not await self._gateway.practice.made(run_id):  # it would not outlast a restart
                                await shelf.put(key, owed.model_dump_json().encode())
            reply = outcome.result()
            if waits := reply.data.get("outcome") == "refused" and not reply.problem:  # for a second operator
                await shelf.put(key, owed.model_dump_json().encode())
            await self._screen.show(visit.chat, reply, over=owed.over)
            if not waits and (owed.over or not reply.problem):
                await shelf.delete(key)
        finally:
            self._followed.remove(key)
            outcome.cancel()  # only the waiting; the run is the controller's

    async def _progress(self, visit: Visit, run_id: str) -> str | None:
        run, progress = (await self._site.state(MACHINE)).running, self._gateway.progress
        machine: MachineKind = self._site.machine
        if run and run.id == run_id:
            purpose = run.started.event.purpose(visit.lang)
        elif (board := await self._gateway.practice.board(visit.who)) and board["run"] and board["run"]["id"] == run_id:
            machine, purpose = "practice", board["run"]["purpose"][visit.lang]
            progress = board["progress"] and RunProgress.model_validate(board["progress"])
        else:
            return None
        text = f"{MARKS[machine](visit.lang)} {visit.t('Running', 'Выполняется')}: {purpose[:1000]}"
        if progress and progress.run == run_id:
            bar = ("▰" * round(CELLS * progress.fraction)).ljust(CELLS, "▱")
            text += f"\n{bar} {progress.fraction:.0%}\n{progress.text(visit.lang)[:1000]}"
        return text

    async def settle(self) -> None:
        """Tell the outcomes that nobody here waits for: after a restart, or another operator's second consent."""
        site, shelf = self._site, await self._site.port(Shelf)
        async with self._settling:
            for key in await shelf.keys("telegram.run"):
                if key in self._followed or (kept := await shelf.get(key)) is None:
                    continue
                owed, state = Owed.model_validate_json(kept.value), await site.state(TELEGRAM)
                ended = await ending(site, proposed := await load_proposal(site, owed.run))
                if ended and (state.person(owed.chat.id) or owed.chat.id in state.groups):
                    with suppress(Declined):
                        await self._screen.show(owed.chat, ended.reply, over=owed.over)
                if ended or (site.now() > proposed.event.envelope.expires_at and not owed.over):
                    await shelf.delete(key)
