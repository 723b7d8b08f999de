"""Events as the lines of a story, for an auditor."""

import json
from collections import Counter
from datetime import datetime
from typing import Any

from pydantic import Field

from sava.core.catalogue import ChannelsImported
from sava.core.channels import show
from sava.core.envelope import EnvelopeConfirmed, EnvelopeProposed, EnvelopeRejected, KeyClaimed
from sava.core.events import Record
from sava.core.incidents import IncidentExplained, SignsAdded
from sava.core.notices import NoticeIssued
from sava.core.outcomes import OUTCOMES
from sava.core.outside import ChangedOutside, SetpointsSeen
from sava.core.reply import plain
from sava.core.runs import ReadingsUsed, RunEnded, RunStarted, WriteApplied, WriteIntended
from sava.core.seals import LogSealed
from sava.core.signin import AccessGranted
from sava.core.turns import ReplyComposed, RequestReceived, ToolCalled, ToolSucceeded
from sava.core.values import Lang, Problem, Value

LONGEST_FACTS = 400


class Step(Value):
    seq: int
    at: datetime
    actor: str
    type: str
    correlation: str
    text: str
    by_page: bool = Field(default=False, exclude=True)  # a request that a page made outside the conversation


def step_of(record: Record[Any], lang: Lang) -> Step | None:
    """None for bookkeeping, and for results that the reply repeats."""
    if isinstance(record.event, ToolSucceeded | KeyClaimed | LogSealed):
        return None
    links = {"seq": record.seq, "at": record.at, "actor": record.actor, "correlation": record.correlation}
    by_page = isinstance(record.event, RequestReceived) and record.event.aside and record.event.via == "web"
    return Step.model_validate(links | {"type": record.type, "text": _words(record.event, lang), "by_page": by_page})


def without_page_loads(steps: list[Step]) -> list[Step]:
    """A page loads with a request, one call and a reply. One that caused any other event, even a refusal, stays."""
    sizes = Counter(step.correlation for step in steps)
    answered = {step.correlation for step in steps if step.type == ReplyComposed.__name__}
    called = {step.correlation for step in steps if step.type == ToolCalled.__name__}
    loads = {step.correlation for step in steps if step.by_page and sizes[step.correlation] == 3} & called & answered
    return [step for step in steps if step.correlation not in loads]


def _words(event: Any, lang: Lang) -> str:
    def t(en: str, ru: str) -> str:
        return ru if lang == "ru" else en

    match event:
        case RequestReceived():
            return f"({event.via}) {event.text or (event.call.tool if event.call else '')}"
        case ToolCalled():
            return f"{event.call.tool} {_facts(event.call.args)}"
        case ReplyComposed(reply=reply):
            proposed = [t(f"Proposal {p.id}.", f"Предложение {p.id}.") for p in [reply.proposal] if p]
            return plain((*reply.blocks, *proposed))
        case EnvelopeProposed():
            return event.envelope.text
        case EnvelopeConfirmed():
            how = f"({event.via}{', «' + event.words + '»' if event.words else ''})"
            confirmed = t(f"Confirmed {event.id} {how}; text digest", f"Подтверждено {event.id} {how}; хеш текста")
            return f"{confirmed} {event.digest}"
        case EnvelopeRejected():
            return t(f"Rejected {event.id} ({event.via}).", f"Отклонено {event.id} ({event.via}).")
        case RunStarted():
            return f"{event.run}: {event.purpose(lang)}"
        case WriteIntended():
            return f"caput {event.pv}: {show(event.old, digits=15)} → {show(event.value, event.units, lang, 15)}"
        case WriteApplied() | ReadingsUsed():
            return ", ".join(f"{reading.pv} = {reading.show(lang)}" for reading in event.readings)
        case RunEnded():
            cause = f" {event.problem(lang)}" if event.problem else ""
            return f"{event.run}: {OUTCOMES[event.outcome](lang)}.{cause}"
        case ChangedOutside():
            moves = "; ".join(change.tell(lang) for change in event.changes)
            return t("Changed outside SAVA: ", "Изменено вне SAVA: ") + moves
        case SetpointsSeen():
            return t(
                f"First sight of {len(event.values)} setpoints.", f"Впервые прочитаны уставки: {len(event.values)}."
            )
        case SignsAdded():
            signs = _short("; ".join(f"{sign.pv} {sign.text(lang)}" for sign in event.signs))
            return f"{t('Incident', 'Инцидент')} {event.number}: {signs}"
        case IncidentExplained():
            return f"{t('Incident', 'Инцидент')} {event.number}: {event.summary(lang)}"
        case AccessGranted():
            return f"{event.name}: {event.kind} {event.id} ({event.via}) {event.label}".strip()
        case ChannelsImported():
            return t(f"Channels from {event.source}: {event.count}.", f"Каналов из {event.source}: {event.count}.")
        case NoticeIssued():
            return f"→ {', '.join(event.to)}: {next((r.text for key, r in event.replies.items() if key == lang), '')}"
    if isinstance(problem := getattr(event, "problem", None), Problem):
        return problem(lang)
    return _facts(event.model_dump(mode="json", exclude_defaults=True))


def _facts(facts: dict[str, Any]) -> str:
    return _short(json.dumps(facts, ensure_ascii=False))


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_FACTS else text[:LONGEST_FACTS] + "…"
