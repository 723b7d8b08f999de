"""The envelope: everything that one consent allows, and the consent itself."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from sava.core.events import Event, Record
from sava.core.people import Identity, People, Role, Via, require_role
from sava.core.policy import WriteRule
from sava.core.reply import Block, Proposal, ProposedMove, ToolCall, plain
from sava.core.values import Lang, MachineKind, Refused, Text, Value, digest

# A consent that the controller meets later than this, after an outage, must not move magnets by surprise.
CONSENT_FRESH = timedelta(seconds=30)


class Bound(ProposedMove):
    rule: WriteRule  # as it stood at the proposal; a change of it voids the envelope
    precision: float = 0  # relative, of the channel's type


class Envelope(Value):
    id: str
    machine: MachineKind
    purpose: Text
    subsystem: str
    bounds: tuple[Bound, ...]
    max_writes: int
    expires_at: datetime
    procedure: str
    plan: dict[str, Any]
    disturbs: tuple[str, ...] = ()  # channels that it does not write, yet moves
    restores: str | None = None  # the run that it undoes
    call: ToolCall  # what proposes it afresh
    lang: Lang
    blocks: tuple[Block, ...] = ()

    @cached_property
    def bound_of(self) -> dict[str, Bound]:
        return {bound.pv: bound for bound in self.bounds}

    @property
    def text(self) -> str:
        return plain(self.blocks)

    @property
    def consents_needed(self) -> int:
        return 2 if any(bound.rule.second_consent for bound in self.bounds) else 1

    @property
    def proposal(self) -> Proposal:
        moves = (ProposedMove(**{name: getattr(b, name) for name in ProposedMove.model_fields}) for b in self.bounds)
        return Proposal(
            id=self.id, channels=tuple(moves), blocks=self.blocks, digest=digest(self.text), expires_at=self.expires_at
        )


class EnvelopeProposed(Event):
    aggregate = "envelope.{id}"
    id: str
    envelope: Envelope


class ConsentEvent(Event):
    aggregate = "consent.{id}"
    id: str
    via: Via
    words: str = ""  # what the person typed, if they did not press a button


class EnvelopeConfirmed(ConsentEvent):
    digest: str  # of the exact text that was confirmed
    complete: bool = True  # false while a second person's consent is still needed
    key: str = ""  # the hash of the request's idempotency key


class EnvelopeRejected(ConsentEvent):
    pass


class KeyClaimed(Event):
    """Ties an idempotency key to the one proposal that it may confirm."""

    aggregate = "key.{key}"
    key: str
    proposal: str


Consents = Sequence[Record[ConsentEvent]]


def require_unexpired(envelope: Envelope, now: datetime) -> None:
    if now >= envelope.expires_at:
        raise Refused("expired", en="The proposal has expired.", ru="Срок действия предложения истёк.")


def require_digest(envelope: Envelope, claimed: str) -> None:
    if claimed != digest(envelope.text):
        raise Refused(
            "other_text",
            en="The text that was confirmed is not this proposal's.",
            ru="Подтверждён не тот текст, что в предложении.",
        )


def require_open(consents: Consents) -> None:
    """An answer is final, except a first consent of two."""
    if not consents:
        return
    last = consents[-1]
    if isinstance(last.event, EnvelopeRejected):
        raise Refused(
            "answered",
            en=f"The proposal was already rejected by {last.actor}.",
            ru=f"Предложение уже отклонено ({last.actor}).",
        )
    if isinstance(last.event, EnvelopeConfirmed) and last.event.complete:
        raise Refused(
            "answered",
            en=f"The proposal was already confirmed by {last.actor}; it runs only once.",
            ru=f"Предложение уже подтверждено ({last.actor}); оно выполняется только один раз.",
        )


def decide_confirm(
    envelope: Envelope, consents: Consents, people: People, who: Identity, now: datetime, *, words: str, key: str
) -> EnvelopeConfirmed:
    require_role(people, who.name, Role.OPERATOR)
    if who.via == "agent":
        raise Refused("not_a_person", en="Only a person can confirm.", ru="Подтвердить может только человек.")
    if envelope.machine == "real" and not who.personal and len(people) > 1:
        raise Refused(
            "sign_in",
            en="On a real machine, confirming takes a personal sign-in: use `sava login`.",
            ru="На реальной машине для подтверждения нужен личный вход: `sava login`.",
        )
    require_open(consents)
    require_unexpired(envelope, now)
    if any(consent.actor == who.name for consent in consents):
        raise Refused(
            "same_person",
            en="The second consent must come from another operator.",
            ru="Второе подтверждение должен дать другой оператор.",
        )
    complete = len(consents) + 1 >= envelope.consents_needed
    return EnvelopeConfirmed(
        id=envelope.id, via=who.via, words=words, digest=digest(envelope.text), complete=complete, key=key
    )
