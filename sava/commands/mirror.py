"""A fold of the log, kept current in memory, so that deciding needs neither a replay nor a database."""

from contextlib import ExitStack
from typing import Generic

from sava.core.events import Event, Fold, Record, State, decode
from sava.core.ports import Log


class Mirror(Generic[State]):
    def __init__(self, fold: Fold[State]) -> None:
        self._fold = fold
        self._early: list[Record[Event]] | None = []  # what arrives while the history loads
        self.state = fold.initial()
        self.heads: dict[str, int] = {}  # the last sequence of each subject

    async def follow(self, log: Log, stack: ExitStack) -> None:
        fold, after = self._fold, 0
        subjects = sorted({kind.subjects() for kind in fold.kinds})
        if fold.recent is not None:
            after = max(0, log.position - fold.recent)
        elif fold.anchor and (last := await log.last(subjects[0])):
            anchor = await log.last(fold.anchor(last.event))
            after = anchor.seq if anchor else 0
            await log.reach(last.seq)
        with ExitStack() as listening:
            until = log.position
            listening.enter_context(log.listen(self._take))
            async for batch in log.read(after, until, subjects):
                for stored in batch:
                    self._apply(decode(stored))
            early, self._early = self._early or [], None
            for record in early:
                self._apply(record)
            stack.push(listening.pop_all())

    def _take(self, record: Record[Event]) -> None:
        if self._early is None:
            self._apply(record)
        else:
            self._early.append(record)

    def _apply(self, record: Record[Event]) -> None:
        if isinstance(record.event, self._fold.kinds):
            self.state = self._fold.evolve(self.state, record)
            if self._fold.recent is None:
                self.heads[record.event.subject] = record.seq
