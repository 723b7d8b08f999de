"""A confirmed run as one message: its progress with a Stop button, and then its outcome."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from sava.core.reply import MARKS, Reply
from sava.core.runs import MACHINE
from sava.ui.gateway import Gateway
from sava.ui.telegram.drawing import Piece
from sava.ui.telegram.line import Away, Declined
from sava.ui.telegram.screen import Screen, keyboard
from sava.ui.telegram.visit import Visit

FIRST_S, PERIOD_S, GROUP_PERIOD_S, CELLS = 0.3, 1.5, 5, 10


async def follow_run(
    gateway: Gateway, screen: Screen, visit: Visit, run_id: str, confirming: Coroutine[Any, Any, Reply]
) -> None:
    outcome, wait_s = asyncio.create_task(confirming), FIRST_S
    message, shown = None, ""
    stop = keyboard([(visit.t("⏹ Stop", "⏹ Стоп"), f"stop:{run_id}")])
    try:
        while not (await asyncio.wait([outcome], timeout=wait_s))[0]:
            run, progress = (await gateway.site.state(MACHINE)).running, gateway.progress
            if run is None or run.id != run_id:
                continue
            purpose = run.started.event.purpose(visit.lang)
            text = f"{MARKS[gateway.site.machine](visit.lang)} {visit.t('Running', 'Выполняется')}: {purpose[:1000]}"
            if progress and progress.run == run_id:
                bar = ("▰" * round(CELLS * progress.fraction)).ljust(CELLS, "▱")
                text += f"\n{bar} {progress.fraction:.0%}\n{progress.text(visit.lang)[:1000]}"
            if text != shown:
                with suppress(Away, Declined):  # the outcome matters more
                    # The Stop button must not wait its turn.
                    message = await screen.put(
                        visit.chat, Piece(text), stop, message, urgent=not message, patient=False
                    )
                    shown = text
            wait_s = GROUP_PERIOD_S if visit.chat.id < 0 else PERIOD_S
        await screen.show(visit.chat, outcome.result(), over=[message] if message else [])
    finally:
        outcome.cancel()  # only the waiting; the run is the controller's
