"""A cluster's private certificate authorities, and what they sign."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from sava.infra.home import write_private

PEM = serialization.Encoding.PEM
YEAR = timedelta(days=365)
CLIENT, SERVER = ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH


class Authority:
    """Made at first use and kept, so that renewed certificates work beside the old ones."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            key, title = ec.generate_private_key(ec.SECP256R1()), f"SAVA {path.stem}"
            signs_only = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
            draft = _draft(title, key, 30 * YEAR).issuer_name(_name(title)).add_extension(signs_only, True)
            _save(path, key, draft.add_extension(x509.BasicConstraints(True, 0), True).sign(key, hashes.SHA256()))
        kept = serialization.load_pem_private_key(path.read_bytes(), None)
        assert isinstance(kept, ec.EllipticCurvePrivateKey)
        self._key, self._certificate = kept, x509.load_pem_x509_certificate(path.read_bytes())
        self.public = self._certificate.public_bytes(PEM).decode()

    def issue(self, path: Path, host: str | None = None) -> None:
        """A key with its certificate. With a host it is a node's; NATS knows a client by the file's name."""
        key = ec.generate_private_key(ec.SECP256R1())
        draft = (
            _draft(path.stem, key, 5 * YEAR)
            .issuer_name(self._certificate.subject)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False)
            .add_extension(x509.SubjectAlternativeName([_address(host or path.stem)]), False)
            .add_extension(x509.ExtendedKeyUsage([CLIENT, SERVER] if host else [CLIENT]), False)
        )
        _save(path, key, draft.sign(self._key, hashes.SHA256()))


def _name(title: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, title)])


def _address(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _draft(title: str, key: ec.EllipticCurvePrivateKey, lasts: timedelta) -> x509.CertificateBuilder:
    now, public = datetime.now(UTC), key.public_key()
    draft = x509.CertificateBuilder().subject_name(_name(title)).public_key(public)
    draft = draft.not_valid_before(now - timedelta(days=1)).not_valid_after(now + lasts)
    draft = draft.serial_number(x509.random_serial_number())
    return draft.add_extension(x509.SubjectKeyIdentifier.from_public_key(public), False)


def _save(path: Path, key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> None:
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write_private(path, (certificate.public_bytes(PEM) + private).decode())
