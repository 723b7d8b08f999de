"""What people dictate to the logbook."""

from sava.core.events import Event
from sava.core.reply import File


class NoteRecorded(Event):
    aggregate = "note.{id}"
    id: str
    text: str
    subsystem: str
    files: tuple[File, ...] = ()  # photos and other attachments
