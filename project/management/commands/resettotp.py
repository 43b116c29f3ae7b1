from typing import Any

from django.core.management.base import CommandParser
from django_otp.plugins.otp_totp.models import TOTPDevice

from chat.management.base import DataCommand
from chat.users import find_user


class Command(DataCommand):
    help = "Remove a user's second factor, so that they can log in with their password and set up a new one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        removed, _ = TOTPDevice.objects.filter(user=find_user(username)).delete()
        self.stdout.write(f"Removed {username}'s second factor." if removed else f"{username} has no second factor.")
