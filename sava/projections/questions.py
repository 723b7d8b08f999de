"""The questions put to the documents, with their ratings."""

import re
from datetime import datetime

from sqlalchemy import JSON, BigInteger, Boolean, Column, Connection, Table, select

from sava.core.documents import AnswerRated, QuestionAsked
from sava.core.events import Record
from sava.core.values import Value
from sava.projections.tables import Moment, Rows, Words, folds, metadata

LATEST = 5000

questions = Table(
    "questions",
    metadata,
    Column("id", Words, primary_key=True),
    Column("seq", BigInteger, index=True),
    Column("at", Moment),
    Column("text", Words),
    Column("answered", Boolean),
    Column("sources", JSON),
    Column("helpful", Boolean),
    Column("comment", Words),
)


class Gap(Value):
    question: str
    times: int
    last_at: datetime
    answered: bool  # then it was rated badly
    sources: tuple[str, ...]
    comments: tuple[str, ...]


@folds(QuestionAsked)
def _asked(record: Record[QuestionAsked], rows: Rows) -> None:
    rows.insert(questions, seq=record.seq, at=record.at, **record.event.model_dump())


@folds(AnswerRated)
def _rated(record: Record[AnswerRated], rows: Rows) -> None:
    rows.update(questions, {"id": record.event.id}, helpful=record.event.helpful, comment=record.event.comment)


def gaps(connection: Connection) -> list[Gap]:
    """The most often asked first. A missing answer is mended by a later one, and a bad one by a later good rating."""
    open_gaps: dict[str, Gap] = {}
    for row in reversed(connection.execute(select(questions).order_by(questions.c.seq.desc()).limit(LATEST)).all()):
        wording = " ".join(re.findall(r"\w+", row.text.casefold()))
        before = open_gaps.get(wording)
        if not row.answered or row.helpful is False:
            open_gaps[wording] = Gap(
                question=row.text,
                times=before.times + 1 if before else 1,
                last_at=row.at,
                answered=row.answered,
                sources=row.sources,
                comments=(*(before.comments if before else ()), *filter(None, [row.comment])),
            )
        elif before and (row.helpful or not before.answered):
            del open_gaps[wording]
    return sorted(open_gaps.values(), key=lambda gap: (gap.times, gap.last_at), reverse=True)
