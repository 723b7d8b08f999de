"""What people dictate to the logbook."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, StringConstraints

from sava.core.channels import Reading
from sava.core.events import Event
from sava.core.reply import File

MOST_TAGS = 20
_HASHTAG = re.compile(r"(?<![\w#&/])#([^\W\d_][\w-]{0,39})(?![\w-])")
Tag = Annotated[str, StringConstraints(to_lower=True, max_length=40, pattern=r"^[^\W\d_][\w-]*$")]


def _plausible(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 2200:
        raise ValueError("the year must be from 1970 to 2200")
    return moment


When = Annotated[AwareDatetime, AfterValidator(_plausible)]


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
