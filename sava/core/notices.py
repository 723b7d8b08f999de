"""What SAVA says first. Agents append these, and each interface delivers them."""

from sava.core.events import Event
from sava.core.reply import Reply
from sava.core.values import Lang


class NoticeIssued(Event):
    aggregate = "notice.{id}"
    id: str
    to: tuple[str, ...]  # people's names
    # Offers with a call are its buttons. They keep working whatever has been said since, and a proposal in it
    # is confirmed by button or id only.
    replies: dict[Lang, Reply]
    thread: str = ""  # a later notice of the same thread replaces this one, instead of adding a message
    urgent: bool = False
    rings: int = 0  # when this rises within a thread, the replacement is a new message, so that it is heard
