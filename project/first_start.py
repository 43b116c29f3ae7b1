"""The accounts that a new installation needs, made when the database has no user at all."""

import io
import json
import secrets

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import transaction

from chat.catalog import get_catalog
from chat.models import ApiKey

WELCOME = """
Welcome to Thinkvault. These are shown only once:

{logins}
  API key   {key}

Chat at {url}/ as admin, or from a shell:

  curl {url}/api/chat -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json' -d '{body}'
"""


@transaction.atomic
def welcome(url: str) -> str | None:
    if User.objects.exists():
        return None
    passwords = {"admin": secrets.token_hex(10)}
    admin = User.objects.create_superuser("admin", password=passwords["admin"])
    if apps.is_installed("reasoning_vault"):  # a second login, because a superuser may never read the vault
        passwords["reviewer"] = secrets.token_hex(10)
        User.objects.create_user("reviewer", password=passwords["reviewer"], is_staff=True)
        call_command("grant", "reviewer", "reviewer", stdout=io.StringIO())
    _, key = ApiKey.objects.issue(admin, name="First key")
    logins = "\n".join(
        f"  {name.title():9} login: {name}  password: {password}" for name, password in passwords.items()
    )
    body = json.dumps({"model": get_catalog().default, "message": "Hello"})
    return WELCOME.format(logins=logins, key=key, url=url, body=body)
