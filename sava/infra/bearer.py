"""Signing in to an HTTP API with a token from the settings."""

from pydantic import SecretStr


def bearer(token: SecretStr) -> dict[bytes, bytes]:
    """As bytes, so that a token pasted with a stray character is the server's to refuse, and no crash of ours."""
    secret = token.get_secret_value().strip()
    return {b"Authorization": f"Bearer {secret}".encode()} if secret else {}
