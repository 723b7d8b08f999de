"""The sealing key, kept among the installation's secrets."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sava.core.seals import LogSealed
from sava.infra.home import Home


class FileNotary:
    def __init__(self, home: Home) -> None:
        self._home, self._path = home, home.folder("data") / "latest-seal.json"
        self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(home.secret("seal")))
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, statement: str) -> str:
        return self._key.sign(statement.encode()).hex()

    def remember(self, seq: int, seal: LogSealed) -> None:
        # If the log was cut back, the new seal does not follow the remembered one, which stays as the evidence.
        if (latest := self.latest()) is None or latest[1] == seal.previous:
            self._home.save(self._path, {"seq": seq, "statement": seal.statement})

    def latest(self) -> tuple[int, str] | None:
        saved = self._home.load(self._path)
        return (saved["seq"], saved["statement"]) if saved else None
