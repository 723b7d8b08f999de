"""Saying what SAVA can do."""

from collections.abc import Sequence

from sava.commands.calls import Call
from sava.core.people import PEOPLE, Role
from sava.core.registry import Args, ToolSpec
from sava.core.reply import Offer, Reply, merge, say
from sava.core.schemas import nearest_first
from sava.core.talk import Exchange
from sava.core.turns import RequestReceived
from sava.core.values import Lang, Text
from sava.core.words.manner import NO, YES, is_only
from sava.core.words.sentence import Phrases, Sentence
from sava.services.agents.router import agent

NOTHING_TO_ANSWER = Text(
    en="No proposal is waiting for that answer. It counts only when typed straight after the proposal.",
    ru="Сейчас нет предложения, ждущего ответа. Ответ действует, только если набран сразу после предложения.",
)
NOT_CONFIRMED = Text(
    en="That does not confirm proposal {}, and nothing was written. Use its button or `sava confirm`, or ask again.",
    ru="Это не подтверждает предложение {}, ничего не записано. Нажмите его кнопку или повторите запрос.",
)
NOT_UNDERSTOOD = Text(
    en="I did not understand that, and did nothing. The nearest things that I can do:",
    ru="Не удалось понять запрос, ничего не сделано. Ближайшее, что я умею:",
)
LOOKING = Text(en="Look at the machine", ru="Посмотреть на машину")
CHANGING = Text(en="Change it, once you confirm", ru="Изменить её, после подтверждения")
TROUBLE = Text(en="Alarms and incidents", ru="Тревоги и инциденты")
OTHER = Text(en="More", ru="Ещё")
TOPICS = {  # by agent, in the order that they are shown
    **dict.fromkeys(("controller", "historian", "router"), LOOKING),
    "": CHANGING,
    "secretary": Text(en="Logbook and shift", ru="Журнал и смена"),
    "consultant": Text(en="Documents", ru="Документы"),
    **dict.fromkeys(("watchdog", "detector", "analyst"), TROUBLE),
    "researcher": Text(en="Analyses and reports", ru="Анализ и отчёты"),
}
AROUND = Phrases("/|you|there|list|show|what|are|делать|список|какие|есть|покажи")
THANKS = Phrases("thanks|thank you|ok|okay|great|ok thanks|got it|спасибо|благодарю|ок|хорошо|понятно|отлично")


class Help(Args):
    """List what SAVA can do for this person."""


@agent.hears(
    "help|what can you do|what do you do|what can i ask|what can i say|who are you|commands|hello|hi|hey|good morning",
    "помощь|помоги|справка|что ты умеешь|что умеешь|что ты можешь|кто ты|команды|привет|здравствуйте|добрый день",
    whole=True,
)
def hear_help(sentence: Sentence) -> Help:
    sentence.take_all(AROUND)
    return Help()


@agent.tool(Role.KNOWLEDGE, for_model=False)
async def tell_examples(args: Help, call: Call) -> Reply:
    tools = call.site.registry.tools_for((await call.site.state(PEOPLE))[call.actor])
    by_topic: dict[Text, list[ToolSpec]] = {topic: [] for topic in (*TOPICS.values(), OTHER)}
    for tool in tools:
        by_topic[CHANGING if tool.writes else TOPICS.get(tool.agent, OTHER)].append(tool)
    lead = say(call.t("You can say, for example:", "Можно сказать, например:"))
    topics = ((topic(call.lang), _examples(own, call.lang)) for topic, own in by_topic.items())
    return merge([lead, *(_offer(f"{title}:", examples) for title, examples in topics if examples)])


def not_understood(request: RequestReceived, tools: list[ToolSpec], earlier: Sequence[Exchange]) -> Reply:
    before = earlier[-1].reply if earlier else None
    if before and before.proposal and is_only(THANKS, request.text):
        return say(NOT_CONFIRMED(request.lang).format(before.proposal.id))
    if is_only(THANKS, request.text) or (before and before.question and is_only(NO, request.text)):
        return say(Text(en="All right.", ru="Хорошо.")(request.lang))
    if is_only(YES, request.text) or is_only(NO, request.text):
        return say(NOTHING_TO_ANSWER(request.lang))
    return _offer(NOT_UNDERSTOOD(request.lang), _examples(nearest_first(tools, request.text), request.lang)[:3])


def _examples(tools: list[ToolSpec], lang: Lang) -> list[str]:
    return [tool.example(lang) for tool in tools if tool.example]


def _offer(lead: str, examples: list[str]) -> Reply:
    return say(lead, *(f"• {words}" for words in examples), offers=tuple(Offer(words=words) for words in examples))
