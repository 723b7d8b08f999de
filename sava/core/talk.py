"""Each person's one conversation, as far as the next request can refer to it."""

from dataclasses import dataclass, replace

from sava.core.envelope import ConsentEvent
from sava.core.events import Event, Fold, Record
from sava.core.notices import NoticeIssued
from sava.core.practice import PracticeLeft, PracticeStarted
from sava.core.reply import Focus, Reply
from sava.core.runs import RunEnded
from sava.core.turns import ReplyComposed, RequestReceived
from sava.core.values import Lang

REMEMBERED = 8


@dataclass(frozen=True)
class Exchange:
    request: RequestReceived
    reply: Reply | None = None


@dataclass(frozen=True)
class Talk:
    exchanges: tuple[Exchange, ...] = ()
    focus: Focus = Focus()  # noqa: RUF009
    # The reply that the person saw last, if nothing has been said since. Only its proposal can take a typed "yes".
    standing: Reply | None = None
    last_run: str | None = None

    @property
    def lang(self) -> Lang:
        return self.exchanges[-1].request.lang if self.exchanges else "en"


def _evolve(talks: dict[str, Talk], record: Record[Event]) -> dict[str, Talk]:
    event, talk = record.event, talks.get(record.actor) or Talk()
    if isinstance(event, NoticeIssued):
        # A "yes" typed under a notice's proposal must not confirm the person's own earlier one.
        if any(reply.proposal for reply in event.replies.values()):
            talks |= {name: replace(talks[name], standing=None) for name in event.to if name in talks}
        return talks
    match event:
        case RequestReceived(aside=False):
            talk = Talk() if event.new else talk
            talk = replace(talk, exchanges=(*talk.exchanges[-REMEMBERED:], Exchange(event)), standing=None)
        case ReplyComposed(turn=turn, reply=reply) if talk.exchanges and talk.exchanges[-1].request.turn == turn:
            focus = Focus(call=reply.calls[-1], pvs=reply.pvs) if reply.calls and reply.pvs else talk.focus
            answered = Exchange(talk.exchanges[-1].request, reply)
            # What an outside agent proposed must never catch a "yes" that was meant for something else.
            standing = None if answered.request.via == "agent" else reply
            talk = replace(talk, exchanges=(*talk.exchanges[:-1], answered), focus=focus, standing=standing)
        case ConsentEvent() | PracticeStarted() | PracticeLeft():
            talk = replace(talk, standing=None)
        case RunEnded():
            talk = replace(talk, standing=event.reply, last_run=event.run if event.changes else talk.last_run)
    talks[record.actor] = talk
    return talks


TALKS: Fold[dict[str, Talk]] = Fold(
    (RequestReceived, ReplyComposed, ConsentEvent, RunEnded, NoticeIssued, PracticeStarted, PracticeLeft),
    dict,
    _evolve,
    recent=1000,
)
