"""What people dictate to the logbook."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import StringConstraints

from sava.core.channels import Reading
from sava.core.events import Event
from sava.core.reply import File

_TAG = r"[^\W\d_][\w-]{0,39}"
_HASHTAG = re.compile(rf"(?<![\w#&/])#({_TAG})(?![\w-])")
Tag = Annotated[str, StringConstraints(to_lower=True, pattern=rf"^{_TAG}$")]


class NoteRecorded(Event):
    """A person's claim. Only `measured` is SAVA's own."""

    aggregate = "note.{id}"
    id: str
    text: str
    subsystem: str
    files: tuple[File, ...] = ()  # photos and other attachments
    tags: tuple[str, ...] = ()
    happened_at: datetime | None = None  # if not as it was written
    reply_to: int | None = None  # the numbers of earlier entries
    corrects: int | None = None
    measured: tuple[Reading, ...] = ()  # the channels that it names, at the time of the event


def hashtags(text: str) -> list[str]:
    return [tag.lower() for tag in _HASHTAG.findall(text)]
