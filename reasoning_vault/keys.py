"""Which key is in use, and whether the keyring is the one that this database was sealed with."""

import hmac

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction

from . import keyring
from .locks import Lock
from .models import AuditEvent, CarryOver, KeyVersion, Record

SEALED_MODELS = (Record, CarryOver)


def fingerprint(key: bytes) -> str:
    return hmac.digest(key, b"thinkvault key fingerprint", "sha256")[:16].hex()


def current_key() -> tuple[int, bytes]:
    """The version and key that wrap new rows. Hold Lock.SEALING until they are stored."""
    newest = KeyVersion.objects.order_by("-version").first() or _start()
    return newest.version, key_of(newest)


def audit_key() -> bytes:
    if not KeyVersion.objects.exists():
        _start()
    return key_of(KeyVersion.objects.get(version=keyring.AUDIT))


def key_of(known: KeyVersion) -> bytes:
    if not (keys := keyring.load()):
        raise _lost()
    if not (key := keys.get(known.version)):
        advice = "Run `thinkvault rotatekey`." if known.version in keys else "Restore it from a backup."
        raise ImproperlyConfigured(f"{keyring.source()} lacks {known}, which this database needs. {advice}")
    if fingerprint(key) != known.fingerprint:
        raise ImproperlyConfigured(f"In {keyring.source()}, {known} is not the one that this database was sealed with.")
    return key


def rows_under(version: int) -> bool:
    return any(model.objects.filter(key_version=version).exists() for model in SEALED_MODELS)


def check_keyring() -> None:
    """Raise ImproperlyConfigured unless every key that is needed is there."""
    current_key()
    keys = keyring.load()
    for known in KeyVersion.objects.filter(destroyed_at=None):
        # A restored backup can name a key that was destroyed on purpose since. Its rows are meant to stay shut.
        shredded = known.version in keys and keys[known.version] is None
        if not shredded and (known.version == keyring.AUDIT or rows_under(known.version)):
            key_of(known)


def put_to_use(version: int, key: bytes) -> KeyVersion:
    return KeyVersion.objects.get_or_create(version=version, defaults={"fingerprint": fingerprint(key)})[0]


@transaction.atomic
def _start() -> KeyVersion:
    """A new database adopts the keyring that is there, or makes the first."""
    Lock.AUDIT.take()  # any exclusive lock would do, and this one may be taken last
    if not keyring.load():
        if settings.VAULT_KEYS or any(model.objects.exists() for model in (KeyVersion, AuditEvent, *SEALED_MODELS)):
            raise _lost()
        keyring.save({keyring.AUDIT: keyring.new_key(), 1: keyring.new_key()})
    return [put_to_use(version, key) for version, key in sorted(keyring.load().items()) if key][-1]


def _lost() -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"The vault's keyring {keyring.source()} is missing, and this database was sealed with one. "
        "Restore the file from a backup, or set VAULT_KEYS. A new keyring would open nothing."
    )
