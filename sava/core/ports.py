"""What SAVA needs of the world. `sava.infra` provides it, and `sava.wiring` joins the two."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from datetime import datetime
from typing import Literal, NamedTuple, Protocol, TypeVar

from sava.core.channels import Description, Reading, Sample, Scalar
from sava.core.events import Event, Origin, Record, Stored

AnEvent = TypeVar("AnEvent", bound=Event)


class Conflict(Exception):
    """Someone else wrote first. Load again, and decide again."""


class Delivery(Protocol):
    """An event handed to a durable consumer. It comes again unless it is settled."""

    stored: Stored
    attempt: int
    is_new: bool  # nobody can have handled it yet, which even a first attempt does not promise

    async def done(self) -> None: ...
    async def still_working(self) -> None: ...
    async def retry(self, delay_s: float) -> None: ...


class Log(Protocol):
    """The one stream. While it can't be reached or is full, calls raise `Failed`."""

    @property
    def position(self) -> int:
        """The last sequence that this process's listeners have seen."""

    async def append(self, event: AnEvent, origin: Origin, *, after: int = 0) -> Record[AnEvent]:
        """Store durably, if the last sequence of the event's subject is `after` (0: the subject is empty)."""

    async def last(self, subject: str) -> Record[Event] | None: ...

    async def next(self, subject: str, after: int = 0) -> Record[Event] | None: ...

    def read(self, after: int, until: int, subjects: Sequence[str] = ()) -> AsyncIterator[list[Stored]]:
        """Batches of the stored events with `after < seq <= until`, in order."""

    async def last_before(self, moment: datetime, until: int) -> int:
        """The last sequence, up to `until`, that was stored before `moment`."""

    def listen(self, listener: Callable[[Record[Event]], None]) -> AbstractContextManager[None]:
        """Call `listener` with every event after `position`, in order. It must not block."""

    async def reach(self, seq: int) -> None:
        """Wait until `position` is at least `seq`."""

    async def catch_up(self) -> int:
        """Wait until `position` is at the stream's present end, and return that."""

    def consume(
        self, name: str, subjects: Sequence[str], take: Callable[[Delivery], None]
    ) -> AbstractAsyncContextManager[None]:
        """Share the durable consumer `name` with this service's replicas."""


class Signals(Protocol):
    """Passing news, such as progress, for whoever is listening now. It is not recorded."""

    async def send(self, topic: str, body: bytes) -> None: ...

    def receive(self, topic: str, take: Callable[[bytes], None]) -> AbstractAsyncContextManager[None]: ...


class Blobs(Protocol):
    """Large immutable content, by its SHA-256. Events hold the hash."""

    async def put(self, content: bytes) -> str: ...

    async def get(self, sha256: str) -> bytes | None: ...


class Item(NamedTuple):
    value: bytes
    revision: int


class Shelf(Protocol):
    """Changeable state that must stay out of the log, such as sessions. Keys are letters, digits and `-_./`."""

    async def get(self, key: str) -> Item | None: ...

    async def put(self, key: str, value: bytes, *, after: int | None = None) -> int:
        """Return the new revision. With `after` (0: no such key), raise `Conflict` unless that is the present one."""

    async def delete(self, key: str) -> None: ...

    async def keys(self, prefix: str) -> list[str]:
        """The keys that begin with `prefix` and a dot."""


class Reader(Protocol):
    """Channel Access, without the means to write. All channels of one call share its timeout."""

    async def read(self, pvs: Sequence[str], timeout_s: float) -> list[Reading]:
        """Fresh values from the IOCs, never from a cache."""

    async def describe(self, pvs: Sequence[str], timeout_s: float) -> list[Description | None]: ...

    def monitor(self, pvs: Sequence[str], take: Callable[[list[Sample]], None]) -> AbstractContextManager[None]:
        """Pass on updates of numeric channels in batches, across reconnections."""


# The first three are certain about what reached the IOC; after the last two the put may still land.
PutStatus = Literal["completed", "not_sent", "rejected", "timeout", "disconnected"]


class Writer(Protocol):
    async def put(self, pv: str, value: Scalar, timeout_s: float) -> PutStatus:
        """Send exactly one caput, and wait for its completion."""
