from argparse import ArgumentParser
from typing import Any

from chat.management.base import DataCommand
from chat.users import find_user
from reasoning_vault import roles
from reasoning_vault.models import Role
from reasoning_vault.policies import find_policy


class Command(DataCommand):
    help = "Give a user a vault role, and with it the way into the admin. Granting again renews it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("role", type=str.lower, choices=Role.values)
        parser.add_argument("--days", type=int, default=roles.DEFAULT_DAYS, help="how long it lasts (%(default)s)")
        parser.add_argument("--policy", help="limit a reviewer to this policy's records")

    def handle(self, *, user: str, role: str, days: int, policy: str | None, **options: Any) -> None:
        scope = None if policy is None else find_policy(policy)
        grant = roles.grant(roles.SHELL, find_user(user), Role(role), days, scope)
        self.stdout.write(f"{grant.user} is {role}{f' of {scope}' if scope else ''} until {grant.expires_at:%Y-%m-%d}.")
