"""What SAVA reports about itself."""

from sava.core.events import Event


class ProjectionStopped(Event):
    aggregate = "system.{id}"
    id: str
    cause: str


class LossAccepted(Event):
    """An administrator lets the views go on without events that are damaged. Audits still report them."""

    aggregate = "system.loss"
    seqs: tuple[int, ...]  # all that have been accepted so far
