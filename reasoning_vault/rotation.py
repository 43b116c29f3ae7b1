"""Three separate steps, each safe to repeat while the service runs: add a key, rewrap, destroy an old key."""

from collections import Counter

from django.conf import settings
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from chat.compaction import empty_write_ahead_log
from chat.deletion import batches
from chat.errors import ChatError, not_found

from . import audit, keyring, keys
from .locks import Lock
from .models import Action, Erasure, KeyVersion, Sealed
from .sealing import BrokenSeal


@transaction.atomic
def add_key() -> int:
    """Put a new key to use. The keyring gets it first, so a crash leaves at worst a key that waits for the next try."""
    Lock.SEALING.take()
    keys.audit_key()  # proves that the keyring is this database's
    ring = dict(keyring.load())
    in_use = KeyVersion.objects.latest("version").version
    version = max(ring)
    if version <= in_use or not (key := ring[version]):
        version = max(version, in_use) + 1
        if settings.VAULT_KEYS:
            advice = f"Add {version}:KEY to VAULT_KEYS, restart every process, and run this again."
            raise ChatError(409, "no_new_key", f"{advice} `openssl rand -base64 32` makes a KEY.")
        key = ring[version] = keyring.new_key()
        keyring.save(ring)
    keys.put_to_use(version, key)
    audit.append(Action.ROTATE_KEY, audit.SHELL, version=version)
    return version


def rewrap() -> Counter[str]:
    """Move every row to the current key. Counts those `rewrapped`, and those too `broken` to open."""
    counts: Counter[str] = Counter()
    current, _ = keys.current_key()
    for old in KeyVersion.objects.filter(version__lt=current).values_list("version", flat=True):
        for model in keys.SEALED_MODELS:
            for ids in batches(model.objects.filter(key_version=old), "created_at"):
                counts += _rewrap_batch(list(model.objects.filter(pk__in=ids).defer("ciphertext")))
    transaction.on_commit(empty_write_ahead_log)
    return counts


@transaction.atomic
def _rewrap_batch(rows: list[Sealed]) -> Counter[str]:
    Lock.HOLDS.take()  # keeps deletions out, which would lock the same rows in another order
    Lock.SEALING.share()
    version, key = keys.current_key()
    counts: Counter[str] = Counter()
    for row in rows:
        # An UPDATE with a condition, where save() would bring back a row that was erased meanwhile.
        unchanged = type(row)._default_manager.filter(pk=row.pk, key_version=row.key_version)
        try:
            counts["rewrapped"] += unchanged.update(key_version=version, wrapped_key=row.rewrapped(key))
        except BrokenSeal:
            counts["broken"] += unchanged.count()
    return counts


@transaction.atomic
def destroy_key(version: int) -> None:
    """Remove an old key for good, which shreds whatever it wrapped in backups and logs."""
    Lock.SEALING.take()  # waits for turns that are sealing with it
    current, _ = keys.current_key()
    known = KeyVersion.objects.filter(version=version, destroyed_at=None).exclude(version=keyring.AUDIT)
    if not known.exists():
        raise not_found("key, or it is destroyed already")
    if version == current:
        raise ChatError(409, "key_in_use", f"Key {version} is the current key. Run `thinkvault rotatekey` first.")
    if (ring := keyring.load()).get(version):
        if keys.rows_under(version):
            message = f"Key {version} still wraps rows. Run `thinkvault rotatekey --resume` first."
            raise ChatError(409, "key_in_use", message)
        if settings.VAULT_KEYS:
            message = f"Nothing needs key {version}. Write {version}:destroyed in VAULT_KEYS, and run this again."
            raise ChatError(409, "key_present", message)
        keyring.save({**ring, version: None})
    known.update(destroyed_at=timezone.now())
    oldest = KeyVersion.objects.filter(destroyed_at=None, version__gt=keyring.AUDIT).aggregate(oldest=Min("version"))
    receipts = Erasure.objects.filter(shredded_at=None, last_key__lt=oldest["oldest"])
    shredded = receipts.update(shredded_at=timezone.now())
    audit.append(Action.DESTROY_KEY, audit.SHELL, version=version, erasures_shredded=shredded)
