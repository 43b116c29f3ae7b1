from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from chat.management.base import DataCommand
from chat.users import find_user
from reasoning_vault import roles
from reasoning_vault.models import Grant, Role


class Command(DataCommand):
    help = "Take a vault role away, for every policy."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("role", type=str.lower, choices=Role.values)

    def handle(self, *, user: str, role: str, **options: Any) -> None:
        holder = find_user(user)
        if not roles.revoke(roles.SHELL, Grant.objects.filter(user=holder, role=role)):
            raise CommandError(f"{holder} does not have the role {role}.")
        self.stdout.write(f"{holder} is no longer {role}.")
