"""The parties' public keys, and sealed messages. Private keys stay behind the `Keyring`."""

from collections.abc import Sequence
from typing import Annotated, Any, Protocol

from pydantic import AwareDatetime, Field, StringConstraints

from sava.core.events import Event, Fold
from sava.core.tasks.groups import Party
from sava.core.values import Refused, Value, digest

KeyId = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_-]{1,32}\.[0-9a-f]{16}$")]


class PublicKey(Value):
    party: Party
    signing: str = Field(pattern="^[0-9a-f]{64}$", description="Ed25519, in hexadecimal.")
    sealing: str = Field(pattern="^[0-9a-f]{64}$", description="X25519, in hexadecimal.")
    since: AwareDatetime
    retired: int | None = None  # the last sequence of the log at which it could sign

    @property
    def id(self) -> str:
        return f"{self.party}.{digest(self.signing, self.sealing)[:16]}"


class Directory(Value):
    serial: int = 0
    keys: tuple[PublicKey, ...] = ()

    def current(self, party: str) -> PublicKey | None:
        return next((key for key in self.keys if key.party == party and key.retired is None), None)

    def signer(self, id: str, party: str, seq: int = 0) -> PublicKey:
        """The key `id`, if it was the party's at that point of the log."""
        key = next((key for key in self.keys if key.party == party and key.id == id), None)
        if key is None:
            raise forged()
        if key.retired is not None and seq > key.retired:
            raise Refused("retired_key", en="It is signed with a replaced key.", ru="Подписано заменённым ключом.")
        return key

    def replacing(self, new: Sequence[PublicKey], seq: int) -> "Directory":
        parties = {key.party for key in new}
        old = (
            key.model_copy(update={"retired": seq}) if key.party in parties and key.retired is None else key
            for key in self.keys
        )
        return Directory(serial=self.serial + 1, keys=(*old, *new))


class Box(Value):
    """A body under a one-time key, that key sealed to each reader, and the sender's signature over it all."""

    signer: str
    readers: dict[KeyId, str]
    body: str
    signature: str = ""


class KeysPublished(Event):
    aggregate = "keys"
    directory: str  # a JWT, signed with the facility's key


DIRECTORIES: Fold[tuple[str, ...]] = Fold((KeysPublished,), tuple, lambda old, record: (*old, record.event.directory))


class Keyring(Protocol):
    """The private keys of one folder. Whatever fails a check raises `Refused`."""

    def found(self) -> None:
        """Make the facility's key, unless there is one."""

    @property
    def facility(self) -> str:
        """The facility's public key, which this folder trusts."""

    def create(self, party: str) -> PublicKey: ...

    def holds(self, key: PublicKey) -> bool: ...

    def certify(self, directory: Directory) -> str: ...

    def newest(self, published: tuple[str, ...]) -> Directory:
        """Of those that the facility's key has signed."""

    def seal(self, content: bytes, context: str, signer: PublicKey, readers: Sequence[PublicKey]) -> Box: ...

    def open(self, box: Box, context: str, signer: PublicKey) -> bytes: ...

    def sign_token(self, claims: dict[str, Any], signer: PublicKey) -> str: ...

    def read_token(self, token: str, signer: PublicKey) -> dict[str, Any]: ...


def forged() -> Refused:
    return Refused(
        "forged",
        en="The signature does not fit: it is forged, altered or replayed.",
        ru="Подпись не сходится: это подделка, искажение или повтор.",
    )
