"""Encrypts the tokens and secrets that must be read back, under a key kept outside the database."""

import base64
import hmac

import orjson
from cryptography.fernet import Fernet

from crewline.core.settings import Settings

WRONG_KEY = (
    "Its secrets were encrypted with another key than this server's, so this server cannot send "
    "to it; its work is kept. Restore secret.key in the data folder, or give every server the same "
    "CREWLINE_SECRET_KEY. If the key is lost, link the repository or add the webhook again."
)


def key_id(settings: Settings) -> bytes:
    """Tells keys apart without revealing them."""
    return _derived(settings, b"id")[:8]


def seal(settings: Settings, **secrets: str) -> bytes:
    return _cipher(settings).encrypt(orjson.dumps(secrets))


def unseal(settings: Settings, sealed: bytes) -> dict[str, str]:
    return dict(orjson.loads(_cipher(settings).decrypt(sealed)))


def _cipher(settings: Settings) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derived(settings, b"cipher")))


def _derived(settings: Settings, purpose: bytes) -> bytes:
    assert settings.secret_key, "a server settles its key before it opens its services"
    return hmac.digest(settings.secret_key.encode(), purpose, "sha256")
