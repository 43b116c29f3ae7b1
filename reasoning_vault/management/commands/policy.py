from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from chat.management.base import DataCommand
from reasoning_vault import policies, roles


class Command(DataCommand):
    help = "Create or change a retention policy, or with no option show it. A shorter time applies at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--keep", help="a whole number and s, m, h or d, such as 30d")
        parser.add_argument("--purpose", help="shown to users before they opt in")
        parser.add_argument("--active", action=BooleanOptionalAction, help="whether users can opt in to it")
        parser.add_argument("--default", action="store_const", const=True, help="what retain_reasoning: true means")

    def handle(self, *, name: str, keep: str | None, **options: Any) -> None:
        changes = {field: options[field] for field in ("purpose", "active", "default") if options[field] is not None}
        if keep is not None:
            changes["keep_seconds"] = policies.parse_duration(keep)
        policy = policies.save_policy(roles.SHELL, name, **changes) if changes else policies.find_policy(name)
        state = ("active" if policy.active else "switched off") + (", the default" if policy.default else "")
        self.stdout.write(f"{policy} keeps records for {policies.format_duration(policy.keep_seconds)} ({state}).")
