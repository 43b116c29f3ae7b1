"""The home folder, storage, the chat service, Celery and logging."""

from pathlib import Path
from typing import Any

import django_stubs_ext
import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from project.environment import generated_secret, load_env_file, path, positive, read, switch, time_zone

django_stubs_ext.monkeypatch()  # lets ModelAdmin[Model] and its like be written at run time

load_env_file(Path(".env"))
HOME: Path = read("THINKVAULT_HOME", path, platformdirs.user_data_path("thinkvault"))
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
load_env_file(HOME / ".env")

DEBUG = read("THINKVAULT_DEBUG", switch, False)
SECRET_KEY = read("SECRET_KEY", str, "") or generated_secret(HOME / "secret_key")
TIME_ZONE = read("TIME_ZONE", time_zone, "UTC")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "project",
    "chat",
    "project.admin_site.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

# Storage

DATABASE_POOL_SIZE = read("DATABASE_POOL_SIZE", positive, 10)
DATABASE_OPTIONS: dict[str, dict[str, Any]] = {
    "django.db.backends.sqlite3": {
        "transaction_mode": "IMMEDIATE",  # a read that later writes would otherwise fail with "database is locked"
        "timeout": 20,
        # FULL makes a commit survive a power cut. secure_delete overwrites what an erasure removes.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
    "django.db.backends.postgresql": {
        # Reconnecting starts afresh after 8 seconds, or its pauses would double for as long as an outage lasts.
        "pool": {"min_size": 1, "max_size": DATABASE_POOL_SIZE, "timeout": 10, "reconnect_timeout": 8},
        "connect_timeout": 5,
        "server_side_binding": True,  # or PostgreSQL logs a failing statement with the user's text in it
    },
}
database: dict[str, Any] = read(
    "DATABASE_URL", environ.Env.db_url_config, {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "db.sqlite3"}
)
if database.get("ENGINE") not in DATABASE_OPTIONS:
    raise ImproperlyConfigured("DATABASE_URL: expected a URL that starts with postgres:// or sqlite://.")
database["OPTIONS"] = DATABASE_OPTIONS[database["ENGINE"]] | database.get("OPTIONS", {})
database["ENGINE"] = database["ENGINE"].replace("django.db.backends.postgresql", "project.postgresql")
DATABASES = {"default": database}

file_cache = {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": HOME / "cache"}
CACHES = {"default": read("CACHE_URL", environ.Env.cache_url_config, file_cache)}

# Chat

THINKVAULT_MODELS = read("THINKVAULT_MODELS", path, None)
CHAT_WINDOW = read("CHAT_WINDOW", positive, 10)
CHAT_RETENTION_DAYS = read("CHAT_RETENTION_DAYS", positive, None)
CHAT_REASONING_STORE = "chat.reasoning_store.ReasoningStore"
METRICS_TOKEN = read("METRICS_TOKEN", str, "")
# Both, so that Django never spools a prompt to a temporary file.
DATA_UPLOAD_MAX_MEMORY_SIZE = FILE_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20

# Celery

EMBEDDED_BROKER = "memory://localhost/"
CELERY_BROKER_URL = read("CELERY_BROKER_URL", str, EMBEDDED_BROKER)
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
VAULT_PURGE_EVERY = read("VAULT_PURGE_EVERY", positive, 300)
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {"tidy": {"task": "chat.tasks.tidy", "schedule": VAULT_PURGE_EVERY}}

# Logs and error reports

DEFAULT_EXCEPTION_REPORTER = "project.error_reports.TextlessReporter"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "project.error_reports.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "chat": {"level": "INFO"},
        "reasoning_vault": {"level": "INFO"},
    },
}
