from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import transaction

from chat.management.base import DataCommand
from chat.models import ApiKey
from chat.reasoning_store import get_store


class Command(DataCommand):
    help = "Print a new API key for a user, who is created if needed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="", help="a label to recognise the key by")
        parser.add_argument("--allow-reasoning", action="store_true", help="requests may ask to see reasoning")
        parser.add_argument("--vault", action="store_true", help="the key carries its owner's vault roles")
        parser.add_argument(
            "--retain-reasoning",
            nargs="?",
            const=True,
            metavar="POLICY",
            help="opt in to the vault for requests that do not say, under the default policy or this one",
        )

    @transaction.atomic
    def handle(self, *args: Any, user: str, name: str, retain_reasoning: Any, **options: Any) -> None:
        try:
            username = User._meta.get_field("username").clean(User.normalize_username(user.strip()), None)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        policy = get_store().resolve_policy(retain_reasoning) if retain_reasoning else ""
        owner = User.objects.filter(username=username).first() or User.objects.create_user(username)
        if not owner.is_active:
            raise CommandError(f"{username} is deactivated, so a key would not work.")
        flags = {flag: options[flag] for flag in ("allow_reasoning", "vault")}
        _, secret = ApiKey.objects.issue(owner, name=name[:100], retain_reasoning=policy, **flags)
        self.stdout.write(secret)
