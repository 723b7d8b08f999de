"""What people dictate to the logbook."""

from sava.core.events import Event


class NoteRecorded(Event):
    aggregate = "note.{id}"
    id: str
    text: str
    subsystem: str
