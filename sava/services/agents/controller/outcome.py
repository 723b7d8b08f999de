"""What became of a proposal, for whoever made it and was not the one to answer it."""

from pydantic import Field

from sava.commands.calls import Call
from sava.commands.consent import ending, load_proposal
from sava.core.envelope import EnvelopeRejected
from sava.core.people import Role
from sava.core.registry import Args
from sava.core.reply import Reply, say
from sava.services.agents.controller import agent


class ProposalOutcome(Args):
    """Whether a proposal was confirmed, by whom, and how its run ended."""

    id: str = Field(max_length=64)


@agent.tool(Role.OBSERVER)
async def proposal_outcome(args: ProposalOutcome, call: Call) -> Reply:
    site, proposed = call.site, await load_proposal(call.site, args.id)
    consents = await site.history(f"consent.{args.id}")
    last, names = consents[-1] if consents else None, ", ".join(consent.actor for consent in consents)
    data = {"run": args.id, "answered_by": [consent.actor for consent in consents]}
    if last and isinstance(last.event, EnvelopeRejected):
        outcome, words = "rejected", call.t(f"Rejected by {last.actor}.", f"Отклонено ({last.actor}).")
    elif last and last.event.complete:
        outcome, words = "running", call.t(f"Confirmed by {names}.", f"Подтверждено ({names}).")
        if ended := await ending(site, proposed):
            return say(words, *ended.reply.blocks, data=ended.reply.data | data)
        words += call.t(" The run has not ended yet.", " Запуск ещё не закончен.")
    elif site.now() >= proposed.event.envelope.expires_at:
        outcome, words = "expired", call.t("It expired unconfirmed.", "Срок истёк, подтверждения не было.")
    else:
        outcome, words = "waiting", call.t("It is waiting for consent.", "Ожидает подтверждения.")
    return say(words, data=data | {"outcome": outcome})
