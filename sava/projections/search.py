"""Finding entries by words and time, in a time that does not grow with the logbook."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, func, or_, select, true

from sava.core.facility import About
from sava.core.reply import Block
from sava.core.values import Lang
from sava.projections import alarms, logbook, setpoints
from sava.projections.entry_words import picker, tell_alarms, tell_changes, tell_entries, tell_entry
from sava.projections.logbook import BACKDATED, Entry, entries
from sava.projections.setpoints import Changed
from sava.projections.terms import Query, entry_terms, matching

RECENT = 3000  # a common word is found among these, and a rare one in the index
OUT_OF_ORDER = 50  # the clocks of several hosts may shuffle neighbouring entries' times
AROUND, MOST_AROUND = timedelta(minutes=15), 10


class Span(NamedTuple):
    start: datetime | None = None
    end: datetime | None = None

    def holds(self, column: Any) -> Any:
        return and_(column >= self.start if self.start else true(), column <= self.end if self.end else true())


def _bounds(connection: Connection, span: Span) -> tuple[int, int]:
    """The first and the last number written within the span."""
    c = entries.c
    if span == Span():
        return 1, connection.scalar(select(func.max(c.number))) or 0
    written = select(c.number).where(span.holds(c.at)).limit(OUT_OF_ORDER)
    first, last = (connection.scalars(written.order_by(order)).all() for order in (c.at, c.at.desc()))
    return min(first, default=1), max(last, default=0)


def _numbers(connection: Connection, query: Query, first: int, last: int, limit: int) -> list[int]:
    if not query:
        return list(range(last, max(first - 1, last - limit), -1))
    number = entry_terms.c.rowid
    matches = select(number).where(matching(connection, query)).limit(limit)
    if connection.dialect.name != "postgresql":
        return list(connection.scalars(matches.where(number.between(first, last)).order_by(number.desc())))
    # Left to itself the planner may walk the whole table, expecting words to meet that never do.
    split = max(first, last - RECENT)
    found = list(connection.scalars(matches.where(number.between(split, last)).order_by(number.desc())))
    if len(found) < limit and split > first:
        found += connection.scalars(matches.where((number + 0).between(first, split - 1)).order_by((number + 0).desc()))
    return found


def search(connection: Connection, query: Query, span: Span, limit: int, before: int | None = None) -> list[Entry]:
    """The latest entries that were written, or happened, within the span; oldest first."""
    c, (first, last) = entries.c, _bounds(connection, span)
    numbers = _numbers(connection, query, first, min(last, before - 1) if before else last, limit + OUT_OF_ORDER)
    if span.end:
        late = list(connection.scalars(select(c.number).where(BACKDATED, span.holds(c.happened_at), c.at > span.end)))
        late = sorted(number for number in late if not before or number < before)[-1000:]
        fitting = select(entry_terms.c.rowid).where(entry_terms.c.rowid.in_(late))
        numbers += connection.scalars(fitting.where(matching(connection, query))) if query and late else late
    within = or_(span.holds(c.at), span.holds(c.happened_at))
    return logbook.find(connection, c.number.in_(numbers), within, limit=limit) if numbers else []


def exists(connection: Connection, query: Query, span: Span, before: int | None = None) -> bool:
    first, last = _bounds(connection, span)
    return bool(_numbers(connection, query, first, min(last, before - 1) if before else last, 1))


def with_corrections(connection: Connection, found: list[Entry]) -> list[Entry]:
    """A claim that was corrected is never shown alone."""
    missing = {entry.corrected_by[-1] for entry in found if entry.corrected_by} - {entry.number for entry in found}
    corrections = logbook.find(connection, entries.c.number.in_(missing)) if missing else []
    return sorted((*found, *corrections), key=lambda entry: entry.number)


def changes_in(actions: Sequence[Entry], pvs: Sequence[str] = ()) -> list[Changed]:
    wanted = set(pvs)
    return [
        Changed(
            **{name: getattr(change, name) for name in ("pv", "start", "to", "units")},
            at=entry.at,
            times=change.writes,
            entry=entry.number,
            asked_by=entry.asked_by,
            confirmed_by=entry.confirmed_by,
        )
        for entry in actions
        for change in entry.channels
        if not wanted or change.pv in wanted
    ]


def expand(connection: Connection, entry: Entry, about: About, lang: Lang) -> list[Block]:
    """An entry with its thread and, beside a claim, what SAVA itself recorded at about that time."""
    t, c, blocks = picker(lang), entries.c, tell_entry(entry, about, lang)
    if entry.kind == "note":
        near = Span(entry.happened_at - AROUND, entry.happened_at + AROUND)
        actions = logbook.find(connection, near.holds(c.at), c.kind == "action", limit=MOST_AROUND)
        outside = setpoints.outside(connection, near.holds(setpoints.setpoints.c.at), limit=MOST_AROUND)
        changes = sorted((*changes_in(actions), *outside), key=lambda change: abs(change.at - entry.happened_at))
        raised = alarms.find(connection, near.holds(alarms.alarms.c.began_at), limit=MOST_AROUND)
        lead = t("Recorded by SAVA within 15 minutes of it:", "По данным SAVA за 15 минут до и после:")
        blocks.append(lead if changes or raised else f"{lead} {t('no change, no alarm.', 'изменений и тревог нет.')}")
        if changes:
            blocks.append(tell_changes(sorted(changes[:MOST_AROUND], key=lambda change: change.at), about, lang))
        if raised:
            blocks.append(tell_alarms(raised, about, lang))
    if linked := [*filter(None, (entry.reply_to, entry.corrects)), *entry.corrected_by[-50:], *entry.replies[-50:]]:
        thread = logbook.find(connection, c.number.in_(linked))
        blocks += [t("Linked entries:", "Связанные записи:"), tell_entries(thread, about, lang)]
    return blocks
