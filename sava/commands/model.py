"""Using the language model: within a budget, fitted to its window, and on the record."""

import asyncio
import json
import time
from collections.abc import Sequence
from typing import Any

from sava.commands.site import Site
from sava.core.events import Origin
from sava.core.model import Completion, Image, Message, Model, ModelCalled, ModelSettings
from sava.core.values import Failed, digest
from sava.core.window import fit, size, tokens_in

# No tokenizer packs this many characters into a token, so a server that counts fewer tokens has dropped text.
DENSEST = 8


def has_model(site: Site, *, vision: bool = False) -> bool:
    settings = site.settings[ModelSettings]
    return bool(settings.url) and (settings.vision or not vision)


class Consultation:
    """All that one request asks of the model. Taken up again after a restart, it gets the recorded answers."""

    def __init__(self, site: Site, origin: Origin, purpose: str, seconds: float | None = None) -> None:
        self._site, self._origin, self._purpose = site, origin, purpose
        self._settings = settings = site.settings[ModelSettings]
        self._seconds, self._tokens, self._round = (
            min(seconds or settings.seconds, settings.seconds),
            settings.tokens,
            0,
        )

    async def complete(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> Completion:
        """Raises `Failed`, with a clause that can follow "The language model could not help:"."""
        settings, schemas = self._settings, tokens_in(json.dumps(tools)) if tools else 0
        sent = fit(messages, settings.window_tokens - settings.room_for_answer - schemas)
        cost = size(sent) + schemas + settings.room_for_answer
        self._round += 1
        if self._round > settings.rounds or cost > self._tokens or self._seconds <= 0:
            raise over_budget()
        id = digest(self._origin.causation, self._purpose, *(message.text for message in sent), str(self._round))[:32]
        record = await self._site.log.last(f"model.{id}") if self._origin.causation else None
        if record and isinstance(record.event, ModelCalled):
            called = record.event
        else:
            id = id if self._origin.causation else digest(id, str(self._site.now()))[:32]
            called = await self._call(id, sent, tools, shortened=sent != list(messages))
            called = (await self._site.once(called, self._origin)).event
        self._seconds -= called.seconds
        if called.problem:
            raise Failed(called.problem.code, en=called.problem.en, ru=called.problem.ru)
        assert called.completion
        self._tokens -= max(0, called.completion.prompt_tokens + called.completion.answer_tokens) or cost
        return called.completion

    async def _call(
        self, id: str, sent: list[Message], tools: Sequence[dict[str, Any]], shortened: bool
    ) -> ModelCalled:
        model, began = await self._site.port(Model), time.monotonic()
        outcome: dict[str, Any]
        try:
            completion = await asyncio.wait_for(model.complete(sent, tools), self._seconds)
            if 0 < completion.prompt_tokens * DENSEST < sum(len("".join(message.text.split())) for message in sent):
                raise Failed("model_window", en="its server cut the request short", ru="её сервер обрезал запрос")
            outcome = {"completion": completion}
        except TimeoutError:
            outcome = {"problem": Failed("model_slow", en="it took too long", ru="она не ответила вовремя").problem}
        except Failed as failure:
            outcome = {"problem": failure.problem}
        seconds, name = round(time.monotonic() - began, 3), self._settings.name
        return ModelCalled(id=id, purpose=self._purpose, model=name, seconds=seconds, shortened=shortened, **outcome)


def over_budget() -> Failed:
    return Failed("model_budget", en="it used up the budget of one request", ru="исчерпан бюджет одного запроса")


async def word(
    site: Site,
    origin: Origin,
    purpose: str,
    instructions: str,
    request: str,
    *,
    material: Sequence[str] = (),
    image: Image | None = None,
    seconds: float | None = None,
) -> str | None:
    """Have the model write something, with no tools. None if there is no model, or it failed or did not finish.

    Only `material` is shortened to fit. The text is untrusted: check it, and show it as the model's.
    """
    if not has_model(site, vision=image is not None):
        return None
    given = [Message("user", text, spare="material") for text in material]
    messages = [Message("system", instructions), *given, Message("user", request, image=image)]
    try:
        completion = await Consultation(site, origin, purpose, seconds).complete(messages)
    except Failed as failure:
        if not failure.problem.code.startswith("model_"):
            raise
        return None
    return None if completion.cut_short else completion.text or None
