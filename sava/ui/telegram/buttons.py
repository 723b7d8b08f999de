"""Button presses. Their data can be forged, so it only names a thing: the rights are always the presser's."""

import asyncio
import re
from contextlib import suppress

from aiogram.methods import AnswerCallbackQuery
from aiogram.types import CallbackQuery

from sava.core.reply import ToolCall
from sava.core.runs import MACHINE
from sava.core.values import Refused
from sava.core.words.understand import YES, is_only
from sava.ui.gateway import Ask, Gateway
from sava.ui.telegram.line import Away, Declined
from sava.ui.telegram.runs import Runs
from sava.ui.telegram.screen import Screen
from sava.ui.telegram.visit import Visit

DATA = re.compile(r"(confirm|reject|stop|offer):([0-9a-f]{1,40})")
DOUBLE_TAP_S = 2


class Buttons:
    def __init__(self, gateway: Gateway, screen: Screen, runs: Runs) -> None:
        self._runs = runs
        self._gateway, self._screen = gateway, screen
        self._in_hand: set[tuple[str, str | None]] = set()

    async def acknowledge(self, press: CallbackQuery, words: str | None = None) -> bool:
        """Whether the press is fresh. It has no date, but Telegram declines the answer to an old one."""
        with suppress(Declined, Away):
            return await self._screen.line.call(
                AnswerCallbackQuery(callback_query_id=press.id, text=words), patient=False
            )
        return False

    async def press(self, visit: Visit, press: CallbackQuery) -> None:
        if (tap := (visit.who.name, press.data)) in self._in_hand:
            await self.acknowledge(press, visit.t("Already pressed.", "Уже нажато."))
            return
        self._in_hand.add(tap)
        try:
            await self._act(visit, press)
        finally:
            asyncio.get_running_loop().call_later(DOUBLE_TAP_S, self._in_hand.discard, tap)

    async def _act(self, visit: Visit, press: CallbackQuery) -> None:
        gateway, screen, who = self._gateway, self._screen, visit.who
        action, id = found.groups() if (found := DATA.fullmatch(press.data or "")) else ("", "")
        if action == "stop":  # it names its run, so however late it comes it can stop no other
            await asyncio.gather(self.acknowledge(press), self._stop(visit, id))
        elif not await self.acknowledge(press):
            raise Refused(
                "stale",
                en="That press reached SAVA too late, so nothing was done. Press again if you still want it.",
                ru="Нажатие дошло до SAVA слишком поздно, ничего не сделано. Если нужно, нажмите ещё раз.",
            )
        elif action == "confirm":
            await self._runs.follow(visit, id, gateway.confirm(who, id))
        elif action == "reject":
            await screen.show(visit.chat, await gateway.reject(who, id))
        # An offer's words must never pass for a typed consent.
        elif action == "offer" and (ask := await screen.offered(id)) and (ask.call or not is_only(YES, ask.text)):
            keyed = ask.model_copy(update={"key": ask.key or f"telegram-press-{press.id}"})
            await screen.show(visit.chat, await gateway.ask(who, keyed))
        else:
            raise Refused("no_button", en="That button does nothing now.", ru="Эта кнопка больше не действует.")

    async def _stop(self, visit: Visit, run_id: str) -> None:
        run = (await self._gateway.site.state(MACHINE)).running
        call = (
            ToolCall(tool="StopRun")
            if run and run.id == run_id
            else await self._gateway.practice.stop_for(visit.who, run_id)
        )
        if call is None:
            raise Refused("not_running", en="That run has already ended.", ru="Этот запуск уже закончился.")
        stop = Ask(call=call, aside=True, lang=visit.lang)
        if (reply := await self._gateway.ask(visit.who, stop)).problem:  # otherwise the run's message tells
            await self._screen.show(visit.chat, reply)
