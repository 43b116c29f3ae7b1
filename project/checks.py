"""System checks for a missing key or an unsafe combination of settings. All but the first run with `check --deploy`."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, connection

from chat.reasoning_store import get_store

Messages = Iterator[checks.CheckMessage]

MIN_TOKEN_LENGTH = 20
LOOPBACK = ("", "localhost", "127.0.0.1", "::1")
TLS_MODES = ("require", "verify-ca", "verify-full")
VAULT_TABLES_THAT_NEED_THE_APP = ("reasoning_vault_record", "reasoning_vault_carryover", "reasoning_vault_hold")


@checks.register()
def check_broker(**kwargs: Any) -> Messages:
    broker = settings.CELERY_BROKER_URL
    if broker.startswith("memory:") and broker != settings.EMBEDDED_BROKER:
        yield checks.Error(
            "CELERY_BROKER_URL is in memory, where no worker can reach it, so nothing would be purged.",
            hint="Unset it, and `thinkvault serve` runs the tasks itself.",
            id="project.E001",
        )
    uses_redis = broker.startswith("redis") or "redis" in str(settings.CACHES["default"]["BACKEND"])
    if uses_redis and not find_spec("redis"):
        yield checks.Error(
            "CELERY_BROKER_URL or CACHE_URL names Redis, and its client is not installed.",
            hint="Install Thinkvault with its `redis` extra.",
            id="project.E002",
        )


@checks.register("vault", deploy=True)
def check_vault(**kwargs: Any) -> Messages:
    try:
        tables = connection.introspection.table_names()
    except OperationalError:
        yield checks.Warning(
            "The database cannot be reached, so the vault's keys were not compared with it.",
            hint="Start it, or correct DATABASE_URL.",
            id="project.W001",
        )
        return
    if apps.is_installed("reasoning_vault"):
        yield from _check_keys(in_use=_has_rows("reasoning_vault_keyversion", tables))
    elif any(_has_rows(table, tables) for table in VAULT_TABLES_THAT_NEED_THE_APP):
        yield checks.Error(
            "THINKVAULT_VAULT is off, but the vault has records or holds. None would expire and no hold would apply.",
            hint="Switch it on. To keep nothing new, switch its policies off: `thinkvault policy NAME --no-active`.",
            id="project.E003",
        )


def _has_rows(table: str, tables: list[str]) -> bool:
    if table not in tables:
        return False
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
        return cursor.fetchone() is not None


def _check_keys(*, in_use: bool) -> Messages:
    from reasoning_vault import capture, keyring

    try:
        if in_use:
            get_store().check_ready()
        else:  # check_ready() would make the first keys
            keyring.load()
            capture.get_redactor()
    except ImproperlyConfigured as error:
        yield checks.Error(str(error), hint="See VAULT_KEYS, VAULT_KEYRING and VAULT_REDACTION.", id="project.E004")


@checks.register(checks.Tags.security, deploy=True)
def check_files(**kwargs: Any) -> Messages:
    for path in (settings.HOME, settings.VAULT_KEYRING):
        if path.exists() and path.stat().st_mode & 0o007:
            yield checks.Warning(
                f"Every user of this machine has access to {path}.", hint=f"chmod o= {path}", id="project.W002"
            )


@checks.register(checks.Tags.security, deploy=True)
def check_access(**kwargs: Any) -> Messages:
    if "*" in settings.ALLOWED_HOSTS:
        yield checks.Warning(
            "ALLOWED_HOSTS accepts any name, so another site can point its own name at this server.",
            hint="List the names that clients use.",
            id="project.W003",
        )
    if 0 < len(settings.METRICS_TOKEN) < MIN_TOKEN_LENGTH:
        yield checks.Warning(
            f"METRICS_TOKEN is shorter than {MIN_TOKEN_LENGTH} characters.",
            hint="`openssl rand -hex 32` makes one.",
            id="project.W004",
        )
    if apps.is_installed("reasoning_vault") and not settings.VAULT_REQUIRE_TOTP:
        yield checks.Warning(
            "A reviewer's password is enough to read the vault.",
            hint="Set VAULT_REQUIRE_TOTP=true.",
            id="project.W005",
        )


@checks.register(checks.Tags.security, deploy=True)
def check_database_link(**kwargs: Any) -> Messages:
    host = connection.settings_dict["HOST"]
    mode = connection.settings_dict["OPTIONS"].get("sslmode", os.environ.get("PGSSLMODE"))
    if host not in LOOPBACK and not host.startswith("/") and mode not in TLS_MODES:
        yield checks.Warning(
            "The database is on another machine, and conversations may reach it unencrypted.",
            hint="Add ?sslmode=verify-full to DATABASE_URL.",
            id="project.W006",
        )
