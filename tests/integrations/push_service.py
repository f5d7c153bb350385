"""A push service and its one browser, written from RFCs 8030, 8188, 8291 and 8292."""

import base64
import json
import os
import re
import time

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.integrations.receiver import Receiver


def _text(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


class PushService(Receiver):
    def __init__(self):
        super().__init__()
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._public = self._key.public_key().public_bytes(
            Encoding.X962, PublicFormat.UncompressedPoint
        )
        self._auth = os.urandom(16)
        self.keys = {"p256dh": _text(self._public), "auth": _text(self._auth)}
        self.server_key = None  # the one that the browser subscribed with

    @property
    def endpoint(self):
        return f"{self.url}/send/a%2Fb?token=c"

    async def subscribe(self, client, reasons=("ASK",), **fields):
        self.server_key = await client.query("pushPublicKey")
        given = {"endpoint": self.endpoint, **self.keys, "reasons": list(reasons), **fields}
        return await client.mutate("subscribeToPush", "id reasons", input=given)

    async def answer(self, request):
        return web.Response(status=201)

    async def pushes(self, count=0):
        """What the browser gets of all requests so far, once there are at least this many."""
        return [self._open(request) for request in await self.received(count)]

    def _open(self, request):
        headers, body = request.headers, request.body
        assert self.url + request.path == self.endpoint
        assert headers["Content-Encoding"] == "aes128gcm" and int(headers["TTL"]) > 0
        assert re.fullmatch(r"[\w-]{32}", headers["Topic"]) and len(body) <= 4096

        token, key = re.fullmatch(r"vapid t=(\S+), k=(\S+)", headers["Authorization"]).groups()
        assert key == self.server_key
        signer = _point(base64.urlsafe_b64decode(key + "="))
        claims = jwt.decode(token, jwt.Key.load(signer, "ES256"), audience=self.url)
        assert claims["exp"] <= time.time() + 24 * 3600
        assert claims["sub"].startswith(("mailto:", "https://"))

        salt, sender, record = body[:16], body[21:86], body[86:]
        assert body[20] == 65 and len(record) <= int.from_bytes(body[16:20])
        shared = self._key.exchange(ec.ECDH(), _point(sender))
        info = b"WebPush: info\0" + self._public + sender
        material = HKDF(SHA256(), 32, self._auth, info).derive(shared)
        cipher_key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(material)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(material)
        padded = AESGCM(cipher_key).decrypt(nonce, record, None).rstrip(b"\0")
        assert padded[-1] == 2
        return json.loads(padded[:-1])
