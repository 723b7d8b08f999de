"""The one door behind every interface: roles, requests and consent."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Literal

from sava.commands.consent import answer, ending, load_proposal
from sava.commands.room import require_room
from sava.commands.site import Site
from sava.core.envelope import (
    CONSENT_FRESH,
    Consents,
    EnvelopeConfirmed,
    EnvelopeProposed,
    EnvelopeRejected,
    KeyClaimed,
    decide_confirm,
    require_digest,
    require_open,
)
from sava.core.events import Origin, Record
from sava.core.people import PEOPLE, Identity, RequestRefused, Role, require_role
from sava.core.ports import Signals
from sava.core.practice import LEAVE, MACHINES
from sava.core.reply import Reply, say
from sava.core.runs import MACHINE, RunEnded, RunProgress
from sava.core.talk import TALKS, Talk
from sava.core.telegram import TELEGRAM, require_may_confirm
from sava.core.turns import ReplyComposed, RequestReceived
from sava.core.values import Failed, Lang, Refused, Text, digest
from sava.core.words.sentence import language_of
from sava.core.words.understand import NO, YES, is_only
from sava.ui.asking import PATIENCE_S, Ask, Key, key_reused
from sava.ui.practice import Relay

__all__ = ["Ask", "Gateway", "Key"]

REJECTED = Text(en="Rejected; nothing was written.", ru="Отклонено, ничего не записано.")


class Gateway:
    def __init__(self, site: Site) -> None:
        self.site, self.practice = site, Relay(site)
        self.progress: RunProgress | None = None  # the latest that was heard

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Gateway"]:
        def hear(body: bytes) -> None:
            self.progress = RunProgress.model_validate_json(body)

        async with (await self.site.port(Signals)).receive("progress", hear):
            yield self

    @asynccontextmanager
    async def acting(self, who: Identity, role: Role, action: str) -> AsyncIterator[Origin]:
        """Check the role, and record any refusal inside the block."""
        try:
            require_role(await self.site.state(PEOPLE), who.name, role)
            if role == Role.ADMIN and who.via == "agent":
                raise Refused("role", en="An outside agent can't administer.", ru="Внешний агент не администрирует.")
            yield Origin(who.name)
        except Refused as refusal:
            refused = RequestRefused(id=os.urandom(12).hex(), action=action, problem=refusal.problem)
            await self.site.log.append(refused, Origin(who.name))
            raise

    async def talk(self, who: Identity) -> Talk:
        return (await self.site.state(TALKS)).get(who.name) or Talk()

    async def ask(self, who: Identity, ask: Ask) -> Reply:
        ask, for_practice = await self.practice.sort(who, ask)
        if for_practice:
            async with self.acting(who, Role.KNOWLEDGE, "ask"):
                return await self.practice.ask(who, ask, (await self.talk(who)).lang)
        talk = Talk() if ask.new else await self.talk(who)
        standing = None if ask.call or ask.aside else talk.standing
        lang = language_of(ask.text, ask.lang or talk.lang)
        # Only what a person typed, straight after the proposal, answers it.
        typed = not ask.voice and who.via != "agent"
        if typed and (is_only(YES, ask.text) or is_only(NO, ask.text)):
            claim = await self.site.log.last(f"key.{digest(who.name, ask.key)}") if ask.key else None
            if claim and isinstance(claim.event, KeyClaimed) and is_only(YES, ask.text):
                return await self.confirm(who, claim.event.proposal, key=ask.key)
            if standing and (proposal := standing.proposal):
                if is_only(YES, ask.text):
                    return await self.confirm(who, proposal.id, words=ask.text, key=ask.key)
                return await self.reject(who, proposal.id, words=ask.text)
        offers = standing.offers if standing else ()
        offered = next((offer.call for offer in offers if offer.words.casefold() == ask.text.strip().casefold()), None)
        turn = digest(who.name, ask.key)[:32] if ask.key else os.urandom(12).hex()
        facts = {"text": ask.text, "new": ask.new, "aside": ask.aside, "voice": ask.voice, "files": ask.files}
        request = RequestReceived.model_validate(
            facts | {"turn": turn, "lang": lang, "via": who.via, "call": ask.call or offered}
        )
        async with self.acting(who, Role.KNOWLEDGE, "ask") as origin:
            return await self._turn(request, ask, origin)

    async def _turn(self, request: RequestReceived, ask: Ask, origin: Origin) -> Reply:
        await require_room(self.site)
        with self.site.expect(lambda event: isinstance(event, ReplyComposed) and event.turn == request.turn) as replied:
            first = (await self.site.once(request, origin._replace(correlation=request.turn))).event
            if first is not request:
                if (first.text, first.files) != (ask.text, ask.files) or ask.call not in (None, first.call):
                    raise key_reused()
                last = await self.site.log.last(request.subject)
                if last and isinstance(last.event, ReplyComposed):
                    return last.event.reply
            with suppress(TimeoutError):
                async with asyncio.timeout(PATIENCE_S):
                    reply: Reply = (await replied).event.reply
                    return reply
        raise Failed(
            "no_reply",
            en="The request is recorded, but the router has not answered yet.",
            ru="Запрос записан, но маршрутизатор пока не ответил.",
        )

    async def confirm(
        self, who: Identity, id: str, *, seen: str | None = None, words: str = "", key: str | None = None
    ) -> Reply:
        """Consent, and wait for the run. `seen` is the digest of the text that was shown; `data.outcome` tells."""
        if await self.practice.made(id):
            return await self.in_practice(who, "confirm", id, seen=seen)
        site, lang = self.site, (await self.talk(who)).lang
        with site.expect(lambda event: isinstance(event, RunEnded) and event.run == id) as ended:
            try:
                async with self.acting(who, Role.OPERATOR, "confirm"):
                    proposed = await load_proposal(site, id)
                    envelope, people = proposed.event.envelope, await site.state(PEOPLE)
                    lang = envelope.lang
                    if await self.practice.of(who):
                        raise _not_practice(id, MACHINES[site.machine])
                    require_may_confirm(await site.state(TELEGRAM), who, envelope.machine)
                    if seen is not None:
                        require_digest(envelope, seen)
                    claim = digest(who.name, key) if key else ""
                    if claim:
                        first = await site.once(KeyClaimed(key=claim, proposal=id), proposed.sequel(who.name))
                        if first.event.proposal != id:
                            raise key_reused()

                    def decide(consents: Consents) -> EnvelopeConfirmed:
                        return decide_confirm(envelope, consents, people, who, site.now(), words=words, key=claim)

                    consent = await answer(site, proposed, who.name, decide, key=claim)
                    if claim and (past := await ending(site, proposed)):
                        return past.reply
            except Refused as refusal:
                return self._outcome(id, "refused", refusal.problem, lang, problem=refusal.problem)
            if isinstance(consent.event, EnvelopeConfirmed) and not consent.event.complete:
                waits = Text(
                    en=f"Your consent is recorded; nothing is written until another operator confirms {id}.",
                    ru=f"Согласие записано; запись начнётся, когда {id} подтвердит второй оператор.",
                )
                return self._outcome(id, "refused", waits, lang)
            return await self._wait_for_run(proposed, ended)

    async def _wait_for_run(self, proposed: Record[EnvelopeProposed], ended: asyncio.Future[Record[Any]]) -> Reply:
        envelope = proposed.event.envelope
        while not (await asyncio.wait([ended], timeout=CONSENT_FRESH.total_seconds() + 5))[0]:
            running = (await self.site.state(MACHINE)).running
            if running is None or running.id != envelope.id or self.site.now() > envelope.expires_at:
                silent = Text(
                    en="The controller is not answering; `sava shift` will show what became of the run.",
                    ru="Контроллер не отвечает; чем кончился запуск, покажет `sava shift`.",
                )
                return self._outcome(envelope.id, "unknown", silent, envelope.lang)
        reply: Reply = ended.result().event.reply
        return reply

    async def reject(self, who: Identity, id: str, *, words: str = "") -> Reply:
        def decide(consents: Consents) -> EnvelopeRejected:
            require_open(consents)
            return EnvelopeRejected(id=id, via=who.via, words=words)

        if await self.practice.made(id):
            return await self.in_practice(who, "reject", id)
        lang = (await self.talk(who)).lang
        try:
            async with self.acting(who, Role.OPERATOR, "reject"):
                await answer(self.site, await load_proposal(self.site, id), who.name, decide)
        except Refused as refusal:
            return self._outcome(id, "refused", refusal.problem, lang, problem=refusal.problem)
        return self._outcome(id, "refused", REJECTED, lang)

    async def in_practice(self, who: Identity, verb: Literal["confirm", "reject"], id: str, **args: Any) -> Reply:
        """Answer a proposal of the person's own practice. It takes no role, since it can't reach the machine."""
        async with self.acting(who, Role.KNOWLEDGE, "practise"):
            return await self.practice.consent(who, verb, id, (await self.talk(who)).lang, **args)

    def _outcome(self, run: str, outcome: str, words: Text, lang: Lang, **fields: Any) -> Reply:
        return say(words(lang), data={"run": run, "outcome": outcome}, lang=lang, machine=self.site.machine, **fields)


def _not_practice(id: str, where: Text) -> Refused:
    return Refused(
        "in_practice",
        en=f"Proposal {id} is for {where.en}, and you are in a practice. Say “{LEAVE.en}” first.",
        ru=f"Предложение {id} не учебное ({where.ru}), а вы на тренировке. Сначала скажите «{LEAVE.ru}».",
    )
