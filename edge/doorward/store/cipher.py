"""Authenticated encryption. ChaCha20-Poly1305, because a Pi 4 has no AES instructions."""

import hmac
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from doorward.errors import StoreError

KEY_BYTES = 32
NONCE_BYTES = 12
TAG_BYTES = 16


class Unreadable(StoreError):
    """A record was altered, moved from another place, or sealed under another key."""


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


class Cipher:
    def __init__(self, key: bytes) -> None:
        self.key = key
        self._aead = ChaCha20Poly1305(hmac.digest(key, b"seal", "sha256"))

    def seal(self, content: bytes, place: str) -> bytes:
        """`place` names the record. It is authenticated, so that no record can stand in for another."""
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._aead.encrypt(nonce, content, place.encode())

    def unseal(self, sealed: bytes, place: str) -> bytes:
        try:
            return self._aead.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], place.encode())
        except (InvalidTag, ValueError, TypeError):
            raise Unreadable(
                f"the store is damaged: its record {place!r} was altered. Restore a backup (doorward restore)"
            ) from None

    def blind(self, text: str) -> bytes:
        """A look-up value that says nothing about `text` without the key."""
        return hmac.digest(self.key, b"find " + text.encode(errors="surrogatepass"), "sha256")
