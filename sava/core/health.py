"""What SAVA reports about itself."""

from sava.core.events import Event


class ProjectionStopped(Event):
    aggregate = "system.{id}"
    id: str
    cause: str
