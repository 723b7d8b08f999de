"""Retrying a handler that failed, and giving up on it."""

from sava.core.events import Event

RETRY_DELAYS_S = (0, 5, 30, 120)


class LetterEvent(Event):
    aggregate = "letter.{agent}.{letter}"
    agent: str
    letter: int  # the sequence of the event that could not be handled


class HandlerGaveUp(LetterEvent):
    handling: str
    attempts: int
    error: str


class LetterRetried(LetterEvent):
    gave_up: int  # the sequence of the HandlerGaveUp that it answers


def retry_delay_s(attempt: int, left_s: float, jitter: float) -> float | None:
    """The wait after failed attempt number `attempt`, or None to give up. `jitter` is random in 0..1."""
    if attempt > len(RETRY_DELAYS_S):
        return None
    delay_s = RETRY_DELAYS_S[attempt - 1] * (0.8 + 0.4 * jitter)
    return delay_s if delay_s < left_s else None
