"""The reasoning vault. With THINKVAULT_VAULT=off the app is left out and nothing is ever kept."""

from pathlib import Path

from project.environment import path, positive, read, switch

from .core import CELERY_BEAT_SCHEDULE, HOME, INSTALLED_APPS, VAULT_PURGE_EVERY

VAULT_KEYS = read("VAULT_KEYS", str, "")
VAULT_KEYRING: Path = read("VAULT_KEYRING", path, HOME / "keyring")
VAULT_AUDIT_CHECKPOINTS: Path = read("VAULT_AUDIT_CHECKPOINTS", path, HOME / "audit.checkpoints")
VAULT_READS_PER_HOUR = read("VAULT_READS_PER_HOUR", positive, 200)
VAULT_REQUIRE_TOTP = read("VAULT_REQUIRE_TOTP", switch, False)
VAULT_REDACTION = read("VAULT_REDACTION", path, "")

if read("THINKVAULT_VAULT", switch, True):
    INSTALLED_APPS.append("reasoning_vault")
    CHAT_REASONING_STORE = "reasoning_vault.store.Vault"
    CELERY_BEAT_SCHEDULE["purge"] = {"task": "reasoning_vault.tasks.purge", "schedule": VAULT_PURGE_EVERY}
    CELERY_BEAT_SCHEDULE["verify audit"] = {"task": "reasoning_vault.tasks.verify_audit", "schedule": 24 * 3600}
