"""The real settings, in a throwaway home. TEST_DATABASE_URL runs the suite on PostgreSQL."""

import atexit
import os
import shutil
import tempfile
from contextlib import chdir

home = tempfile.mkdtemp(prefix="thinkvault-test-")
atexit.register(shutil.rmtree, home, ignore_errors=True)

# A developer's own configuration and keys must not reach the tests.
OWN = ("THINKVAULT_", "VAULT_", "CHAT_", "CELERY_", "CACHE_URL", "DATABASE_", "ALLOWED_HOSTS", "METRICS_", "AWS_")
for name in [name for name in os.environ if name.startswith(OWN) or name.endswith("_API_KEY")]:
    del os.environ[name]
os.environ |= {
    "THINKVAULT_HOME": home,
    "DATABASE_URL": os.environ.get("TEST_DATABASE_URL", ""),
    "AWS_EC2_METADATA_DISABLED": "true",
}

with chdir(home):  # away from any .env
    from project.settings import *  # noqa: F403
    from project.settings import DATABASES

if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": f"{home}/test.sqlite3"}  # a file, so that threads really share it
else:
    DATABASES["default"]["TEST"] = {"NAME": f"test_thinkvault_{os.getpid()}"}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
