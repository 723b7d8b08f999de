"""Letting the language model choose tools for what the rules leave. It may look and propose, and nothing more."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence

from sava.commands.model import Consultation, over_budget
from sava.commands.site import Site
from sava.core.events import Origin
from sava.core.model import Asked, Completion, Message, ModelSettings
from sava.core.people import Role
from sava.core.registry import Args, ToolSpec
from sava.core.reply import Offer, Reply, ToolCall, say
from sava.core.schemas import BadCall, checked, most_useful, schema
from sava.core.talk import Exchange
from sava.core.values import Failed, Text, digest
from sava.core.words.manner import in_doubt
from sava.core.words.sentence import Sentence
from sava.services.agents.router import briefing

AGREE = Text(en="Do that", ru="Так и сделай")
_QUESTION = re.compile(r"[^.!?;\n]{3,200}\?")


class ModelRouting:
    """One request's dealings with the model. What was done before a failure stays in `replies`."""

    def __init__(self, site: Site, sentence: Sentence, call: Callable[[ToolCall], Awaitable[Reply]]) -> None:
        self._site, self._sentence, self._call = site, sentence, call
        self._settings = site.settings[ModelSettings]
        self._made: list[ToolCall] = []
        self.replies: list[Reply] = []

    async def run(self, origin: Origin, role: Role, earlier: Sequence[Exchange]) -> None:
        """Raises `Failed` if the model did not see the request through."""
        sentence, settings = self._sentence, self._settings
        doubtful = in_doubt(sentence.copy())
        allowed = [tool for tool in self._site.registry.tools_for(role) if tool.for_model]
        allowed = [tool for tool in allowed if not (tool.writes and doubtful)]
        tools = most_useful(allowed, sentence.text, (settings.window_tokens - settings.room_for_answer) * 6 // 10)
        said = " ".join((sentence.text, *(exchange.request.text[:500] for exchange in earlier)))
        typed = {name.rstrip(".") for name in re.findall(r"[^\s,;=?!()\"«»]+", said)}
        consultation, messages = Consultation(self._site, origin, "routing"), briefing.opening(sentence, earlier)
        stumbled = False
        while True:
            completion = await consultation.complete(messages, [schema(tool) for tool in tools])
            if completion.cut_short and (completion.calls or not self.replies):  # it may have meant more calls
                raise Failed("model_cut", en="its answer was cut short", ru="её ответ оборвался")
            if not completion.calls:
                return self._conclude(completion, stumbled)
            # Servers send empty and repeated ids, and some take back only nine letters and digits.
            calls = [(digest(str(len(messages)), str(n))[:9], asked) for n, asked in enumerate(completion.calls)]
            messages.append(Message("assistant", "", calls=tuple((id, _echo(asked)) for id, asked in calls)))
            try:  # all or none, so that half of what was meant is never proposed
                wanted = [checked(asked, tools, sentence.world.catalogue.channels, typed) for _, asked in calls]
            except BadCall as mistake:
                messages += [Message("tool", f"Nothing was called. {mistake}", answers=id) for id, _ in calls]
                stumbled = True
                continue
            stumbled, made = False, len(self._made)
            for (id, _), args in zip(calls, _as_one_proposal(wanted), strict=False):
                told = await self._perform(args, self._site.registry.tool(type(args).__name__))
                if told is None:
                    return None
                messages.append(Message("tool", told, answers=id, spare="material"))
            if len(self._made) == made:  # it only repeats itself
                return None

    async def _perform(self, args: Args, tool: ToolSpec) -> str | None:
        """What to tell the model, or None if the turn is now the person's."""
        call, lang = args.call(), self._sentence.lang
        if call in self._made:
            return "Already shown."
        if tool.role.includes(Role.OPERATOR) and not tool.writes:
            # A note or a stop has no confirmation of its own, and would go on record in the person's name.
            what = f"{tool.name} {json.dumps(call.args, ensure_ascii=False) if call.args else ''}".rstrip()
            question = Text(
                en=f"The language model takes that as: {what}. If so, say “{AGREE.en}”.",
                ru=f"Языковая модель поняла так: {what}. Если верно, скажите «{AGREE.ru}».",
            )(lang)
            self.replies.append(say(question, question=question, offers=(Offer(words=AGREE(lang), call=call),)))
            return None
        if len(self._made) >= self._settings.tool_calls:
            raise over_budget()
        self._made.append(call)
        reply = await self._call(call)
        if self.replies and self._made[-2].tool == "FindChannels" and call.tool != "FindChannels" and not reply.problem:
            self.replies[-1] = Reply(calls=self.replies[-1].calls)  # the look-up was only a step on the way
        self.replies.append(reply)
        return None if tool.writes or reply.question else briefing.result(reply, self._sentence.world.catalogue)

    def _conclude(self, completion: Completion, stumbled: bool) -> None:
        """Of the model's own words only a plain question is shown, and only with no number that is its own."""
        text, lang = completion.text, self._sentence.lang
        if not stumbled and self.replies:
            return
        own_numbers = set(re.findall(r"(?<![\w.,])\d+(?:[.,]\d+)?", text)) - {t.text for t in self._sentence.tokens}
        if self.replies or not _QUESTION.fullmatch(text) or own_numbers:
            raise Failed("model_nonsense", en="it made no usable call", ru="она не сделала пригодного вызова")
        lead = Text(
            en="Nothing was done. The language model asks:", ru="Ничего не сделано. Языковая модель спрашивает:"
        )
        self.replies.append(say(f"{lead(lang)} {text}", question=text))


def _echo(asked: Asked) -> Asked:
    """Servers refuse a history with broken JSON in it, even their own."""
    try:
        return asked if isinstance(json.loads(asked.arguments), dict) else Asked(tool=asked.tool, arguments="{}")
    except (ValueError, RecursionError):
        return Asked(tool=asked.tool, arguments="{}")


def _as_one_proposal(wanted: list[Args]) -> list[Args]:
    """Models often send one SetPV for each channel, but a reply holds one proposal."""
    sets = [args for args in wanted if hasattr(args, "writes")]
    if len(sets) < 2:
        return wanted
    joined = sets[0].model_copy(update={"writes": sum((vars(args)["writes"] for args in sets), ())})
    return [*(args for args in wanted if args not in sets), joined]
