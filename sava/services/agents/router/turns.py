"""Answering one request: by the rules if they account for all of it, and otherwise with the model, if there is one."""

from contextlib import suppress
from itertools import count

from sava.commands.calls import dispatch
from sava.commands.model import has_model, word
from sava.commands.site import Site
from sava.core.catalogue import CATALOGUE
from sava.core.events import Record
from sava.core.facility import FACILITY
from sava.core.model import Image
from sava.core.notices import NoticeIssued
from sava.core.people import PEOPLE, RequestRefused, Role
from sava.core.ports import Blobs, Conflict
from sava.core.practice import PRACTICES
from sava.core.reply import Reply, ToolCall, merge, say
from sava.core.snapshots import SNAPSHOTS
from sava.core.talk import TALKS, Talk
from sava.core.turns import ReplyComposed, RequestReceived
from sava.core.values import LANGS, Failed, Refused, Text, Trouble, Unclear
from sava.core.words.answers import Choice, hear_in_turn
from sava.core.words.manner import NO, YES, is_only
from sava.core.words.sentence import Sentence, World
from sava.services.agents.router import agent
from sava.services.agents.router.help import THANKS, not_understood
from sava.services.agents.router.model_routing import ModelRouting

LOOK = "You help an accelerator's operator. Say briefly what the picture shows, or answer the question about it."
BY_AGENT = Text(en="An outside agent with your token proposes:", ru="Внешний агент с вашим токеном предлагает:")
SEEN = Text(en="The language model's view of the picture, unchecked:", ru="Что видит языковая модель (не проверено):")


@agent.on(RequestReceived)
async def answer(site: Site, record: Record[RequestReceived]) -> None:
    request, turn = record.event, Turn(site, record)
    try:
        replies = [await turn.call(request.call, "person")] if request.call else await turn.understand()
    except Trouble as trouble:
        if trouble.problem.code == "log_unreachable":
            raise
        words, offers = trouble.problem(request.lang), trouble.offers if isinstance(trouble, Choice) else ()
        asks = isinstance(trouble, Unclear)
        replies = [say(words, question=words, offers=offers) if asks else say(words, problem=trouble.problem)]
    machine = "practice" if any(reply.machine == "practice" for reply in replies) else site.machine
    reply: Reply = merge(replies, lang=request.lang, machine=machine)
    if request.via == "agent" and request.aside and reply.proposal:  # its person has to see it somewhere
        replies_by_lang = {lang: reply.model_copy(update={"blocks": (BY_AGENT(lang), *reply.blocks)}) for lang in LANGS}
        await site.once(NoticeIssued(id=request.turn, to=(record.actor,), replies=replies_by_lang), record.sequel())
    with suppress(Conflict):  # it was answered before a restart
        await site.log.append(ReplyComposed(turn=request.turn, reply=reply), record.sequel(), after=record.seq)


class Turn:
    def __init__(self, site: Site, record: Record[RequestReceived]) -> None:
        self._site, self._record, self._request, self._numbers = site, record, record.event, count(1)

    async def call(self, call: ToolCall, chosen_by: str = "model") -> Reply:
        """Calls are numbered after the turn, so that a turn picked up after a restart repeats nothing."""
        request = self._request
        # The gateway sends a trainee's words to their practice, but these may have been said just as it began.
        spoken = chosen_by != "person" and not request.aside and request.via not in ("script", "agent")
        if spoken and call.tool != "Train" and self._record.actor in (await self._site.state(PRACTICES)).present:
            en, ru = "Your practice began meanwhile: say that again.", "Тем временем началась тренировка: повторите."
            raise Refused("in_practice", en=en, ru=ru)
        if request.via == "agent":
            if not self._site.registry.tool(call.tool).for_model:
                en, ru = f"Only a person can use {call.tool}.", f"{call.tool} доступен только человеку."
                refusal = Refused("not_a_person", en=en, ru=ru)
                refused = RequestRefused(id=request.turn, action=call.tool, problem=refusal.problem)
                await self._site.once(refused, self._record.sequel())
                raise refusal
            chosen_by = "outside agent"
        facts = {"turn": request.turn, "lang": request.lang, "files": request.files, "chosen_by": chosen_by}
        id = f"{request.turn}-{next(self._numbers)}"
        return await dispatch(self._site, call, self._record.sequel(), id=id, **facts)

    async def understand(self) -> list[Reply]:
        site, record, request = self._site, self._record, self._request
        talk = (await site.state(TALKS)).get(record.actor) or Talk()
        turns = [exchange.request.turn for exchange in talk.exchanges]
        earlier = talk.exchanges[: turns.index(request.turn)] if request.turn in turns else ()
        snapshots = tuple(saved.event.name for saved in await site.state(SNAPSHOTS))
        world = World(await site.state(CATALOGUE), await site.state(FACILITY), talk.focus, record.at, snapshots)
        sentence = Sentence.of(request.text, request.lang, world)
        heard = hear_in_turn(sentence, earlier, site.registry)
        role, lost = (await site.state(PEOPLE)).get(record.actor, Role.KNOWLEDGE), []
        if (
            (not heard or heard.ignored)
            and has_model(site)
            and not any(is_only(w, request.text) for w in (YES, NO, THANKS))
        ):
            if seen := await self._look():
                return [say(SEEN(request.lang), seen)]
            routing = ModelRouting(site, sentence, self.call)
            try:
                if sentence.tokens:
                    await routing.run(record.sequel(), role, earlier)
            except Failed as failure:
                if not failure.problem.code.startswith("model_"):
                    raise
                lost = [say(_lost(failure, partly=bool(routing.replies))(request.lang))]
            if routing.replies:
                return routing.replies + lost
        if not heard:
            return [not_understood(request, site.registry.tools_for(role), earlier), *lost]
        if heard.question:
            raise heard.question
        if len(heard.calls) > 1 and any(args.call().tool == "Train" for args in heard.calls):
            en, ru = "Start the practice first, and then say the rest.", "Сначала начните тренировку, потом остальное."
            raise Refused("alone", en=en, ru=ru)
        replies = [await self.call(args.call(), "rules") for args in heard.calls]
        if not heard.quoted and (ignored := " ".join(heard.ignored[:10])):
            replies.append(say(Text(en=f"Not understood: {ignored}.", ru=f"Не понято: {ignored}.")(request.lang)))
        return replies + lost

    async def _look(self) -> str | None:
        """A picture may show a document, so the model that sees it has no tools."""
        request = self._request
        picture = next((file for file in request.files if file.media_type.startswith("image/")), None)
        if not picture or not has_model(self._site, vision=True):
            return None
        if not (content := await (await self._site.port(Blobs)).get(picture.sha256)):
            return None
        asked = request.text or Text(en="What is this?", ru="Что на снимке?")(request.lang)
        image = Image(picture.media_type, content)
        return await word(self._site, self._record.sequel(), "picture", LOOK, asked, image=image)


def _lost(failure: Failed, *, partly: bool) -> Text:
    cause = failure.problem
    if partly:
        return Text(
            en=f"This may be only a part of the answer. The language model stopped: {cause.en}.",
            ru=f"Возможно, это лишь часть ответа. Языковая модель остановилась: {cause.ru}.",
        )
    return Text(
        en=f"Only the built-in rules were used. The language model could not help: {cause.en}.",
        ru=f"Работали только встроенные правила. Языковая модель не помогла: {cause.ru}.",
    )
