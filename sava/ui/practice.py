"""Where a person's words go while they practise: to their own room, and never to the machine."""

import base64
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from pydantic import ValidationError

from sava.commands.calls import dispatch
from sava.commands.files import store
from sava.commands.room import require_room
from sava.commands.site import Site
from sava.core.catalogue import Catalogue
from sava.core.config import Facility
from sava.core.events import Fold, Origin, Record
from sava.core.facility import FACILITY, About
from sava.core.notices import NoticeIssued
from sava.core.people import Identity
from sava.core.ports import Conflict
from sava.core.practice import (
    GONE,
    INSIDE,
    MACHINES,
    OUTSIDE,
    PRACTICES,
    Practice,
    PracticeAsked,
    PracticeReplied,
    PracticeStarted,
    Rooms,
    from_room,
    leaving,
    way_back,
)
from sava.core.registry import Registry
from sava.core.reply import File, Focus, Offer, Reply, ToolCall, say
from sava.core.runs import MACHINE
from sava.core.values import Lang, Problem, Text, Trouble, digest
from sava.core.words.sentence import Sentence, World, language_of
from sava.core.words.understand import hear
from sava.ui.asking import PATIENCE_S, Ask, key_reused

LONGEST_RUN_S, GLANCE_S, ALARM_FRESH = 3600, 1, timedelta(minutes=10)
STOP = ToolCall(tool="StopRun")
OVER = Problem(
    code=GONE,
    en="The practice's twin has stopped, so nothing was done.",
    ru="Двойник тренировки остановлен, поэтому ничего не сделано.",
)
STALE = Problem(
    code=GONE,
    en="That belongs to a practice that is over or not yours, so nothing was done.",
    ru="Это относится к уже законченной или чужой тренировке, поэтому ничего не сделано.",
)


@dataclass
class _Lately:
    langs: dict[str, Lang] = field(default_factory=dict)
    offers: dict[str, tuple[Offer, ...]] = field(default_factory=dict)  # of each person's last reply in a practice
    notices: list[Record[NoticeIssued]] = field(default_factory=list)  # of this installation itself
    proposals: list[str] = field(default_factory=list)  # made in practices


def _evolve(lately: _Lately, record: Record[Any]) -> _Lately:
    match record.event:
        case PracticeStarted():
            lately.langs.pop(record.actor, None)
        case PracticeReplied(reply=reply):
            lately.langs[record.actor], lately.offers[record.actor] = reply.lang, reply.offers
            if reply.proposal:
                lately.proposals = [*lately.proposals[-500:], reply.proposal.id]
        case NoticeIssued(replies=replies) if any(reply.machine == "practice" for reply in replies.values()):
            lately.proposals += {reply.proposal.id for reply in replies.values() if reply.proposal}
        case NoticeIssued():
            lately.notices = [*lately.notices[-200:], record]
    return lately


_LATELY: Fold[_Lately] = Fold((PracticeStarted, PracticeReplied, NoticeIssued), _Lately, _evolve, recent=1000)


class Relay:
    def __init__(self, site: Site) -> None:
        self._site = site

    async def of(self, who: Identity) -> Practice | None:
        """A person's scripts and agents go on working with the machine."""
        return None if who.via in ("script", "agent") else (await self._site.state(PRACTICES)).present.get(who.name)

    async def sort(self, who: Identity, ask: Ask) -> tuple[Ask, bool]:
        """The request, and whether it is for the practice. A button goes where it came from."""
        practice, call = None if ask.aside else await self.of(who), ask.call
        if practice and not call:
            offers = (await self._site.state(_LATELY)).offers.get(who.name, ())
            typed = (offer.call for offer in offers if offer.words.casefold() == ask.text.strip().casefold())
            call = next((call for call in typed if call and call.tool != INSIDE), None)  # the room knows its own
        if call and call.tool == OUTSIDE:
            return ask.model_copy(update={"call": _inner(call) or call}), False
        if not practice or not call:
            return ask, bool(practice or (call and call.tool == INSIDE))
        replies = (reply for notice in await self._notices(who) for reply in notice.event.replies.values())
        return ask.model_copy(update={"call": call}), all(o.call != call for reply in replies for o in reply.offers)

    async def made(self, proposal: str) -> bool:
        return proposal in (await self._site.state(_LATELY)).proposals

    async def _lang(self, who: Identity, otherwise: Lang) -> Lang:
        return (await self._site.state(_LATELY)).langs.get(who.name, otherwise)

    async def glance(self, who: Identity) -> dict[str, Any] | None:
        """The practice's title, and while its twin answers, its `board` and `orbit`."""
        if (practice := await self.of(who)) is None:
            return None
        facts = {
            "id": practice.id,
            "title": practice.started.event.title,
            "ended": bool(practice.ended),
            "board": None,
            "orbit": None,
        }
        with suppress(Trouble):
            facts |= await (await self._site.port(Rooms)).call(practice.id, "glance", GLANCE_S)
        return facts

    async def board(self, who: Identity) -> dict[str, Any] | None:
        return (await self.glance(who) or {}).get("board")

    async def stop_for(self, who: Identity, run: str) -> ToolCall | None:
        """What stops this run, if it is the one in the person's practice."""
        practice, board = await self.of(who), await self.board(who)
        if practice and board and board["run"] and board["run"]["id"] == run:
            return ToolCall(tool=INSIDE, args={"id": practice.id, "call": STOP.model_dump()})
        return None

    async def ask(self, who: Identity, ask: Ask, lang: Lang) -> Reply:
        site, lang = self._site, language_of(ask.text, ask.lang or await self._lang(who, lang))

        async def answer(turn: str, origin: Origin) -> Reply:
            practice, meant = await self.of(who), ask.call
            if meant and meant.tool == INSIDE:
                if practice is None or practice.id != meant.args.get("id"):
                    return _refusal(STALE, lang)
                meant = _inner(meant)
            heard = meant or self._for_trainer(ask.text, lang)
            if heard and (tool := site.registry.tools.get(heard.tool)) and tool.agent == "trainer":
                facts = {"turn": turn, "lang": lang, "chosen_by": "person" if meant else "rules"}
                return await dispatch(site, heard, origin, id=f"{turn}-1", **facts)
            passed = ask.model_dump(mode="json") | {"call": meant and meant.model_dump(), "lang": lang, "key": turn}
            reply = await self._through(who, practice, lang, "ask", PATIENCE_S + LONGEST_RUN_S, ask=passed)
            unheard = reply.problem and not reply.calls  # the room is gone or silent
            calls = [meant or self._heard(ask.text, lang, site.registry)] if unheard else reply.calls
            return await self._beside_real_run(reply) if STOP in calls else reply

        return await self._recorded(who, ask.model_copy(update={"lang": lang}), answer)

    async def consent(self, who: Identity, verb: str, proposal: str, lang: Lang, **args: Any) -> Reply:
        lang = await self._lang(who, lang)

        async def answer(turn: str, origin: Origin) -> Reply:
            practice = await self.of(who)
            reply = await self._through(who, practice, lang, verb, LONGEST_RUN_S, proposal=proposal, **args)
            return reply.model_copy(update={"data": {"run": proposal, "outcome": "refused"} | reply.data})

        words = Text(en="Confirm", ru="Подтвердить") if verb == "confirm" else Text(en="Reject", ru="Отклонить")
        return await self._recorded(who, Ask(text=f"{words(lang)} {proposal[:64]}", lang=lang), answer)

    def _for_trainer(self, text: str, lang: Lang) -> ToolCall | None:
        """The trainer's words must be understood even when the room has died."""
        everyone = self._site.registry
        call = self._heard(text, lang, Registry([everyone.agents["trainer"]]))
        # A topic is any words, so another rule may account for them better.
        return self._heard(text, lang, everyone) if call and "scenario" in call.args else call

    def _heard(self, text: str, lang: Lang, registry: Registry) -> ToolCall | None:
        heard = hear(Sentence.of(text, lang, World(_NO_CHANNELS, _ANYWHERE, Focus(), self._site.now())), registry)
        return heard.calls[0].call() if heard and len(heard.calls) == 1 and not heard.ignored else None

    async def _through(
        self, who: Identity, practice: Practice | None, lang: Lang, verb: str, timeout_s: float, **args: Any
    ) -> Reply:
        if practice is None:
            return _refusal(STALE, lang)
        rooms, problem = await self._site.port(Rooms), OVER
        try:
            if not practice.ended:
                reply = Reply.model_validate(await rooms.call(practice.id, verb, timeout_s, **args))
                for file in (block for block in reply.blocks if isinstance(block, File)):
                    if content := await rooms.call(practice.id, "file", PATIENCE_S, sha256=file.sha256):
                        await store(self._site, base64.b64decode(content), who.name)
                return from_room(reply, practice.id)
        except Trouble as trouble:
            if trouble.problem.code != GONE:
                return _refusal(trouble.problem, lang)
        again = Offer(words=Text(en="Practise again", ru="Тренироваться снова")(lang), call=_again(practice))
        back = way_back(self._site.machine)(lang)
        return say(problem(lang), back, problem=problem, lang=lang, offers=(leaving(lang), again))

    async def _recorded(self, who: Identity, ask: Ask, answer: Callable[[str, Origin], Awaitable[Reply]]) -> Reply:
        site, lang = self._site, ask.lang or "en"
        await require_room(site)
        turn = digest(who.name, ask.key)[:32] if ask.key else os.urandom(12).hex()
        facts = {"turn": turn, "via": who.via, "text": ask.text or (ask.call.tool if ask.call else "")}
        asked = PracticeAsked.model_validate(ask.model_dump(include={"lang", "new", "voice", "files"}) | facts)
        record = await site.once(asked, Origin(who.name, turn))
        if record.event.text != asked.text:
            raise key_reused()
        last = record if record.event is asked else await site.log.last(asked.subject)
        if last and isinstance(last.event, PracticeReplied):
            return last.event.reply
        reply = await answer(turn, record.sequel())
        blocks = (*reply.blocks, *await self._real_alarm(who, lang))
        reply = reply.model_copy(update={"machine": "practice", "lang": lang, "blocks": blocks})
        with suppress(Conflict):
            replied = await site.log.append(PracticeReplied(turn=turn, reply=reply), record.sequel(), after=record.seq)
            await site.log.reach(replied.seq)
        return reply

    async def _notices(self, who: Identity) -> list[Record[NoticeIssued]]:
        return [notice for notice in (await self._site.state(_LATELY)).notices if who.name in notice.event.to]

    async def _real_alarm(self, who: Identity, lang: Lang) -> list[str]:
        """Someone who has just been alarmed may well take the practice for the machine."""
        site = self._site
        urgent = [n.at for n in await self._notices(who) if n.event.urgent and site.now() - n.at < ALARM_FRESH]
        if not urgent or not await self.of(who):
            return []
        at = (await site.state(FACILITY))[About].clock(urgent[-1], "%H:%M")
        warning = Text(
            en=f"⚠ The urgent notice of {at} is not part of the practice, and what you say here does not act on it.",
            ru=f"⚠ Срочное уведомление в {at} — не учебное, и сказанное здесь на него не действует.",
        )
        return [f"{warning(lang)} {way_back(site.machine)(lang)}"]

    async def _beside_real_run(self, reply: Reply) -> Reply:
        """A Stop in a practice must not end a colleague's run, nor let anyone think that it did."""
        if (run := (await self._site.state(MACHINE)).running) is None:
            return reply
        where, purpose, lang = MACHINES[self._site.machine], run.started.event.purpose, reply.lang
        warning = Text(
            en=f"⚠ A run on {where.en} goes on, and was NOT stopped: {purpose.en}.",
            ru=f"⚠ Вне тренировки ({where.ru}) идёт запуск, он НЕ остановлен: {purpose.ru}.",
        )
        words = Text(en=f"Stop the run on {where.en}", ru=f"Остановить запуск: {where.ru}")
        stop = Offer(words=words(lang), call=ToolCall(tool=OUTSIDE, args={"call": STOP.model_dump()}))
        return reply.model_copy(update={"blocks": (*reply.blocks, warning(lang)), "offers": (stop, *reply.offers)})


_NO_CHANNELS, _ANYWHERE = Catalogue(), Facility()


def _inner(call: ToolCall) -> ToolCall | None:
    with suppress(ValidationError):
        return ToolCall.model_validate(call.args.get("call"))
    return None


def _again(practice: Practice) -> ToolCall:
    return ToolCall(tool="Train", args={"scenario": practice.started.event.scenario})


def _refusal(problem: Problem, lang: Lang) -> Reply:
    return say(problem(lang), problem=problem, lang=lang)
