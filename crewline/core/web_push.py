"""Web Push's cryptography: encrypting for a browser (RFC 8291) and signing as its server (8292)."""

import base64
import hmac
import time
from functools import lru_cache

import http_ece
import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from crewline.core.errors import invalid

# Every push service takes 4,096 bytes, of which encryption needs 103.
MOST_PAYLOAD_BYTES = 3_993
_AUTH_BYTES = 16
_HOUR = 3600


def public_key(server_secret: bytes) -> str:
    point = _signing_key(server_secret).public_key()
    encoded = point.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return base64.urlsafe_b64encode(encoded).decode().rstrip("=")


def authorization(server_secret: bytes, audience: str, contact: str) -> str:
    """Apple asks that a token be renewed at most once an hour."""
    return _authorization(server_secret, audience, contact, int(time.time()) // _HOUR)


def check_keys(p256dh: str, auth: str) -> None:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decoded(p256dh))
        if len(_decoded(auth)) == _AUTH_BYTES:
            return
    except ValueError:
        pass
    raise invalid("p256dh must be a P-256 public key and auth 16 bytes, both in base64url.")


def encrypt(payload: bytes, p256dh: str, auth: str) -> bytes:
    once = ec.generate_private_key(ec.SECP256R1())
    return bytes(
        http_ece.encrypt(payload, private_key=once, dh=_decoded(p256dh), auth_secret=_decoded(auth))
    )


@lru_cache(maxsize=64)
def _authorization(server_secret: bytes, audience: str, contact: str, hour: int) -> str:
    claims = {"aud": audience, "sub": contact, "exp": (hour + 12) * _HOUR}
    token = jwt.encode(claims, jwt.Key.load(_signing_key(server_secret), "ES256"))
    return f"vapid t={token}, k={public_key(server_secret)}"


def _signing_key(server_secret: bytes) -> ec.EllipticCurvePrivateKey:
    """Derived from the database's secret, so that all its servers and backups have the same one."""
    seed = hmac.digest(server_secret, b"vapid", "sha256")
    # Halved, to lie below the curve's order.
    return ec.derive_private_key(int.from_bytes(seed) // 2 + 1, ec.SECP256R1())


def _decoded(text: str) -> bytes:
    return base64.urlsafe_b64decode(text.strip() + "==")
