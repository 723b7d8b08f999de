"""Each person's conversation, for paging back and for catching up."""

from typing import Any

from sqlalchemy import Column, Connection, Table, select

from sava.core.events import Record
from sava.core.messages import SPOKEN, Message, message_of
from sava.projections.tables import Rows, Words, folds, key, metadata

messages = Table("messages", metadata, Column("person", Words, primary_key=True), key("seq"), Column("body", Words))


@folds(*SPOKEN)
def _message(record: Record[Any], rows: Rows) -> None:
    if told := message_of(record, rows.memory.setdefault("asides", [])):
        body = told[1].model_dump_json(round_trip=True)
        for person in sorted(told[0]):
            rows.insert(messages, person=person, seq=record.seq, body=body)


def _find(connection: Connection, person: str, condition: Any, order: Any, limit: int) -> list[Message]:
    found = select(messages.c.body).where(messages.c.person == person, condition).order_by(order).limit(limit)
    return [Message.model_validate_json(body) for body in connection.scalars(found)]


def before(connection: Connection, person: str, seq: int, limit: int) -> list[Message]:
    """The last messages before a sequence, oldest first."""
    return _find(connection, person, messages.c.seq < seq, messages.c.seq.desc(), limit)[::-1]


def after(connection: Connection, person: str, seq: int, limit: int) -> list[Message]:
    return _find(connection, person, messages.c.seq > seq, messages.c.seq, limit)
