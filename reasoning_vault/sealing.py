"""The vault's one recipe: AES-256-GCM under a new data key, which a key from the keyring wraps.

Format 1, for the wrapped key and the ciphertext alike: 0x01, a 12-byte nonce, the encrypted bytes, a 16-byte tag.
Both authenticate the format and the Binding, which is rebuilt from the row, so neither opens anywhere else.
"""

import json
import os
from datetime import UTC, datetime
from typing import Literal, NamedTuple
from uuid import UUID

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

FORMAT = b"\x01"
NONCE_SIZE = 12
KEY_SIZE = 32


class BrokenSeal(Exception):
    """A wrong key, an edited row or damaged bytes. It never says which."""


class Binding(NamedTuple):
    purpose: Literal["record", "carry-over"]
    id: UUID
    subject: int
    turn: str
    expires_at: datetime
    scope: str  # whatever else decides who may open the row, and for how long

    def encode(self, layer: str) -> bytes:
        expiry = self.expires_at.astimezone(UTC).isoformat(timespec="microseconds")
        parts = [layer, self.purpose, str(self.id), self.subject, self.turn, expiry, self.scope]
        return FORMAT + json.dumps(parts).encode()


def seal(key: bytes, binding: Binding, plaintext: bytes) -> tuple[bytes, bytes]:
    """The wrapped data key and the ciphertext."""
    data_key = os.urandom(KEY_SIZE)
    return _encrypt(key, data_key, binding.encode("key")), _encrypt(data_key, plaintext, binding.encode("data"))


def unseal(key: bytes, binding: Binding, wrapped_key: bytes, ciphertext: bytes) -> bytes:
    return _decrypt(_decrypt(key, wrapped_key, binding.encode("key")), ciphertext, binding.encode("data"))


def rewrap(old_key: bytes, new_key: bytes, binding: Binding, wrapped_key: bytes) -> bytes:
    associated = binding.encode("key")
    return _encrypt(new_key, _decrypt(old_key, wrapped_key, associated), associated)


def _encrypt(key: bytes, plaintext: bytes, associated: bytes) -> bytes:
    nonce = os.urandom(NONCE_SIZE)
    return FORMAT + nonce + AESGCM(key).encrypt(nonce, plaintext, associated)


def _decrypt(key: bytes, token: bytes, associated: bytes) -> bytes:
    if token[:1] != FORMAT:
        raise BrokenSeal
    try:
        return AESGCM(key).decrypt(token[1 : 1 + NONCE_SIZE], token[1 + NONCE_SIZE :], associated)
    except (InvalidTag, ValueError):
        raise BrokenSeal from None
