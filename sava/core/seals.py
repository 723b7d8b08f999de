"""Seals: signed lists of event hashes, each chained to the one before. They show, and name, any tampering."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Protocol

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from sava.core.events import BrokenLog, Event, Stored, decode
from sava.core.values import Value, digest

MOST_PER_SEAL = 5000
ABSENT = bytes(32)  # the hash of an event that was already gone when it was sealed
MOST_PROBLEMS = 100


class LogSealed(Event):
    aggregate = "seal"
    first: int
    last: int
    previous: str  # the statement of the seal before it
    hashes: str  # base64 of the SHA-256 of each event
    signature: str = ""

    @property
    def statement(self) -> str:
        return digest("sava seal", str(self.first), str(self.last), self.previous, self.hashes)


class Manifest(Value):
    """The first line of an export. It is signed, so that neither end can be cut off unnoticed."""

    format: int = 1
    start: datetime
    end: datetime
    first: int
    last: int
    signature: str = ""

    @property
    def statement(self) -> str:
        return digest("sava export", self.start.isoformat(), self.end.isoformat(), str(self.first), str(self.last))


class Notary(Protocol):
    """Holds the signing key, and remembers the latest seal outside the log, so that a cut tail shows."""

    @property
    def public_key(self) -> str: ...

    def sign(self, statement: str) -> str: ...

    def remember(self, seq: int, seal: LogSealed) -> None: ...

    def latest(self) -> tuple[int, str] | None:
        """The sequence and statement of the last seal remembered."""


class Verdict(Value):
    ok: bool
    events: int
    sealed_through: int
    unsealed: int
    problems: list[str]

    @cached_property
    def text(self) -> str:
        tail = f" The last {self.unsealed} are not sealed yet." if self.unsealed else ""
        return f"{self.events} events verify.{tail}" if self.ok else "\n".join(["NOT INTACT:", *self.problems])


def event_hash(stored: Stored) -> bytes:
    return hashlib.sha256(stored.subject.encode() + b"\0" + stored.body).digest()


def next_seal(before: LogSealed | None, hashes: dict[int, bytes], last: int, notary: Notary) -> LogSealed:
    first = before.last + 1 if before else 1
    joined = base64.b64encode(b"".join(hashes.get(seq, ABSENT) for seq in range(first, last + 1))).decode()
    seal = LogSealed(first=first, last=last, previous=before.statement if before else "", hashes=joined)
    return seal.model_copy(update={"signature": notary.sign(seal.statement)})


def is_signed(signed: LogSealed | Manifest, public_key: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        key.verify(bytes.fromhex(signed.signature), signed.statement.encode())
    except (InvalidSignature, ValueError):
        return False
    return True


class Audit:
    """Checks events `first` to `last`, fed in order, keeping only those that no seal has covered yet."""

    def __init__(self, public_key: str, first: int, last: int) -> None:
        self._key, self._first, self._last = public_key, first, last
        self._waiting: dict[int, bytes] = {}
        self._seal: LogSealed | None = None
        self._statements: dict[int, str] = {}
        self._seen = first - 1
        self._count = 0
        self._problems: dict[int, str] = {}

    def feed(self, batch: Sequence[Stored]) -> None:
        for stored in batch:
            if self._first <= stored.seq <= self._last:
                self._take(stored)
            if stored.subject == LogSealed.aggregate:
                self._check(stored)

    def _take(self, stored: Stored) -> None:
        if stored.seq <= self._seen:
            self._report(stored.seq, "is out of order or repeated")
        self._missing(self._seen + 1, stored.seq - 1)
        self._seen, self._count = max(self._seen, stored.seq), self._count + 1
        self._waiting[stored.seq] = event_hash(stored)

    def _check(self, stored: Stored) -> None:
        try:
            seal = decode(stored).event
        except BrokenLog:
            seal = None
        if not isinstance(seal, LogSealed) or not is_signed(seal, self._key):
            return self._report(stored.seq, "is a seal that this key did not sign")
        before, self._seal = self._seal, seal
        self._statements[stored.seq] = seal.statement
        if before and (seal.previous, seal.first) != (before.statement, before.last + 1):
            self._report(stored.seq, "is a seal that does not follow the one before it")
        joined = base64.b64decode(seal.hashes)
        sealed = {seal.first + at // 32: joined[at : at + 32] for at in range(0, len(joined), 32)}
        places = {hashed: seq for seq, hashed in sealed.items()}
        for seq, wanted in sealed.items():
            if (found := self._waiting.pop(seq, wanted)) != wanted:
                self._report(
                    seq, f"is out of order: it was event {places[found]}" if found in places else "was changed"
                )
        return None

    def _missing(self, first: int, last: int) -> None:
        if first <= last:
            self._report(first, "is missing or corrupt" + (f", and so are those up to {last}" if last > first else ""))

    def _report(self, seq: int, problem: str) -> None:
        if len(self._problems) < MOST_PROBLEMS:
            self._problems.setdefault(seq, f"event {seq} {problem}")

    def verdict(self, *, latest: tuple[int, str] | None = None, all_sealed: bool = False) -> Verdict:
        self._missing(self._seen + 1, self._last)
        through = self._seal.last if self._seal else 0
        if bare := [seq for seq in self._waiting if seq <= through or all_sealed]:
            self._report(min(bare), f"has lost its seal, with {len(bare) - 1} more")
        if latest and self._statements.get(latest[0]) != latest[1]:
            self._report(latest[0], "was the latest seal and is gone or changed: the log's end was cut or rewritten")
        problems = [self._problems[seq] for seq in sorted(self._problems)]
        unsealed = len(self._waiting.keys() - self._statements.keys())
        return Verdict(
            ok=not problems, events=self._count, sealed_through=through, unsealed=unsealed, problems=problems
        )
