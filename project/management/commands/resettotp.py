from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django_otp.plugins.otp_totp.models import TOTPDevice


class Command(BaseCommand):
    help = "Remove a user's second factor, so that they can log in with their password and set up a new one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        if not User.objects.filter(username=username).exists():
            raise CommandError(f"There is no user named {username!r}.")
        removed, _ = TOTPDevice.objects.filter(user__username=username).delete()
        self.stdout.write(f"Removed {username}'s second factor." if removed else f"{username} has no second factor.")
