"""What the log says to each person: one conversation, whichever interface its turns came through."""

from datetime import datetime
from typing import Any, Literal

from sava.core.envelope import ConsentEvent, EnvelopeConfirmed
from sava.core.events import Record
from sava.core.notices import NoticeIssued
from sava.core.people import RequestRefused, Via
from sava.core.practice import PracticeAsked, PracticeReplied
from sava.core.reply import File, Reply, say
from sava.core.runs import RunEnded
from sava.core.turns import ReplyComposed, RequestReceived
from sava.core.values import Lang, Value

SPOKEN = (
    RequestReceived,
    ReplyComposed,
    ConsentEvent,
    RunEnded,
    RequestRefused,
    NoticeIssued,
    PracticeAsked,
    PracticeReplied,
)


class Answer(Value):
    proposal: str
    state: Literal["confirmed", "waiting", "rejected"]  # waiting: for a second operator
    by: str


class Message(Value):
    seq: int
    at: datetime
    kind: Literal["request", "reply", "notice"]
    turn: str = ""  # joins a request and its reply
    # Of a request.
    text: str = ""
    via: Via | None = None
    new: bool = False
    voice: bool = False
    practice: bool = False
    files: tuple[File, ...] = ()
    answer: Answer | None = None
    # Of the others: one reply, or the same in both languages.
    reply: Reply | None = None
    replies: dict[Lang, Reply] | None = None
    thread: str = ""  # a later message of the same thread replaces this one
    urgent: bool = False


def answer_of(record: Record[ConsentEvent]) -> Answer:
    event = record.event
    if isinstance(event, EnvelopeConfirmed):
        return Answer(proposal=event.id, state="confirmed" if event.complete else "waiting", by=record.actor)
    return Answer(proposal=event.id, state="rejected", by=record.actor)


def message_of(record: Record[Any], asides: list[str]) -> tuple[set[str], Message] | None:
    """Who gets what. `asides` carries, from one call to the next, the turns that are no part of a conversation."""
    event, to = record.event, {record.actor}
    facts: dict[str, Any]
    match event:
        case RequestReceived(aside=True):
            asides[:] = *asides[-999:], event.turn
            return None
        case ReplyComposed() if event.turn in asides:
            asides.remove(event.turn)
            return None
        case RequestReceived():
            facts = {"kind": "request", "turn": event.turn, "via": event.via, "new": event.new, "voice": event.voice}
            facts |= {"text": event.text or (event.call.tool if event.call else ""), "files": event.files}
        case PracticeAsked():
            facts = {"kind": "request", "practice": True} | event.model_dump(exclude={"lang"})
        case ReplyComposed() | PracticeReplied():
            facts = {"kind": "reply", "turn": event.turn, "reply": event.reply}
        case ConsentEvent():
            facts = {"kind": "request", "text": event.words, "via": event.via, "answer": answer_of(record)}
        case RunEnded():
            to, facts = to | set(event.confirmed_by), {"kind": "reply", "reply": event.reply}
        case RequestRefused(action="confirm" | "reject", problem=problem):
            en, ru = say(problem.en, problem=problem), say(problem.ru, problem=problem, lang="ru")
            facts = {"kind": "reply", "replies": {"en": en, "ru": ru}}
        case NoticeIssued():
            to = set(event.to)
            facts = {"kind": "notice", "replies": event.replies, "thread": event.thread, "urgent": event.urgent}
        case _:
            return None
    return to, Message(seq=record.seq, at=record.at, **facts)
