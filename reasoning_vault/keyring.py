"""The keys themselves, outside the database: a private file, or VAULT_KEYS.

Both hold entries `NAME:KEY`, parted by commas or white space. NAME is `audit` or a version number, and KEY is 32 bytes
in base64, or the word `destroyed`.
"""

import base64
import os
import re
import tempfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from .sealing import KEY_SIZE

AUDIT = 0  # the audit chain's key has this version. It wraps nothing, so rotation leaves the chain intact.
ENTRY = re.compile(r"(?P<name>audit|[1-9][0-9]{0,8}):(?:destroyed|(?P<key>[\w+/-]{43})=?)", re.ASCII | re.IGNORECASE)

Keyring = Mapping[int, bytes | None]  # None: destroyed


def new_key() -> bytes:
    return os.urandom(KEY_SIZE)


def source() -> str:
    return "VAULT_KEYS" if settings.VAULT_KEYS else str(settings.VAULT_KEYRING)


def load() -> Keyring:
    """Read anew each time, so that every worker sees a rotation at once. Empty if there is no keyring."""
    try:
        return _parse(settings.VAULT_KEYS or settings.VAULT_KEYRING.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{source()} is not UTF-8 text.") from None
    except OSError as error:
        raise ImproperlyConfigured(f"{source()}: {error.strerror}.") from None


@lru_cache(maxsize=1)
def _parse(text: str) -> Keyring:
    keys: dict[int, bytes | None] = {}
    for place, word in enumerate(re.sub(r"\s*:\s*", ":", text.replace(",", " ")).split(), 1):
        if not (entry := ENTRY.fullmatch(word)):
            raise ImproperlyConfigured(
                f"{source()}, entry {place}: expected audit:KEY or NUMBER:KEY, where KEY is 32 bytes in base64."
            )
        version = int(entry["name"]) if entry["name"].isdecimal() else AUDIT
        if version in keys:
            raise ImproperlyConfigured(f"{source()} has key {entry['name']} twice.")
        keys[version] = base64.urlsafe_b64decode(f"{entry['key']}=") if entry["key"] else None
    if not keys.get(AUDIT) or not any(key for version, key in keys.items() if version != AUDIT):
        raise ImproperlyConfigured(f"{source()} needs an audit key and a numbered one, as in audit:KEY,1:KEY.")
    return keys


def save(keys: Keyring) -> None:
    """Replace the file in one step, and durably: rows are about to depend on it."""
    file: Path = settings.VAULT_KEYRING.resolve()
    lines = (
        f"{version or 'audit'}:{base64.b64encode(key).decode() if key else 'destroyed'}\n"
        for version, key in sorted(keys.items())
    )
    try:
        with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=f".{file.name}-", delete=False) as draft:
            draft.writelines(lines)
            draft.flush()
            os.fsync(draft.fileno())
        if os.name == "posix" and file.exists():
            os.chown(draft.name, file.stat().st_uid, -1)  # a rotation under sudo must not lock the service out
        Path(draft.name).replace(file)
    except OSError as error:
        raise ImproperlyConfigured(f"{file} cannot be written: {error.strerror}.") from None
    if os.name == "posix":
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
