"""Private keys in a folder. Sealing is HPKE (RFC 9180) with X25519, HKDF-SHA256 and ChaCha20-Poly1305."""

import os
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jwt
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from sava.core.tasks.keys import Box, Directory, PublicKey, forged
from sava.core.values import Failed, Refused
from sava.infra.home import write_private

SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
NONCE = bytes(12)  # each body has a key of its own


def key_folder(home: Path) -> Path:
    return Path(os.environ.get("SAVA_KEYS") or home / "secrets/keys")


class FolderKeyring:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._private: dict[str, tuple[Ed25519PrivateKey, X25519PrivateKey]] = {}
        self._newest: tuple[tuple[str, ...], Directory] = (), Directory()

    def found(self) -> None:
        if not (self._folder / "facility.key").exists():
            self._keep("facility.key", os.urandom(32).hex())
        self.trust(self._facility_key().public_key().public_bytes_raw().hex())

    def trust(self, facility: str) -> None:
        self._keep("facility.pub", facility)

    @property
    def facility(self) -> str:
        return self._read("facility.pub").hex()

    def create(self, party: str) -> PublicKey:
        signing, sealing = Ed25519PrivateKey.generate(), X25519PrivateKey.generate()
        public = signing.public_key().public_bytes_raw().hex(), sealing.public_key().public_bytes_raw().hex()
        key = PublicKey(party=party, signing=public[0], sealing=public[1], since=datetime.now(UTC))
        self._keep(f"{key.id}.key", (signing.private_bytes_raw() + sealing.private_bytes_raw()).hex())
        return key

    def holds(self, key: PublicKey) -> bool:
        return self._has(key.id)

    def certify(self, directory: Directory) -> str:
        for key in directory.keys:  # a weak X25519 key would make every later message fail
            try:
                _wrap(b"", key, b"")
            except ValueError:
                raise Refused("bad_key", en=f"{key.id} is no usable key.", ru=f"Ключ {key.id} непригоден.") from None
        return jwt.encode(directory.model_dump(mode="json"), _jwk(self._facility_key()), "EdDSA")

    def newest(self, published: tuple[str, ...]) -> Directory:
        if published != self._newest[0]:
            trusted, genuine = _jwk(_verifier(self.facility)), [Directory()]
            for token in published:
                with suppress(jwt.InvalidTokenError):
                    genuine.append(Directory.model_validate(jwt.decode(token, trusted, ["EdDSA"])))
            self._newest = published, max(genuine, key=lambda directory: directory.serial)
        return self._newest[1]

    def seal(self, content: bytes, context: str, signer: PublicKey, readers: Sequence[PublicKey]) -> Box:
        secret, info = ChaCha20Poly1305.generate_key(), _info(context, signer)
        wrapped = {reader.id: _text(_wrap(secret, reader, info)) for reader in readers}
        box = Box(signer=signer.id, readers=wrapped, body=_text(ChaCha20Poly1305(secret).encrypt(NONCE, content, info)))
        return box.model_copy(update={"signature": _text(self._pair(signer.id)[0].sign(_signed(box, info)))})

    def open(self, box: Box, context: str, signer: PublicKey) -> bytes:
        info = _info(context, signer)
        try:
            _verifier(signer.signing).verify(b64decode(box.signature), _signed(box, info))
            for id in filter(self._has, box.readers):
                secret = SUITE.decrypt(b64decode(box.readers[id]), self._pair(id)[1], info)
                return ChaCha20Poly1305(secret).decrypt(NONCE, b64decode(box.body), info)
        except (InvalidSignature, InvalidTag, ValueError):
            raise forged() from None
        raise Refused("not_a_reader", en="It is sealed to other keys.", ru="Зашифровано для других ключей.")

    def sign_token(self, claims: dict[str, Any], signer: PublicKey) -> str:
        return jwt.encode(claims, _jwk(self._pair(signer.id)[0]), "EdDSA", {"kid": signer.id})

    def read_token(self, token: str, signer: PublicKey) -> dict[str, Any]:
        key = _jwk(_verifier(signer.signing))
        try:  # the claims are for `require_authority`, which words each refusal
            return jwt.decode(token, key, ["EdDSA"], {"verify_exp": False, "verify_aud": False})
        except jwt.InvalidTokenError:
            raise forged() from None

    def _has(self, id: str) -> bool:
        return id in self._private or (self._folder / f"{id}.key").exists()

    def _facility_key(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self._read("facility.key"))

    def _pair(self, id: str) -> tuple[Ed25519PrivateKey, X25519PrivateKey]:
        if id not in self._private:
            raw = self._read(f"{id}.key")
            signing, sealing = raw[:32], raw[32:]
            self._private[id] = (
                Ed25519PrivateKey.from_private_bytes(signing),
                X25519PrivateKey.from_private_bytes(sealing),
            )
        return self._private[id]

    def _keep(self, name: str, text: str) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(self._folder / name, text)

    def _read(self, name: str) -> bytes:
        try:
            return bytes.fromhex((path := self._folder / name).read_text())
        except (OSError, ValueError):
            raise Failed(
                "no_key",
                en=f"The key {path} is missing or damaged: restore it from a backup.",
                ru=f"Ключ {path} отсутствует или повреждён: восстановите его из резервной копии.",
            ) from None


def _verifier(signing: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(bytes.fromhex(signing))


def _jwk(key: Ed25519PrivateKey | Ed25519PublicKey) -> jwt.Key:
    return jwt.Key.load(key, "EdDSA")


def _wrap(secret: bytes, reader: PublicKey, info: bytes) -> bytes:
    return SUITE.encrypt(secret, X25519PublicKey.from_public_bytes(bytes.fromhex(reader.sealing)), info)


def _info(context: str, signer: PublicKey) -> bytes:
    """It names the signer, so that nobody can put their own signature on another's message."""
    return f"sava sealed 1\n{signer.id}\n{context}\n".encode()


def _signed(box: Box, info: bytes) -> bytes:
    return info + box.model_dump_json(exclude={"signature"}).encode()


def _text(raw: bytes) -> str:
    return b64encode(raw).decode()
