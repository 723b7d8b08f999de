"""Saying what SAVA can do."""

from rapidfuzz import fuzz

from sava.commands.calls import Call
from sava.core.people import PEOPLE, Role
from sava.core.registry import Args, ToolSpec
from sava.core.reply import Offer, Reply, say
from sava.core.turns import RequestReceived
from sava.core.values import Lang, Text
from sava.core.words.sentence import Sentence
from sava.core.words.understand import NO, YES, is_only
from sava.services.agents.router import agent

NOTHING_TO_ANSWER = Text(
    en="No proposal is waiting for that answer. It counts only when typed straight after the proposal.",
    ru="Сейчас нет предложения, ждущего ответа. Ответ действует, только если набран сразу после предложения.",
)
NOT_UNDERSTOOD = Text(
    en="I did not understand that, and did nothing. The nearest things that I can do:",
    ru="Не удалось понять запрос, ничего не сделано. Ближайшее, что я умею:",
)


class Help(Args):
    """List what SAVA can do for this person."""


@agent.hears("help|what can you do|hello|hi", "помощь|справка|что ты умеешь|привет", whole=True)
def hear_help(sentence: Sentence) -> Help:
    return Help()


@agent.tool(Role.KNOWLEDGE, for_model=False)
async def tell_examples(args: Help, call: Call) -> Reply:
    tools = call.site.registry.tools_for((await call.site.state(PEOPLE))[call.actor])
    return _offer(call.t("You can say, for example:", "Можно сказать, например:"), _examples(tools, call.lang))


def not_understood(request: RequestReceived, tools: list[ToolSpec]) -> Reply:
    if is_only(YES, request.text) or is_only(NO, request.text):
        return say(NOTHING_TO_ANSWER(request.lang))
    text = request.text[:200].casefold()
    nearest = sorted(_examples(tools, request.lang), key=lambda example: -fuzz.WRatio(text, example.casefold()))
    return _offer(NOT_UNDERSTOOD(request.lang), nearest[:3])


def _examples(tools: list[ToolSpec], lang: Lang) -> list[str]:
    return [tool.example(lang) for tool in tools if tool.example]


def _offer(lead: str, examples: list[str]) -> Reply:
    return say(lead, *(f"• {words}" for words in examples), offers=tuple(Offer(words=words) for words in examples))
