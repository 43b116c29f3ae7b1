from typing import Any

from django.core.management.base import CommandError

from chat.management.base import DataCommand
from reasoning_vault import audit


class Command(DataCommand):
    help = "Check the audit chain, and compare it with the checkpoints outside the database."

    def handle(self, **options: Any) -> None:
        verdict = audit.verify()
        if verdict.problems:
            raise CommandError("\n".join(["The audit chain is broken.", *verdict.problems]))
        self.stdout.write(f"The audit chain is intact. Events: {verdict.events}.")
